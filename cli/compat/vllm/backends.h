#ifndef VLLM_BACKENDS_H
#define VLLM_BACKENDS_H

#include "common/plan.h"

/* A value of --backend. */
struct vllm_backend {
    const char *name;
    const char *provider;
    enum work_kind work;
    bool chats;
    bool rewrites_prompts;   /* those that come with an image */
    const char *path;        /* where vLLM's server has it */
    const char *path_ending; /* that an --endpoint must have */
    const char *body;        /* JSON that it adds to every request */
    const char *nearest;     /* if Throng does not have it */
};

/* NULL past the last. */
const struct vllm_backend *vllm_backend_at(size_t index);
const char *vllm_backend_name_at(size_t index);

/* Whether its replies are vectors or scores. */
static inline bool vllm_backend_pools(const struct vllm_backend *backend)
{
    return backend->work != WORK_GENERATE && backend->work != WORK_TRANSCRIPTION;
}

#endif
