#ifndef OUTCOME_H
#define OUTCOME_H

#include "worker/transport/transport.h"

#define CAUSE_NO_REPLY "connection closed before any reply"
#define CAUSE_CLOSED_MIDWAY "connection closed mid-response"
#define CAUSE_RESET_MIDWAY "connection reset or garbled mid-response"
#define CAUSE_MALFORMED "malformed HTTP response"
#define CAUSE_NOT_HTTP "the reply is not HTTP"
#define CAUSE_ABANDONED "response abandoned"

struct slot;

enum transfer_end outcome_of(const struct slot *slot, const char **cause);

/* The errno of a shortage of descriptors, or 0. */
int outcome_probe_descriptors(void);

/* The cause of TRANSFER_CLIENT_LIMIT, for an errno. */
const char *outcome_shortage_cause(int number);

#endif
