/* libswivel: swivel's kernels over the Arrow C stream interface. See docs/plugin.md. */
#ifndef SWIVEL_H
#define SWIVEL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Arrow's ABI, under the guards that let any Arrow header come before or after. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char *format, *name, *metadata;
  int64_t flags, n_children;
  struct ArrowSchema **children, *dictionary;
  void (*release)(struct ArrowSchema *);
  void *private_data;
};

struct ArrowArray {
  int64_t length, null_count, offset, n_buffers, n_children;
  const void **buffers;
  struct ArrowArray **children, *dictionary;
  void (*release)(struct ArrowArray *);
  void *private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
  int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *);
  int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *);
  const char *(*get_last_error)(struct ArrowArrayStream *);
  void (*release)(struct ArrowArrayStream *);
  void *private_data;
};
#endif

enum SwivelStatus {
  SWIVEL_OK = 0,
  SWIVEL_DATA = 1,      /* the input is wrong, or reading or writing failed */
  SWIVEL_USAGE = 2,     /* the plan is wrong */
  SWIVEL_NOT_FOUND = 3, /* a file does not exist */
  SWIVEL_CANCELLED = 4
};

/* Either function may be NULL. They are called only on the thread that is in
 * swivel_run, or in get_next of its stream. */
struct SwivelHooks {
  /* Takes a remark on the input, such as lines that were skipped. */
  void (*note)(void *context, const char *text);
  /* Is asked every 50 ms while swivel_run or get_next waits. Other than 0 stops the
   * run, and the call gives SWIVEL_CANCELLED or ECANCELED. */
  int (*cancelled)(void *context);
  void *context;
};

/* Runs a plan, which is JSON: a step or an array of steps, each with a command
 * and its flags, as in {"command": "explode", "columns": "page", "sep": ";"}.
 *
 * in     The input, or NULL if the plan has paths in "input". The library takes
 *        it over, even if the call fails, and reads it from its own threads, one
 *        at a time. Cancelling and releasing out do not wait for a call on it
 *        that is blocked; it is then released once that call returns.
 * out    Gets the result, or is NULL if the plan only writes files. The call
 *        returns once the first batch is ready; a later error comes from get_next
 *        and get_last_error. Each batch is valid until its own release, whatever
 *        is released before it. After a failure out->release is NULL.
 * hooks  May be NULL. The struct is copied.
 * error  If not NULL, gets a message for swivel_free, or NULL on success.
 *
 * Any number of threads may call it at once. It reads the environment, as getenv does. */
enum SwivelStatus swivel_run(const char *plan, struct ArrowArrayStream *in, struct ArrowArrayStream *out,
                             const struct SwivelHooks *hooks, char **error);

/* Is swivel_run with count further inputs, which the library takes over as it does in.
 * The plan names each once, by its position from 0, as in
 * {"command": "join", "with": {"stream": 0}, "on": "id"}. */
enum SwivelStatus swivel_run_with(const char *plan, struct ArrowArrayStream *in, struct ArrowArrayStream *const *with,
                                  size_t count, struct ArrowArrayStream *out, const struct SwivelHooks *hooks,
                                  char **error);

/* Checks as much of a plan as can be checked without its input. */
enum SwivelStatus swivel_check(const char *plan, char **error);

void swivel_free(char *error);

/* The bytes in result buffers that have not been released, for finding leaks. */
int64_t swivel_allocated(void);

#ifdef __cplusplus
}
#endif
#endif
