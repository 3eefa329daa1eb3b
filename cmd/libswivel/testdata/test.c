/* Tests libswivel through its header alone; make test-c builds and runs it. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "swivel.h"

#define CHECK(condition)                                                  \
  do {                                                                    \
    if (!(condition)) {                                                   \
      fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition);     \
      exit(1);                                                            \
    }                                                                     \
  } while (0)

/* The input has one text column, page, with the rows "Auto;Mail" and "Auto" in each batch. */
static struct {
  int batches, fails, unreleased;
} input;

static void release_schema(struct ArrowSchema *schema) { schema->release = NULL; }

static void release_column(struct ArrowArray *column) { column->release = NULL; }

static void release_batch(struct ArrowArray *batch) {
  __atomic_fetch_sub(&input.unreleased, 1, __ATOMIC_SEQ_CST);
  batch->release = NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
  static struct ArrowSchema page, *children[] = {&page};
  page = (struct ArrowSchema){.format = "u", .name = "page", .release = release_schema};
  *out = (struct ArrowSchema){.format = "+s", .n_children = 1, .children = children, .release = release_schema};
  return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
  static const int32_t offsets[] = {0, 9, 13};
  static const void *buffers[] = {NULL, offsets, "Auto;MailAuto"};
  static struct ArrowArray page = {.length = 2, .n_buffers = 3, .buffers = buffers, .release = release_column};
  static struct ArrowArray *children[] = {&page};
  if (input.batches == 0) {
    out->release = NULL;
    return input.fails ? EIO : 0;
  }
  input.batches--;
  __atomic_fetch_add(&input.unreleased, 1, __ATOMIC_SEQ_CST);
  *out = (struct ArrowArray){
      .length = 2, .n_buffers = 1, .buffers = buffers, .n_children = 1, .children = children, .release = release_batch};
  return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream) { return "the tape broke"; }

static void release_stream(struct ArrowArrayStream *stream) {
  __atomic_fetch_sub(&input.unreleased, 1, __ATOMIC_SEQ_CST);
  stream->release = NULL;
}

static struct ArrowArrayStream pages(int batches, int fails) {
  CHECK(input.unreleased == 0 && swivel_allocated() == 0);
  input.batches = batches, input.fails = fails, input.unreleased = 1;
  return (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, NULL};
}

static const char explode[] = "{\"command\": \"explode\", \"columns\": \"page\", \"sep\": \";\"}";

static void test_a_batch_outlives_its_stream(void) {
  struct ArrowArrayStream in = pages(3, 0), out;
  struct ArrowArray batch;
  char *error;
  const char *plan = "[{\"command\": \"explode\", \"columns\": \"page\", \"sep\": \";\"},"
                     " {\"command\": \"group\", \"by\": \"page\", \"agg\": \"count()\"}]";
  if (swivel_run(plan, &in, &out, NULL, &error) != SWIVEL_OK) {
    fprintf(stderr, "%s\n", error);
    swivel_free(error);
    exit(1);
  }
  struct ArrowSchema schema;
  CHECK(!error && !in.release && out.get_schema(&out, &schema) == 0 && out.get_next(&out, &batch) == 0);
  out.release(&out);
  CHECK(!out.release && swivel_allocated() > 0);
  CHECK(schema.n_children == 2 && !strcmp(schema.children[1]->name, "count") && !strcmp(schema.children[1]->format, "l"));
  const int64_t *counts = batch.children[1]->buffers[1];
  CHECK(batch.length == 2 && !memcmp(batch.children[0]->buffers[2], "AutoMail", 8) && counts[0] == 6 && counts[1] == 3);
  schema.release(&schema);
  batch.release(&batch);
}

static void expect(enum SwivelStatus status, const char *words, const char *plan, struct ArrowArrayStream in,
                   const struct SwivelHooks *hooks) {
  struct ArrowArrayStream out;
  char *error;
  CHECK(swivel_run(plan, &in, &out, hooks, &error) == status && strstr(error, words) && !out.release);
  swivel_free(error);
}

static int always(void *context) { return 1; }

static void test_errors(void) {
  expect(SWIVEL_USAGE, "JSON", NULL, pages(1, 0), NULL);
  expect(SWIVEL_USAGE, "JSON", "{", pages(1, 0), NULL);
  expect(SWIVEL_USAGE, "no option \"row\"", "{\"command\": \"head\", \"row\": 1}", pages(1, 0), NULL);
  expect(SWIVEL_USAGE, "\"pag\"", "{\"command\": \"distinct\", \"columns\": \"pag\"}", pages(1, 0), NULL);
  expect(SWIVEL_USAGE, "released", explode, (struct ArrowArrayStream){0}, NULL);
  expect(SWIVEL_DATA, "row 1", "{\"command\": \"group\", \"agg\": \"sum(page)\"}", pages(1, 0), NULL);
  expect(SWIVEL_DATA, "the tape broke", explode, pages(0, 1), NULL);
  expect(SWIVEL_CANCELLED, "cancelled", "{\"command\": \"group\", \"agg\": \"count()\"}", pages(INT32_MAX, 0),
         &(struct SwivelHooks){.cancelled = always});
  CHECK(swivel_run(explode, NULL, NULL, NULL, NULL) == SWIVEL_USAGE);
  CHECK(swivel_check(explode, NULL) == SWIVEL_OK && swivel_check("{\"command\": \"explode\"}", NULL) == SWIVEL_USAGE);
}

static void test_a_late_error(void) {
  struct ArrowArrayStream stream = pages(100, 1);
  struct ArrowArray batch;
  CHECK(swivel_run(explode, &stream, &stream, NULL, NULL) == SWIVEL_OK);
  while (stream.get_next(&stream, &batch) == 0) {
    CHECK(batch.release && batch.length == 3);
    batch.release(&batch);
  }
  CHECK(strstr(stream.get_last_error(&stream), "the tape broke"));
  stream.release(&stream);
}

static void test_an_early_release(void) {
  struct ArrowArrayStream stream = pages(INT32_MAX, 0);
  CHECK(swivel_run(explode, &stream, &stream, NULL, NULL) == SWIVEL_OK);
  stream.release(&stream);
}

static void test_a_second_stream(void) {
  const char *plan = "{\"command\": \"join\", \"with\": {\"stream\": 0}, \"on\": \"page\", \"how\": \"semi\"}";
  struct ArrowArrayStream left = pages(1, 0), right = left, *with[] = {&right};
  struct ArrowArray batch;
  /* The streams share their one batch, which the right side gets, as it is read first. */
  input.unreleased++;
  CHECK(swivel_run_with(plan, &left, with, 1, &right, NULL, NULL) == SWIVEL_OK);
  CHECK(!left.release && right.get_next(&right, &batch) == 0 && !batch.release);
  right.release(&right);
  expect(SWIVEL_USAGE, "0 further streams", plan, pages(1, 0), NULL);
  left = (struct ArrowArrayStream){0}, right = pages(1, 0);
  CHECK(swivel_run_with(plan, &left, with, 1, &left, NULL, NULL) == SWIVEL_USAGE && !right.release);
}

int main(void) {
  test_a_batch_outlives_its_stream();
  test_errors();
  test_a_late_error();
  test_an_early_release();
  test_a_second_stream();
  CHECK(input.unreleased == 0 && swivel_allocated() == 0);
  puts("ok  \tlibswivel from C");
  return 0;
}
