#include "common/plan.h"

#include <math.h>
#include <stdlib.h>

#include "common/base/clock.h"

#define FREE_text(field) free(field);
#define FREE_texts(field) text_list_free(&(field));
#define FREE_bytes(field) buffer_free(&(field));
#define FREE_integers(field) free((field).items);
#define FREE_stages(field) free((field).items);
#define FREE_settings(field)
#define FREE_scale(field)
#define FREE_flag(field)
#define FREE_integer(field)
#define FREE_real(field)
#define FREE_FIELD(type, name) FREE_##type(plan->name)

void plan_free(struct plan *plan)
{
    PLAN_FIELDS(FREE_FIELD)
    *plan = (struct plan){0};
}

bool plan_has_rate(const struct plan *plan)
{
    return plan->qps > 0 || plan->ramp_to_qps > 0;
}

bool plan_is_paced(const struct plan *plan)
{
    return plan_has_rate(plan) && isfinite(plan->qps);
}

int64_t plan_concurrency(const struct plan *plan)
{
    if (plan->users > 0 || plan_is_paced(plan)) {
        return plan->users;
    }
    return plan_has_rate(plan) ? plan->num_requests : 1;
}

int64_t plan_users(const struct plan *plan)
{
    return plan_has_rate(plan) ? plan->users : plan_concurrency(plan);
}

int64_t plan_lanes(const struct plan *plan)
{
    return plan->rate_per_model ? max_i64((int64_t)plan->models.count, 1) : 1;
}

int64_t plan_choices(const struct plan *plan)
{
    return max_i64(plan->choices, 1);
}

int64_t plan_inputs(const struct plan *plan)
{
    return max_i64(plan->batch_size, 1);
}

int64_t plan_inputs_at(const struct plan *plan, int64_t index)
{
    int64_t inputs = plan_inputs(plan);
    int64_t rest = plan->num_inputs % inputs;
    return rest > 0 && index == plan->num_inputs / inputs ? rest : inputs;
}

int64_t plan_texts_per_request(const struct plan *plan)
{
    return plan_inputs(plan) + (plan->work == WORK_RERANK);
}

bool plan_attaches(const struct plan *plan, enum attachment_kind kind)
{
    return (plan->attached_kinds >> kind & 1) != 0;
}

bool plan_is_synthetic(const struct plan *plan)
{
    return plan->work != WORK_TRANSCRIPTION &&
           (plan->dataset <= DATASET_PREFIX_REPETITION || plan_is_trace(plan));
}

bool plan_is_trace(const struct plan *plan)
{
    return plan->dataset >= DATASET_MOONCAKE;
}

bool plan_has_long_tasks(const struct plan *plan)
{
    return plan->turns > 1 || plan->script;
}

const char *plan_task_name(const struct plan *plan)
{
    return plan->script ? "task" : plan->turns > 1 ? "conversation" : "request";
}

int64_t plan_stage_start_ns(const struct plan *plan, size_t stage)
{
    int64_t start_ns = 0;
    for (size_t i = 0; i < stage; i++) {
        start_ns += plan->stages.items[i].duration_ns;
    }
    return start_ns;
}

double plan_stage_origin(const struct plan *plan, size_t stage)
{
    return stage > 0 ? plan->stages.items[stage - 1].target : 0;
}

bool plan_param_is_secret(const char *param)
{
    static const char *const endings[] = {"key", "token", "secret", "password", "passwd"};
    size_t size = strcspn(param, "=");
    bool is_secret = false;
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        is_secret |= span_ends_in_any_case((struct span){param, size}, endings[i]);
    }
    return is_secret;
}

bool plan_has_goodput(const struct plan *plan)
{
    return plan->goodput_ttft_ms > 0 || plan->goodput_tpot_ms > 0 || plan->goodput_e2e_ms > 0;
}

bool plan_yields_text(const struct plan *plan)
{
    return plan->work == WORK_GENERATE || plan->work == WORK_TRANSCRIPTION;
}

const char *plan_served_name(const struct plan *plan, size_t model)
{
    return (plan->served_names.count > 0 ? plan->served_names : plan->models).items[model];
}

const char *plan_work_name(size_t work)
{
    static const char *const names[WORK_KIND_COUNT] = {
        [WORK_GENERATE] = "generate",
        [WORK_EMBEDDINGS] = "embeddings",
        [WORK_POOLING] = "pooling",
        [WORK_RERANK] = "rerank",
        [WORK_TRANSCRIPTION] = "transcription",
        [WORK_HTTP] = "http",
    };
    return work < WORK_KIND_COUNT ? names[work] : NULL;
}

const char *plan_dataset_name(size_t kind)
{
    static const char *const names[DATASET_KIND_COUNT] = {
        [DATASET_AUTO] = "auto",
        [DATASET_RANDOM] = "random",
        [DATASET_PREFIX_REPETITION] = "prefix-repetition",
        [DATASET_PADDED] = "padded",
        [DATASET_SONNET] = "sonnet",
        [DATASET_TEXT] = "text",
        [DATASET_SHAREGPT] = "sharegpt",
        [DATASET_CUSTOM] = "custom",
        [DATASET_SPEC_BENCH] = "spec-bench",
        [DATASET_MOONCAKE] = "mooncake",
        [DATASET_BURSTGPT] = "burstgpt",
        [DATASET_AZURE] = "azure",
    };
    return kind < DATASET_KIND_COUNT ? names[kind] : NULL;
}

const char *plan_sizing_name(size_t sizing)
{
    static const char *const names[] = {
        [SIZING_NOMINAL] = "nominal", [SIZING_CALIBRATED] = "calibrated", [SIZING_EXACT] = "exact"};
    return sizing < COUNT_OF(names) ? names[sizing] : NULL;
}

const char *plan_counting_name(size_t counting)
{
    static const char *const names[] = {[COUNTING_BY_GUESS] = "guess",
                                        [COUNTING_BY_SERVER] = "server",
                                        [COUNTING_BY_TOKENIZER] = "tokenizer"};
    return counting < COUNT_OF(names) ? names[counting] : NULL;
}

const char *plan_setting_name(enum setting setting)
{
    static const char *const names[SETTING_COUNT] = {
        [SETTING_TEMPERATURE] = "temperature",
        [SETTING_TOP_P] = "top-p",
        [SETTING_MIN_P] = "min-p",
        [SETTING_FREQUENCY_PENALTY] = "frequency-penalty",
        [SETTING_PRESENCE_PENALTY] = "presence-penalty",
        [SETTING_REPETITION_PENALTY] = "repetition-penalty",
        [SETTING_TOP_K] = "top-k",
        [SETTING_LOGPROBS] = "logprobs",
        [SETTING_ASSISTANT_TOKENS] = "num-assistant-tokens",
        [SETTING_PROMPT_CACHE_MAX_LEN] = "prompt-cache-max-len",
    };
    return names[setting];
}

static bool all_are_within(const plan_integers *list, int64_t least, int64_t most)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i] < least || list->items[i] > most) {
            return false;
        }
    }
    return true;
}

static bool lists_are_within_limits(const struct plan *plan)
{
    const plan_integers *weights = &plan->model_weights;
    size_t models = plan->models.count;
    return all_are_within(weights, 1, PLAN_MAX_WEIGHT) && plan->urls.count > 0 &&
           plan->urls.count <= PLAN_MAX_TARGETS && models <= PLAN_MAX_MODELS &&
           (weights->count == 0 || weights->count == models) &&
           (plan->served_names.count == 0 || plan->served_names.count == models);
}

static bool workload_is_within_limits(const struct plan *plan)
{
    bool ok = plan->dataset < DATASET_KIND_COUNT && plan->turns <= CORPUS_MAX_TURNS &&
              plan->prompt_tokens_cap <= PLAN_MAX_TOKENS && plan->prompt_chars <= PLAN_MAX_TOKENS &&
              plan->prefix_tokens <= PLAN_MAX_TOKENS && plan->block_tokens <= PLAN_MAX_TOKENS &&
              plan->synthetic_images <= CORPUS_MAX_ATTACHMENTS &&
              plan->image_sides.count / 2 <= PLAN_MAX_IMAGE_SIZES &&
              all_are_within(&plan->image_sides, 1, PLAN_MAX_IMAGE_SIDE) &&
              (plan->synthetic_images == 0 || plan->image_sides.count >= 2) &&
              plan->optional_images <= CORPUS_MAX_ATTACHMENTS &&
              all_are_within(&plan->image_weights, 0, PLAN_MAX_WEIGHT) &&
              plan->query_tokens <= PLAN_MAX_TOKENS &&
              plan->tokenizer_special_tokens <= PLAN_MAX_TOKENS &&
              (plan->pad_token.count == 0 || plan->pad_token.count == 2) && plan->words.count != 1;
    for (size_t i = 0; ok && i < plan->words.count; i++) {
        ok = strlen(plan->words.items[i]) <= PLAN_MAX_WORD_BYTES;
    }
    return ok;
}

static bool stages_are_within_limits(const struct plan *plan)
{
    double peak = plan->stages.set_rate ? plan->qps : (double)plan->users;
    bool ok = plan->stages.count <= PLAN_MAX_STAGES;
    for (size_t i = 0; ok && i < plan->stages.count; i++) {
        const struct stage *stage = &plan->stages.items[i];
        ok = stage->duration_ns >= NS_PER_S && stage->duration_ns <= PLAN_MAX_STAGE_S * NS_PER_S &&
             stage->target <= peak && isfinite(peak);
    }
    return ok;
}

bool plan_is_within_limits(const struct plan *plan)
{
    return lists_are_within_limits(plan) && stages_are_within_limits(plan) &&
           (!plan->script || plan->script_name) && plan->script_memory_mb <= INT32_MAX &&
           workload_is_within_limits(plan) && plan->users <= PLAN_MAX_USERS &&
           plan->prompt_tokens <= PLAN_MAX_TOKENS && plan->max_tokens <= PLAN_MAX_TOKENS &&
           plan->max_tokens_cap <= PLAN_MAX_TOKENS && plan->ramp_to_qps <= PLAN_MAX_QPS &&
           (isinf(plan->qps) || plan->qps <= PLAN_MAX_QPS) && plan->work < WORK_KIND_COUNT &&
           plan->choices <= PLAN_MAX_CHOICES && plan->best_of <= PLAN_MAX_CHOICES &&
           plan->batch_size <= PLAN_MAX_BATCH && plan->num_warmups <= PLAN_MAX_WARMUPS &&
           (plan->audio.size > 0 || plan->audio_ns <= PLAN_MAX_AUDIO_S * NS_PER_S);
}
