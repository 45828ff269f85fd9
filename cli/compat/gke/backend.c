#include "cli/compat/gke/backend.h"

#include "common/base/util.h"

static const struct gke_server_metric vllm_metrics[GKE_MOST_SERVER_METRICS] = {
    {"vllm:gpu_cache_usage_perc", false},       {"vllm:num_requests_waiting", false},
    {"vllm:num_requests_running", false},       {"vllm:num_requests_swapped", false},
    {"vllm:time_to_first_token_seconds", true}, {"vllm:time_per_output_token_seconds", true},
    {"vllm:request_queue_time_seconds", true},  {"vllm:request_inference_time_seconds", true},
    {"vllm:request_prompt_tokens", true},       {"vllm:request_generation_tokens", true},
    {"vllm:iteration_tokens_total", true},
};

static const struct gke_server_metric jetstream_metrics[] = {
    {"jetstream_slots_used_percentage", false},
    {"jetstream_prefill_backlog_size", false},
};

const struct gke_backend gke_backends[GKE_BACKEND_COUNT] = {
    [GKE_VLLM] = {"vllm", "vllm", true, vllm_metrics, COUNT_OF(vllm_metrics)},
    [GKE_TGI] = {.name = "tgi", .provider = "tgi"},
    [GKE_NAIVE_TRANSFORMERS] = {.name = "naive_transformers", .provider = "naive-transformers"},
    [GKE_TRITON] = {.name = "tensorrt_llm_triton", .provider = "triton-generate"},
    [GKE_SAX] = {.name = "sax", .provider = "sax"},
    [GKE_JETSTREAM] = {"jetstream", "jetstream", true, jetstream_metrics,
                       COUNT_OF(jetstream_metrics)},
};

const char *gke_backend_name(size_t id)
{
    return id < GKE_BACKEND_COUNT ? gke_backends[id].name : NULL;
}
