#ifndef REQUEST_FIGURES_H
#define REQUEST_FIGURES_H

#include <math.h>

#include "common/base/clock.h"
#include "common/request_entry.h"

/* What several programs read off a request that came with its details. */

static inline bool request_is_ok(const struct request_entry *entry)
{
    return span_is(entry->texts[ENTRY_OUTCOME], "ok");
}

static inline bool request_has_failed(const struct request_entry *entry)
{
    return span_is(entry->texts[ENTRY_OUTCOME], "failed");
}

/* Since the start of the run. */
static inline double request_end_s(const struct request_entry *entry)
{
    return entry->numbers[ENTRY_SENT_S] + ns_to_s(entry->details.end_ns);
}

/* 0 if it is absent. */
static inline double request_number(const struct request_entry *entry, enum entry_number number)
{
    return isnan(entry->numbers[number]) ? 0 : entry->numbers[number];
}

#endif
