#include "worker/request/request_record.h"

#include <math.h>

#include "worker/request/listing.h"

#define LATE_NS (SERIES_LATE_MS * NS_PER_MS)

static int64_t interval_at(const struct request_record *record, int64_t instant_ns)
{
    return recorder_interval(record->booking.recorder, instant_ns);
}

static void sample(struct request_record *record, size_t series, double value)
{
    booking_sample(&record->booking, record->sent_interval, series, value);
    if (record->listing) {
        listing_take(record->listing, series, value);
    }
}

static void sample_ms(struct request_record *record, size_t series, int64_t duration_ns)
{
    sample(record, series, ns_to_ms(max_i64(duration_ns, 0)));
}

static void count_if(struct request_record *record, size_t series, bool condition)
{
    if (condition) {
        booking_add(&record->booking, record->sent_interval, series, 1);
    }
    if (record->listing) {
        listing_take(record->listing, series, condition);
    }
}

static void add_at(struct request_record *record, int64_t instant_ns, size_t series, double amount)
{
    booking_add(&record->booking, interval_at(record, instant_ns), series, amount);
}

static void on_tokens(struct output *output, int64_t arrived_ns, int64_t tokens,
                      int64_t reported_total)
{
    struct request_record *record = CONTAINER_OF(output, struct request_record, reply.output);
    int64_t interval = interval_at(record, arrived_ns);
    booking_add(&record->booking, interval, SERIES_OUTPUT_EVENTS, 1);
    token_book_add(&record->tokens, &record->booking, interval, tokens);
    if (reported_total > 0) {
        token_book_confirm(&record->tokens, &record->booking, reported_total);
    }
}

void request_record_init(struct request_record *record)
{
    *record = (struct request_record){.reply.output.on_tokens = on_tokens};
}

void request_record_free(struct request_record *record)
{
    reply_release(&record->reply);
    token_book_free(&record->tokens);
}

void request_record_task_start(const struct booking *booking, int64_t due_ns, int64_t released_ns,
                               int64_t now_ns)
{
    int64_t interval = recorder_interval(booking->recorder, now_ns);
    recorder_task_began(booking->recorder, now_ns);
    if (due_ns < NEVER_NS) {
        booking_sample(booking, interval, SERIES_SEND_LAG_MS,
                       ns_to_ms(max_i64(now_ns - due_ns, 0)));
    }
    if (released_ns < NEVER_NS && released_ns > due_ns) {
        booking_add(booking, interval, SERIES_HELD_BY_CAP, 1);
    }
    if (released_ns < NEVER_NS && now_ns - released_ns > LATE_NS) {
        booking_add(booking, interval, SERIES_LATE_SENDS, 1);
    }
}

void request_record_send(struct request_record *record, const struct booking *booking,
                         struct request_intent intent, int64_t sent_ns)
{
    record->booking = *booking;
    record->intent = intent;
    record->sent_ns = sent_ns;
    record->sent_interval = interval_at(record, sent_ns);
    token_book_clear(&record->tokens);
    recorder_request_began(booking->recorder, sent_ns);
    if (!intent.is_later_turn) {
        request_record_task_start(booking, intent.due_ns, intent.released_ns, sent_ns);
    }
    count_if(record, SERIES_LATER_TURNS, intent.is_later_turn);
    count_if(record, SERIES_SENT, true);
}

void request_record_read(struct request_record *record, int64_t lag_ns)
{
    output_expect_event(&record->reply.output);
    token_book_expect_tokens(&record->tokens);
    sample_ms(record, SERIES_READ_LAG_MS, lag_ns);
    count_if(record, SERIES_LATE_READS, lag_ns > LATE_NS);
}

void request_record_land(struct request_record *record, int64_t now_ns)
{
    record->landed_ns = now_ns;
    count_if(record, SERIES_RESENT, record->resent);
    recorder_request_ended(record->booking.recorder, now_ns);
}

static bool input_is_counted(const struct request_record *record)
{
    int64_t reported = record->reply.output.input_tokens;
    int64_t most = record->intent.most_input_tokens;
    return reported > 0 && (most == 0 || reported <= most);
}

int64_t request_record_input_tokens(const struct request_record *record)
{
    return input_is_counted(record) ? record->reply.output.input_tokens
                                    : record->intent.prompt_tokens;
}

bool request_record_input_is_estimated(const struct request_record *record)
{
    return !input_is_counted(record) && !record->intent.input_is_exact;
}

static double input_tokens(const struct request_record *record)
{
    return (double)request_record_input_tokens(record);
}

/* Servers round it up to a second, so the file's own length goes first. */
static double audio_s(const struct request_record *record)
{
    return record->intent.audio_s > 0 ? record->intent.audio_s : record->reply.output.audio_s;
}

/* Users with equal requests finish in waves, and a window catches a whole number of them. Counting
 * each request bit by bit, as its output arrives, keeps that chance out of the rates. */
static void book_service(struct request_record *record, double part_served)
{
    const struct {
        size_t series;
        double amount;
    } served[] = {
        {SERIES_REQUESTS_SERVED, 1},
        {SERIES_INPUT_SERVED, input_tokens(record)},
        {SERIES_AUDIO_SERVED_S, audio_s(record)},
        {SERIES_INPUTS_LACKING, (double)record->intent.lacking_inputs},
    };
    for (size_t i = 0; i < COUNT_OF(served); i++) {
        if (part_served * served[i].amount > 0) {
            token_book_spread(&record->tokens, &record->booking, served[i].series,
                              part_served * served[i].amount);
        }
    }
}

static void sample_latency(struct request_record *record, size_t from_send, size_t from_due,
                           int64_t until_ns)
{
    sample_ms(record, from_send, until_ns - record->sent_ns);
    if (record->intent.due_ns < NEVER_NS) {
        sample_ms(record, from_due, until_ns - min_i64(record->intent.due_ns, record->sent_ns));
    }
}

static void sample_decoding(struct request_record *record, const struct choice_output *choice)
{
    double tpot_ms = output_tpot_ms(&record->reply.output, choice);
    if (tpot_ms >= 0) {
        sample(record, SERIES_TPOT_MS, tpot_ms);
    }
    if (tpot_ms > 0) {
        sample(record, SERIES_USER_TOKENS_PER_S, 1000 / tpot_ms);
    }
}

static void sample_stream(struct request_record *record)
{
    const struct output *output = &record->reply.output;
    sample_latency(record, SERIES_TTFT_MS, SERIES_TTFT_FROM_DUE_MS, output->first_token_ns);
    int64_t answer_ns = output_first_answer_ns(output);
    if (answer_ns < NEVER_NS) {
        sample_ms(record, SERIES_FIRST_ANSWER_MS, answer_ns - record->sent_ns);
    }
    booking_samples(&record->booking, record->sent_interval, SERIES_ITL_MS, &output->gaps_ms);
    for (int64_t i = 0; i < output->terms.choices; i++) {
        sample_decoding(record, &output->choices[i]);
    }
}

/* Choices are written side by side, so the wait is set against the length of one. */
static void sample_latency_per(struct request_record *record, size_t series, int64_t units)
{
    const struct output *output = &record->reply.output;
    double e2e_ms = ns_to_ms(max_i64(output->last_token_ns - record->sent_ns, 0));
    if (units > 0) {
        sample(record, series, e2e_ms * (double)output->terms.choices / (double)units);
    }
}

static void sample_text(struct request_record *record)
{
    const struct output *output = &record->reply.output;
    if (output_is_streamed(output)) {
        sample_stream(record);
    } else {
        count_if(record, SERIES_UNTIMED_REPLIES, record->reply.terms.asks_for_stream);
    }
    sample(record, SERIES_OUTPUT_TOKENS, (double)output_tokens(output));
    count_if(record, SERIES_OUTPUT_ESTIMATED, !output_tokens_are_known(output));
    sample_latency_per(record, SERIES_LATENCY_PER_TOKEN_MS, output_tokens(output));
    sample_latency_per(record, SERIES_LATENCY_PER_CHAR_MS, output->characters);

    bool is_estimated;
    int64_t reasoning_tokens = output_reasoning_tokens(output, &is_estimated);
    if (reasoning_tokens != COUNT_NOT_GIVEN) {
        sample(record, SERIES_REASONING_TOKENS, (double)reasoning_tokens);
        count_if(record, SERIES_REASONING_ESTIMATED, is_estimated);
    }
    enum output_length length =
        record->intent.length_is_free ? OUTPUT_LENGTH_UNKNOWN : output_judge_length(output);
    count_if(record, SERIES_JUDGED_REPLIES, length != OUTPUT_LENGTH_UNKNOWN);
    count_if(record, SERIES_SHORT_REPLIES, length == OUTPUT_SHORTER);
    count_if(record, SERIES_LONG_REPLIES, length == OUTPUT_LONGER);
}

static void sample_input(struct request_record *record)
{
    const struct output *output = &record->reply.output;
    if (input_tokens(record) > 0) {
        sample(record, SERIES_INPUT_TOKENS, input_tokens(record));
        count_if(record, SERIES_INPUT_ESTIMATED, request_record_input_is_estimated(record));
        booking_add(&record->booking, record->sent_interval, SERIES_INPUT_PLANNED,
                    (double)record->intent.prompt_tokens);
        add_at(record, output->first_token_ns, SERIES_INPUT_TOTAL, input_tokens(record));
    }
    if (output->cached_tokens != COUNT_NOT_GIVEN) {
        sample(record, SERIES_CACHED_TOKENS, (double)output->cached_tokens);
    }
    if (audio_s(record) > 0) {
        add_at(record, output->last_token_ns, SERIES_AUDIO_TOTAL_S, audio_s(record));
    }
}

static bool exceeds(double value_ms, double limit_ms)
{
    return limit_ms > 0 && value_ms > limit_ms;
}

/* A reply that came in one piece showed its first token at its end. */
static void judge_goodput(struct request_record *record, const struct plan *plan)
{
    const struct output *output = &record->reply.output;
    bool is_streamed = output_is_streamed(output);
    int64_t first_ns = is_streamed ? output->first_token_ns : output->last_token_ns;
    bool is_good =
        !exceeds(ns_to_ms(first_ns - record->sent_ns), plan->goodput_ttft_ms) &&
        !exceeds(ns_to_ms(output->last_token_ns - record->sent_ns), plan->goodput_e2e_ms);
    for (int64_t i = 0; is_good && is_streamed && i < output->terms.choices; i++) {
        is_good = !exceeds(output_tpot_ms(output, &output->choices[i]), plan->goodput_tpot_ms);
    }
    count_if(record, SERIES_GOOD, is_good);
    if (is_good) {
        token_book_spread(&record->tokens, &record->booking, SERIES_GOOD_SERVED, 1);
    }
}

void request_record_succeed(struct request_record *record)
{
    const struct output *output = &record->reply.output;
    enum work_kind work = record->reply.terms.work;
    struct listing listing;
    listing_open(&listing, record);
    sample_latency(record, SERIES_E2E_MS, SERIES_E2E_FROM_DUE_MS, output->last_token_ns);
    if (record->connect_ns >= 0) {
        sample_ms(record, SERIES_CONNECT_MS, record->connect_ns);
    }
    sample_input(record);
    if (work == WORK_GENERATE || work == WORK_TRANSCRIPTION) {
        sample_text(record);
    } else if (work == WORK_HTTP) {
        sample(record, SERIES_RESPONSE_BYTES, (double)record->reply.body_bytes);
    }
    token_book_confirm(&record->tokens, &record->booking, output_tokens(output));
    add_at(record, output->last_token_ns, SERIES_COMPLETED, 1);
    book_service(record, 1);
    const struct plan *plan = record->booking.recorder->plan;
    if (plan && plan_has_goodput(plan)) {
        judge_goodput(record, plan);
    }
    count_if(record, SERIES_OK, true);
    listing_close(record, "ok", (struct span){0});
}

void request_record_fail(struct request_record *record, struct span message)
{
    enum failure_kind failure = record->reply.failure;
    token_book_withdraw(&record->tokens, &record->booking);
    booking_error(&record->booking, record->sent_interval, failure_name(failure), message);
    count_if(record, SERIES_CLIENT_ERRORS, failure == FAILURE_CLIENT_LIMIT);
    count_if(record, SERIES_FAILED, true);
    struct listing listing;
    listing_open(&listing, record);
    listing_close(record, "failed", message);
}

/* Its tokens did arrive, so they stay in the throughput. */
void request_record_cut_off(struct request_record *record, int64_t now_ns)
{
    const struct output *output = &record->reply.output;
    if (output->output_events > 0) {
        add_at(record, output->first_token_ns, SERIES_INPUT_TOTAL, input_tokens(record));
    }
    if (record->reply.finished_ns < NEVER_NS) {
        token_book_confirm(&record->tokens, &record->booking, output_tokens(output));
    }
    int64_t asked = output->terms.max_tokens * output->terms.choices;
    if (asked > 0) {
        book_service(record, fmin((double)token_book_total(&record->tokens) / (double)asked, 1));
    }
    sample_ms(record, SERIES_CUT_OFF_AGE_MS, now_ns - record->sent_ns);
    count_if(record, SERIES_CUT_OFF, true);
    count_if(record, SERIES_CUT_OFF_SILENT,
             record->reply.terms.asks_for_stream && output->output_events == 0);
    struct listing listing;
    listing_open(&listing, record);
    listing_close(record, "cut_off", (struct span){0});
}
