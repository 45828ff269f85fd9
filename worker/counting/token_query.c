#include "worker/counting/token_query.h"

#include "common/base/clock.h"
#include "common/url.h"
#include "worker/providers/tokenize.h"

#define PATIENCE_NS (10 * NS_PER_S)

static void on_end(struct inquiry *inquiry, enum transfer_end end, const char *cause)
{
    (void)cause;
    struct token_query *query = CONTAINER_OF(inquiry, struct token_query, inquiry);
    bool is_answered = end == TRANSFER_COMPLETE && inquiry->status == 200;
    query->on_counted(query, is_answered ? tokenize_read_count(buffer_span(&inquiry->answer))
                                         : COUNT_NOT_GIVEN);
}

void token_query_start(struct token_query *query, struct span text, bool adds_special)
{
    const struct plan *plan = query->plan;
    buffer_clear(&query->body);
    tokenize_write_body(provider_find(plan->provider), plan_served_name(plan, 0), text,
                        adds_special, &query->body);
    struct inquiry_terms terms = {
        .loop = query->loop,
        .transport = query->transport,
        .url = query->body.failed ? NULL : url_join(plan->urls.items[0], TOKENIZE_PATH),
        .request = {.headers = &query->credentials->headers, .body = buffer_span(&query->body)},
        .deadline_ns = loop_now_ns(query->loop) + PATIENCE_NS,
        .late_cause = "",
        .on_end = on_end,
    };
    inquiry_start(&query->inquiry, &terms);
}

void token_query_free(struct token_query *query)
{
    inquiry_free(&query->inquiry);
    buffer_free(&query->body);
}

bool token_query_always_adds_special(const struct plan *plan)
{
    return provider_find(plan->provider)->generation == &tgi_api;
}

int64_t token_query_special_tokens(int64_t of_two_words, int64_t of_three_words)
{
    return of_two_words > 0 && of_three_words > of_two_words
               ? max_i64(of_two_words - 2 * (of_three_words - of_two_words), 0)
               : COUNT_NOT_GIVEN;
}
