#ifndef TOKEN_QUERY_H
#define TOKEN_QUERY_H

#include "worker/request/credentials.h"
#include "worker/transport/inquiry.h"

/* One question at a time to the first server's /tokenize. Lives in its owner, which zeroes it and
 * sets the first five members. */
struct token_query {
    struct loop *loop;
    struct transport *transport;
    const struct plan *plan; /* with its model and provider */
    const struct credentials *credentials;
    /* Never from inside start. The count is negative if the server gave none. */
    void (*on_counted)(struct token_query *query, int64_t tokens);

    struct buffer body;
    struct inquiry inquiry;
};

void token_query_start(struct token_query *query, struct span text, bool adds_special);

/* Also ends a question. Harmless at any time. */
void token_query_free(struct token_query *query);

/* TGI cannot leave the special tokens out. They are then what the words do not explain in its
 * counts of these two texts; negative if those make no sense. */
#define TOKEN_QUERY_TWO_WORDS "a a"
#define TOKEN_QUERY_THREE_WORDS "a a a"
bool token_query_always_adds_special(const struct plan *plan);
int64_t token_query_special_tokens(int64_t of_two_words, int64_t of_three_words);

#endif
