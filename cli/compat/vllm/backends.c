#include "cli/compat/vllm/backends.h"

#define TRUNCATING "{\"truncate_prompt_tokens\": -1}"
#define COMPLETIONS                                                         \
    .provider = "openai", .work = WORK_GENERATE, .path = "/v1/completions", \
    .path_ending = "completions", .body = "{}"
#define EMBEDDINGS                                                           \
    .provider = "openai", .work = WORK_EMBEDDINGS, .path = "/v1/embeddings", \
    .path_ending = "embeddings", .body = TRUNCATING
#define INFINITY_EMBEDDINGS                                                 \
    .provider = "infinity", .work = WORK_EMBEDDINGS, .path = "/embeddings", \
    .path_ending = "embeddings", .body = "{}"
#define PLAIN_HTTP "`throng run --provider http --body JSON`"

static const struct vllm_backend backends[] = {
    {.name = "openai", COMPLETIONS},
    {.name = "vllm", COMPLETIONS},
    {
        .name = "openai-chat",
        .provider = "openai",
        .work = WORK_GENERATE,
        .chats = true,
        .path = "/v1/chat/completions",
        .path_ending = "chat/completions",
        .body = "{}",
    },
    {
        .name = "openai-audio",
        .provider = "openai",
        .work = WORK_TRANSCRIPTION,
        .path = "/v1/audio/transcriptions",
        .path_ending = "transcriptions",
        .body = "{\"language\": \"en\", \"stream_include_usage\": true, "
                "\"stream_continuous_usage_stats\": true}",
    },
    {.name = "openai-embeddings", EMBEDDINGS},
    {.name = "openai-embeddings-chat", EMBEDDINGS, .chats = true},
    {.name = "openai-embeddings-clip", EMBEDDINGS, .chats = true, .rewrites_prompts = true},
    {.name = "openai-embeddings-vlm2vec", EMBEDDINGS, .chats = true, .rewrites_prompts = true},
    {.name = "infinity-embeddings", INFINITY_EMBEDDINGS},
    {.name = "infinity-embeddings-clip", INFINITY_EMBEDDINGS},
    {
        .name = "vllm-pooling",
        .provider = "openai",
        .work = WORK_POOLING,
        .path = "/pooling",
        .path_ending = "pooling",
        .body = TRUNCATING,
    },
    {
        .name = "vllm-rerank",
        .provider = "openai",
        .work = WORK_RERANK,
        .path = "/v1/rerank",
        .path_ending = "rerank",
        .body = TRUNCATING,
    },
    {.name = "openai-responses", .nearest = "--backend openai-chat"},
    {.name = "vllm-systemone", .nearest = PLAIN_HTTP},
    {.name = "openai-decisions", .nearest = PLAIN_HTTP},
};

const struct vllm_backend *vllm_backend_at(size_t index)
{
    return index < COUNT_OF(backends) ? &backends[index] : NULL;
}

const char *vllm_backend_name_at(size_t index)
{
    return index < COUNT_OF(backends) ? backends[index].name : NULL;
}
