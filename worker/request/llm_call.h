#ifndef LLM_CALL_H
#define LLM_CALL_H

#include <stdbool.h>
#include <stdint.h>

#include "worker/request/llm_client.h"

/* A request that is ready to go, and how to read and book its reply. */
struct call_order {
    struct http_request request;
    bool is_made; /* false if memory ran out */
    struct reply_terms terms;
    struct request_intent intent;
    struct booking booking;
    int64_t timeout_ns; /* 0 for none */
    struct call_facts {
        int64_t index;
        int64_t turn;
        const char *source; /* its model, for --show-response */
        const char *target; /* its server, for errors; NULL if that goes without saying */
        bool is_countable;  /* the counter has its model's vocabulary */
    } facts;
};

/* One request at a time, from its body to its metric events. Lives in its owner. */
struct llm_call {
    struct llm_client *client;
    /* Never from inside llm_call_start. May free the call. */
    void (*on_done)(struct llm_call *call, enum failure_kind failure);
    /* Optional, and just before that: the output of a request that succeeded. */
    void (*on_output)(struct llm_call *call, const struct output *output);
    /* Optional, as in struct transfer. */
    void (*on_header)(struct llm_call *call, struct span name, struct span value);
    struct request_record record;
    struct history_count *history; /* of the conversation under way */
    struct request_storage storage;
    struct transfer transfer;
    struct timer deadline;
    struct call_facts facts;
    int64_t timeout_ns;
    int64_t user;
    size_t model;
    bool in_flight;
    bool books_later; /* the owner calls llm_call_book, some time after on_done */
};

void llm_call_init(struct llm_call *call, struct llm_client *client,
                   void (*on_done)(struct llm_call *call, enum failure_kind failure));

/* A request in flight is counted as cut off, and on_done is not called. */
void llm_call_free(struct llm_call *call);

/* The instants are those of struct request_intent. */
void llm_call_start(struct llm_call *call, const struct request_content *content, int64_t due_ns,
                    int64_t released_ns);

/* The same in two steps, for a caller that has more to say. The request is kept in the call. */
struct call_order llm_call_prepare(struct llm_call *call, const struct request_maker *maker,
                                   const struct reply_terms *terms,
                                   const struct request_content *content);
void llm_call_send(struct llm_call *call, const struct call_order *order);

/* Records the outcome of a request that has ended. */
void llm_call_book(struct llm_call *call);

/* Why the last request failed, without secrets. Valid until the client's next call ends. */
struct span llm_call_failure_message(struct llm_call *call);

#endif
