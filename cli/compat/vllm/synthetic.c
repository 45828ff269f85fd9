#include "cli/compat/vllm/synthetic.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/compat/python.h"
#include "cli/compat/vllm/arguments.h"
#include "cli/options/slots.h"
#include "worker/workload/lengths.h"

#define BUCKETS "random-mm-bucket-config"
#define ITEM_CAPS "random-mm-limit-mm-per-prompt"

void vllm_translate_range(struct translation *translation, const char *name, double range)
{
    char native[OPTION_NAME_CAPACITY];
    translation_use(translation, "random-range-ratio");
    if (range > 0) {
        snprintf(native, sizeof native, "%s-distribution", name);
        translation_set(translation, native, "random-range-ratio", "uniform");
        snprintf(native, sizeof native, "%s-range", name);
        translation_set(translation, native, "random-range-ratio", "%s", python_real(range).text);
    }
}

/* What one request holds, and how many of them all do. */
struct batching {
    int64_t tokens;
    int64_t query_tokens; /* 0 without a query */
    int64_t batch_size;
    int64_t inputs;
};

/* vLLM makes a list of texts for each request. A rerank takes the first as its query, and other
 * backends take them all as inputs. */
static struct batching batching_of(const struct vllm_arguments *arguments, int64_t tokens)
{
    struct batching lists = {tokens, 0, arguments->batch_size, arguments->num_prompts};
    bool shares_length = arguments->dataset == VLLM_RANDOM_RERANK && !arguments->lacks_reranker;
    if (shares_length) {
        lists.tokens = tokens - tokens / 2;
        lists.inputs += divide_up(lists.inputs, lists.batch_size++);
    } else if (arguments->dataset == VLLM_RANDOM_RERANK) {
        lists.inputs += divide_up(lists.inputs - 1, lists.batch_size - 1) - 1;
    }
    if (vllm_backend_of(arguments)->work != WORK_RERANK) {
        return lists;
    }
    return (struct batching){
        .tokens = shares_length ? tokens : 2 * tokens + LENGTHS_SEPARATOR_TOKENS,
        .query_tokens = shares_length ? max_i64(tokens / 2 - LENGTHS_SEPARATOR_TOKENS, 1) : tokens,
        .batch_size = lists.batch_size - 1,
        .inputs = lists.inputs - divide_up(lists.inputs, lists.batch_size),
    };
}

static void set_batches(struct translation *translation, struct batching batching,
                        const char *length_flag)
{
    const struct vllm_arguments *arguments = options_settings(translation->arguments);
    const struct vllm_backend *backend = vllm_backend_of(arguments);
    if (!vllm_backend_pools(backend) || backend->chats) {
        translation_copy(translation, "num-requests", "num-prompts");
        return;
    }
    translation_set(translation, "batch-size", "random-batch-size", "%" PRId64,
                    batching.batch_size);
    translation_set(translation, "num-inputs", "num-prompts", "%" PRId64, batching.inputs);
    if (batching.query_tokens > 0) {
        translation_set(translation, "query-tokens", length_flag, "%" PRId64,
                        batching.query_tokens);
    }
    if (batching.query_tokens > 0 && arguments->dataset == VLLM_RANDOM_RERANK) {
        translation_set(translation, "same-query", "dataset-name", "on");
    }
}

static bool set_random(struct translation *translation, struct error *error)
{
    const struct vllm_arguments *arguments = options_settings(translation->arguments);
    bool is_general = options_given(translation->arguments, "input-len");
    const char *flag = is_general ? "input-len" : "random-input-len";
    if (arguments->dataset != VLLM_RANDOM_RERANK) {
        translation_copy(translation, "prefix-tokens", "random-prefix-len");
    } else if (translation_use(translation, "no-reranker") && arguments->lacks_reranker &&
               min_i64(arguments->batch_size, arguments->num_prompts) < 2) {
        return error_set(error, "with --no-reranker the query is one of the prompts; raise "
                                "--random-batch-size and --num-prompts to at least 2");
    }
    struct batching batching = batching_of(arguments, is_general ? arguments->input_tokens
                                                                 : arguments->random_input_tokens);
    translation_set(translation, "prompt-tokens", flag, "%" PRId64, batching.tokens);
    translation_set(translation, "length-rounding", NULL, "outward");
    vllm_translate_range(translation, "prompt-tokens", arguments->ranges.input);
    set_batches(translation, batching, flag);
    return true;
}

static bool set_images(struct translation *translation, struct error *error)
{
    const struct vllm_arguments *arguments = options_settings(translation->arguments);
    const struct vllm_buckets *buckets = &arguments->buckets;
    bool has_size = false;
    for (const struct vllm_bucket *bucket = buckets->items;
         bucket < buckets->items + buckets->count; bucket++) {
        if (bucket->weight > 0 && bucket->frames > 1 && arguments->item_caps.videos != 0) {
            return error_set(error, "--" BUCKETS " asks for synthetic video, which Throng does not "
                                    "make; the nearest is a file of yours, with --native "
                                    "video=FILE and a weight of 0 there");
        }
        if (bucket->weight > 0 && bucket->frames == 1 && arguments->images > 0) {
            translation_set(translation, "image-size", BUCKETS, "%dx%d", bucket->width,
                            bucket->height);
            translation_set(translation, "image-size-weights", BUCKETS, "%s",
                            python_real(bucket->weight).text);
            has_size = true;
        }
    }
    translation_copy(translation, "synthetic-images", "random-mm-base-items-per-request");
    if (arguments->images == 0) {
        return true;
    }
    translation_copy(translation, "synthetic-images-range", "random-mm-num-mm-items-range-ratio");
    translation_use(translation, ITEM_CAPS);
    if (arguments->item_caps.images >= 0) {
        translation_set(translation, "synthetic-images-cap", ITEM_CAPS, "%" PRId64,
                        arguments->item_caps.images);
    }
    return has_size ||
           error_set(error, "--" BUCKETS " gives no image a weight; add one with 1 frame");
}

static bool set_repeated_prefixes(struct translation *translation, struct error *error)
{
    const struct vllm_arguments *arguments = options_settings(translation->arguments);
    int64_t requests = arguments->num_prompts - arguments->num_prompts % arguments->prefixes;
    translation_set(translation, "num-requests", "num-prompts", "%" PRId64, requests);
    translation_copy(translation, "prompt-tokens", "prefix-repetition-suffix-len");
    translation_copy(translation, "prefix-tokens", "prefix-repetition-prefix-len");
    translation_set(translation, "num-prefixes", "prefix-repetition-num-prefixes", "%" PRId64,
                    arguments->prefix_tokens > 0 ? arguments->prefixes : 1);
    translation_set(translation, "add-special-tokens", "dataset-name", "on");
    return requests > 0 ||
           error_set(error, "--num-prompts is below --prefix-repetition-num-prefixes; raise it");
}

bool vllm_translate_synthetic(struct translation *translation, struct error *error)
{
    const struct vllm_arguments *arguments = options_settings(translation->arguments);
    if (arguments->dataset == VLLM_PREFIX_REPETITION) {
        return set_repeated_prefixes(translation, error);
    }
    return set_random(translation, error) &&
           (arguments->dataset != VLLM_RANDOM_MM || set_images(translation, error));
}
