#ifndef COORDINATOR_INSIDE_H
#define COORDINATOR_INSIDE_H

#include "master/analysis/tally.h"
#include "master/cluster/index_pool.h"
#include "master/cluster/roster.h"
#include "master/coordinator.h"

/* The inside of a coordinator, shared by the files that make it up: inbox.c acts on what
 * workers say, coordinator.c on the passing of time, gathering.c waits for workers, prelude.c has
 * requests sent before the start, as has interlude.c between runs, steering.c changes the load,
 * early_stop.c ends it, and conclusion.c makes results. */

#define MAX_CLUSTER_EVENTS 1000

struct prelude {
    bool wanted_calibration;
    bool has_passed_trial;
    bool has_begun_warmups;
    int64_t next_note_awake_ns;
    int64_t failed_warmups;
    struct error warmup_failure; /* the last */

    int64_t probes; /* the rest is the interlude's */
    int64_t probe_until_awake_ns;
    bool is_probing;
    bool had_quick_probe;
    bool has_begun_reset;
    bool is_past_interlude;
};

struct coordinator {
    struct coordinator_setup setup;
    struct plan plan; /* borrows from the setup's, but for a model and provider that were found */
    char *found_model;
    char *found_provider;
    struct catalog *catalog;
    struct roster roster;
    struct index_pool pool;
    struct tally tally;
    struct buffer scratch;
    struct prelude prelude;

    int64_t start_ns; /* NEVER_NS until it is set; the next two count from it */
    int64_t stop_ns;
    int64_t cutoff_ns;
    enum run_ending ending;
    int interrupts;
    int hopeless_looks; /* these two in a row */
    int precise_looks;
    char *stopping_threshold; /* one of the goals' */

    /* Patience is measured on a clock that stands still while this process does, or a paused master
     * would wake to find all its workers dead. */
    struct timer tick;
    int64_t ticked_ns;
    int64_t awake_ns;
    int64_t gathering_since_awake_ns;
    int64_t give_up_awake_ns;
    int64_t shown_s;

    struct cluster_event *events;
    size_t event_count;
    struct load_division divisions[MAX_CLUSTER_EVENTS];
    size_t division_count;
    struct steering steerings[MAX_CLUSTER_EVENTS];
    size_t steering_count;
    double started_unix_s;
    int64_t refused_messages;

    bool ended;
    enum exit_code failure; /* EXIT_CODE_DONE if there is a result */
    struct error error;
    struct result result;
};

int64_t coordinator_run_ns(const struct coordinator *coordinator);
int64_t coordinator_awake_ns(const struct coordinator *coordinator);
bool coordinator_has_ceilings(const struct coordinator *coordinator);
void coordinator_review_soon(struct coordinator *coordinator);
void coordinator_note(struct coordinator *coordinator, const char *format, ...) PRINTF_LIKE(2);

/* Shows and records a change in a run that has started. `how` completes "Worker NAME ...". */
void coordinator_announce(struct coordinator *coordinator, const struct member *member,
                          enum cluster_change change, const char *how);

/* Tells the workers their shares, and the pace, from an instant that no lease reaches beyond. */
void coordinator_divide(struct coordinator *coordinator, int64_t from_ns);

/* Stops sending, and drains. False if sending has stopped, or soon will. */
bool coordinator_stop_early(struct coordinator *coordinator, enum run_ending ending);

/* Once a second, if the goals may end the run. */
void early_stop_review(struct coordinator *coordinator, const struct result *so_far);

/* Ends the run without a result; `coordinator->error` says why. */
void coordinator_fail(struct coordinator *coordinator, enum exit_code code);
void coordinator_fail_for_memory(struct coordinator *coordinator);

/* Shows the run as it stands, once for each interval. */
void conclusion_show_progress(struct coordinator *coordinator, int64_t run_ns);

/* Whether all expected workers are ready. Ends the run once they are overdue. */
bool gathering_is_complete(struct coordinator *coordinator);
void gathering_note_ready(struct coordinator *coordinator, const struct member *member);

/* Call while enough workers are ready. True once nothing is left to do before the start. */
bool prelude_advance(struct coordinator *coordinator, int64_t ready_workers);
void prelude_take_outcome(struct coordinator *coordinator, struct member *member,
                          const struct errand_news *news);
void prelude_take_waiting(struct coordinator *coordinator, const struct error *cause);

/* Divides an errand evenly among the first `workers` that are ready. */
void prelude_hand_out(struct coordinator *coordinator, struct errand whole, int64_t workers);

/* Call while no errand is under way. True once the interlude is over. */
bool interlude_advance(struct coordinator *coordinator);
void interlude_take_outcome(struct coordinator *coordinator, const struct errand_news *news);

/* Whether an earlier run has had the same workers and server. */
static inline bool coordinator_is_sequel(const struct coordinator *coordinator)
{
    return coordinator->setup.interlude && !coordinator->setup.interlude->is_first;
}

/* It goes out with the answer to the member's next heartbeat. */
void inbox_post(struct coordinator *coordinator, struct member *member, struct parcel *parcel);
void inbox_send_orders(struct coordinator *coordinator, struct member *member);
void inbox_broadcast_orders(struct coordinator *coordinator);

#endif
