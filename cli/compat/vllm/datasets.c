#include "cli/compat/vllm/datasets.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "cli/compat/python.h"
#include "cli/compat/vllm/arguments.h"
#include "cli/compat/vllm/synthetic.h"
#include "cli/options/slots.h"
#include "common/base/console.h"

/* Throng reads a trace's times as milliseconds. */
#define TRACE_UNIT_S 0.001

struct recipe {
    const char *kind; /* the native one */
    const char *output_flag;
    const char *category_flag;
    bool is_templated; /* by vLLM, for completions */
    const char *name;  /* these three for a dataset on the hub */
    const char *file;
    int64_t output_tokens;
};

static const struct recipe recipes[] = {
    [VLLM_RANDOM] = {.kind = "random", .output_flag = "random-output-len"},
    [VLLM_RANDOM_MM] = {.kind = "random", .output_flag = "random-output-len"},
    [VLLM_RANDOM_RERANK] = {.kind = "random"},
    [VLLM_PREFIX_REPETITION] = {.kind = "prefix-repetition",
                                .output_flag = "prefix-repetition-output-len"},
    [VLLM_SONNET] = {.kind = "sonnet", .output_flag = "sonnet-output-len", .is_templated = true},
    [VLLM_SHAREGPT] = {.kind = "sharegpt", .output_flag = "sharegpt-output-len"},
    [VLLM_CUSTOM] = {.kind = "custom", .output_flag = "custom-output-len", .is_templated = true},
    [VLLM_CUSTOM_IMAGE] = {.kind = "custom", .output_flag = "custom-output-len"},
    [VLLM_CUSTOM_AUDIO] = {.kind = "custom", .output_flag = "custom-output-len"},
    [VLLM_SPEC_BENCH] = {.kind = "spec-bench",
                         .output_flag = "spec-bench-output-len",
                         .category_flag = "spec-bench-category",
                         .is_templated = true},
    [VLLM_BURSTGPT] = {.kind = "burstgpt"},
    [VLLM_TIMED_TRACE] = {.kind = "mooncake"},
};

/* Those that the hub has as JSON. */
static const struct recipe hub_recipes[] = {
    {
        .name = "philschmid/mt-bench",
        .file = "question.jsonl",
        .kind = "spec-bench",
        .output_flag = "hf-output-len",
        .output_tokens = 256,
        .is_templated = true,
    },
    {
        .name = "likaixin/InstructCoder",
        .file = "train.json",
        .kind = "custom",
        .output_flag = "hf-output-len",
        .output_tokens = 200,
        .is_templated = true,
    },
    {
        .name = "Aeala/ShareGPT_Vicuna_unfiltered",
        .file = "ShareGPT_V4.3_unfiltered_cleaned_split.json",
        .kind = "sharegpt",
        .output_flag = "hf-output-len",
    },
};

static const struct recipe *find_recipe(const struct vllm_arguments *arguments, struct error *error)
{
    if (arguments->dataset != VLLM_HF) {
        return &recipes[arguments->dataset];
    }
    const char *name = arguments->hf_name ? arguments->hf_name : arguments->dataset_path;
    for (size_t i = 0; i < COUNT_OF(hub_recipes); i++) {
        if (strcmp(name, hub_recipes[i].name) == 0) {
            return &hub_recipes[i];
        }
    }
    error_set(error,
              "--dataset-name hf has recipes only for %s, %s and %s. The nearest for another is to "
              "save its prompts as JSONL, and to give --dataset-name custom --dataset-path FILE",
              hub_recipes[0].name, hub_recipes[1].name, hub_recipes[2].name);
    return NULL;
}

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

/* The hub names a split's file after it, and shortens one of the names. */
static void set_path(struct translation *translation, const struct recipe *recipe)
{
    const struct vllm_arguments *arguments = options_settings(translation->arguments);
    const char *path = arguments->dataset_path;
    const char *split = arguments->hf_split;
    if (recipe->name) {
        translation_use(translation, "hf-name");
    }
    if (!recipe->file || is_file(path)) {
        translation_copy(translation, "dataset-path", "dataset-path");
    } else if (translation_use(translation, "hf-split") && strcmp(split, "train") != 0) {
        translation_set(translation, "dataset-path", "dataset-path", "%s/%s%s", path,
                        strcmp(split, "validation") == 0 ? "valid" : split,
                        strrchr(recipe->file, '.'));
    } else {
        translation_set(translation, "dataset-path", "dataset-path", "%s/%s", path, recipe->file);
    }
}

static bool set_timed_trace(struct translation *translation, struct error *error)
{
    static const char *const key_flags[] = {
        "timed-trace-label-timestamp", "timed-trace-label-input-length",
        "timed-trace-label-output-length", "timed-trace-label-hash-ids"};
    const struct vllm_arguments *arguments = options_settings(translation->arguments);
    for (size_t i = 0; i < COUNT_OF(key_flags); i++) {
        const char *usual = slot_named(translation->arguments, key_flags[i])->option->fallback;
        if (translation_use(translation, key_flags[i]) &&
            strcmp(arguments->trace_keys[i], usual) != 0) {
            return error_set(error, "--%s: Throng reads only the key %s; rename it in the file",
                             key_flags[i], usual);
        }
    }
    translation_use(translation, "self-timed");
    translation_copy(translation, "trace-block-tokens", "timed-trace-chunk-hash-size");
    translation_set(translation, "token-ids", "dataset-name",
                    arguments->skips_tokenizer ? "off" : "on");
    translation_set(translation, "oversample", "dataset-name", "off");
    if (vllm_is_self_timed(translation->arguments)) {
        translation_set(translation, "trace-speed", "timed-trace-sec-multiplier", "%s",
                        python_real(TRACE_UNIT_S / arguments->trace_multiplier).text);
    }
    return true;
}

static void set_rows(struct translation *translation, const struct recipe *recipe)
{
    const struct vllm_arguments *arguments = options_settings(translation->arguments);
    translation_set(translation, "shuffle", "disable-shuffle",
                    arguments->keeps_order ? "off" : "on");
    translation_set(translation, "oversample", "no-oversample",
                    arguments->never_repeats || arguments->num_prompts <= 0 ? "off" : "on");
    if (recipe->category_flag) {
        translation_copy(translation, "dataset-category", recipe->category_flag);
    }
    if (strcmp(recipe->kind, "sharegpt") == 0) {
        translation_set(translation, "ignore-speakers", NULL, "on");
    }
}

/* --input-len and --output-len beat a dataset's own flags. */
static const char *stronger(const struct translation *translation, const char *general,
                            const char *own)
{
    return options_given(translation->arguments, general) ? general : own;
}

static bool set_file(struct translation *translation, const struct recipe *recipe,
                     struct error *error)
{
    const struct vllm_arguments *arguments = options_settings(translation->arguments);
    translation_use(translation, "num-prompts");
    if (arguments->num_prompts > 0) {
        translation_copy(translation, "num-requests", "num-prompts");
    }
    if (arguments->dataset == VLLM_SONNET) {
        translation_copy(translation, "prompt-tokens",
                         stronger(translation, "input-len", "sonnet-input-len"));
        translation_copy(translation, "prefix-tokens", "sonnet-prefix-len");
    } else if (arguments->dataset == VLLM_BURSTGPT) {
        translation_set(translation, "dataset-category", "dataset-name", "GPT-4");
        translation_set(translation, "draw", "dataset-name", "distinct");
    } else if (arguments->dataset != VLLM_TIMED_TRACE) {
        set_rows(translation, recipe);
    } else if (!set_timed_trace(translation, error)) {
        return false;
    }
    set_path(translation, recipe);
    return true;
}

/* vLLM raises a random length of 0 to 1, and -1 stands for each custom row's own. */
static bool set_output(struct translation *translation, const struct recipe *recipe,
                       struct error *error)
{
    const struct vllm_arguments *arguments = options_settings(translation->arguments);
    const char *flag = stronger(translation, "output-len", recipe->output_flag);
    const struct slot *slot = slot_named(translation->arguments, flag);
    bool is_random = arguments->dataset <= VLLM_RANDOM_MM;
    int64_t tokens = slot->source == OPTION_UNSET ? recipe->output_tokens : *(int64_t *)slot->field;
    bool is_custom = arguments->dataset >= VLLM_CUSTOM && arguments->dataset <= VLLM_SPEC_BENCH;
    if (translation_use(translation, flag) && tokens < 1 &&
        !(tokens == 0 ? is_random : is_custom)) {
        return error_set(error, "--%s must be at least 1 for this dataset; raise it", flag);
    }
    if (tokens > 0 || is_random) {
        translation_set(translation, "max-tokens", flag, "%" PRId64, max_i64(tokens, 1));
    }
    if (is_random) {
        vllm_translate_range(translation, "max-tokens", arguments->ranges.output);
    }
    return true;
}

static void tell_differences(struct translation *translation, const struct recipe *recipe)
{
    const struct vllm_arguments *arguments = options_settings(translation->arguments);
    const struct vllm_backend *backend = vllm_backend_of(arguments);
    if (recipe->is_templated && !backend->chats &&
        !(translation_use(translation, "skip-chat-template") && arguments->skips_template)) {
        console_note(
            "Note: vLLM would put these prompts into the model's chat template, and Throng "
            "sends the plain text. With --backend openai-chat the server applies it.");
    }
    if (backend->rewrites_prompts && arguments->dataset_path) {
        console_note(
            "Note: an image is sent with its row's text, where vLLM would drop that or put "
            "an instruction in its place.");
    }
}

int64_t vllm_transcript_tokens(struct translation *translation)
{
    const struct vllm_arguments *arguments = options_settings(translation->arguments);
    const char *own_flag =
        recipes[arguments->dataset == VLLM_RANDOM ? VLLM_RANDOM : VLLM_CUSTOM_AUDIO].output_flag;
    const char *flag = stronger(translation, "output-len", own_flag);
    translation_use(translation, flag);
    return *(int64_t *)slot_named(translation->arguments, flag)->field;
}

bool vllm_translate_dataset(struct translation *translation, bool has_fixed_output,
                            struct error *error)
{
    const struct vllm_arguments *arguments = options_settings(translation->arguments);
    enum work_kind work = vllm_backend_of(arguments)->work;
    const struct recipe *recipe = find_recipe(arguments, error);
    if (!recipe) {
        return false;
    }
    translation_set(translation, "dataset", "dataset-name", "%s", recipe->kind);
    translation_copy(translation, "seed", "seed");
    if (work == WORK_TRANSCRIPTION && arguments->dataset == VLLM_RANDOM) {
        console_note("Note: the sound is synthetic; for speech, give --dataset-name custom_audio.");
        translation_copy(translation, "num-requests", "num-prompts");
        return true;
    }
    bool is_made_up = !arguments->dataset_path || arguments->dataset == VLLM_BURSTGPT ||
                      arguments->dataset == VLLM_TIMED_TRACE;
    if (work == WORK_GENERATE && is_made_up && arguments->skips_tokenizer) {
        translation_set(translation, "calibrate", "skip-tokenizer-init", "on");
    }
    if (work == WORK_GENERATE && recipe->output_flag && !has_fixed_output &&
        !set_output(translation, recipe, error)) {
        return false;
    }
    if (!(arguments->dataset_path ? set_file(translation, recipe, error)
                                  : vllm_translate_synthetic(translation, error))) {
        return false;
    }
    tell_differences(translation, recipe);
    return true;
}
