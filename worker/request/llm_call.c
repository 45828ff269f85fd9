#include "worker/request/llm_call.h"

#include <inttypes.h>
#include <stdio.h>

/* How long a response may stay open after its outcome is known, in the hope of reusing its
 * connection. Its user is idle meanwhile, so not long. */
#define CLOSING_GRACE_NS (100 * NS_PER_MS)

struct span llm_call_failure_message(struct llm_call *call)
{
    const struct reply *reply = &call->record.reply;
    struct buffer *message = &call->client->scratch;
    buffer_clear(message);
    if (call->facts.target) {
        buffer_printf(message, "%s: ", call->facts.target);
    }
    if (reply->failure == FAILURE_HTTP_STATUS) {
        buffer_printf(message, "%d%s", call->transfer.status, reply->message.size ? ": " : "");
    }
    credentials_hide(call->client->maker->credentials, buffer_span(&reply->message), message);
    return buffer_span(message);
}

static void leave_flight(struct llm_call *call)
{
    struct llm_client *client = call->client;
    call->in_flight = false;
    call->record.connect_ns = call->transfer.connect_ns;
    call->record.status = call->transfer.status;
    call->record.head_ns = call->transfer.head_ns;
    call->record.resent = call->transfer.resent;
    client->transport->cancel(client->transport, &call->transfer);
    loop_cancel(client->loop, &call->deadline);
    request_record_land(&call->record, loop_now_ns(client->loop));
}

static void show_response(struct llm_call *call)
{
    struct llm_client *client = call->client;
    struct buffer shown = {0};
    const struct reply *reply = &call->record.reply;
    buffer_printf(&shown, "Reply %" PRId64, call->facts.index);
    if (reply->terms.work == WORK_HTTP) {
        buffer_printf(&shown, ", status %d\n%s", call->transfer.status, buffer_text(&reply->body));
    } else {
        buffer_printf(&shown, " from %s", call->facts.source);
        if (client->turn_twins) {
            buffer_printf(&shown, ", turn %" PRId64, call->facts.turn + 1);
        }
        output_describe(&reply->output, &shown);
    }
    buffer_clear(&client->scratch);
    credentials_hide(client->maker->credentials, buffer_span(&shown), &client->scratch);
    recorder_response(client->recorder, buffer_span(&client->scratch));
    client->recorder->failed |= shown.failed || client->scratch.failed;
    buffer_free(&shown);
}

void llm_call_book(struct llm_call *call)
{
    if (call->record.reply.failure != FAILURE_NONE) {
        request_record_fail(&call->record, llm_call_failure_message(call));
        return;
    }
    if (call->client->shows_responses) {
        show_response(call);
    }
    if (call->on_output) {
        call->on_output(call, &call->record.reply.output);
    }
    if (call->facts.is_countable) {
        llm_client_succeed(call->client, &call->record, call->history);
    } else {
        request_record_succeed(&call->record);
    }
}

static void conclude(struct llm_call *call)
{
    enum failure_kind failure = call->record.reply.failure;
    leave_flight(call);
    if (!call->books_later) {
        llm_call_book(call);
    }
    call->on_done(call, failure);
}

static void on_header(struct transfer *transfer, struct span name, struct span value)
{
    struct llm_call *call = CONTAINER_OF(transfer, struct llm_call, transfer);
    if (call->record.reply.terms.api->input_tokens_header) {
        reply_take_header(&call->record.reply, name, value);
    }
    if (call->on_header) {
        call->on_header(call, name, value);
    }
}

static bool on_bytes(struct transfer *transfer, struct span bytes, struct arrival arrival)
{
    struct llm_call *call = CONTAINER_OF(transfer, struct llm_call, transfer);
    struct reply *reply = &call->record.reply;
    request_record_read(&call->record, arrival.read_ns - arrival.arrived_ns);
    bool was_settled = reply_is_settled(reply);
    bool wants_more = reply_feed(reply, transfer->status, bytes, arrival.arrived_ns);
    transfer->urgent = reply->output.output_events == 0;
    if (!was_settled && reply_is_settled(reply)) {
        loop_arm(call->client->loop, &call->deadline, arrival.read_ns + CLOSING_GRACE_NS);
    }
    return wants_more;
}

static void on_end(struct transfer *transfer, enum transfer_end end, const char *cause,
                   struct arrival arrival)
{
    static const enum failure_kind kinds[] = {
        [TRANSFER_NOT_CONNECTED] = FAILURE_CONNECT,
        [TRANSFER_NAME_UNKNOWN] = FAILURE_DNS,
        [TRANSFER_TLS_FAILED] = FAILURE_TLS,
        [TRANSFER_BROKEN] = FAILURE_CONNECTION_LOST,
        [TRANSFER_CLIENT_LIMIT] = FAILURE_CLIENT_LIMIT,
    };
    struct llm_call *call = CONTAINER_OF(transfer, struct llm_call, transfer);
    if (end == TRANSFER_COMPLETE) {
        reply_end(&call->record.reply, transfer->status, arrival.arrived_ns);
    } else {
        reply_break(&call->record.reply, transfer->status, kinds[end], cause);
    }
    conclude(call);
}

static void on_deadline(struct timer *timer)
{
    struct llm_call *call = CONTAINER_OF(timer, struct llm_call, deadline);
    struct reply *reply = &call->record.reply;
    char cause[96];
    bool has_begun = reply->output.output_events > 0 ||
                     (reply->terms.work == WORK_HTTP && reply->body_bytes > 0);
    bool is_usual = call->timeout_ns == call->client->maker->plan->request_timeout_ns;
    snprintf(cause, sizeof cause, "%s within %g s%s", has_begun ? "not finished" : "no output",
             ns_to_s(call->timeout_ns), is_usual ? " (--request-timeout)" : "");
    reply_break(reply, call->transfer.status, FAILURE_TIMEOUT, cause);
    conclude(call);
}

static struct transfer fresh_transfer(void)
{
    return (struct transfer){
        .on_bytes = on_bytes,
        .on_end = on_end,
        .connect_ns = -1,
    };
}

void llm_call_init(struct llm_call *call, struct llm_client *client,
                   void (*on_done)(struct llm_call *call, enum failure_kind failure))
{
    *call = (struct llm_call){
        .client = client,
        .user = client->calls_made++,
        .on_done = on_done,
        .transfer = fresh_transfer(),
        .deadline = {.on_due = on_deadline},
    };
    request_record_init(&call->record);
}

void llm_call_free(struct llm_call *call)
{
    if (call->in_flight && reply_is_settled(&call->record.reply)) {
        reply_break(&call->record.reply, call->transfer.status, FAILURE_CONNECTION_LOST, "");
        leave_flight(call);
        llm_call_book(call);
    } else if (call->in_flight) {
        leave_flight(call);
        history_count_settle(call->history, &call->record, 0);
        request_record_cut_off(&call->record, loop_now_ns(call->client->loop));
    }
    history_count_release(&call->history);
    request_record_free(&call->record);
    request_storage_free(&call->storage);
}

/* No tokenizer comes near a token for each character of our prompts. */
static int64_t most_input_tokens(const struct request_maker *maker, int64_t inputs,
                                 const struct request_content *content)
{
    if (!maker->provider->may_count_characters) {
        return 0;
    }
    size_t characters = content->prompt.size * (size_t)inputs + content->inputs.size;
    return content->prompt_tokens > 0 ? max_i64((int64_t)characters * 3 / 4, 1) : 1;
}

struct call_order llm_call_prepare(struct llm_call *call, const struct request_maker *maker,
                                   const struct reply_terms *terms,
                                   const struct request_content *content)
{
    const struct text_list *targets = &call->client->target_names;
    int64_t inputs = terms->inputs - content->lacking_inputs;
    struct call_order order = {
        .terms = *terms,
        .intent = {.turn = content->turns > 1 ? content->turn + 1 : 0,
                   .prompt_tokens = content->prompt_tokens,
                   .most_input_tokens = most_input_tokens(maker, inputs, content),
                   .lacking_inputs = content->lacking_inputs,
                   .input_is_exact = content->is_exact,
                   .is_later_turn = content->turn > 0,
                   .audio_s = ns_to_s(content->sound_ns)},
        .booking = llm_client_booking(call->client, content->model, content->turn),
        .timeout_ns = maker->plan->request_timeout_ns,
        .facts = {.index = content->index,
                  .turn = content->turn,
                  .source = maker->plan->models.items[content->model],
                  .target = targets->count > 0 ? targets->items[content->target] : NULL,
                  .is_countable = content->model == 0 && terms->work != WORK_HTTP},
    };
    order.terms.inputs = inputs;
    order.terms.output.max_tokens = content->max_tokens;
    order.terms.output.keeps_text |= content->turn + 1 < content->turns;
    order.terms.output.echo = maker->provider->echoes_prompt ? content->prompt : span_of("");
    order.is_made = request_make(maker, content, &call->storage, &order.request);
    call->model = content->model;
    return order;
}

void llm_call_send(struct llm_call *call, const struct call_order *order)
{
    struct llm_client *client = call->client;
    reply_begin(&call->record.reply, &order->terms);
    call->facts = order->facts;
    struct request_intent intent = order->intent;
    intent.index = order->facts.index;
    intent.user = call->user;
    intent.credentials = client->maker->credentials;
    /* A record that waits for its count outlives the call. */
    intent.model =
        order->facts.is_countable ? client->maker->plan->models.items[0] : order->facts.source;
    call->timeout_ns = order->timeout_ns;
    call->transfer.urgent = true;
    call->transfer.workplace =
        (struct span){(const char *)call, offsetof(struct llm_call, deadline)};
    call->transfer.on_header =
        call->on_header || order->terms.api->input_tokens_header ? on_header : NULL;

    /* All preparing comes before this instant, and all recording after the send. */
    int64_t sent_ns = loop_now_ns(client->loop);
    bool started = order->is_made &&
                   client->transport->start(client->transport, &call->transfer, &order->request);
    call->in_flight = true;
    request_record_send(&call->record, &order->booking, intent, sent_ns);
    if (!started) {
        call->transfer = fresh_transfer();
        reply_break(&call->record.reply, 0, FAILURE_CLIENT_LIMIT, "out of memory");
    }
    int64_t patience_ns = order->timeout_ns > 0 ? order->timeout_ns : NEVER_NS;
    loop_arm(client->loop, &call->deadline, started ? sent_ns + patience_ns : sent_ns);
}

void llm_call_start(struct llm_call *call, const struct request_content *content, int64_t due_ns,
                    int64_t released_ns)
{
    struct llm_client *client = call->client;
    if (content->turn == 0) {
        bool has_history = content->turns > 1 && client->counter;
        history_count_release(&call->history);
        call->history = has_history ? history_count_new() : NULL;
        client->recorder->failed |= has_history && !call->history;
    }
    struct call_order order = llm_call_prepare(call, client->maker, &client->terms, content);
    order.intent.due_ns = due_ns;
    order.intent.released_ns = released_ns;
    llm_call_send(call, &order);
}
