#ifndef METADATA_H
#define METADATA_H

#include <jansson.h>

#include "common/base/buffer.h"

/* The user's notes among a run's settings, as a section of a report; nothing if there are none. */

void metadata_write_html(const json_t *settings, struct buffer *out);
void metadata_write_markdown(const json_t *settings, struct buffer *out);

#endif
