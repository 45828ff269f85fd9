#ifndef TOKEN_BOOK_H
#define TOKEN_BOOK_H

#include <stddef.h>
#include <stdint.h>

#include "worker/request/booking.h"

/* One request's output tokens, by the interval in which they arrived. They are booked by guess as
 * events come, and corrected in those same intervals once the server gives its count.
 * All zero is empty. */
struct token_book {
    struct token_entry *entries;
    size_t count;
    size_t capacity;
    size_t first_unconfirmed;
    int64_t confirmed_tokens;
    int64_t guessed_tokens;
};

void token_book_free(struct token_book *book);

/* Forgets the request, and leaves its tokens in the statistics. */
void token_book_clear(struct token_book *book);

/* Only a hint, as output_expect_event. */
void token_book_expect_tokens(const struct token_book *book);

void token_book_add(struct token_book *book, const struct booking *booking, int64_t interval,
                    int64_t guessed_tokens);

/* Makes the tokens booked so far add up to `total`. */
void token_book_confirm(struct token_book *book, const struct booking *booking, int64_t total);

int64_t token_book_total(const struct token_book *book);

/* Adds `amount` to a series, divided among intervals as the tokens are, or evenly if there are
 * none. */
void token_book_spread(const struct token_book *book, const struct booking *booking, size_t series,
                       double amount);

/* Takes every token back out of the statistics. */
void token_book_withdraw(struct token_book *book, const struct booking *booking);

#endif
