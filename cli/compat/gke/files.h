#ifndef GKE_FILES_H
#define GKE_FILES_H

#include "cli/compat/dialect.h"
#include "cli/compat/gke/layout.h"

/* The JSON files, on disk and in the bucket. */
struct gke_files {
    const struct gke_arguments *arguments;
    struct screen *screen;
    struct buffer bucket_url;
    struct bucket_config bucket; /* borrows */
};

/* False if memory runs out. Free it in any case. */
bool gke_files_init(struct gke_files *files, const struct stand_in *stand_in);
void gke_files_free(struct gke_files *files);

/* Before the load: that each can be written under a name of its own, and that there is a token for
 * the upload. */
bool gke_files_check(const struct gke_files *files, const struct gke_outcome *outcomes,
                     size_t count, struct error *error);

/* Writes all, then uploads them. False, after saying why, if any of that failed. */
bool gke_files_save(const struct gke_files *files, const struct gke_outcome *outcomes,
                    size_t count);

#endif
