#include "worker/reply/reply.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/base/clock.h"
#include "common/json/scanner.h"
#include "common/request_details.h"
#include "worker/providers/server_message.h"

#define MAX_DOCUMENT_BYTES SSE_MAX_EVENT_BYTES
#define MAX_ERROR_BODY_BYTES (64 * 1024)
#define KEPT_BUFFER_BYTES 4096

/* A stream counts as endless beyond these. They leave room for a server that sends several events
 * or twenty logprobs for a token, and for one that ignores the cap in a reply of ordinary length.
 */
#define SPARE_EVENTS 16384
#define EVENTS_PER_TOKEN 4
#define SPARE_BYTES (INT64_C(64) * 1024 * 1024)
#define BYTES_PER_TOKEN (16 * 1024)
#define TOKENS_WITHOUT_A_CAP 65536

static void empty(struct buffer *buffer)
{
    if (buffer->capacity > KEPT_BUFFER_BYTES) {
        buffer_free(buffer);
    }
    buffer_clear(buffer);
}

/* The first failure stands. Always false. */
static bool fail(struct reply *reply, enum failure_kind kind, const char *cause, struct span body)
{
    if (reply->failure == FAILURE_NONE) {
        reply->failure = kind;
        buffer_append_text(&reply->message, cause);
        server_message_extract(body, &reply->message);
    }
    return false;
}

static bool fail_plainly(struct reply *reply, enum failure_kind kind, const char *cause)
{
    return fail(reply, kind, cause, span_of(""));
}

static bool fail_for_memory(struct reply *reply)
{
    return fail_plainly(reply, FAILURE_CLIENT_LIMIT, "out of memory");
}

static bool fail_for_size(struct reply *reply)
{
    return fail_plainly(reply, FAILURE_BAD_RESPONSE, "a message of more than 16 MB");
}

static bool fail_as_endless(struct reply *reply)
{
    return fail_plainly(reply, FAILURE_BAD_RESPONSE,
                        "a reply that went on far beyond the length that was asked");
}

struct reply_terms reply_terms_of(const struct provider *provider, const struct plan *plan)
{
    return (struct reply_terms){
        .api = provider_api(provider, plan),
        .work = (enum work_kind)plan->work,
        .asks_for_stream = plan->stream,
        .keeps_body = plan->work == WORK_HTTP && plan->show_response,
        .keeps_marks = plan->lists_events,
        .inputs = plan_inputs(plan),
        .asks_for_best = plan->extra_body && (strstr(plan->extra_body, "\"top_n\"") ||
                                              strstr(plan->extra_body, "\"top_k\"")),
        .output = {.choices = plan_choices(plan),
                   .usage = provider->usage,
                   .keeps_text = plan->show_response || plan->lists_texts},
    };
}

void reply_begin(struct reply *reply, const struct reply_terms *terms)
{
    int64_t asked = terms->output.max_tokens * terms->output.choices;
    int64_t tokens = asked > 0 ? asked : TOKENS_WITHOUT_A_CAP;
    json_stream_free(&reply->objects);
    *reply = (struct reply){
        .terms = *terms,
        .output = reply->output,
        .first_event_ns = NEVER_NS,
        .finished_ns = NEVER_NS,
        .arrived_ns = NEVER_NS,
        .message = reply->message,
        .events_left = SPARE_EVENTS + EVENTS_PER_TOKEN * tokens,
        .bytes_left = SPARE_BYTES + BYTES_PER_TOKEN * tokens,
        .sse = reply->sse,
        .document = reply->document,
        .body = reply->body,
        .marks = reply->marks,
    };
    empty(&reply->message);
    empty(&reply->document);
    empty(&reply->body);
    empty(&reply->marks);
    sse_reset(&reply->sse);
    if (!output_begin(&reply->output, &terms->output)) {
        fail_for_memory(reply);
    }
}

void reply_release(struct reply *reply)
{
    output_release(&reply->output);
    buffer_free(&reply->message);
    buffer_free(&reply->document);
    buffer_free(&reply->body);
    buffer_free(&reply->marks);
    sse_free(&reply->sse);
    json_stream_free(&reply->objects);
}

static bool is_named(struct span name, const char *wanted)
{
    return wanted && span_is_in_any_case(name, wanted);
}

void reply_take_header(struct reply *reply, struct span name, struct span value)
{
    struct scanner scanner = scanner_start(value);
    int64_t tokens;
    if (!scanner_read_integer(&scanner, &tokens) || tokens <= 0 || tokens > INT32_MAX) {
        return;
    }
    if (is_named(name, reply->terms.api->input_tokens_header)) {
        reply->output.input_tokens = tokens;
    } else if (is_named(name, reply->terms.api->output_tokens_header)) {
        reply->output.reported_tokens = tokens;
    }
}

static void mark_event(struct reply *reply, const struct reply_event *event, bool has_output)
{
    int64_t before_ns = reply->marks.size > 0 ? reply->last_mark_ns : reply->first_event_ns;
    const struct choice_event *choice = event->choice_count > 0 ? event->choices : NULL;
    reply_marks_add(&reply->marks,
                    (struct reply_mark){reply->arrived_ns - before_ns, choice != NULL, has_output,
                                        choice && choice->has_content && !choice->has_role});
    reply->last_mark_ns = max_i64(reply->arrived_ns, before_ns);
    if (reply->marks.failed) {
        fail_for_memory(reply);
    }
}

static void take_progress(struct reply *reply, const struct reply_event *event)
{
    int64_t earlier_events = reply->output.output_events;
    enum output_status status = output_take(&reply->output, event, reply->arrived_ns);
    if (status == OUTPUT_OUT_OF_MEMORY) {
        fail_for_memory(reply);
    } else if (status == OUTPUT_STRAY_CHOICE) {
        fail_plainly(reply, FAILURE_BAD_RESPONSE, "a choice beyond those that were asked (--n)");
    }
    if (reply->terms.keeps_marks && (event->choice_count > 0 || !event->ends_stream)) {
        mark_event(reply, event, reply->output.output_events > earlier_events);
    }
    enum stream_ending ending = reply->terms.api->ending;
    reply->stream_ended = event->ends_stream;
    /* A choice may begin after the others have finished. */
    if (ending != ENDING_ONLY_MARK && event->choice_count > 0) {
        reply->finished_ns = output_is_finished(&reply->output)
                                 ? min_i64(reply->finished_ns, reply->arrived_ns)
                                 : NEVER_NS;
    }
    if (event->ends_stream && ending != ENDING_FINISH_REASON) {
        reply->finished_ns = min_i64(reply->finished_ns, reply->arrived_ns);
    }
}

static void fail_as_malformed(struct reply *reply, struct span payload)
{
    struct scanner scanner = scanner_start(payload);
    scanner_skip(&scanner);
    if (scanner.too_deep) {
        fail_plainly(reply, FAILURE_BAD_RESPONSE,
                     "JSON nested more than " TEXT_OF(SCANNER_MAX_DEPTH) " deep");
    } else {
        fail(reply, FAILURE_BAD_RESPONSE,
             scanner_finish(&scanner) ? "JSON of another shape: " : "not valid JSON: ", payload);
    }
}

static void take_payload(struct reply *reply, struct span payload)
{
    struct choice_event choices[PLAN_MAX_CHOICES];
    struct reply_event event = {
        .choices = choices, .reasoning_tokens = COUNT_NOT_GIVEN, .cached_tokens = COUNT_NOT_GIVEN};
    reply->first_event_ns = min_i64(reply->first_event_ns, reply->arrived_ns);
    if (reply->events_left-- == 0) {
        fail_as_endless(reply);
    } else if (!reply->terms.api->parse_event(payload, &event)) {
        fail_as_malformed(reply, payload);
    } else if (event.error.size > 0) {
        fail(reply, FAILURE_SERVER_ERROR, "", event.error);
    } else if (event.aborted.size > 0) {
        fail(reply, FAILURE_SERVER_ERROR, "finish reason ", event.aborted);
    } else {
        take_progress(reply, &event);
    }
}

static bool on_event(void *context, enum sse_kind kind, struct span payload)
{
    struct reply *reply = context;
    if (kind != SSE_DATA) {
        fail(reply, FAILURE_SERVER_ERROR, "", payload);
    } else if (payload.size > 0) {
        take_payload(reply, payload);
    }
    return !reply_is_settled(reply);
}

static bool is_success(const struct reply *reply, int status)
{
    bool is_plain = reply->terms.work == WORK_HTTP;
    bool is_accepted = status >= 200 && status <= (is_plain ? 399 : 299);
    for (size_t i = 0; is_plain && status > 0 && i < REPLY_MAX_ACCEPTED_STATUSES; i++) {
        is_accepted |= reply->terms.accepted_statuses[i] == status;
    }
    return is_accepted;
}

/* By its first byte, since servers mislabel bodies and some ignore the wish for a stream. */
static enum reply_form form_of(const struct reply_terms *terms, struct span *bytes)
{
    static const char blank_or_byte_order_mark[] = " \t\r\n" BYTE_ORDER_MARK;
    bool expects_objects = terms->asks_for_stream && terms->api->framing == FRAMING_JSON_OBJECTS;
    for (size_t i = 0; i < bytes->size; i++) {
        char byte = bytes->data[i];
        if (memchr(blank_or_byte_order_mark, byte, sizeof blank_or_byte_order_mark - 1)) {
            continue;
        }
        if (byte != '{' && byte != '[' && byte != '<') {
            return REPLY_EVENTS;
        }
        *bytes = (struct span){bytes->data + i, bytes->size - i};
        return byte == '{' && expects_objects ? REPLY_OBJECTS : REPLY_DOCUMENT;
    }
    return REPLY_UNKNOWN;
}

static bool feed_stream(struct reply *reply, struct span bytes)
{
    enum sse_status status = reply->form == REPLY_OBJECTS
                                 ? json_stream_feed(&reply->objects, bytes, on_event, reply)
                                 : sse_feed(&reply->sse, bytes, on_event, reply);
    if (status == SSE_TOO_LARGE) {
        return fail_for_size(reply);
    }
    return status != SSE_OUT_OF_MEMORY || fail_for_memory(reply);
}

static bool gather(struct reply *reply, struct span bytes, size_t limit_bytes)
{
    size_t room = limit_bytes - reply->document.size;
    buffer_append(&reply->document, bytes.data, bytes.size < room ? bytes.size : room);
    return bytes.size <= room && !reply->document.failed;
}

static bool holds_vectors(const struct reply *reply)
{
    return reply->terms.api == &encoding_api;
}

static bool feed_document(struct reply *reply, struct span bytes)
{
    bool fits;
    if (holds_vectors(reply)) {
        vector_filter_feed(&reply->filter, bytes, &reply->document);
        fits = reply->document.size <= MAX_DOCUMENT_BYTES && !reply->document.failed;
    } else {
        fits = gather(reply, bytes, MAX_DOCUMENT_BYTES);
    }
    return fits || (reply->document.failed ? fail_for_memory(reply) : fail_for_size(reply));
}

static bool keep_body(struct reply *reply, struct span bytes)
{
    if (reply->body_bytes > MAX_DOCUMENT_BYTES) {
        return fail_for_size(reply);
    }
    buffer_append(&reply->body, bytes.data, bytes.size);
    return !reply->body.failed || fail_for_memory(reply);
}

bool reply_feed(struct reply *reply, int status, struct span bytes, int64_t arrived_ns)
{
    if (reply_is_settled(reply)) {
        return true; /* Reading to the end keeps the connection for the next request. */
    }
    reply->arrived_ns = arrived_ns;
    reply->body_bytes += (int64_t)bytes.size;
    if (reply->terms.keeps_body && !keep_body(reply, bytes)) {
        return false;
    }
    if (!is_success(reply, status)) {
        return gather(reply, bytes, MAX_ERROR_BODY_BYTES);
    }
    if (reply->terms.work == WORK_HTTP) {
        return true;
    }
    reply->bytes_left -= (int64_t)bytes.size;
    if (reply->bytes_left < 0) {
        return fail_as_endless(reply);
    }
    if (reply->form == REPLY_UNKNOWN) {
        reply->form = form_of(&reply->terms, &bytes);
    }
    return reply->form == REPLY_DOCUMENT ? feed_document(reply, bytes) : feed_stream(reply, bytes);
}

static void end_document(struct reply *reply)
{
    struct span document = buffer_span(&reply->document);
    if (span_starts_with(document, "<")) {
        fail(reply, FAILURE_BAD_RESPONSE, "a web page, not a completion: ", document);
    } else {
        reply->output.is_whole = true;
        take_payload(reply, document);
        reply->finished_ns = reply->arrived_ns; /* JSON that closes was not cut short. */
    }
}

static void end_stream(struct reply *reply)
{
    bool is_between = reply->form == REPLY_OBJECTS ? json_stream_is_between_objects(&reply->objects)
                                                   : sse_is_between_events(&reply->sse);
    if (sse_finish(&reply->sse, on_event, reply) == SSE_OUT_OF_MEMORY) {
        fail_for_memory(reply);
    } else if (reply->terms.api->ending == ENDING_BODY && is_between) {
        reply->finished_ns = reply->arrived_ns;
    } else if (reply->terms.api->ending == ENDING_BODY &&
               (reply->form == REPLY_OBJECTS || reply->first_event_ns < NEVER_NS)) {
        fail_plainly(reply, FAILURE_INCOMPLETE, "the stream ended in the middle of an event");
    }
}

static void fail_for_count(struct reply *reply, int64_t got, int64_t asked, const char *things)
{
    char cause[96];
    snprintf(cause, sizeof cause, "a reply with %" PRId64 " of the %" PRId64 " %s", got, asked,
             things);
    fail_plainly(reply, FAILURE_BAD_RESPONSE, cause);
}

/* What came without text came when the reply was whole. */
static void time_at_finish(struct reply *reply)
{
    struct output *output = &reply->output;
    reply->arrived_ns = output->first_token_ns = output->last_token_ns = reply->finished_ns;
    output->on_tokens(output, reply->finished_ns, output_tokens(output) > 0, output_tokens(output));
}

static void judge_results(struct reply *reply)
{
    int64_t results = reply->output.results;
    bool is_right = reply->terms.asks_for_best ? results > 0 : results == reply->terms.inputs;
    if (is_right) {
        time_at_finish(reply);
    } else {
        fail_for_count(reply, results, reply->terms.inputs, "results that were asked");
    }
}

/* Hidden reasoning and special tokens are work that the server did, and silence has no words. But a
 * lone end-of-text token is an empty answer. */
static void judge_textless(struct reply *reply)
{
    const struct output *output = &reply->output;
    int64_t choices = output->terms.choices;
    bool has_work = reply->terms.work == WORK_TRANSCRIPTION
                        ? output_choices_seen(output) > 0
                        : output_tokens(output) >= choices + (output->terms.max_tokens > 1);
    if (has_work) {
        time_at_finish(reply);
    } else {
        fail_plainly(reply, FAILURE_BAD_RESPONSE, "a reply without any text");
    }
}

static void judge(struct reply *reply)
{
    const struct output *output = &reply->output;
    int64_t seen = output_choices_seen(output);
    if (reply->failure != FAILURE_NONE) {
        return;
    }
    if (reply->terms.work == WORK_HTTP) {
        time_at_finish(reply);
    } else if (reply->form == REPLY_UNKNOWN) {
        fail_plainly(reply, FAILURE_BAD_RESPONSE, "an empty body");
    } else if (reply->first_event_ns == NEVER_NS) {
        fail_plainly(reply, FAILURE_BAD_RESPONSE, "a body that is neither JSON nor events");
    } else if (holds_vectors(reply) && reply->form != REPLY_DOCUMENT) {
        fail_plainly(reply, FAILURE_BAD_RESPONSE, "a stream, where JSON was expected");
    } else if (holds_vectors(reply)) {
        judge_results(reply);
    } else if (reply->finished_ns == NEVER_NS) {
        fail_plainly(reply, FAILURE_INCOMPLETE, "the stream ended without a finish reason");
    } else if (seen > 0 && seen < output->terms.choices) {
        fail_for_count(reply, seen, output->terms.choices, "choices that were asked (--n)");
    } else if (output->output_events == 0) {
        judge_textless(reply);
    } else {
        output_time_textless_tail(&reply->output);
    }
}

void reply_end(struct reply *reply, int status, int64_t arrived_ns)
{
    reply->arrived_ns = arrived_ns;
    if (!is_success(reply, status)) {
        fail(reply, FAILURE_HTTP_STATUS, "", buffer_span(&reply->document));
    } else if (reply->terms.work == WORK_HTTP) {
        reply->finished_ns = arrived_ns;
    } else if (reply->form == REPLY_DOCUMENT && !reply_is_settled(reply)) {
        end_document(reply);
    } else if (!reply_is_settled(reply)) {
        end_stream(reply);
    }
    judge(reply);
}

void reply_break(struct reply *reply, int status, enum failure_kind kind, const char *cause)
{
    if (status != 0 && !is_success(reply, status)) {
        reply_end(reply, status, reply->arrived_ns);
    } else if (reply->stream_ended) {
        judge(reply);
    } else {
        /* An error that the server wrote just before it hung up says more than the hang-up. */
        if (reply->form == REPLY_EVENTS && !reply_is_settled(reply)) {
            (void)sse_finish(&reply->sse, on_event, reply);
        }
        fail_plainly(reply, kind, cause);
    }
}

void reply_reject(struct reply *reply, const char *reason)
{
    fail_plainly(reply, FAILURE_CHECK, reason);
}

bool reply_is_settled(const struct reply *reply)
{
    return reply->stream_ended || reply->failure != FAILURE_NONE;
}
