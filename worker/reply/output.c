#include "worker/reply/output.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/json/scanner.h"
#include "worker/reply/repetition.h"

/* English, in the common vocabularies. */
#define CHARACTERS_PER_TOKEN 4

static void free_choices(struct output *output)
{
    for (int64_t i = 0; output->texts && i < output->capacity; i++) {
        buffer_free(&output->texts[i].reasoning);
        buffer_free(&output->texts[i].answer);
        buffer_free(&output->texts[i].tool_call);
        buffer_free(&output->texts[i].tool_calls);
    }
    free(output->texts);
    free(output->choices);
    output->texts = NULL;
    output->choices = NULL;
    output->capacity = 0;
}

static bool make_choices(struct output *output, const struct output_terms *terms)
{
    if (output->capacity == terms->choices && !output->texts && !terms->keeps_text) {
        return true;
    }
    free_choices(output);
    size_t count = (size_t)terms->choices;
    output->choices = calloc(count, sizeof *output->choices);
    output->texts = terms->keeps_text ? calloc(count, sizeof *output->texts) : NULL;
    bool is_made = output->choices && (output->texts || !terms->keeps_text);
    output->capacity = is_made ? terms->choices : 0;
    return is_made;
}

bool output_begin(struct output *output, const struct output_terms *terms)
{
    bool has_choices = make_choices(output, terms);
    *output = (struct output){
        .on_tokens = output->on_tokens,
        .terms = *terms,
        .known_text = output->known_text,
        .choices = output->choices,
        .texts = output->texts,
        .capacity = output->capacity,
        .first_token_ns = NEVER_NS,
        .last_token_ns = NEVER_NS,
        .gaps_ms = output->gaps_ms,
        .guess_is_exact = true,
        .reasoning_tokens = COUNT_NOT_GIVEN,
        .cached_tokens = COUNT_NOT_GIVEN,
    };
    for (int64_t i = 0; i < output->capacity; i++) {
        output->choices[i] = (struct choice_output){.first_answer_ns = NEVER_NS};
    }
    buffer_clear(&output->known_text);
    if (terms->echo.size > 0) {
        buffer_append(&output->known_text, terms->echo.data, terms->echo.size);
    }
    output->terms.echo = span_of("");
    int64_t gaps = min_i64(terms->max_tokens * terms->choices, SAMPLE_BATCH_LIMIT);
    return sample_batch_reset(&output->gaps_ms, (size_t)gaps) && has_choices &&
           !output->known_text.failed;
}

void output_release(struct output *output)
{
    free_choices(output);
    buffer_free(&output->known_text);
    sample_batch_free(&output->gaps_ms);
}

void output_expect_event(const struct output *output)
{
    if (output->choices && output->gaps_ms.buckets) {
        prefetch(output->choices, sizeof *output->choices);
        prefetch(output->gaps_ms.buckets + output->gaps_ms.count, 1);
    }
}

static int64_t count_characters(struct span raw)
{
    return raw.size > 0 ? scanner_count_characters(raw) : 0;
}

static bool keep(struct buffer *kept, struct span raw)
{
    if (raw.size > 0 && kept->size < OUTPUT_MAX_KEPT_BYTES) {
        scanner_unescape(raw, kept);
    }
    return !kept->failed;
}

static bool keep_texts(struct choice_text *texts, const struct choice_event *said)
{
    if (said->tool_calls.size > 0 && texts->tool_calls.size < OUTPUT_MAX_KEPT_BYTES) {
        buffer_append(&texts->tool_calls, said->tool_calls.data, said->tool_calls.size);
        buffer_append_text(&texts->tool_calls, ",");
    }
    return !texts->tool_calls.failed && keep(&texts->reasoning, said->reasoning) &&
           keep(&texts->answer, said->text) && keep(&texts->tool_call, said->tool_call);
}

/* For a whole text that nobody counted. */
static int64_t estimate_tokens(const struct output *output, const struct choice_event *said,
                               int64_t characters)
{
    int64_t cap = output->terms.max_tokens;
    bool is_full = said->has_finish_reason ? !said->stopped_early
                                           : output->terms.is_forced && characters >= cap;
    int64_t tokens = max_i64(divide_up(characters, CHARACTERS_PER_TOKEN), 1);
    return cap > 0 && (is_full || tokens > cap) ? cap : tokens;
}

/* One choice's part in the event at hand. */
struct step {
    struct choice_output *choice;
    struct choice_event said;
    int64_t arrived_ns;
    int64_t running_count; /* of this choice; 0 if the event has none */
    int64_t reported_total;
};

static void take_tokens(struct output *output, const struct step *step, int64_t guess)
{
    struct choice_output *choice = step->choice;
    output->guess_is_exact &= step->said.tokens > 0;
    output->guessed_tokens += guess;
    choice->guessed_tokens += guess;
    choice->has_running_count = step->running_count > 0;
    choice->token_events++;
    choice->empty_events = 0;
    output->last_token_ns = choice->last_token_ns = step->arrived_ns;
    output->on_tokens(output, step->arrived_ns, guess, step->reported_total);
}

static void count_reasoning(struct output *output, struct choice_output *choice, int64_t tokens)
{
    choice->guessed_reasoning_tokens += tokens;
    output->guessed_reasoning_tokens += tokens;
}

/* Divides an event's guess between reasoning and the answer, by their characters. */
static void divide_text(struct output *output, const struct step *step, int64_t guess,
                        int64_t characters)
{
    const struct choice_event *said = &step->said;
    struct choice_output *choice = step->choice;
    struct text_parts parts = thinking_divide(&choice->thinking, said->text);
    if (parts.all_before_was_reasoning) {
        count_reasoning(output, choice, choice->guessed_tokens - choice->guessed_reasoning_tokens);
        choice->first_answer_ns = NEVER_NS;
    }
    bool follows_reasoning = choice->guessed_reasoning_tokens > 0 && said->text.size > 0 &&
                             choice->thinking.stage == THINKING_UNDECIDED;
    if (parts.answer.size > 0 || said->has_tool_call || follows_reasoning) {
        choice->first_answer_ns = min_i64(choice->first_answer_ns, step->arrived_ns);
    }
    int64_t reasoning_characters =
        count_characters(said->reasoning) + count_characters(parts.reasoning);
    if (reasoning_characters > 0 && characters > 0) {
        count_reasoning(output, choice, divide_up(guess * reasoning_characters, characters));
    }
}

static bool take_output(struct output *output, const struct step *step)
{
    const struct choice_event *said = &step->said;
    struct choice_output *choice = step->choice;
    int64_t characters = count_characters(said->text) + count_characters(said->reasoning) +
                         count_characters(said->tool_call);
    int64_t guess = said->tokens > 0   ? said->tokens
                    : output->is_whole ? estimate_tokens(output, said, characters)
                                       : 1;
    divide_text(output, step, guess, characters);
    output->characters += characters;
    output->output_events++;
    take_tokens(output, step, guess);
    int64_t gap_ns = max_i64(step->arrived_ns - choice->last_output_ns, 0);
    choice->last_output_ns = step->arrived_ns;
    if (output->texts && !keep_texts(&output->texts[choice - output->choices], said)) {
        return false;
    }
    if (choice->output_events++ > 0) {
        return sample_batch_add(&output->gaps_ms, ns_to_ms(gap_ns));
    }
    choice->first_token_ns = step->arrived_ns;
    choice->first_event_tokens =
        step->running_count > 0 ? step->running_count : choice->guessed_tokens;
    output->first_token_ns = min_i64(output->first_token_ns, step->arrived_ns);
    return true;
}

/* Special tokens have no text, and a model made to go on past its end writes many. They are in the
 * total, so their time must count too. A total that comes only at the end says nothing of when. */
static bool shows_new_tokens(const struct step *step)
{
    return step->said.tokens > 0 ||
           (step->choice->has_running_count && step->running_count > step->choice->reported_tokens);
}

static bool take_step(struct output *output, struct step *step)
{
    struct choice_event *said = &step->said;
    struct choice_output *choice = step->choice;
    if (said->text.size > 0 && !repetition_remove(&output->known_text, choice->output_events == 0,
                                                  output->is_whole, said)) {
        return false;
    }
    bool ok = true;
    if (said->text.size > 0 || said->reasoning.size > 0 || said->has_tool_call) {
        ok = take_output(output, step);
    } else if (choice->output_events > 0 && shows_new_tokens(step)) {
        take_tokens(output, step, max_i64(said->tokens, 1));
    } else {
        output->guessed_tokens += said->tokens;
        choice->guessed_tokens += said->tokens;
        if (choice->output_events > 0 && !said->finished && step->running_count == 0) {
            choice->empty_events++;
            choice->last_empty_ns = step->arrived_ns;
        }
    }
    choice->reported_tokens =
        step->running_count > 0 ? step->running_count : choice->reported_tokens;
    if (output->texts && said->finish_reason.size > 0) {
        struct choice_text *texts = &output->texts[choice - output->choices];
        text_sanitize(texts->finish_reason, sizeof texts->finish_reason, said->finish_reason);
    }
    choice->has_appeared = true;
    choice->finished |= said->finished;
    choice->has_finish_reason |= said->has_finish_reason;
    choice->stopped_early |= said->stopped_early;
    return ok;
}

/* With several choices, servers differ in whose tokens a count is of. */
static void take_count(struct output *output, const struct reply_event *event,
                       const struct choice_output *only_choice, struct step *step)
{
    enum stream_usage usage = output->is_whole ? USAGE_UNASKED : output->terms.usage;
    bool is_alone = output->terms.choices == 1;
    if (only_choice && (is_alone || usage == USAGE_RUNNING || usage == USAGE_PER_CHOICE)) {
        step->running_count = event->output_tokens;
        output->reported_tokens = is_alone
                                      ? event->output_tokens
                                      : max_i64(output->reported_tokens + event->output_tokens -
                                                    only_choice->reported_tokens,
                                                1);
    } else {
        bool is_a_part = !is_alone && usage == USAGE_PER_CHOICE;
        output->reported_tokens = event->output_tokens + (is_a_part ? output->reported_tokens : 0);
    }
    /* A part of the choices would make the tokens of the others vanish. */
    step->reported_total = is_alone || usage != USAGE_PER_CHOICE ? output->reported_tokens : 0;
}

/* Some servers number the events of a lone choice. */
static struct choice_output *choice_of(struct output *output, const struct choice_event *said)
{
    if (output->terms.choices == 1) {
        return output->choices;
    }
    return said->index >= 0 && said->index < output->terms.choices ? &output->choices[said->index]
                                                                   : NULL;
}

enum output_status output_take(struct output *output, const struct reply_event *event,
                               int64_t arrived_ns)
{
    struct step step = {.arrived_ns = arrived_ns};
    output->is_whole |= event->is_whole_reply && output->output_events == 0;
    /* llama.cpp has counted only the first choice of an unstreamed reply. */
    bool is_partial = event->choice_count > 1 && event->output_tokens == event->first_choice_tokens;
    if (event->output_tokens > 0 && !is_partial) {
        take_count(output, event,
                   event->choice_count == 1 ? choice_of(output, event->choices) : NULL, &step);
    }
    for (size_t i = 0; i < event->choice_count; i++) {
        step.said = event->choices[i];
        step.choice = choice_of(output, &step.said);
        if (!step.choice) {
            return OUTPUT_STRAY_CHOICE;
        }
        if (!take_step(output, &step)) {
            return OUTPUT_OUT_OF_MEMORY;
        }
    }
    output->input_tokens = event->input_tokens > 0 ? event->input_tokens : output->input_tokens;
    output->reasoning_tokens = max_i64(output->reasoning_tokens, event->reasoning_tokens);
    output->cached_tokens = max_i64(output->cached_tokens, event->cached_tokens);
    output->audio_s = event->audio_s > 0 ? event->audio_s : output->audio_s;
    output->results += event->results;
    return OUTPUT_OK;
}
