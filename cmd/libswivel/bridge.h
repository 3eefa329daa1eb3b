/* What Go cannot do itself: call function pointers, and map memory portably. */
#include <errno.h>
#include <stdlib.h>

#include "swivel.h"

void bridge_note(struct SwivelHooks hooks, const char *text);
int bridge_cancelled(struct SwivelHooks hooks);
void bridge_stream(struct ArrowArrayStream *out, uintptr_t handle);
void bridge_mend(struct ArrowArrayStream *in);
void *bridge_map(size_t size, size_t alignment);
void bridge_unmap(void *start, size_t size);
