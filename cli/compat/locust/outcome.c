#include "cli/compat/locust/outcome.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cli/compat/request_figures.h"
#include "worker/reply/failure.h"

/* A send that is later than this waited for a user, and not merely for a core. */
#define LATE_S 0.05

struct locust_terms locust_terms_of(const struct plan *plan)
{
    return (struct locust_terms){
        .choices = plan_choices(plan),
        .special_tokens = plan->scale.special_tokens,
        .has_tokenizer = plan->counting == COUNTING_BY_TOKENIZER,
        .is_streamed = plan->stream,
        .is_paced = plan_is_paced(plan),
        .shows_text = plan->lists_texts,
    };
}

static double counted(const struct request_entry *entry, enum entry_number number,
                      enum entry_number is_estimated)
{
    return request_number(entry, is_estimated) > 0 ? 0 : request_number(entry, number);
}

static void read_success(const struct locust_terms *terms, const struct request_entry *entry,
                         struct locust_outcome *outcome)
{
    const struct request_details *details = &entry->details;
    double ttft_ms = entry->numbers[ENTRY_TTFT_MS];
    outcome->first_token_ms = isnan(ttft_ms) ? outcome->total_ms : fmin(ttft_ms, outcome->total_ms);
    outcome->characters = (double)details->characters;
    outcome->tokens = details->listed_tokens > 0
                          ? (double)details->listed_tokens
                          : counted(entry, ENTRY_OUTPUT_TOKENS, ENTRY_OUTPUT_ESTIMATED);
    outcome->prompt_tokens = counted(entry, ENTRY_INPUT_TOKENS, ENTRY_INPUT_ESTIMATED);
    if (outcome->prompt_tokens == 0 && terms->has_tokenizer) {
        outcome->prompt_tokens =
            (double)max_i64(details->planned_input_tokens - terms->special_tokens, 0);
    }
    outcome->body_bytes = terms->is_streamed ? 0 : request_number(entry, ENTRY_RESPONSE_BYTES);
}

static void write_answer(struct span text, struct buffer *out)
{
    buffer_append_text(out, "---\n");
    for (struct span part; text.size > 0;) {
        bool has_nul = span_split(&text, '\0', &part);
        buffer_printf(out, "%.*s%s", (int)part.size, part.data, has_nul ? "?" : "");
    }
    buffer_append_text(out, "\n---\n");
}

static void describe_success(const struct locust_terms *terms, const struct request_entry *entry,
                             const struct locust_outcome *outcome, struct buffer *out)
{
    double usage = counted(entry, ENTRY_OUTPUT_TOKENS, ENTRY_OUTPUT_ESTIMATED);
    double asked = (double)entry->details.asked_output_tokens * (double)terms->choices;
    if (usage > 0 && usage != outcome->tokens) {
        buffer_printf(out, "WARNING: usage_tokens %.0f != logprob_tokens %.0f\n", usage,
                      outcome->tokens);
    }
    buffer_printf(
        out, "Response received: total %.2f ms, first token %.2f ms, %.0f chars, %.0f tokens\n",
        outcome->total_ms, outcome->first_token_ms, outcome->characters, outcome->tokens);
    if (terms->shows_text) {
        write_answer(entry->details.text, out);
    }
    if (outcome->tokens > 0 && outcome->tokens != asked) {
        buffer_printf(out, "WARNING: wrong number of tokens: %.0f, expected %.0f\n",
                      outcome->tokens, asked);
    }
}

static void read_failure(const struct request_entry *entry, struct locust_outcome *outcome,
                         struct buffer *error)
{
    struct span kind = entry->texts[ENTRY_ERROR_KIND];
    char clean_kind[32];
    char message[256];
    text_sanitize(clean_kind, sizeof clean_kind, kind);
    text_sanitize(message, sizeof message, entry->texts[ENTRY_ERROR]);
    buffer_printf(error, "%s: %s", clean_kind, message);
    outcome->is_garbled = span_is(kind, failure_name(FAILURE_BAD_RESPONSE)) ||
                          span_is(kind, failure_name(FAILURE_SERVER_ERROR));
}

bool locust_outcome_of(const struct locust_terms *terms, const char *worker,
                       const struct request_entry *entry, struct locust_outcome *outcome)
{
    const struct request_details *details = &entry->details;
    *outcome = (struct locust_outcome){
        .end_s = fmax(request_end_s(entry), 0),
        .head_ms = ns_to_ms(min_i64(details->head_ns, details->end_ns)),
        .total_ms = ns_to_ms(details->end_ns),
        .is_streamed = terms->is_streamed,
    };
    struct buffer user = {0};
    struct buffer error = {0};
    struct buffer lines = {0};
    double delay_s = entry->numbers[ENTRY_SENT_S] - entry->numbers[ENTRY_DUE_S];
    buffer_printf(&user, "%" PRId64 " %s", details->user, worker);
    if (terms->is_paced && delay_s > LATE_S) {
        buffer_printf(&lines,
                      "WARNING: not enough locust users for the rate; raise -u. Delay: %.3fs\n",
                      delay_s);
    }
    if (request_is_ok(entry)) {
        read_success(terms, entry, outcome);
        describe_success(terms, entry, outcome, &lines);
    } else {
        read_failure(entry, outcome, &error);
        buffer_printf(&lines, "Request failed: %s\n", buffer_text(&error));
    }
    outcome->user = user.data;
    outcome->error = error.data;
    outcome->lines = lines.data;
    if (user.failed || error.failed || lines.failed) {
        locust_outcome_free(outcome);
        return false;
    }
    return true;
}

void locust_outcome_free(struct locust_outcome *outcome)
{
    free(outcome->user);
    free(outcome->error);
    free(outcome->lines);
    *outcome = (struct locust_outcome){0};
}

bool locust_queue_add(struct locust_queue *queue, struct locust_outcome outcome)
{
    if (queue->first > 0) {
        queue->end -= queue->first;
        memmove(queue->items, queue->items + queue->first, queue->end * sizeof outcome);
        queue->first = 0;
    }
    if (!array_reserve(&queue->items, &queue->capacity, queue->end + 1, sizeof outcome)) {
        locust_outcome_free(&outcome);
        return false;
    }
    queue->items[queue->end++] = outcome;
    queue->is_sorted = false;
    return true;
}

static int by_end(const void *one, const void *other)
{
    double one_s = ((const struct locust_outcome *)one)->end_s;
    double other_s = ((const struct locust_outcome *)other)->end_s;
    return (one_s > other_s) - (one_s < other_s);
}

bool locust_queue_take(struct locust_queue *queue, double until_s, struct locust_outcome *outcome)
{
    if (queue->first == queue->end) {
        return false;
    }
    struct locust_outcome *earliest = queue->items + queue->first;
    if (!queue->is_sorted) {
        qsort(earliest, queue->end - queue->first, sizeof *earliest, by_end);
        queue->is_sorted = true;
    }
    if (earliest->end_s >= until_s) {
        return false;
    }
    *outcome = *earliest;
    queue->first++;
    return true;
}

void locust_queue_free(struct locust_queue *queue)
{
    for (size_t i = queue->first; i < queue->end; i++) {
        locust_outcome_free(&queue->items[i]);
    }
    free(queue->items);
    *queue = (struct locust_queue){0};
}
