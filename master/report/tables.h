#ifndef TABLES_H
#define TABLES_H

#include "master/result.h"

/* The summary's tables of figures, within 80 columns. A row with nothing to say is left out. */

#define LABEL_WIDTH 24

/* A long name gets a line of its own, since names often differ only at the end. */
void tables_write_label(const char *label, struct buffer *out);

/* Says how many of `count` rows were left out, if any. */
void tables_write_rest(size_t count, size_t shown, struct buffer *out);

void tables_write_percentiles(const struct result *result, struct buffer *out);
void tables_write_totals(const struct result *result, struct buffer *out);
void tables_write_custom(const struct result *result, struct buffer *out);

/* In part_tables.c. */
void tables_write_parts(const struct result *result, struct buffer *out);

#endif
