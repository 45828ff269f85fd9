#include "worker/preparation/cache_reset.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/url.h"

#define PATIENCE_NS (30 * NS_PER_S)
#define MAX_SLOTS 1024
/* vLLM and SGLang decline while they still hold a request. */
#define MAX_RETRIES 4

struct cache_endpoint {
    const char *provider;
    const char *path; /* NULL for one that has a cache in each slot */
    const char *advice;
};

static const struct cache_endpoint endpoints[] = {
    {"vllm", "/reset_prefix_cache", "vLLM has it only with VLLM_SERVER_DEV_MODE=1"},
    {"sglang", "/flush_cache", "SGLang declines while any request is open"},
    {"llamacpp", NULL, "llama-server erases slots only with --slot-save-path"},
};

static void fail(struct cache_reset *reset, const char *cause)
{
    struct error failure;
    error_set(&failure, "%s", cause);
    reset->on_done(reset, &failure);
}

static bool counts_slots(const struct cache_reset *reset)
{
    return !reset->endpoint->path && reset->slots == 0;
}

/* False if the answer is no success after all. */
static bool take_answer(struct cache_reset *reset)
{
    struct span text = buffer_span(&reset->inquiry.answer);
    json_t *answer = json_loadb(text.data, text.size, 0, NULL);
    int64_t slots = json_integer_value(json_object_get(answer, "total_slots"));
    bool was_declined = json_is_false(json_object_get(answer, "success"));
    json_decref(answer);
    if (counts_slots(reset)) {
        reset->slots = slots > 0 && slots <= MAX_SLOTS ? slots : 0;
        return reset->slots > 0;
    }
    if (!was_declined && ++reset->slot >= reset->slots) {
        reset->slot = reset->slots = 0;
        reset->target++;
    }
    return !was_declined;
}

static void on_end(struct inquiry *inquiry, enum transfer_end end, const char *cause)
{
    struct cache_reset *reset = CONTAINER_OF(inquiry, struct cache_reset, inquiry);
    struct loop *loop = reset->preparation->probe.loop;
    int status = inquiry->status;
    struct error failure;
    if (end != TRANSFER_COMPLETE) {
        fail(reset, cause);
    } else if (status == 200 && take_answer(reset)) {
        loop_arm(loop, &reset->next, 0);
    } else if ((status == 200 || status == 400) && reset->retries++ < MAX_RETRIES) {
        loop_arm(loop, &reset->next, loop_now_ns(loop) + PROBE_RETRY_NS);
    } else if (status == 200) {
        fail(reset, "the server declined");
    } else {
        error_set(&failure, "the server answered with status %d; %s", status,
                  reset->endpoint->advice);
        reset->on_done(reset, &failure);
    }
}

/* The caller frees it. NULL if memory runs out. */
static char *next_url(const struct cache_reset *reset)
{
    const char *base = reset->preparation->plan.urls.items[reset->target];
    if (reset->endpoint->path || counts_slots(reset)) {
        return url_join(base, reset->endpoint->path ? reset->endpoint->path : "/props");
    }
    char path[32];
    snprintf(path, sizeof path, "/slots/%" PRId64, reset->slot);
    char *joined = url_join(base, path);
    char *url = NULL;
    if (joined && asprintf(&url, "%s%caction=erase", joined, strchr(joined, '?') ? '&' : '?') < 0) {
        url = NULL;
    }
    free(joined);
    return url;
}

static void ask_next(struct timer *timer)
{
    struct cache_reset *reset = CONTAINER_OF(timer, struct cache_reset, next);
    const struct preparation *preparation = reset->preparation;
    if (!reset->endpoint) {
        fail(reset, "only the providers vllm, sglang and llamacpp have an endpoint for it");
        return;
    }
    if (reset->target == preparation->plan.urls.count) {
        reset->on_done(reset, NULL);
        return;
    }
    struct inquiry_terms terms = {
        .loop = preparation->probe.loop,
        .transport = preparation->probe.transport,
        .url = next_url(reset),
        .request = {.headers = &preparation->credentials.headers,
                    .body = counts_slots(reset) ? (struct span){0} : span_of("{}")},
        .deadline_ns = reset->deadline_ns,
        .late_cause = "the server did not answer in time",
        .on_end = on_end,
    };
    inquiry_start(&reset->inquiry, &terms);
}

void cache_reset_start(struct cache_reset *reset)
{
    struct loop *loop = reset->preparation->probe.loop;
    for (size_t i = 0; i < COUNT_OF(endpoints); i++) {
        if (strcmp(endpoints[i].provider, reset->preparation->plan.provider) == 0) {
            reset->endpoint = &endpoints[i];
        }
    }
    reset->next.on_due = ask_next;
    reset->deadline_ns = loop_now_ns(loop) + PATIENCE_NS;
    loop_arm(loop, &reset->next, 0);
}

void cache_reset_free(struct cache_reset *reset)
{
    if (reset->preparation) {
        loop_cancel(reset->preparation->probe.loop, &reset->next);
    }
    inquiry_free(&reset->inquiry);
    *reset = (struct cache_reset){0};
}
