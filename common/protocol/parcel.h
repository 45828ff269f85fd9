#ifndef PARCEL_H
#define PARCEL_H

#include <stdbool.h>
#include <stdint.h>

#include "common/base/buffer.h"
#include "common/base/cpu_quota.h"
#include "common/base/error.h"
#include "common/plan.h"
#include "common/stats/interval.h"
#include "common/stats/series.h"

/* What goes through a channel. */

enum parcel_type {
    PARCEL_PLAN,  /* to a worker */
    PARCEL_READY, /* from one, as are the next two */
    PARCEL_FAILURE,
    PARCEL_REPORT,
    PARCEL_ERRAND,      /* to a worker that is ready */
    PARCEL_ERRAND_DONE, /* from it */
    PARCEL_WAITING,     /* from one that waits for the server */
};

enum errand_kind {
    ERRAND_WARM_UP,
    ERRAND_TRIAL, /* repeat each until it succeeds, or the plan's patience ends */
    ERRAND_PROBE, /* as small as can be, to see how busy the server is */
    ERRAND_CACHE_RESET,
};

/* Requests before the start, which enter no statistics. */
struct errand {
    int64_t kind;
    int64_t first;
    int64_t count;
    int64_t concurrency;
    int64_t patience_ns; /* of a probe */
};

struct errand_news {
    int64_t failed;
    struct error cause; /* of the last failure; also why a worker waits */
    int64_t took_ns;
};

/* A reply's text, for --show-response. */
#define REPORT_MAX_RESPONSE_BYTES (64 * 1024)
#define REPORT_MAX_RESPONSES_BYTES (256 * 1024)

/* What a worker measured since its last report. Instants count from the start of the run. */
struct report {
    int64_t sequence;
    bool final;
    int64_t through_ns;
    /* When the first-response rule was met on this worker; NEVER_NS until then. */
    int64_t warm_ns;
    int64_t last_send_ns;
    int64_t last_end_ns;
    double cpu_percent;      /* of one core, from its start until sending stopped */
    double cpu_wait_percent; /* of that time, in which its loop was kept from a core */
    int64_t clock_uncertainty_ns;
    struct interval_list intervals;
    struct text_list responses; /* untrusted */
    int64_t omitted_responses;
    struct buffer requests; /* packed entries, if the plan lists them */
};

/* Only the part that `type` names is used. */
struct parcel {
    int64_t type;
    struct {
        struct plan plan;
        int64_t workers;       /* how many are expected to share it */
        int64_t local_workers; /* how many of them are known to share a machine */
    } assignment;
    struct {
        char *model;
        char *provider;
        plan_scale scale;
        struct cpu_quota quota;
    } ready;
    struct {
        int64_t exit_code;
        struct error error;
    } failure;
    struct errand errand;
    struct errand_news news;
    struct report report;
};

/* Replaces what `out` holds. The parcel is only read. False if memory runs out. */
bool parcel_write(struct parcel *parcel, struct catalog *catalog, struct buffer *out);

/* Adds a report's series to the catalog. Free the parcel afterwards, also on failure. */
bool parcel_read(struct span bytes, struct catalog *catalog, struct parcel *parcel);
void parcel_free(struct parcel *parcel);

#endif
