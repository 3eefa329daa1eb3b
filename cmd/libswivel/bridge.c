//go:build cgo && unix

#include <string.h>
#include <sys/mman.h>

#include "_cgo_export.h"

enum SwivelStatus swivel_run(const char *plan, struct ArrowArrayStream *in, struct ArrowArrayStream *out,
                             const struct SwivelHooks *hooks, char **error) {
  return swivel_run_with(plan, in, NULL, 0, out, hooks, error);
}

enum SwivelStatus swivel_run_with(const char *plan, struct ArrowArrayStream *in, struct ArrowArrayStream *const *with,
                                  size_t count, struct ArrowArrayStream *out, const struct SwivelHooks *hooks,
                                  char **error) {
  swivelGoEnvironment();
  return bridge_run(plan, in, with, count, out, hooks, 0, error);
}

/* Takes a stream over. NULL is like one that has been released. */
static struct ArrowArrayStream move(struct ArrowArrayStream *from) {
  struct ArrowArrayStream moved = {0};
  if (from && from->release) {
    moved = *from;
    from->release = NULL;
  }
  return moved;
}

int bridge_run(const char *plan, struct ArrowArrayStream *in, struct ArrowArrayStream *const *with, size_t count,
               struct ArrowArrayStream *out, const struct SwivelHooks *hooks, int python, char **error) {
  struct SwivelHooks none = {0};
  /* An input and out may be one struct. */
  struct ArrowArrayStream moved = move(in), *others = calloc(count + 1, sizeof *others);
  if (!others) abort();
  for (size_t i = 0; i < count; i++) others[i] = move(with[i]);
  if (out) memset(out, 0, sizeof *out);
  int status = swivelGoRun((char *)plan, in ? &moved : NULL, others, count, out, hooks ? *hooks : none, python, error);
  free(others);
  return status;
}

enum SwivelStatus swivel_check(const char *plan, char **error) { return bridge_check(plan, 0, error); }

int bridge_check(const char *plan, int python, char **error) {
  swivelGoEnvironment();
  return swivelGoCheck((char *)plan, python, error);
}

void swivel_free(char *error) { free(error); }

int64_t swivel_allocated(void) { return swivelGoAllocated(); }

void bridge_note(struct SwivelHooks hooks, const char *text) {
  if (hooks.note) hooks.note(hooks.context, text);
}

int bridge_cancelled(struct SwivelHooks hooks) { return hooks.cancelled && hooks.cancelled(hooks.context); }

/* The structs are zeroed first, as Go's collector must not take junk for pointers. */
static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
  return swivelGoSchema((uintptr_t)stream->private_data, memset(out, 0, sizeof *out));
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
  return swivelGoNext((uintptr_t)stream->private_data, memset(out, 0, sizeof *out));
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
  return swivelGoLastError((uintptr_t)stream->private_data);
}

static void release(struct ArrowArrayStream *stream) {
  swivelGoRelease((uintptr_t)stream->private_data);
  stream->release = NULL;
}

void bridge_stream(struct ArrowArrayStream *out, uintptr_t handle) {
  *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, (void *)handle};
}

void *bridge_map(size_t size, size_t alignment) {
  char *mapped = mmap(NULL, size + alignment, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (mapped == MAP_FAILED) return NULL;
  size_t before = -(uintptr_t)mapped % alignment;
  if (before) munmap(mapped, before);
  munmap(mapped + before + size, alignment - before);
#ifdef MADV_HUGEPAGE
  madvise(mapped + before, size, MADV_HUGEPAGE);
#endif
  return mapped + before;
}

void bridge_unmap(void *start, size_t size) { munmap(start, size); }
