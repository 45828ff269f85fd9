#include "cli/workload/samples.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "cli/load/load_options.h"
#include "cli/workload/drawing.h"
#include "cli/workload/workload_rules.h"
#include "common/base/clock.h"
#include "common/schedule.h"
#include "master/hub/hub.h"

#define USUAL_SAMPLES 10000
#define USUAL_SAMPLES_BY_SERVER 2000 /* each takes a few round trips */
#define FEWEST_RANDOM_LINES 8        /* in a sonnet */
#define SHORTEST_SPLIT_TOKENS 4
#define MAX_PROMPT_BYTES ((size_t)64 << 20)

static int64_t limit_of(const struct options *options, const char *name, int64_t value)
{
    return options_given(options, name) ? value : DATASET_NO_LIMIT;
}

static struct dataset_request request_for(const struct options *options, const char *name,
                                          const char *path)
{
    const struct load_settings *settings = options_settings(options);
    const struct workload_settings *workload = &settings->workload;
    const struct plan *plan = &settings->plan;
    return (struct dataset_request){
        .path = path,
        .shown_name = name,
        .kind = (enum dataset_kind)plan->dataset,
        .seed = plan->seed,
        .shuffles = workload->shuffles,
        .disregards_times = plan->draw != DRAW_IN_TURN,
        .ignores_speakers = workload->ignores_speakers,
        .may_take_fewer = workload->size == 0,
        .refuses_bad_rows = workload->is_strict,
        .filter = {limit_of(options, "min-input-tokens", workload->filter.min_input),
                   limit_of(options, "max-input-tokens", workload->filter.max_input),
                   limit_of(options, "min-output-tokens", workload->filter.min_output),
                   limit_of(options, "max-output-tokens", workload->filter.max_output),
                   limit_of(options, "max-total-tokens", workload->filter.max_total)},
        .output_tokens = plan->max_tokens,
        .most_turns = plan->turns,
        .category = workload->category,
        .prompt_column = workload->prompt_column,
        .output_column = workload->output_column,
        .transcribes = plan->work == WORK_TRANSCRIPTION,
        .trace_speed = workload->trace_speed,
        .block_tokens = plan->block_tokens,
        .most_line_tokens =
            max_i64((plan->prompt_tokens - plan->prefix_tokens) / FEWEST_RANDOM_LINES,
                    SHORTEST_SPLIT_TOKENS),
    };
}

/* From its first rows, since the kind decides how much of the file is needed and who counts it. */
static bool detect_kind(struct dataset_request request, struct plan *plan, struct error *error)
{
    struct stat file;
    if (stat(request.path, &file) == 0 && S_ISFIFO(file.st_mode)) {
        return error_set(
            error, "%.200s is a pipe, which can be read only once; name its kind with --dataset",
            request.shown_name);
    }
    struct sample_counter guesser = {0};
    struct dataset first = {0};
    sample_counter_guess(&guesser);
    request.counter = &guesser.base;
    request.shuffles = false;
    request.wanted = 1;
    request.filter = (struct length_filter){0, PLAN_MAX_TOKENS, 0, PLAN_MAX_TOKENS,
                                            2 * (int64_t)PLAN_MAX_TOKENS};
    bool ok = dataset_load(&request, &first, error);
    plan->dataset = first.kind;
    dataset_free(&first);
    return ok;
}

static bool replays(const struct options *options, const struct plan *plan)
{
    return plan_is_trace(plan) && !options_given(options, "qps") && plan->burst_ns == 0 &&
           plan->stages.count == 0;
}

static int64_t samples_wanted(const struct options *options, const struct load_settings *settings)
{
    const struct plan *plan = &settings->plan;
    int64_t texts = plan_texts_per_request(plan);
    int64_t usual = plan->counting == COUNTING_BY_SERVER ? USUAL_SAMPLES_BY_SERVER
                    : plan->draw == DRAW_IN_TURN         ? USUAL_SAMPLES
                                                         : 0;
    /* A script's task may take any number of prompts. */
    if (plan->dataset == DATASET_SONNET || (plan->script && !replays(options, plan))) {
        return settings->workload.size > 0 ? settings->workload.size : usual;
    }
    if (settings->workload.size > 0 || plan->num_requests > 0) {
        return settings->workload.size > 0 ? settings->workload.size : plan->num_requests * texts;
    }
    if (replays(options, plan) || !settings->workload.oversamples) {
        return 0;
    }
    if (!plan_is_paced(plan) || plan->run_time_ns == 0) {
        return usual;
    }
    /* With room for random arrivals. */
    double tasks = schedule_mean_qps(plan, plan->run_time_ns) * ns_to_s(plan->run_time_ns);
    return (int64_t)fmin(
        (tasks + 4 * sqrt(tasks * schedule_gap_variance(plan)) + 1) * (double)texts, 1e9);
}

static bool counts_shape_load(const struct dataset_request *request)
{
    const struct length_filter *filter = &request->filter;
    bool has_filter = filter->min_input >= 0 || filter->max_input >= 0 || filter->min_output >= 0 ||
                      filter->max_output >= 0 || filter->max_total >= 0;
    return request->kind < DATASET_MOONCAKE &&
           (request->kind == DATASET_SHAREGPT || request->kind == DATASET_SONNET || has_filter ||
            request->output_column);
}

static void find_counter(struct plan *plan, const struct dataset_request *request,
                         struct sample_counter *counter, struct findings *warnings)
{
    bool insists = plan->counting == COUNTING_BY_SERVER;
    if (counter->tokenizer || plan_is_trace(plan) || !(insists || counts_shape_load(request))) {
        return;
    }
    plan->counting =
        sample_counter_use_server(counter, plan, insists) ? COUNTING_BY_SERVER : COUNTING_BY_GUESS;
    if (plan->counting == COUNTING_BY_GUESS) {
        findings_add(warnings,
                     "The lengths in %.200s are guessed, at four bytes a token, since the server "
                     "did not count them. "
                     "That decides which samples pass and how long their outputs are.%s",
                     request->shown_name, insists ? "" : " Give --tokenizer.");
    }
}

static bool load_one_prompt(struct span text, struct token_counter *counter,
                            struct dataset *dataset, struct error *error)
{
    struct corpus_turn turn = {.form = TURN_TEXT, .text = text};
    struct buffer sample = {0};
    if (!counter->count(counter, text, &turn.input_tokens, error)) {
        return false;
    }
    corpus_add_turn(&sample, &turn);
    corpus_add_entry(&dataset->samples, buffer_span(&sample));
    dataset->sample_count = dataset->most_turns = 1;
    bool ok = !sample.failed && !dataset->samples.failed;
    buffer_free(&sample);
    return ok || error_out_of_memory(error);
}

static bool load_prompt_file(const char *path, struct token_counter *counter,
                             struct dataset *dataset, struct error *error)
{
    struct buffer text = {0};
    bool ok = dataset_read_text(path, MAX_PROMPT_BYTES, &text, error) &&
              (strspn(buffer_text(&text), " \n\t") < text.size ||
               error_set(error, "%.200s is empty; put the prompt in it", path)) &&
              load_one_prompt(buffer_span(&text), counter, dataset, error);
    buffer_free(&text);
    return ok;
}

static bool limit_tasks(struct options *options, struct plan *plan, int64_t most,
                        struct findings *warnings, struct error *error)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, most);
    if (plan->num_requests > most) {
        findings_add(warnings,
                     "The dataset has enough for only %s of the %" PRId64
                     " requests asked (--num-requests).",
                     text, plan->num_requests);
        plan->num_requests = most;
        plan->num_inputs = min_i64(plan->num_inputs, most * plan_inputs(plan));
    }
    return options_imply(options, "num-requests", text, error);
}

static bool take_arrivals(struct options *options, const struct dataset *dataset, struct plan *plan,
                          struct findings *warnings, struct error *error)
{
    /* No count may end the run, since the pause up to -t is a part of the trace. */
    if (dataset->goes_on) {
        plan->arrivals_ns = dataset->arrivals_ns;
        plan->qps = fmin(schedule_mean_qps(plan, plan->run_time_ns), PLAN_MAX_QPS);
        return true;
    }
    if (!limit_tasks(options, plan, dataset->sample_count, warnings, error)) {
        return false;
    }
    plan->arrivals_ns = (plan_integers){dataset->arrivals_ns.items, (size_t)plan->num_requests};
    double span_s = ns_to_s(plan->arrivals_ns.items[plan->num_requests - 1]);
    /* One instant has no rate, but the plan needs one to be paced. It is never shown. */
    plan->qps = span_s > 0 ? fmin((double)(plan->num_requests - 1) / span_s, PLAN_MAX_QPS)
                           : (double)plan->num_requests;
    return true;
}

static bool take_needs(struct options *options, const struct dataset *dataset, const char *name,
                       struct plan *plan, struct error *error)
{
    if (dataset->has_messages && plan->attached_kinds != 0) {
        return error_set(error,
                         "%.200s has whole messages, which are sent as they are; put images, audio "
                         "and video into them",
                         name);
    }
    for (int kind = 0; kind < ATTACHMENT_SOUND; kind++) {
        plan->attached_kinds |= (int64_t)dataset->has_attachment[kind] << kind;
    }
    bool has_roles =
        dataset->has_messages || (dataset->has_system_text && plan->work == WORK_GENERATE);
    bool needs_chat =
        has_roles || plan_attaches(plan, ATTACHMENT_AUDIO) || plan_attaches(plan, ATTACHMENT_VIDEO);
    bool wants_chat =
        needs_chat || (dataset->has_attachment[ATTACHMENT_IMAGE] && plan->work == WORK_GENERATE);
    if (wants_chat && !options_imply(options, "chat", "on", error)) {
        return false;
    }
    if (needs_chat && (!plan->chat || plan_inputs(plan) > 1)) {
        return error_set(error,
                         "%.200s has %s, which need a chat; remove --no-chat or --batch-size", name,
                         dataset->has_messages ? "messages"
                         : has_roles           ? "system messages"
                                               : "audio or video");
    }
    if (plan->turns > 1 && dataset->most_turns < 2 && plan->dataset != DATASET_SONNET) {
        return error_set(error, "%s: the samples of %.200s have one turn each; remove it",
                         options_origin(options, "turns"), name);
    }
    plan->turns = plan->dataset == DATASET_SONNET ? plan->turns : dataset->most_turns;
    plan->audio_name = dataset->sound_name ? dataset->sound_name : plan->audio_name;
    return true;
}

static bool take_dataset(struct options *options, const char *name, struct findings *warnings,
                         struct error *error)
{
    struct load_settings *settings = options_settings(options);
    const struct dataset *dataset = &settings->workload.source.dataset;
    struct plan *plan = &settings->plan;
    plan->samples = dataset->samples;
    plan->files = dataset->files;
    settings->master.workload = (struct workload_facts){
        name, dataset->sample_count, dataset->bad_rows, dataset->filtered_rows, {0}};
    for (size_t i = 0; i < dataset->warnings.count; i++) {
        findings_add(warnings, "%s", dataset->warnings.items[i]);
    }
    int64_t tasks = max_i64(dataset->sample_count / plan_texts_per_request(plan), 1);
    int64_t queries = plan->work == WORK_RERANK ? plan->num_requests : 0;
    if (plan->num_inputs > 0 && plan->num_inputs + queries <= dataset->sample_count) {
        tasks = plan->num_requests;
    }
    return take_needs(options, dataset, name, plan, error) &&
           (replays(options, plan) ? take_arrivals(options, dataset, plan, warnings, error)
                                   : settings->workload.oversamples ||
                                         limit_tasks(options, plan, tasks, warnings, error));
}

static bool load_file(struct options *options, const char *name, const char *path,
                      struct sample_counter *counter, struct findings *warnings,
                      struct error *error)
{
    struct load_settings *settings = options_settings(options);
    struct plan *plan = &settings->plan;
    struct dataset *dataset = &settings->workload.source.dataset;
    if ((path && plan->dataset == DATASET_AUTO &&
         !detect_kind(request_for(options, name, path), plan, error)) ||
        !workload_rules_apply_kind(options, error)) {
        return false;
    }
    struct dataset_request request = request_for(options, name, path);
    find_counter(plan, &request, counter, warnings);
    request.counter = &counter->base;
    request.wanted = samples_wanted(options, settings);
    request.may_take_fewer &= !replays(options, plan);
    request.until_ns = replays(options, plan) ? plan->run_time_ns : 0;
    bool ok = !path ? load_one_prompt(span_of(settings->workload.prompt_text), request.counter,
                                      dataset, error)
              : plan->dataset == DATASET_TEXT
                  ? load_prompt_file(path, request.counter, dataset, error)
                  : dataset_load(&request, dataset, error);
    return ok && take_dataset(options, name, warnings, error) &&
           drawing_settle(options, &request, error);
}

bool samples_load(struct options *options, struct sample_counter *counter,
                  struct findings *warnings, struct error *error)
{
    const struct workload_settings *workload =
        &((struct load_settings *)options_settings(options))->workload;
    if (workload->prompt_text) {
        const char *path = workload->prompt_text[0] == '@' ? workload->prompt_text + 1 : NULL;
        return load_file(options, path ? path : "--prompt-text", path, counter, warnings, error);
    }
    if (!workload->source.path) {
        return workload_rules_apply_kind(options, error);
    }
    char *path = hub_find_dataset(workload->source.path, error);
    bool ok = path ? load_file(options, workload->source.path, path, counter, warnings, error)
                   : options_blame(options, "dataset-path", error);
    free(path);
    return ok;
}
