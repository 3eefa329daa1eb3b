/* What Go cannot do itself: call function pointers, and map memory portably. */
#include <errno.h>
#include <stdlib.h>

#include "swivel.h"

/* These are swivel_run_with and swivel_check, with options named as Python does if that is not 0. */
int bridge_run(const char *plan, struct ArrowArrayStream *in, struct ArrowArrayStream *const *with, size_t count,
               struct ArrowArrayStream *out, const struct SwivelHooks *hooks, int python, char **error);
int bridge_check(const char *plan, int python, char **error);

void bridge_note(struct SwivelHooks hooks, const char *text);
int bridge_cancelled(struct SwivelHooks hooks);
void bridge_stream(struct ArrowArrayStream *out, uintptr_t handle);
void bridge_mend(struct ArrowArrayStream *in);
void *bridge_map(size_t size, size_t alignment);
void bridge_unmap(void *start, size_t size);
