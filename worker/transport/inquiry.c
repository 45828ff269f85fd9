#include "worker/transport/inquiry.h"

#include <stdlib.h>

/* Touches the transport only while there is a request, since it may be gone afterwards. */
static void hang_up(struct inquiry *inquiry)
{
    struct inquiry_terms *terms = &inquiry->terms;
    if (inquiry->is_sent) {
        terms->transport->cancel(terms->transport, &inquiry->transfer);
        inquiry->is_sent = false;
    }
    loop_cancel(terms->loop, &inquiry->deadline);
    free(terms->url);
    terms->url = NULL;
}

static bool on_bytes(struct transfer *transfer, struct span bytes, struct arrival arrival)
{
    (void)arrival;
    struct buffer *answer = &CONTAINER_OF(transfer, struct inquiry, transfer)->answer;
    buffer_append(answer, bytes.data, bytes.size);
    return !answer->failed && answer->size <= INQUIRY_MAX_ANSWER_BYTES;
}

static void on_end(struct transfer *transfer, enum transfer_end end, const char *cause,
                   struct arrival arrival)
{
    (void)arrival;
    struct inquiry *inquiry = CONTAINER_OF(transfer, struct inquiry, transfer);
    inquiry->status = transfer->status;
    hang_up(inquiry);
    inquiry->terms.on_end(inquiry, end, cause);
}

static void on_deadline(struct timer *timer)
{
    struct inquiry *inquiry = CONTAINER_OF(timer, struct inquiry, deadline);
    bool was_sent = inquiry->is_sent;
    hang_up(inquiry);
    inquiry->terms.on_end(inquiry, was_sent ? TRANSFER_BROKEN : TRANSFER_CLIENT_LIMIT,
                          was_sent ? inquiry->terms.late_cause : "out of memory");
}

void inquiry_start(struct inquiry *inquiry, const struct inquiry_terms *terms)
{
    inquiry_free(inquiry);
    *inquiry = (struct inquiry){
        .terms = *terms,
        .transfer = {.on_bytes = on_bytes, .on_end = on_end},
        .deadline.on_due = on_deadline,
    };
    struct http_request request = terms->request;
    request.url = terms->url;
    inquiry->is_sent =
        terms->url && terms->transport->start(terms->transport, &inquiry->transfer, &request);
    loop_arm(terms->loop, &inquiry->deadline, inquiry->is_sent ? terms->deadline_ns : 0);
}

void inquiry_free(struct inquiry *inquiry)
{
    hang_up(inquiry);
    buffer_free(&inquiry->answer);
}
