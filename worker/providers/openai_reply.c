/* Replies of OpenAI's completions and chat, with the liberties that compatible servers take. */
#include "worker/providers/event_reading.h"
#include "worker/providers/openai.h"

static void read_function(struct scanner *scanner, struct choice_event *choice)
{
    struct span key;
    EACH_MEMBER (scanner, &key) {
        if (span_is(key, "arguments")) {
            event_read_text(scanner, &choice->tool_call);
        } else {
            scanner_skip(scanner);
        }
    }
}

static void read_tool_calls(struct scanner *outer, struct choice_event *choice)
{
    struct span key;
    choice->tool_calls = scanner_skip(outer);
    struct scanner inner = scanner_start(choice->tool_calls);
    struct scanner *scanner = &inner;
    EACH_ELEMENT (scanner) {
        choice->has_tool_call = true;
        EACH_MEMBER (scanner, &key) {
            if (span_is(key, "function")) {
                read_function(scanner, choice);
            } else {
                scanner_skip(scanner);
            }
        }
    }
}

/* Where a server sends the same text under two names, the second replaces the first. */
static void read_message(struct scanner *scanner, struct choice_event *choice)
{
    struct span key;
    EACH_MEMBER (scanner, &key) {
        if (span_is(key, "content") || span_is(key, "refusal")) {
            choice->has_content |= scanner_peek(scanner) == SCANNER_STRING;
            event_read_text(scanner, &choice->text);
        } else if (span_is(key, "reasoning") || span_is(key, "reasoning_content")) {
            event_read_text(scanner, &choice->reasoning);
        } else if (span_is(key, "tool_calls")) {
            read_tool_calls(scanner, choice);
        } else {
            choice->has_role |= span_is(key, "role");
            scanner_skip(scanner);
        }
    }
}

/* Completions list tokens under "tokens" and chat under "content", but servers mix them up. */
static void read_logprobs(struct scanner *scanner, struct choice_event *choice)
{
    struct span key;
    EACH_MEMBER (scanner, &key) {
        if (span_is(key, "tokens") || span_is(key, "content")) {
            choice->tokens = max_i64(choice->tokens, event_read_length(scanner));
        } else {
            scanner_skip(scanner);
        }
    }
}

static void read_choice_member(struct scanner *scanner, struct span key, struct reply_event *event,
                               struct choice_event *choice)
{
    if (span_is(key, "index")) {
        scanner_read_integer(scanner, &choice->index);
    } else if (span_is(key, "delta") || span_is(key, "message")) {
        read_message(scanner, choice);
    } else if (span_is(key, "text")) {
        event_read_text(scanner, &choice->text);
    } else if (span_is(key, "finish_reason")) {
        event_read_finish_reason(scanner, event, choice);
    } else if (span_is(key, "logprobs")) {
        read_logprobs(scanner, choice);
    } else if (span_is(key, "token_ids")) {
        choice->tokens = max_i64(choice->tokens, event_read_length(scanner));
    } else {
        scanner_skip(scanner);
    }
}

static void read_choices(struct scanner *scanner, struct reply_event *event)
{
    struct span key;
    EACH_ELEMENT (scanner) {
        struct choice_event *choice =
            scanner_enter_object(scanner) ? event_add_choice(scanner, event) : NULL;
        while (choice && scanner_next_member(scanner, &key)) {
            read_choice_member(scanner, key, event, choice);
        }
    }
}

/* llama.cpp's. */
static void read_timings(struct scanner *scanner, struct reply_event *event)
{
    struct span key;
    EACH_MEMBER (scanner, &key) {
        if (span_is(key, "cache_n")) {
            event->cached_tokens = max_i64(event->cached_tokens, event_read_count(scanner));
        } else if (span_is(key, "predicted_n")) {
            event->first_choice_tokens = max_i64(event_read_count(scanner), 0);
        } else {
            scanner_skip(scanner);
        }
    }
}

bool openai_read_member(struct scanner *scanner, struct span key, struct reply_event *event)
{
    if (span_is(key, "choices")) {
        read_choices(scanner, event);
    } else if (span_is(key, "usage")) {
        event_read_usage(scanner, event);
    } else if (span_is(key, "timings")) {
        read_timings(scanner, event);
    } else if (span_is(key, "finish_reason")) {
        event_read_finish_reason(scanner, event, &event->outside_choices);
    } else {
        return false;
    }
    return true;
}

bool openai_take_done(struct span payload, struct reply_event *event)
{
    event->ends_stream = span_starts_with(payload, "[DONE]");
    return event->ends_stream;
}

bool openai_parse_event(struct span payload, struct reply_event *event)
{
    if (openai_take_done(payload, event)) {
        return true;
    }
    bool is_valid = event_parse_object(payload, event, openai_read_member);
    if (event->outside_choices.finished) {
        struct choice_event *choice = event_only_choice(event);
        choice->finished = choice->has_finish_reason = true;
        choice->finish_reason = event->outside_choices.finish_reason;
        choice->stopped_early = event->outside_choices.stopped_early;
    }
    return is_valid;
}
