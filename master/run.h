#ifndef RUN_H
#define RUN_H

#include "master/fleet.h"
#include "master/journal.h"
#include "master/scrape/scrape.h"

/* One run on a fleet: its coordinator, joined to the link, the journal, the scrape and the config's
 * audience. It lives in its owner, which sets the first group of members and zeroes the rest. The
 * pointers are borrowed. */
struct run {
    struct fleet *fleet;
    const struct plan *plan;
    const struct master_config *config;
    json_t *settings;
    struct interlude *interlude; /* only for one of several */
    bool keeps_history;
    bool is_watched; /* so each progress has the result so far, with its parts */
    void (*on_start)(struct run *run, const struct plan *plan, int64_t workers);
    void (*on_progress)(struct run *run, const struct progress *progress);

    struct journal journal; /* for the owner to close */
    struct scrape *scrape;
    int64_t refused_before;
};

/* Gives the open fleet a coordinator. The run then lasts as long as loop_run. Close it either way.
 */
bool run_open(struct run *run, struct error *error);

/* Waits for the scrape. Then, if the loop `has_run`, it is as coordinator_conclude; if not, it
 * gives NULL and leaves the code and the error. */
const struct result *run_conclude(struct run *run, bool has_run, enum exit_code *code,
                                  struct error *error);

/* Frees the result too. */
void run_close(struct run *run);

#endif
