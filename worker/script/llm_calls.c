/* A script's requests to a model, through the same providers as the built-in user's. */
#include "worker/script/fields.h"
#include "worker/script/places.h"
#include "worker/script/runtime.h"
#include "worker/script/variants.h"
#include "worker/workload/lengths.h"

/* For a server that does not count them. English, in the common vocabularies. */
#define BYTES_PER_TOKEN 4

static void describe_timing(lua_State *thread, const struct request_record *record)
{
    const struct output *output = &record->reply.output;
    if (!output_is_streamed(output)) {
        return;
    }
    reply_set_number(thread, "ttft_ms",
                     ns_to_ms(max_i64(output->first_token_ns - record->sent_ns, 0)));
    double tpot_ms = output_tpot_ms(output, output->choices);
    if (tpot_ms >= 0) {
        reply_set_number(thread, "tpot_ms", tpot_ms);
    }
}

static void set_count(lua_State *thread, const char *key, int64_t count)
{
    if (count != COUNT_NOT_GIVEN) {
        lua_pushinteger(thread, count);
        lua_setfield(thread, -2, key);
    }
}

static void describe_usage(lua_State *thread, const struct request_record *record)
{
    const struct output *output = &record->reply.output;
    bool generates = record->reply.terms.work == WORK_GENERATE;
    bool is_estimated;
    lua_createtable(thread, 0, 4);
    set_count(thread, "input_tokens", request_record_input_tokens(record));
    set_count(thread, "output_tokens", output_tokens(output));
    set_count(thread, "cached_tokens", output->cached_tokens);
    set_count(thread, "reasoning_tokens", output_reasoning_tokens(output, &is_estimated));
    lua_pushboolean(thread, request_record_input_is_estimated(record) ||
                                (generates && !output_tokens_are_known(output)));
    lua_setfield(thread, -2, "estimated");
    lua_setfield(thread, REPLY_INDEX, "usage");
}

static int describe(lua_State *thread, int status, lua_KContext context)
{
    (void)status;
    (void)context;
    const struct request_record *record = &calls_describe(thread)->call.record;
    const struct reply *reply = &record->reply;
    const struct choice_text *said = reply->output.capacity > 0 ? reply->output.texts : NULL;
    reply_set_text(thread, "text", buffer_span(said ? &said->answer : &reply->body));
    if (said && said->reasoning.size > 0) {
        reply_set_text(thread, "reasoning", buffer_span(&said->reasoning));
    }
    if (said && said->finish_reason[0] != '\0') {
        reply_set_text(thread, "finish_reason", span_of(said->finish_reason));
    }
    if (reply->failure != FAILURE_NONE) {
        return 0;
    }
    if (said && said->tool_calls.size > 0) {
        reply_set_text(thread, "_tool_calls", buffer_span(&said->tool_calls));
    }
    describe_timing(thread, record);
    describe_usage(thread, record);
    return 0;
}

static int64_t max_tokens_of(lua_State *thread, const struct plan *plan, struct strand *strand)
{
    int64_t given = (int64_t)request_number(thread, "max_tokens", 1, PLAN_MAX_TOKENS);
    if (given > 0 || plan->max_tokens == 0) {
        return given > 0 ? given : LENGTHS_UNSTATED_OUTPUT_TOKENS;
    }
    return output_length_for(plan, (int64_t)(random_next(&strand->random) >> 2));
}

static struct request_content read_content(lua_State *thread, const struct variant *variant,
                                           struct strand *strand)
{
    const struct script_user *user = strand->user;
    struct workload *workload = user->users->workload;
    struct request_content content = {
        .index = user->task.index,
        .turns = 1,
        .model = variant->model == VARIANT_ANY_MODEL
                     ? workload_model(workload, user->task.index, user->task.lane)
                     : (size_t)max_i64(variant->model, 0),
        .target = variant->url ? 0 : workload_target(workload->plan, user->task.index),
        .prompt = request_text_or_empty(thread, "prompt"),
        .messages = request_text_or_empty(thread, "messages"),
        .inputs = request_text_or_empty(thread, "inputs"),
        .prompt_tokens = (int64_t)request_number(thread, "input_tokens", 0, INT32_MAX),
        .max_tokens =
            variant->plan.work == WORK_GENERATE ? max_tokens_of(thread, workload->plan, strand) : 0,
    };
    if (content.prompt_tokens == 0) {
        size_t bytes = content.prompt.size + content.messages.size + content.inputs.size;
        content.prompt_tokens = divide_up((int64_t)bytes, BYTES_PER_TOKEN);
    }
    return content;
}

static int send_llm(lua_State *thread)
{
    struct strand *strand = strand_about_to_wait(thread, "a request");
    struct script_users *users = strand->user->users;
    struct script_call *call = calls_next(thread, users);
    const struct place *place = NULL;
    struct error error;
    const struct variant *variant =
        variants_find(users->variants, request_text_or_empty(thread, "wishes"), &error);
    if (!variant || (variant->url && !(place = places_find(users->places, variant->url, &error)))) {
        vm_raise(thread, "%s", error.message);
    }
    struct request_content content = read_content(thread, variant, strand);
    struct reply_terms terms = variant->terms;
    terms.inputs = (int64_t)request_number(thread, "input_count", 1, PLAN_MAX_BATCH);
    struct call_order order = llm_call_prepare(&call->call, &variant->maker, &terms, &content);
    bool is_the_runs_model = variant->model != VARIANT_OTHER_MODEL;
    order.booking.twin_count = is_the_runs_model ? order.booking.twin_count : 0;
    order.intent.length_is_free = !variant->plan.ignore_eos;
    order.facts.is_countable &= is_the_runs_model && terms.work == WORK_GENERATE;
    order.facts.target = place ? place->shown : order.facts.target;

    /* The variant may be gone before the reply is. */
    place = place ? place : places_target(users->places, content.target);
    const char *path = order.request.url + places_origin_size(order.request.url);
    buffer_clear(&call->place);
    buffer_append(&call->place, path, strlen(path) + 1);
    buffer_append_text(&call->place, order.facts.source);
    order.request.url = place->origin;
    order.request.path = buffer_text(&call->place);
    order.facts.source = call->place.failed ? "" : call->place.data + strlen(path) + 1;
    return calls_send(thread, &order, place->is_home, describe);
}

const luaL_Reg llm_functions[] = {{"send_llm", send_llm}, {NULL, NULL}};
