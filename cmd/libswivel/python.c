//go:build cgo && unix

/* The part of the Python package that has to be C. It gets Python's functions as
 * pointers, so that one library serves every Python and builds without any.
 *
 * A stream's consumer may hold the GIL while it waits for a batch, and the input
 * may need the GIL to give or free one. So every wait here lets go of it. */
#include <pthread.h>

#include "_cgo_export.h"

/* The order is that of _PYTHON_FUNCTIONS in _library.py; the last two fields follow them there. */
static struct Python {
  int (*is_initialized)(void);
  int (*holds_gil)(void);
  void *(*save_thread)(void);
  void (*restore_thread)(void *);
  int (*ensure_gil)(void);
  void (*release_gil)(int);
  int (*check_signals)(void);
  void (*fetch_error)(void **, void **, void **);
  void (*restore_error)(void *, void *, void *);
  int (*add_pending_call)(int (*)(void *), void *);
  void *(*new_capsule)(void *, const char *, void (*)(void *));
  void *(*open_capsule)(void *, const char *);
  void *(*new_bytes)(const char *, intptr_t);
  void (*note)(void *, const char *);
  uintptr_t main_thread;
} python;

static const char capsule_name[] = "arrow_array_stream";

void swivel_python_init(const struct Python *functions) { python = *functions; }

static void *let_go(void) { return python.is_initialized() && python.holds_gil() ? python.save_thread() : NULL; }

static void take_back(void *thread) {
  if (thread) python.restore_thread(thread);
}

/* The exception of a signal handler, from the wait that it stops until it is raised.
 * Only the main thread runs handlers, so only that one touches this. */
static void *exception[3];

static int on_main_thread(void) { return (uintptr_t)pthread_self() == python.main_thread; }

static int interrupted(void *unused) {
  if (!on_main_thread() || !python.is_initialized()) return 0;
  int state = python.ensure_gil();
  int raised = python.check_signals();
  if (raised) python.fetch_error(&exception[0], &exception[1], &exception[2]);
  python.release_gil(state);
  return raised;
}

static int raise_exception(void *unused) {
  if (!exception[0]) return 0;
  python.restore_error(exception[0], exception[1], exception[2]);
  exception[0] = NULL;
  return -1;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
  struct ArrowArrayStream *inner = stream->private_data;
  return inner->get_schema(inner, out);
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
  struct ArrowArrayStream *inner = stream->private_data;
  void *thread = let_go();
  int code = inner->get_next(inner, out);
  take_back(thread);
  /* The consumer expects no exception to be set, so Python gets it when it next runs. */
  if (code == ECANCELED && on_main_thread()) python.add_pending_call(raise_exception, NULL);
  return code;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
  struct ArrowArrayStream *inner = stream->private_data;
  return inner->get_last_error(inner);
}

static void release(struct ArrowArrayStream *stream) {
  struct ArrowArrayStream *inner = stream->private_data;
  stream->release = NULL;
  /* Once Python is ending, a thread that wants the GIL never returns. */
  if (!python.is_initialized()) return;
  void *thread = let_go();
  inner->release(inner);
  take_back(thread);
  free(inner);
}

static void free_stream(void *capsule) {
  struct ArrowArrayStream *stream = python.open_capsule(capsule, capsule_name);
  if (stream->release) stream->release(stream);
  free(stream);
}

static void free_schema(void *capsule) {
  struct ArrowSchema *schema = python.open_capsule(capsule, "arrow_schema");
  if (schema->release) schema->release(schema);
  free(schema);
}

static void *zeroed(size_t size) {
  void *memory = calloc(1, size);
  if (!memory) abort();
  return memory;
}

/* Returns a capsule with a released stream, for swivel_python_run to fill. */
void *swivel_python_stream(void) {
  return python.new_capsule(zeroed(sizeof(struct ArrowArrayStream)), capsule_name, free_stream);
}

/* Returns a capsule with the schema of a stream that swivel_python_run has filled. */
void *swivel_python_schema(struct ArrowArrayStream *stream) {
  struct ArrowSchema *schema = zeroed(sizeof *schema);
  stream->get_schema(stream, schema);
  return python.new_capsule(schema, "arrow_schema", free_schema);
}

static int no_rows(struct ArrowArrayStream *stream, struct ArrowArray *out) {
  out->release = NULL;
  return 0;
}

static void let_be(struct ArrowArrayStream *stream) { stream->release = NULL; }

/* Returns a capsule with an empty stream that has the schema of inner, and leaves inner unread. */
void *swivel_python_without_rows(struct ArrowArrayStream *inner) {
  struct ArrowArrayStream *stream = zeroed(sizeof *stream);
  *stream = (struct ArrowArrayStream){get_schema, no_rows, get_last_error, let_be, inner};
  return python.new_capsule(stream, capsule_name, free_stream);
}

/* Returns as bytes the one text value of a report that swivel_python_run has made ready. */
void *swivel_python_text(struct ArrowArrayStream *stream) {
  struct ArrowArray batch;
  if (stream->get_next(stream, &batch) != 0 || !batch.release) return python.new_bytes("", 0);
  const void **buffers = batch.children[0]->buffers;
  void *text = python.new_bytes(buffers[2], ((const int32_t *)buffers[1])[1]);
  batch.release(&batch);
  return text;
}

/* Is the swivel command. It ends the process. */
void swivel_python_main(char **arguments, int count) { swivelGoMain(arguments, count); }

int swivel_python_check(const char *plan, char **error) { return bridge_check(plan, 1, error); }

/* Is swivel_run_with for a caller that holds the GIL. */
int swivel_python_run(const char *plan, struct ArrowArrayStream *in, struct ArrowArrayStream *const *with,
                      size_t count, struct ArrowArrayStream *out, char **error) {
  struct ArrowArrayStream *inner = out ? zeroed(sizeof *inner) : NULL;
  struct SwivelHooks hooks = {python.note, interrupted, NULL};
  swivelGoEnvironment(); /* The GIL keeps other threads from changing it. */
  void *thread = python.save_thread();
  int status = bridge_run(plan, in, with, count, inner, &hooks, 1, error);
  python.restore_thread(thread);
  if (status == SWIVEL_CANCELLED) raise_exception(NULL); /* ctypes raises what is set. */
  if (out && status == SWIVEL_OK) {
    *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, inner};
  } else {
    free(inner);
  }
  return status;
}
