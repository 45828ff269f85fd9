#ifndef SUMMARY_H
#define SUMMARY_H

#include "common/base/buffer.h"
#include "master/result.h"

/* Appends the result as plain text for a terminal of 80 columns. */
void summary_write(const struct result *result, struct buffer *out);

/* Only what a reader of other figures must know too: errors, changes, warnings and the verdict. */
void summary_write_caveats(const struct result *result, struct buffer *out);

/* Untrusted text after a lead, wrapped under itself. */
void summary_write_paragraph(struct buffer *out, const char *lead, const char *text);

/* A list of those. */
void summary_write_findings(const struct text_list *findings, struct buffer *out);

#endif
