#ifndef GKE_LAYOUT_H
#define GKE_LAYOUT_H

#include "cli/compat/gke/arguments.h"
#include "cli/compat/gke/tally.h"

/* The original's console lines and JSON. No I/O. */

/* What one block of lines, and one file, is about. All borrowed. */
struct gke_outcome {
    const struct gke_arguments *arguments;
    const char *model;
    struct gke_tally *tally;
    double cost; /* NaN for none */
    int64_t start_unix_ns;
    json_t *server_metrics; /* an object: the figures of each */
};

void gke_layout_lines(const struct gke_outcome *outcome, struct buffer *out);
void gke_layout_json(const struct gke_outcome *outcome, struct buffer *out);
void gke_layout_file_name(const struct gke_outcome *outcome, struct buffer *out);

#endif
