#include "worker/request/listing.h"

#include <math.h>

#include "worker/request/credentials.h"

void listing_open(struct listing *listing, struct request_record *record)
{
    const struct plan *plan = record->booking.recorder->plan;
    if (plan && plan->lists_requests) {
        *listing = (struct listing){.entry = request_entry_blank()};
        record->listing = listing;
    }
}

void listing_take(struct listing *listing, size_t series, double value)
{
    static const struct {
        size_t series;
        enum entry_number number;
    } copies[] = {
        {SERIES_TTFT_MS, ENTRY_TTFT_MS},
        {SERIES_FIRST_ANSWER_MS, ENTRY_FIRST_ANSWER_MS},
        {SERIES_E2E_MS, ENTRY_E2E_MS},
        {SERIES_CONNECT_MS, ENTRY_CONNECT_MS},
        {SERIES_INPUT_TOKENS, ENTRY_INPUT_TOKENS},
        {SERIES_OUTPUT_TOKENS, ENTRY_OUTPUT_TOKENS},
        {SERIES_REASONING_TOKENS, ENTRY_REASONING_TOKENS},
        {SERIES_CACHED_TOKENS, ENTRY_CACHED_TOKENS},
        {SERIES_RESPONSE_BYTES, ENTRY_RESPONSE_BYTES},
        {SERIES_GOOD, ENTRY_GOOD},
        {SERIES_INPUT_ESTIMATED, ENTRY_INPUT_ESTIMATED},
        {SERIES_OUTPUT_ESTIMATED, ENTRY_OUTPUT_ESTIMATED},
    };
    double *numbers = listing->entry.numbers;
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        if (copies[i].series == series) {
            numbers[copies[i].number] = value;
        }
    }
    if (series == SERIES_TPOT_MS) { /* one for each choice */
        double mean = listing->tpot_samples > 0 ? numbers[ENTRY_TPOT_MS] : 0;
        numbers[ENTRY_TPOT_MS] = mean + (value - mean) / (double)++listing->tpot_samples;
    }
}

static double run_s(const struct request_record *record, int64_t instant_ns)
{
    return instant_ns < NEVER_NS ? ns_to_s(instant_ns - record->booking.recorder->start_ns) : NAN;
}

static void set_numbers(const struct request_record *record, double *numbers)
{
    const struct moments *gaps_ms = &record->reply.output.gaps_ms.moments;
    numbers[ENTRY_INDEX] = record->intent.index >= 0 ? (double)record->intent.index : NAN;
    numbers[ENTRY_TURN] = record->intent.turn > 0 ? (double)record->intent.turn : NAN;
    numbers[ENTRY_STATUS] = record->status > 0 ? (double)record->status : NAN;
    numbers[ENTRY_DUE_S] = run_s(record, record->intent.due_ns);
    numbers[ENTRY_SENT_S] = run_s(record, record->sent_ns);
    numbers[ENTRY_ENDED_S] = run_s(record, record->landed_ns);
    if (!isnan(numbers[ENTRY_TTFT_MS]) && gaps_ms->count > 0) {
        numbers[ENTRY_MEAN_ITL_MS] = moments_mean(gaps_ms);
        numbers[ENTRY_MAX_ITL_MS] = gaps_ms->max;
    }
}

static int64_t since_sending_ns(const struct request_record *record, int64_t instant_ns)
{
    return instant_ns < NEVER_NS ? max_i64(instant_ns - record->sent_ns, 0) : NEVER_NS;
}

static struct request_details details_of(const struct request_record *record, bool is_ok)
{
    const struct reply *reply = &record->reply;
    return (struct request_details){
        .user = record->intent.user,
        .head_ns = since_sending_ns(record, record->status > 0 ? record->head_ns : NEVER_NS),
        .first_event_ns = since_sending_ns(record, reply->first_event_ns),
        .end_ns = since_sending_ns(record, is_ok ? reply->arrived_ns : record->landed_ns),
        .planned_input_tokens = record->intent.prompt_tokens,
        .asked_output_tokens = reply->output.terms.max_tokens,
        .listed_tokens = reply->output.guess_is_exact ? reply->output.guessed_tokens : 0,
        .characters = reply->output.characters,
        .events = buffer_span(&reply->marks),
        .text = span_of(""),
    };
}

static void gather_answers(const struct request_record *record, struct buffer *out)
{
    const struct output *output = &record->reply.output;
    for (int64_t i = 0; output->texts && i < output->capacity; i++) {
        credentials_hide(record->intent.credentials, buffer_span(&output->texts[i].answer), out);
    }
}

static void pack(const struct request_record *record, struct request_entry *entry, bool is_ok)
{
    struct recorder *recorder = record->booking.recorder;
    struct buffer answers = {0};
    entry->has_details = recorder->plan->lists_details;
    entry->details = details_of(record, is_ok);
    if (recorder->plan->lists_texts) {
        gather_answers(record, &answers);
        entry->details.text = buffer_span(&answers);
    }
    request_entry_pack(entry, &recorder->requests);
    recorder->failed |= answers.failed;
    buffer_free(&answers);
}

void listing_close(struct request_record *record, const char *outcome, struct span message)
{
    if (!record->listing) {
        return;
    }
    struct request_entry *entry = &record->listing->entry;
    char clean[SERIES_MAX_TEXT_BYTES + 1];
    set_numbers(record, entry->numbers);
    entry->texts[ENTRY_OUTCOME] = span_of(outcome);
    if (record->reply.terms.work != WORK_HTTP) {
        entry->texts[ENTRY_MODEL] = span_of(record->intent.model);
    }
    for (size_t i = 0; i < record->booking.twin_count; i++) {
        const struct twins *twins = record->booking.twins[i];
        if (twins->label == LABEL_USER || twins->label == LABEL_NAME) {
            entry->texts[twins->label == LABEL_USER ? ENTRY_USER_CLASS : ENTRY_NAME] =
                span_of(twins->value);
        }
    }
    if (message.data) {
        text_sanitize(clean, sizeof clean, message);
        entry->texts[ENTRY_ERROR_KIND] = span_of(failure_name(record->reply.failure));
        entry->texts[ENTRY_ERROR] = span_of(clean);
    }
    pack(record, entry, strcmp(outcome, "ok") == 0);
    record->listing = NULL;
}
