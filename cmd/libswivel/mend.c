//go:build cgo && unix

/* Wraps an input stream, to step around faults of arrow-go's importer:
 *
 * - It refuses a null array that has a buffer, as those of Polars do.
 * - It reads an offset of an empty array, for which Spark sends a buffer of no bytes.
 * - It wants a bitmap, even of a union, if the number of nulls is not known.
 * - It looks for a dictionary's "ordered" flag on the values; the format has it on the field.
 *
 * The producer may need its structs unchanged to release them, so a batch is mended in a copy. */
#include <string.h>

#include "bridge.h"

struct Mended {
  struct ArrowArrayStream inner;
  struct ArrowSchema schema;
  int failure; /* of mending, and not of the inner stream */
};

static void mend_schema(struct ArrowSchema *schema) {
  for (int64_t i = 0; schema->children && i < schema->n_children; i++) mend_schema(schema->children[i]);
  if (schema->dictionary) {
    schema->dictionary->flags |= schema->flags & ARROW_FLAG_DICTIONARY_ORDERED;
    mend_schema(schema->dictionary);
  }
}

/* Frees what mend_array allocated for a copy. */
static void free_copy(struct ArrowArray *copy) {
  for (int64_t i = 0; copy->children && i < copy->n_children; i++) {
    if (copy->children[i]) free_copy(copy->children[i]);
    free(copy->children[i]);
  }
  if (copy->dictionary) free_copy(copy->dictionary);
  free(copy->children);
  free(copy->dictionary);
}

static int mend_array(const struct ArrowSchema *schema, const struct ArrowArray *array, struct ArrowArray *copy);

static int mend_child(const struct ArrowSchema *schema, const struct ArrowArray *array, struct ArrowArray **copy) {
  if (!schema || !array) return EINVAL;
  *copy = malloc(sizeof **copy);
  return *copy ? mend_array(schema, array, *copy) : ENOMEM;
}

/* Fills in copy, which shares the buffers of array. It can be freed even after an error. */
static int mend_array(const struct ArrowSchema *schema, const struct ArrowArray *array, struct ArrowArray *copy) {
  enum { MOST_BUFFERS = 3 }; /* Only views have more, and empty ones need no more. */
  static const int64_t zeros[8];
  static const void *empty[MOST_BUFFERS] = {zeros, zeros, zeros};

  *copy = *array;
  copy->children = NULL;
  copy->dictionary = NULL;
  if (!strcmp(schema->format, "n")) {
    copy->n_buffers = 0;
  } else if (array->length == 0) {
    copy->offset = copy->null_count = 0;
    copy->buffers = empty;
    if (copy->n_buffers > MOST_BUFFERS) copy->n_buffers = MOST_BUFFERS;
  } else if (array->null_count < 0 && (!strncmp(schema->format, "+u", 2) || array->n_buffers < 1 || !array->buffers || !array->buffers[0])) {
    copy->null_count = 0;
  }

  if (array->n_children != schema->n_children) return EINVAL;
  if (array->n_children > 0) {
    if (!array->children || !schema->children) return EINVAL;
    copy->children = calloc(array->n_children, sizeof *copy->children);
    if (!copy->children) return ENOMEM;
  }
  for (int64_t i = 0; i < array->n_children; i++) {
    int code = mend_child(schema->children[i], array->children[i], &copy->children[i]);
    if (code != 0) return code;
  }
  return schema->dictionary ? mend_child(schema->dictionary, array->dictionary, &copy->dictionary) : 0;
}

static void release_array(struct ArrowArray *copy) {
  struct ArrowArray *original = copy->private_data;
  free_copy(copy);
  original->release(original);
  free(original);
  copy->release = NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
  struct Mended *m = stream->private_data;
  int code = m->schema.release ? 0 : m->inner.get_schema(&m->inner, &m->schema);
  if (code == 0 && (code = m->inner.get_schema(&m->inner, out)) == 0) mend_schema(out);
  return code;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
  struct Mended *m = stream->private_data;
  int code = m->inner.get_next(&m->inner, out);
  if (code != 0 || !out->release) return code;
  struct ArrowArray *original = malloc(sizeof *original);
  if (!original) {
    out->release(out);
    return m->failure = ENOMEM;
  }
  *original = *out;
  m->failure = mend_array(&m->schema, original, out);
  out->private_data = original;
  out->release = release_array;
  if (m->failure != 0) release_array(out);
  return m->failure;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
  struct Mended *m = stream->private_data;
  if (m->failure != 0) return m->failure == ENOMEM ? "out of memory" : "a batch does not match the schema of its stream";
  return m->inner.get_last_error(&m->inner);
}

static void release(struct ArrowArrayStream *stream) {
  struct Mended *m = stream->private_data;
  if (m->schema.release) m->schema.release(&m->schema);
  m->inner.release(&m->inner);
  free(m);
  stream->release = NULL;
}

void bridge_mend(struct ArrowArrayStream *in) {
  struct Mended *m = calloc(1, sizeof *m);
  if (!m) return;
  m->inner = *in;
  *in = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, m};
}
