#ifndef OUTPUT_H
#define OUTPUT_H

#include "common/stats/sample_batch.h"
#include "worker/providers/provider.h"
#include "worker/reply/thinking.h"

/* What the events of one reply add up to: when tokens came, and how many. Each choice is timed on
 * its own. Zero it and set `on_tokens`; it is then reused for many replies. Instants are NEVER_NS
 * until they happen. */

struct choice_output {
    int64_t first_token_ns;
    int64_t last_output_ns;
    int64_t last_token_ns; /* later than that, if the last tokens had no text */
    int64_t output_events;
    int64_t token_events; /* those, and later ones whose tokens had no text */
    int64_t first_event_tokens;
    int64_t guessed_tokens;  /* from logprobs, or else one an event */
    int64_t reported_tokens; /* 0 if the server did not count this choice */
    int64_t guessed_reasoning_tokens;
    int64_t first_answer_ns;
    int64_t empty_events; /* since its last tokens */
    int64_t last_empty_ns;
    struct thinking thinking;
    bool has_running_count; /* the latest tokens came with the count so far */
    bool has_appeared;
    bool finished;
    bool has_finish_reason;
    bool stopped_early;
};

/* Untrusted. */
struct choice_text {
    struct buffer reasoning;
    struct buffer answer;     /* with any tags in it */
    struct buffer tool_call;  /* only the arguments */
    struct buffer tool_calls; /* each event's JSON list of them, and a comma */
    char finish_reason[32];
};

struct output_terms {
    int64_t choices;
    int64_t max_tokens; /* for each; 0 if there is no cap */
    enum stream_usage usage;
    bool is_forced;
    bool keeps_text;
    struct span echo; /* the prompt, if the text may start with it; is copied */
};

#define OUTPUT_MAX_KEPT_BYTES (16 * 1024 * 1024)

struct output {
    /* At each event that brings tokens. `tokens` is the best guess for that event alone, and
     * `reported_total` the server's count so far, or 0. */
    void (*on_tokens)(struct output *output, int64_t arrived_ns, int64_t tokens,
                      int64_t reported_total);

    struct output_terms terms;
    struct buffer
        known_text; /* what an event may start by repeating: the prompt, then the output */
    struct choice_output *choices;
    struct choice_text *texts; /* if they are kept */
    int64_t capacity;
    bool is_whole; /* it came in one piece; the reader sets this */

    int64_t first_token_ns; /* of any choice */
    int64_t last_token_ns;
    struct sample_batch gaps_ms;
    int64_t output_events;
    int64_t characters;
    int64_t guessed_tokens;
    int64_t guessed_reasoning_tokens;
    bool guess_is_exact;

    /* What the server said. */
    int64_t input_tokens; /* these two are 0 if it did not */
    int64_t reported_tokens;
    int64_t reasoning_tokens; /* and these COUNT_NOT_GIVEN */
    int64_t cached_tokens;
    int64_t results;
    double audio_s;
};

enum output_status {
    OUTPUT_OK,
    OUTPUT_STRAY_CHOICE,
    OUTPUT_OUT_OF_MEMORY,
};

/* False if memory runs out; it must then take no event. */
bool output_begin(struct output *output, const struct output_terms *terms);
void output_release(struct output *output);

/* Only a hint: what it will write to can be loaded while the event is parsed. */
void output_expect_event(const struct output *output);

enum output_status output_take(struct output *output, const struct reply_event *event,
                               int64_t arrived_ns);

int64_t output_choices_seen(const struct output *output);

/* Every choice that has begun. */
bool output_is_finished(const struct output *output);

/* Of all choices together. */
int64_t output_tokens(const struct output *output);
bool output_tokens_are_known(const struct output *output);

/* Whether its tokens came in events, and so have times of their own. */
bool output_is_streamed(const struct output *output);

/* A choice's time for each token after its first event, or NaN if there were none. A total for all
 * choices is divided as their events were. */
double output_tpot_ms(const struct output *output, const struct choice_output *choice);

/* At the end: empty events after the last text were tokens, if the final count has room for them.
 */
void output_time_textless_tail(struct output *output);

int64_t output_first_answer_ns(const struct output *output);

/* The server's count, or else the share that came as reasoning. COUNT_NOT_GIVEN without either. */
int64_t output_reasoning_tokens(const struct output *output, bool *is_estimated);

enum output_length {
    OUTPUT_LENGTH_UNKNOWN,
    OUTPUT_SHORTER,
    OUTPUT_AS_ASKED,
    OUTPUT_LONGER,
};

enum output_length output_judge_length(const struct output *output);

/* Appends the end of a heading, then the texts that were kept, on lines of their own. */
void output_describe(const struct output *output, struct buffer *out);

#endif
