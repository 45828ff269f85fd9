#include "worker/providers/provider.h"

#include <strings.h>

#include "common/url.h"

#define MODEL_LIST .info_paths = {"/v1/models"}
#define GENERATE(path) .paths[WORK_GENERATE] = (path)
#define EMBEDDINGS(path) .paths[WORK_EMBEDDINGS] = (path)
#define POOLING(path) .paths[WORK_POOLING] = (path)
#define RERANK(path) .paths[WORK_RERANK] = (path)
#define TRANSCRIPTION(path) .paths[WORK_TRANSCRIPTION] = (path)

#define OPENAI_API(version)                                              \
    .generation = &openai_api, .chat_path = version "/chat/completions", \
    GENERATE(version "/completions"), EMBEDDINGS(version "/embeddings")
#define OPENAI_ABILITIES (CAN_STREAM | CAN_NOT_STREAM | CAN_PICK_MODEL | CAN_CHAT_IMAGES)
#define WIDER_INPUTS (CAN_TOKEN_IDS | CAN_CHAT_AUDIO | CAN_CHAT_VIDEO)
#define STREAMED_EXTRAS (CAN_CHOICES | CAN_STREAM_CHOICES | CAN_STREAM_LOGPROBS)

#define SETTING(id, name) .setting_names[SETTING_##id] = (name)
#define BASIC_SAMPLING SETTING(TEMPERATURE, "temperature"), SETTING(TOP_P, "top_p")
#define TOP_K SETTING(TOP_K, "top_k")
#define PENALTIES \
    SETTING(FREQUENCY_PENALTY, "frequency_penalty"), SETTING(PRESENCE_PENALTY, "presence_penalty")
#define REPETITION SETTING(REPETITION_PENALTY, "repetition_penalty")
#define OPENAI_SAMPLING BASIC_SAMPLING, PENALTIES, SETTING(LOGPROBS, "logprobs")
#define WIDER_SAMPLING OPENAI_SAMPLING, TOP_K, SETTING(MIN_P, "min_p")

#define TRITON_MODEL URL_TRITON_MODELS PROVIDER_MODEL_MARK
#define TRITON                                                                        \
    .info_paths = {TRITON_MODEL}, .default_model = "ensemble", .echoes_prompt = true, \
    BASIC_SAMPLING, TOP_K, PENALTIES, REPETITION, SETTING(LOGPROBS, "return_log_probs")
#define TRITON_ABILITIES (CAN_NOT_STREAM | CAN_FORCE_LENGTH | CAN_PICK_MODEL | CAN_BEAM_SEARCH)

#define UNNAMED_MODEL "default"

static const struct provider openai_itself = {
    .name = "OpenAI's own service",
    OPENAI_API("/v1"),
    TRANSCRIPTION("/v1/audio/transcriptions"),
    OPENAI_SAMPLING,
    .abilities = CAN_TOKEN_IDS | CAN_CHAT_AUDIO | OPENAI_ABILITIES | STREAMED_EXTRAS | CAN_BEST_OF |
                 CAN_STREAM_TRANSCRIPTION,
};

static const struct provider providers[] = {
    {
        /* Also any gateway or unknown server, so what the user asks for is passed on. */
        .name = "openai",
        .domains = "openai.com openai.azure.com ",
        .at_vendor = &openai_itself,
        .info_paths = {"/v1/models", "/v3/models", "/models"},
        OPENAI_API("/v1"),
        POOLING("/pooling"),
        RERANK("/v1/rerank"),
        TRANSCRIPTION("/v1/audio/transcriptions"),
        WIDER_SAMPLING,
        REPETITION,
        .chat_cap_name = "max_completion_tokens",
        .abilities = WIDER_INPUTS | OPENAI_ABILITIES | STREAMED_EXTRAS | CAN_BEST_OF |
                     CAN_BEAM_SEARCH | CAN_CHAT_EMBEDDINGS | CAN_STREAM_TRANSCRIPTION,
        .usage = USAGE_ON_REQUEST,
    },
    {
        .name = "vllm",
        MODEL_LIST,
        OPENAI_API("/v1"),
        POOLING("/pooling"),
        RERANK("/v1/rerank"),
        TRANSCRIPTION("/v1/audio/transcriptions"),
        WIDER_SAMPLING,
        REPETITION,
        .chat_cap_name = "max_tokens",
        .tokenize_field = "prompt",
        .abilities = WIDER_INPUTS | OPENAI_ABILITIES | STREAMED_EXTRAS | CAN_FORCE_LENGTH |
                     CAN_BEAM_SEARCH | CAN_CHAT_EMBEDDINGS | CAN_STREAM_TRANSCRIPTION |
                     CAN_TRUNCATE_INPUT,
        .usage = USAGE_RUNNING,
    },
    {
        .name = "sglang",
        MODEL_LIST,
        OPENAI_API("/v1"),
        RERANK("/v1/rerank"),
        TRANSCRIPTION("/v1/audio/transcriptions"),
        WIDER_SAMPLING,
        REPETITION,
        .chat_cap_name = "max_tokens",
        .tokenize_field = "prompt",
        .abilities = WIDER_INPUTS | OPENAI_ABILITIES | STREAMED_EXTRAS | CAN_FORCE_LENGTH |
                     CAN_STREAM_TRANSCRIPTION,
        .usage = USAGE_RUNNING,
    },
    {
        .name = "llamacpp",
        MODEL_LIST,
        OPENAI_API("/v1"),
        RERANK("/v1/rerank"),
        TRANSCRIPTION("/v1/audio/transcriptions"),
        WIDER_SAMPLING,
        SETTING(REPETITION_PENALTY, "repeat_penalty"),
        .chat_cap_name = "max_tokens",
        .tokenize_field = "content",
        .abilities = CAN_TOKEN_IDS | CAN_CHAT_AUDIO | OPENAI_ABILITIES | STREAMED_EXTRAS |
                     CAN_FORCE_LENGTH | CAN_STREAM_TRANSCRIPTION,
        .usage = USAGE_PER_CHOICE,
    },
    {
        .name = "ollama",
        .domains = "ollama.com ",
        .usual_port = 11434,
        MODEL_LIST,
        OPENAI_API("/v1"),
        TRANSCRIPTION("/v1/audio/transcriptions"),
        OPENAI_SAMPLING,
        .chat_cap_name = "max_tokens",
        .abilities = OPENAI_ABILITIES | CAN_STREAM_LOGPROBS,
        .usage = USAGE_ON_REQUEST,
        .has_logprobs_only_in_chat = true,
    },
    {
        .name = "ovms",
        .info_paths = {"/v3/models"},
        OPENAI_API("/v3"),
        RERANK("/v3/rerank"),
        TRANSCRIPTION("/v3/audio/transcriptions"),
        WIDER_SAMPLING,
        REPETITION,
        SETTING(ASSISTANT_TOKENS, "num_assistant_tokens"),
        .chat_cap_name = "max_tokens",
        .abilities = OPENAI_ABILITIES | CAN_FORCE_LENGTH | CAN_CHOICES | CAN_BEST_OF |
                     CAN_BEAM_SEARCH | CAN_STREAM_TRANSCRIPTION,
        .usage = USAGE_ON_REQUEST,
        .best_of_means_beams = true,
    },
    {
        .name = "fireworks",
        .domains = "api.fireworks.ai ",
        .vendor_root = "/inference",
        MODEL_LIST,
        OPENAI_API("/v1"),
        RERANK("/v1/rerank"),
        WIDER_SAMPLING,
        REPETITION,
        SETTING(PROMPT_CACHE_MAX_LEN, "prompt_cache_max_len"),
        .chat_cap_name = "max_tokens",
        .abilities = WIDER_INPUTS | OPENAI_ABILITIES | STREAMED_EXTRAS | CAN_FORCE_LENGTH |
                     CAN_PROMPT_IMAGES,
    },
    {
        .name = "together",
        .domains = "together.xyz together.ai ",
        MODEL_LIST,
        OPENAI_API("/v1"),
        RERANK("/v1/rerank"),
        TRANSCRIPTION("/v1/audio/transcriptions"),
        WIDER_SAMPLING,
        REPETITION,
        .chat_cap_name = "max_tokens",
        .abilities = CAN_CHAT_AUDIO | CAN_CHAT_VIDEO | OPENAI_ABILITIES | STREAMED_EXTRAS,
        .chat_logprobs_are_a_number = true,
    },
    {
        .name = "together-legacy",
        MODEL_LIST,
        .generation = &together_legacy_api,
        GENERATE("/api/inference"),
        BASIC_SAMPLING,
        TOP_K,
        REPETITION,
        SETTING(LOGPROBS, "logprobs"),
        .abilities = CAN_STREAM | CAN_NOT_STREAM | CAN_PICK_MODEL | CAN_STREAM_LOGPROBS,
    },
    {
        .name = "anyscale",
        .domains = "anyscale.com ",
        MODEL_LIST,
        OPENAI_API("/v1"),
        OPENAI_SAMPLING,
        TOP_K,
        .chat_cap_name = "max_tokens",
        .abilities = OPENAI_ABILITIES | STREAMED_EXTRAS,
    },
    {
        .name = "infinity",
        .info_paths = {"/models"},
        EMBEDDINGS("/embeddings"),
        RERANK("/rerank"),
        .abilities = CAN_NOT_STREAM | CAN_PICK_MODEL | CAN_IMAGE_EMBEDDINGS,
        .may_count_characters = true,
    },
    {
        .name = "tgi",
        .info_paths = {"/info"},
        .default_model = UNNAMED_MODEL,
        .generation = &tgi_api,
        GENERATE("/generate"),
        .stream_path = "/generate_stream",
        BASIC_SAMPLING,
        TOP_K,
        REPETITION,
        SETTING(FREQUENCY_PENALTY, "frequency_penalty"),
        SETTING(LOGPROBS, "top_n_tokens"),
        .tokenize_field = "inputs",
        .abilities =
            CAN_STREAM | CAN_NOT_STREAM | CAN_BEST_OF | CAN_STREAM_LOGPROBS | CAN_PROMPT_IMAGES,
    },
    {
        .name = "triton-generate",
        TRITON,
        .generation = &triton_generate_api,
        GENERATE(TRITON_MODEL "/generate"),
        .stream_path = TRITON_MODEL "/generate_stream",
        .abilities = TRITON_ABILITIES | CAN_STREAM | CAN_STREAM_CHOICES | CAN_STREAM_LOGPROBS,
    },
    {
        .name = "triton-infer",
        TRITON,
        .generation = &triton_infer_api,
        GENERATE(TRITON_MODEL "/infer"),
        .abilities = TRITON_ABILITIES,
    },
    {
        .name = "jetstream",
        .info_paths = {"/healthcheck"},
        .default_model = UNNAMED_MODEL,
        .generation = &jetstream_api,
        GENERATE("/generate"),
        .abilities = CAN_STREAM | CAN_NOT_STREAM,
    },
    {
        .name = "jetstream-native",
        .info_paths = {"/v1/health"},
        .default_model = UNNAMED_MODEL,
        .generation = &jetstream_native_api,
        GENERATE("/v1/generate"),
        .abilities = CAN_STREAM,
    },
    {
        .name = "sax",
        .info_paths = {"/healthcheck"},
        .generation = &sax_api,
        GENERATE("/generate"),
        BASIC_SAMPLING,
        TOP_K,
        .abilities = CAN_NOT_STREAM | CAN_PICK_MODEL | CAN_BEST_OF | CAN_BEAM_SEARCH,
    },
    {
        .name = "naive-transformers",
        .info_paths = {"/ping"},
        .default_model = UNNAMED_MODEL,
        .generation = &naive_transformers_api,
        GENERATE("/generate"),
        BASIC_SAMPLING,
        TOP_K,
        .abilities = CAN_NOT_STREAM,
        .echoes_prompt = true,
    },
    {
        .name = PROVIDER_PLAIN_HTTP,
        .info_paths = {""},
        .default_model = UNNAMED_MODEL,
        .paths[WORK_HTTP] = "",
    },
};

/* Its body is the user's, and its reply is not read. */
const struct api plain_api = {0};

const struct provider *provider_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(providers); i++) {
        if (strcasecmp(providers[i].name, name) == 0) {
            return &providers[i];
        }
    }
    return NULL;
}

const struct provider *provider_at(size_t index)
{
    return index < COUNT_OF(providers) ? &providers[index] : NULL;
}

const char *provider_name_at(size_t index)
{
    return index < COUNT_OF(providers) ? providers[index].name : NULL;
}

const struct api *provider_api(const struct provider *provider, const struct plan *plan)
{
    return plan->work == WORK_GENERATE        ? provider->generation
           : plan->work == WORK_TRANSCRIPTION ? &transcription_api
           : plan->work == WORK_HTTP          ? &plain_api
                                              : &encoding_api;
}

const char *provider_path(const struct provider *provider, const struct plan *plan)
{
    if (plan->work == WORK_GENERATE && plan->chat) {
        return provider->chat_path;
    }
    bool has_own_path = plan->work == WORK_GENERATE && plan->stream && provider->stream_path;
    return has_own_path ? provider->stream_path : provider->paths[plan->work];
}

bool provider_forces_length(const struct provider *provider, const struct plan *plan)
{
    return plan->ignore_eos && plan->work == WORK_GENERATE &&
           (provider->abilities & CAN_FORCE_LENGTH);
}

bool provider_embeds_messages(const struct provider *provider, const struct plan *plan)
{
    return plan->chat ||
           (plan_attaches(plan, ATTACHMENT_IMAGE) && !(provider->abilities & CAN_IMAGE_EMBEDDINGS));
}
