/* What can be read off an output. */
#include <inttypes.h>
#include <math.h>

#include "common/base/clock.h"
#include "worker/reply/output.h"

int64_t output_choices_seen(const struct output *output)
{
    int64_t seen = 0;
    for (int64_t i = 0; i < output->capacity; i++) {
        seen += output->choices[i].has_appeared;
    }
    return seen;
}

bool output_is_finished(const struct output *output)
{
    for (int64_t i = 0; i < output->capacity; i++) {
        if (output->choices[i].has_appeared && !output->choices[i].finished) {
            return false;
        }
    }
    return output_choices_seen(output) > 0;
}

int64_t output_tokens(const struct output *output)
{
    return output->reported_tokens > 0 ? output->reported_tokens : output->guessed_tokens;
}

bool output_tokens_are_known(const struct output *output)
{
    return output->reported_tokens > 0 || output->guess_is_exact;
}

static double scaled(const struct output *output, int64_t guess)
{
    return (double)guess * (double)output_tokens(output) /
           (double)max_i64(output->guessed_tokens, 1);
}

static double choice_tokens(const struct output *output, const struct choice_output *choice)
{
    if (output->terms.choices == 1) {
        return (double)output_tokens(output);
    }
    return choice->reported_tokens > 0 ? (double)choice->reported_tokens
                                       : scaled(output, choice->guessed_tokens);
}

static double later_tokens(const struct output *output, const struct choice_output *choice)
{
    /* Reasoning that was counted and never sent came before the first event. */
    bool has_hidden_reasoning = output->reasoning_tokens > 0 &&
                                output->guessed_reasoning_tokens == 0 && !choice->has_running_count;
    double hidden =
        has_hidden_reasoning ? (double)output->reasoning_tokens / (double)output->terms.choices : 0;
    return choice_tokens(output, choice) - hidden - (double)choice->first_event_tokens;
}

bool output_is_streamed(const struct output *output)
{
    return !output->is_whole && output->output_events > 0;
}

double output_tpot_ms(const struct output *output, const struct choice_output *choice)
{
    double tokens = later_tokens(output, choice);
    return choice->token_events > 1 && tokens > 0
               ? ns_to_ms(max_i64(choice->last_token_ns - choice->first_token_ns, 0)) / tokens
               : NAN;
}

void output_time_textless_tail(struct output *output)
{
    for (struct choice_output *choice = output->choices;
         choice < output->choices + output->capacity; choice++) {
        double unseen = later_tokens(output, choice) -
                        (double)(choice->guessed_tokens - choice->first_event_tokens);
        if (choice->empty_events > 1 && !choice->has_running_count &&
            unseen >= (double)choice->empty_events) {
            choice->token_events += choice->empty_events;
            choice->last_token_ns = choice->last_empty_ns;
            output->last_token_ns = max_i64(output->last_token_ns, choice->last_empty_ns);
        }
    }
}

int64_t output_first_answer_ns(const struct output *output)
{
    int64_t first_ns = NEVER_NS;
    for (const struct choice_output *choice = output->choices;
         choice < output->choices + output->capacity; choice++) {
        if (choice->output_events > 0) {
            first_ns =
                min_i64(first_ns, choice->guessed_reasoning_tokens > 0 ? choice->first_answer_ns
                                                                       : choice->first_token_ns);
        }
    }
    return first_ns;
}

int64_t output_reasoning_tokens(const struct output *output, bool *is_estimated)
{
    /* Some servers report 0 whatever they sent. */
    bool is_guessed = output->reasoning_tokens <= 0 && output->guessed_reasoning_tokens > 0;
    *is_estimated = is_guessed;
    return is_guessed ? llround(scaled(output, output->guessed_reasoning_tokens))
                      : output->reasoning_tokens;
}

enum output_length output_judge_length(const struct output *output)
{
    int64_t asked = output->terms.max_tokens * output->terms.choices;
    if (asked == 0) {
        return OUTPUT_LENGTH_UNKNOWN;
    }
    if (output_tokens_are_known(output)) {
        int64_t tokens = output_tokens(output);
        /* Some servers count the end-of-text token too. */
        return tokens < asked                           ? OUTPUT_SHORTER
               : tokens > asked + output->terms.choices ? OUTPUT_LONGER
                                                        : OUTPUT_AS_ASKED;
    }
    bool all_say_why = true;
    for (int64_t i = 0; i < output->capacity; i++) {
        if (output->choices[i].stopped_early) {
            return OUTPUT_SHORTER;
        }
        all_say_why &= output->choices[i].has_finish_reason;
    }
    return all_say_why ? OUTPUT_AS_ASKED : OUTPUT_LENGTH_UNKNOWN;
}

static void describe_part(const char *label, const struct buffer *text, struct buffer *out)
{
    if (text->size > 0) {
        buffer_printf(out, "\n%s", label);
    }
    for (size_t i = 0; i < text->size; i++) {
        buffer_append(out, text->data[i] ? &text->data[i] : "?", 1);
    }
}

void output_describe(const struct output *output, struct buffer *out)
{
    if (output->results > 0) {
        buffer_printf(out, ", %" PRId64 " result%s", output->results,
                      output->results == 1 ? "" : "s");
        return;
    }
    buffer_printf(out, ", %s%" PRId64 " tokens:", output_tokens_are_known(output) ? "" : "about ",
                  output_tokens(output));
    for (int64_t i = 0; output->texts && i < output->capacity; i++) {
        if (output->capacity > 1) {
            buffer_printf(out, "\n[choice %" PRId64 "]", i);
        }
        describe_part("[reasoning] ", &output->texts[i].reasoning, out);
        describe_part(output->texts[i].reasoning.size > 0 ? "[answer] " : "",
                      &output->texts[i].answer, out);
        describe_part("[tool call] ", &output->texts[i].tool_call, out);
    }
}
