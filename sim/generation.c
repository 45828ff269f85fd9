#include "sim/generation.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/base/clock.h"
#include "common/base/random.h"
#include "sim/respond.h"

#define FAULT_MESSAGE "Simulated fault."
#define ENDLESS_TOKENS (INT64_C(1) << 50)

static const struct refusal late_fault = {.status = 500, .reason = FAULT_MESSAGE};

static struct buffer *empty_scratch(struct generation *generation)
{
    buffer_clear(&generation->context->scratch);
    return &generation->context->scratch;
}

static void add_events(struct generation *generation, const struct buffer *events)
{
    if (events->failed) {
        peer_break(generation->peer);
    } else if (events->size > 0) {
        peer_add_chunk(generation->peer, buffer_span(events));
    }
}

static void add_padded(struct generation *generation, const struct buffer *json)
{
    generation->awaits_padding = false;
    if (json->failed) {
        peer_break(generation->peer);
    } else {
        padding_start(&generation->padding, generation->fault, buffer_span(json), generation->peer);
    }
}

static bool is_cut_short(enum fault fault)
{
    return fault == FAULT_ERROR_EVENT || fault == FAULT_DROP || fault == FAULT_NO_FINISH;
}

static int64_t age_ns(const struct generation *generation)
{
    return loop_now_ns(generation->context->loop) - generation->job.arrival_ns;
}

static void note_times(struct generation *generation)
{
    const struct engine_job *job = &generation->job;
    generation->reply.first_token_ns = job->first_token_ns - job->arrival_ns;
    generation->reply.last_token_ns = age_ns(generation);
}

static void leave_flight(struct generation *generation, enum ledger_outcome outcome)
{
    generation->in_flight = false;
    engine_cancel(&generation->job);
    reply_free(&generation->reply);
    padding_free(&generation->padding);
    ledger_end(generation->context->ledger,
               generation->fault == FAULT_NONE ? outcome : LEDGER_FAULTED);
}

/* Adds as much as the server would have sent by now of what precedes the tokens. */
static void open_stream(struct generation *generation)
{
    const struct dialect *dialect = generation->reply.dialect;
    bool has_output = generation->job.produced > 0 || generation->tokens == 0;
    if (!generation->has_head && (has_output || !dialect->holds_back_head)) {
        generation->has_head = true;
        peer_add_stream_head(generation->peer, 200, generation->api->stream_type);
    }
    if (generation->has_head && (has_output || dialect->role_timing == ROLE_AT_ONCE)) {
        generation->has_greeted = true;
        if (generation->api->add_greeting) {
            struct buffer *events = empty_scratch(generation);
            generation->api->add_greeting(&generation->reply, events);
            add_events(generation, events);
        }
    }
}

/* Returns whether the stream's usual last word still follows. */
static bool add_failure(struct generation *generation, struct buffer *out)
{
    const struct dialect *dialect = generation->reply.dialect;
    struct token_range nothing = {generation->tokens, generation->tokens, false};
    switch (dialect->stream_failure) {
    case STREAM_FAILURE_EVENT:
    case STREAM_FAILURE_LAST_EVENT:
        buffer_append_text(out, "data: ");
        refusal_write(&late_fault, dialect, true, out);
        buffer_append_text(out, "\n\n");
        return dialect->stream_failure == STREAM_FAILURE_EVENT;
    case STREAM_FAILURE_RAW:
        refusal_write(&late_fault, dialect, true, out);
        break;
    case STREAM_FAILURE_EMPTY_EVENT:
        generation->api->add_tokens(&generation->reply, nothing, out);
        break;
    case STREAM_FAILURE_SILENT:
        break;
    }
    return false;
}

static void end_stream(struct generation *generation)
{
    struct peer *peer = generation->peer;
    const struct api *api = generation->api;
    if (generation->fault == FAULT_DROP) {
        peer_hang_up(peer);
        return;
    }
    struct buffer *events = empty_scratch(generation);
    bool ends_well = generation->fault != FAULT_NO_FINISH;
    if (generation->fault == FAULT_ERROR_EVENT) {
        ends_well = add_failure(generation, events);
    } else if (ends_well && api->add_ending) {
        api->add_ending(&generation->reply, generation->tokens, events);
    }
    add_events(generation, events);
    if (ends_well && api->ends_with_done) {
        peer_add_chunk(peer, span_of("data: [DONE]\n\n"));
    }
    peer_add_stream_end(peer);
    peer_end_response(peer);
}

/* Returns how many events carried the tokens. */
static int64_t add_next_tokens(struct generation *generation)
{
    struct generation_context *context = generation->context;
    struct reply *reply = &generation->reply;
    struct token_range range = {generation->tokens_written, generation->job.produced, false};
    if (!reply->asked.in_one_event) {
        range.end = min_i64(range.first + context->config->timing.tokens_per_event, range.end);
    }
    bool is_last = range.end == generation->tokens;
    if (is_last) {
        range.finishes = !is_cut_short(generation->fault);
        note_times(generation);
    }
    struct buffer *events = empty_scratch(generation);
    int64_t count = generation->api->add_tokens(reply, range, events);
    if (generation->awaits_padding && count > 0 &&
        (is_last || range.end > context->config->faults.after_tokens)) {
        add_padded(generation, events);
    } else {
        add_events(generation, events);
    }
    generation->tokens_written = range.end;
    context->ledger->output_tokens += (range.end - range.first) * reply->asked.choices;
    context->ledger->token_events += count;
    return count;
}

/* False while some padding is still to come. */
static bool write_padding(struct generation *generation)
{
    return !padding_is_pending(&generation->padding) ||
           padding_write(&generation->padding, generation->peer);
}

/* Steps that go out in one write have no time between them. */
static void record_write(struct generation *generation, int64_t steps)
{
    struct ledger *ledger = generation->context->ledger;
    int64_t write_age_ns = age_ns(generation);
    if (generation->has_first_token) {
        ledger_add_gap(ledger, write_age_ns - generation->last_write_age_ns);
    } else {
        moments_add(&ledger->ttft_ms, ns_to_ms(write_age_ns));
    }
    for (int64_t i = 1; i < steps; i++) {
        ledger_add_gap(ledger, 0);
    }
    generation->has_first_token = true;
    generation->last_write_age_ns = write_age_ns;
}

static void write_stream(struct generation *generation)
{
    if (!peer_has_room(generation->peer)) {
        return;
    }
    if (!generation->has_greeted) {
        open_stream(generation);
    }
    int64_t steps = 0;
    while (write_padding(generation) && generation->tokens_written < generation->job.produced &&
           peer_has_room(generation->peer)) {
        steps += add_next_tokens(generation) > 0;
    }
    /* Just before the write, since the client may run, and stamp the token, before it returns. */
    if (steps > 0) {
        record_write(generation, steps);
    }
    if (generation->tokens_written < generation->tokens ||
        padding_is_pending(&generation->padding)) {
        peer_flush(generation->peer);
        return;
    }
    end_stream(generation);
    leave_flight(generation, LEDGER_COMPLETED);
}

static void write_padded_whole(struct generation *generation)
{
    if (!write_padding(generation)) {
        peer_flush(generation->peer);
        return;
    }
    peer_add_stream_end(generation->peer);
    peer_end_response(generation->peer);
    leave_flight(generation, LEDGER_COMPLETED);
}

static void send_whole(struct generation *generation, const struct buffer *json)
{
    struct buffer headers = {0};
    if (generation->api->add_headers && generation->fault == FAULT_NONE) {
        generation->api->add_headers(&generation->reply, generation->tokens, &headers);
    }
    bool drops = generation->fault == FAULT_DROP;
    struct span sent = {buffer_text(json), drops ? json->size / 2 : json->size};
    if (json->failed || headers.failed) {
        peer_break(generation->peer);
    } else {
        peer_add_response(generation->peer, 200, buffer_text(&headers), sent, json->size);
        (drops ? peer_hang_up : peer_end_response)(generation->peer);
    }
    buffer_free(&headers);
    leave_flight(generation, LEDGER_COMPLETED);
}

static void write_whole(struct generation *generation)
{
    struct reply *reply = &generation->reply;
    struct buffer *json = empty_scratch(generation);
    note_times(generation);
    if (generation->fault == FAULT_ERROR_EVENT) {
        refusal_write(&late_fault, reply->dialect, false, json);
    } else {
        generation->api->add_whole(reply, generation->tokens, !is_cut_short(generation->fault),
                                   json);
        generation->context->ledger->output_tokens +=
            generation->fault == FAULT_DROP ? 0 : generation->tokens * reply->asked.choices;
    }
    if (!generation->awaits_padding) {
        send_whole(generation, json);
        return;
    }
    generation->has_head = true;
    peer_add_stream_head(generation->peer, 200, "application/json");
    add_padded(generation, json);
    write_padded_whole(generation);
}

void generation_resume(struct generation *generation)
{
    const struct engine_job *job = &generation->job;
    if (!generation->in_flight || generation->fault == FAULT_HANG) {
        return;
    }
    if (generation->reply.asked.stream) {
        write_stream(generation);
    } else if (generation->has_head) {
        write_padded_whole(generation);
    } else if (job->produced == job->output_tokens) {
        write_whole(generation);
    }
}

static void on_tokens(struct engine_job *job)
{
    generation_resume(CONTAINER_OF(job, struct generation, job));
}

/* The length of the reply if no fault falls on it. */
static int64_t natural_tokens(const struct sim_config *config, const struct request_body *body)
{
    if (config->eos_after_tokens == 0 || body->ignore_eos) {
        return body->max_tokens;
    }
    return min_i64(body->max_tokens, max_i64(config->eos_after_tokens, body->min_tokens));
}

/* Calls of tools end a reply, so reasoning and the words of a forced length come before them. */
static int64_t tokens_before_calls(const struct sim_config *config,
                                   const struct generation_request *request)
{
    const struct request_body *body = request->body;
    int64_t forced = body->ignore_eos ? body->max_tokens : body->min_tokens;
    return max_i64(config->reasoning_tokens, forced - request->tool_calls->tokens);
}

static void prepare(struct generation *generation, const struct generation_request *request,
                    enum fault fault)
{
    const struct sim_config *config = generation->context->config;
    const struct request_body *body = request->body;
    bool by_token = body->stream && !body->in_one_event;
    int64_t tokens = natural_tokens(config, body);
    bool stops_early = tokens < body->max_tokens;
    int64_t first_call_token = tokens_before_calls(config, request);
    if (request->tool_calls->count > 0) {
        int64_t needed = first_call_token + request->tool_calls->tokens;
        tokens = min_i64(needed, body->max_tokens);
        stops_early = tokens == needed;
    }
    if (is_cut_short(fault)) {
        tokens = min_i64(tokens, config->faults.after_tokens);
    } else if (fault == FAULT_ENDLESS && by_token) {
        tokens = first_call_token = ENDLESS_TOKENS;
    }
    int64_t steps = request->api->takes_one_step && !body->stream ? 1 : tokens;
    *generation = (struct generation){
        .context = generation->context,
        .peer = generation->peer,
        .api = request->api,
        .fault = fault,
        .awaits_padding = fault == FAULT_OVERSIZED || fault == FAULT_DEEP_NESTING ||
                          (fault == FAULT_ENDLESS && !by_token),
        .tokens = tokens,
    };
    generation->job = (struct engine_job){
        .arrival_ns = request->arrival_ns,
        .prompt_tokens = body->prompt_tokens,
        .output_tokens = fault == FAULT_HANG ? 0 : steps,
        .streamed = by_token,
        .on_tokens = on_tokens,
    };
    generation->reply = (struct reply){
        .dialect = config->dialect,
        .asked = *body,
        .reasoning_tokens = request->api->may_reason ? config->reasoning_tokens : 0,
        .cached_tokens = min_i64(config->cached_tokens, body->prompt_tokens),
        .may_count = !config->omit_usage && !body->omits_usage,
        .stops_early = stops_early,
        .first_call_token = first_call_token,
        .id = (uint64_t)generation->context->started,
        .created_s = clock_wall_ns() / NS_PER_S,
        .model = request->model,
    };
}

static void begin_reply(struct generation *generation, const struct generation_request *request)
{
    struct reply *reply = &generation->reply;
    if (generation->api->start) {
        generation->api->start(reply, request->request_id);
    }
    if (reply->asked.echo) {
        reply_keep_echo(reply, request->prompt);
    }
    tool_calls_copy(&reply->tool_calls, request->tool_calls);
    if (reply->opening.failed || reply->echo.failed || reply->tool_calls.text.failed) {
        peer_break(generation->peer);
    } else {
        generation_resume(generation);
    }
}

static void fail_with_status(struct generation *generation, const struct api *api, enum fault fault)
{
    const struct generation_context *context = generation->context;
    char message[96] = FAULT_MESSAGE;
    if (fault == FAULT_UNIQUE_ERROR) {
        /* Letters too, for clients that fold the numbers in a message. */
        char word[13] = {0};
        struct random random = random_for(0, RANDOM_SIMULATOR, context->started);
        for (size_t i = 0; i + 1 < sizeof word; i++) {
            word[i] = (char)('g' + random_below(&random, 20));
        }
        snprintf(message, sizeof message, "Simulated fault %" PRId64 " in %s.", context->started,
                 word);
    }
    context->ledger->outcomes[LEDGER_FAULTED]++;
    struct refusal refusal = {.status = (int)context->config->faults.status,
                              .reason = message,
                              .is_late = api->frames_early_failure};
    respond_api_refusal(generation->peer, context->config->dialect, api, &refusal);
}

void generation_start(struct generation *generation, const struct generation_request *request)
{
    static const struct refusal overload = {
        .status = 429, .reason = "The queue is full.", .is_late = true};
    struct generation_context *context = generation->context;
    enum fault fault = fault_for(&context->config->faults, ++context->started);
    if (fault == FAULT_STATUS || fault == FAULT_UNIQUE_ERROR) {
        fail_with_status(generation, request->api, fault);
        return;
    }
    prepare(generation, request, fault);
    if (generation->job.output_tokens > 0 && !engine_submit(context->engine, &generation->job)) {
        context->ledger->outcomes[LEDGER_REFUSED]++;
        respond_api_refusal(generation->peer, context->config->dialect, request->api, &overload);
        return;
    }
    generation->in_flight = true;
    ledger_begin(context->ledger, request->body->prompt_tokens, context->config->cached_tokens);
    if (fault != FAULT_HANG) {
        begin_reply(generation, request);
    }
}

void generation_abandon(struct generation *generation)
{
    if (generation->in_flight) {
        leave_flight(generation, LEDGER_ABANDONED);
    }
}
