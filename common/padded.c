#include "common/padded.h"

#include <math.h>

#include "common/base/random.h"

#define PAD_WORD "and "
#define PAD_CHARS ((int64_t)sizeof PAD_WORD - 1)
#define LETTERS 26

static const char request[] =
    "Write a long novel about six people on a voyage to Mars, in thirty chapters. Tel"
    "l every day, every meal and every conversation in full, and do not stop early.";
_Static_assert(sizeof request - 1 == PADDED_REQUEST_CHARS, "lengths are planned by it");

int64_t padded_words(const struct plan *plan)
{
    return plan->prompt_chars > 0
               ? max_i64(plan->prompt_chars - PADDED_REQUEST_CHARS, 0) / PAD_CHARS
               : max_i64(plan->prompt_tokens - PADDED_REQUEST_TOKENS, 0);
}

static void append_copies(struct span text, int64_t count, struct buffer *out)
{
    size_t size = text.size * (size_t)max_i64(count, 0);
    char *start = size > 0 ? buffer_reserve(out, size) : NULL;
    if (start) {
        memcpy(start, text.data, text.size);
        for (size_t done = text.size; done < size; done *= 2) {
            memcpy(start + done, start, done < size - done ? done : size - done);
        }
        buffer_commit(out, size);
    }
}

static void append_letters(struct random random, int64_t count, struct buffer *out)
{
    char *start = buffer_reserve(out, 2 * (size_t)count);
    if (start) {
        for (int64_t i = 0; i < count; i++) {
            start[2 * i] = (char)('a' + random_below(&random, LETTERS));
            start[2 * i + 1] = ' ';
        }
        buffer_commit(out, 2 * (size_t)count);
    }
}

void padded_write(const struct plan *plan, int64_t number, struct buffer *out)
{
    if (plan->pad_token.count > 0) {
        buffer_append_text(out, plan->pad_token.items[0]);
        append_copies(span_of(plan->pad_token.items[1]), plan->prompt_tokens - 1, out);
        return;
    }
    if (plan->randomize) {
        append_letters(random_for(plan->seed, RANDOM_PROMPT_WORDS, number), padded_words(plan),
                       out);
    } else {
        /* The first word is the one that is cut, so that none runs into the request. */
        int64_t odd_chars = max_i64(plan->prompt_chars - PADDED_REQUEST_CHARS, 0) % PAD_CHARS;
        buffer_append_text(out, &PAD_WORD[PAD_CHARS - odd_chars]);
        append_copies(span_of(PAD_WORD), padded_words(plan), out);
    }
    int64_t room = plan->prompt_chars > 0 ? plan->prompt_chars : PADDED_REQUEST_CHARS;
    buffer_append(out, request, (size_t)min_i64(room, PADDED_REQUEST_CHARS));
}

int64_t padded_length(const struct plan *plan)
{
    if (plan->pad_token.count > 0 || (plan->padded_tokens == 0 && plan->prompt_chars == 0)) {
        return plan->prompt_tokens;
    }
    if (plan->padded_tokens == 0) {
        int64_t request_chars = min_i64(plan->prompt_chars, PADDED_REQUEST_CHARS);
        return padded_words(plan) +
               divide_up(request_chars * PADDED_REQUEST_TOKENS, PADDED_REQUEST_CHARS);
    }
    /* A sweep changes the length after the count. */
    double scale = plan->padded_for_tokens > 0
                       ? (double)plan->prompt_tokens / (double)plan->padded_for_tokens
                       : 1;
    return llround((double)plan->padded_tokens * scale);
}

bool padded_is_exact(const struct plan *plan)
{
    return !plan->randomize && plan->padded_for_tokens == plan->prompt_tokens &&
           plan->padded_tokens == padded_length(plan);
}
