#include "worker/request/token_book.h"

#include <math.h>
#include <stdlib.h>

#include "common/base/util.h"

struct token_entry {
    int64_t interval;
    int64_t booked;
    int64_t guessed; /* the part of `booked` that is not confirmed */
};

void token_book_free(struct token_book *book)
{
    free(book->entries);
    *book = (struct token_book){0};
}

void token_book_clear(struct token_book *book)
{
    *book = (struct token_book){.entries = book->entries, .capacity = book->capacity};
}

static void adjust(struct token_entry *entry, const struct booking *booking, int64_t tokens)
{
    if (tokens != 0) {
        entry->booked += tokens;
        booking_add(booking, entry->interval, SERIES_OUTPUT_TOTAL, (double)tokens);
    }
}

void token_book_expect_tokens(const struct token_book *book)
{
    if (book->count > 0) {
        prefetch(&book->entries[book->count - 1], sizeof *book->entries);
    }
}

void token_book_add(struct token_book *book, const struct booking *booking, int64_t interval,
                    int64_t guessed_tokens)
{
    if (book->count == 0 || book->entries[book->count - 1].interval != interval) {
        if (!array_reserve(&book->entries, &book->capacity, book->count + 1,
                           sizeof *book->entries)) {
            booking->recorder->failed = true;
            return;
        }
        book->entries[book->count++] = (struct token_entry){.interval = interval};
    }
    struct token_entry *entry = &book->entries[book->count - 1];
    entry->guessed += guessed_tokens;
    book->guessed_tokens += guessed_tokens;
    adjust(entry, booking, guessed_tokens);
}

void token_book_confirm(struct token_book *book, const struct booking *booking, int64_t total)
{
    if (book->count == 0) {
        return;
    }
    int64_t fresh = total - book->confirmed_tokens;
    int64_t guessed_so_far = 0;
    int64_t given_so_far = 0;
    /* In proportion to the guesses. Rounding the running sum keeps the total exact. */
    for (size_t i = book->first_unconfirmed; i < book->count; i++) {
        struct token_entry *entry = &book->entries[i];
        guessed_so_far += entry->guessed;
        int64_t owed_so_far =
            guessed_so_far == book->guessed_tokens
                ? fresh
                : llround((double)fresh * (double)guessed_so_far / (double)book->guessed_tokens);
        adjust(entry, booking, owed_so_far - given_so_far - entry->guessed);
        given_so_far = owed_so_far;
        entry->guessed = 0;
    }
    book->first_unconfirmed = book->count - 1;
    book->confirmed_tokens = total;
    book->guessed_tokens = 0;
}

int64_t token_book_total(const struct token_book *book)
{
    return book->confirmed_tokens + book->guessed_tokens;
}

void token_book_spread(const struct token_book *book, const struct booking *booking, size_t series,
                       double amount)
{
    double total = (double)token_book_total(book);
    for (size_t i = 0; i < book->count; i++) {
        const struct token_entry *entry = &book->entries[i];
        double share = total > 0 ? (double)entry->booked / total : 1 / (double)book->count;
        booking_add(booking, entry->interval, series, amount * share);
    }
}

void token_book_withdraw(struct token_book *book, const struct booking *booking)
{
    for (size_t i = 0; i < book->count; i++) {
        adjust(&book->entries[i], booking, -book->entries[i].booked);
    }
    token_book_clear(book);
}
