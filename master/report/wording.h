#ifndef WORDING_H
#define WORDING_H

#include <stdint.h>

#include "common/base/buffer.h"
#include "common/plan.h"
#include "master/result.h"

/* Numbers and plans as people read them. */

struct figure {
    char text[32];
};

/* Three significant digits, or all those before the point; "-" for NaN. */
struct figure wording_figure(double value);

/* Exact below a million, then in millions, so that it fits six columns. */
struct figure wording_count(int64_t count);

/* In UTC. Empty for what is no date, since a record may hold any number. */
struct figure wording_date(double unix_s);

static inline const char *wording_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

/* Such as "100 requests or 30 s"; nothing for a run without an end. */
void wording_extent(const struct plan *plan, struct buffer *out);

/* Such as "20 requests/s (exponential), for 30 s". */
void wording_load(const struct plan *plan, struct buffer *out);

/* Such as "chat, streamed, about 256 tokens in, 64 out". */
void wording_requests(const struct plan *plan, const struct workload_facts *facts,
                      struct buffer *out);

/* The URLs without their secrets, the model and the provider. Still untrusted text. */
void wording_server(const struct plan *plan, struct buffer *out);

/* Such as "the rate changed to 40/s". */
void wording_steering(const struct steering *steering, struct buffer *out);

/* What ended a run before its plan did, such as "a signal"; else NULL. */
const char *wording_early_end(enum run_ending ending);

/* "spike: to 500 users", or with its number for a name. */
void wording_stage(const struct plan *plan, size_t number, struct buffer *out);

#endif
