#ifndef SERVER_REPORT_H
#define SERVER_REPORT_H

#include <jansson.h>

#include "master/points.h"

/* The servers' own figures in each report. Without any, none writes anything. */

/* A window's "server_metrics", which may be null. NULL if memory runs out. */
json_t *server_json(const struct result *result, const struct window *window);

void server_write_summary(const struct result *result, struct buffer *out);
void server_write_markdown(const struct result *result, struct buffer *out);
void server_write_html(const struct result *result, struct buffer *out);

/* Cells of the series CSV: a point's, or with NULL their names. */
void server_write_series(const struct result *result, const struct time_point *point,
                         struct buffer *out);

/* Charts on an axis that has those points. */
void server_write_charts(const struct result *result, const char *axis_id,
                         const struct time_point *points, size_t count, struct buffer *out);

#endif
