//go:build cgo && unix

/* Wraps an input stream, to step around two faults of arrow-go's importer. It
 * refuses a null array that has a buffer, as those of Polars do, and it looks for
 * a dictionary's "ordered" flag on the values, where the format has it on the field. */
#include <string.h>

#include "bridge.h"

struct Mended {
  struct ArrowArrayStream inner;
  struct ArrowSchema schema;
};

static void mend_schema(struct ArrowSchema *schema) {
  for (int64_t i = 0; schema->children && i < schema->n_children; i++) mend_schema(schema->children[i]);
  if (schema->dictionary) {
    schema->dictionary->flags |= schema->flags & ARROW_FLAG_DICTIONARY_ORDERED;
    mend_schema(schema->dictionary);
  }
}

static void mend_array(const struct ArrowSchema *schema, struct ArrowArray *array) {
  if (!strcmp(schema->format, "n")) array->n_buffers = 0;
  for (int64_t i = 0; array->children && i < schema->n_children && i < array->n_children; i++) {
    mend_array(schema->children[i], array->children[i]);
  }
  if (schema->dictionary && array->dictionary) mend_array(schema->dictionary, array->dictionary);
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
  if (code == 0 && out->release) mend_array(&m->schema, out);
  return code;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
  struct Mended *m = stream->private_data;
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
