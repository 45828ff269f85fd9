#ifndef LLM_CLIENT_H
#define LLM_CLIENT_H

#include "common/base/loop.h"
#include "worker/counting/history_count.h"
#include "worker/counting/text_counter.h"
#include "worker/request/request_maker.h"
#include "worker/request/request_record.h"

/* What all calls of a run share. Its owner sets the first four members, which are borrowed. */
struct llm_client {
    struct loop *loop;
    struct transport *transport;
    struct recorder *recorder;
    const struct request_maker *maker;

    struct reply_terms terms;
    bool shows_responses;
    struct twins *model_twins; /* each only if there are several */
    struct twins *turn_twins;
    struct text_list target_names; /* to tell whose error it is; none for a lone server */
    struct buffer scratch;

    struct text_counter *counter;
    int64_t calls_made;
    int64_t awaited_counts;
    void (*on_counts_done)(struct llm_client *client);
};

/* False if memory runs out. Free it either way. */
bool llm_client_init(struct llm_client *client);
void llm_client_free(struct llm_client *client);

/* From now on, replies without usage are counted as the plan says. The callback tells when none is
 * waiting any more. False if memory or descriptors run out. */
bool llm_client_begin_counting(struct llm_client *client,
                               void (*on_counts_done)(struct llm_client *client));

/* Replies that still wait keep their estimates. */
void llm_client_end_counting(struct llm_client *client);

struct booking llm_client_booking(const struct llm_client *client, size_t model, int64_t turn);

/* Records a success, now or once its text is counted. The record is then ready for another request.
 */
void llm_client_succeed(struct llm_client *client, struct request_record *record,
                        struct history_count *history);

#endif
