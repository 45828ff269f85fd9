#include "cli/compat/vllm/counters.h"

#include "master/report/json_building.h"

#define VERIFIED_TOKENS "vllm:spec_decode_num_verified_tokens_total"
#define DENOISING_STEPS "vllm:diffusion_num_denoising_steps_total"
#define CANVAS_POSITIONS "vllm:diffusion_num_canvas_positions_total"
#define COMMITTED_TOKENS "vllm:diffusion_num_committed_tokens_total"

void vllm_counters_ask(struct translation *translation)
{
    translation_set(translation, "server-metric", NULL,
                    VERIFIED_TOKENS "," DENOISING_STEPS "," CANVAS_POSITIONS "," COMMITTED_TOKENS);
    /* vLLM reads only before and after, and each reading takes time from the server's streams. */
    translation_set(translation, "server-metrics-interval", NULL, "10m");
}

/* 0 if it is unknown, as in vLLM. */
static double known(double value)
{
    return isfinite(value) ? value : 0;
}

static double growth_of(const struct server_figures *server, const char *name)
{
    for (size_t i = 0; i < server->named_count; i++) {
        if (strcmp(server->named[i].name, name) == 0) {
            return known(server->named[i].total);
        }
    }
    return 0;
}

/* A server's counter may be of any size. */
static json_t *count_json(double count)
{
    return fabs(count) < 1e18 ? json_integer((json_int_t)count) : json_null();
}

static json_t *add_speculation(json_t *object, const struct server_figures *server)
{
    double drafts = known(server->drafts);
    double accepted = known(server->accepted_tokens);
    json_t *positions = json_array();
    for (size_t i = 0; drafts > 0 && i < server->position_count; i++) {
        positions = appended(positions, json_real(known(server->acceptance_at[i])));
    }
    object =
        with(object, "spec_decode_acceptance_rate", figure(accepted / server->draft_tokens * 100));
    object = with(object, "spec_decode_acceptance_length",
                  figure(drafts > 0 ? 1 + accepted / drafts : 0));
    object = with(object, "spec_decode_num_drafts", count_json(drafts));
    object = with(object, "spec_decode_draft_tokens", count_json(server->draft_tokens));
    object = with(object, "spec_decode_accepted_tokens", count_json(accepted));
    object =
        with(object, "spec_decode_verified_tokens", count_json(growth_of(server, VERIFIED_TOKENS)));
    return with(object, "spec_decode_per_position_acceptance_rates", positions);
}

/* The server counts the step that commits a canvas among those that denoise it. */
static json_t *add_diffusion(json_t *object, const struct server_figures *server, double duration_s)
{
    double steps = growth_of(server, DENOISING_STEPS);
    double positions = growth_of(server, CANVAS_POSITIONS);
    double committed = growth_of(server, COMMITTED_TOKENS);
    if (steps <= 0 || positions <= 0 || committed <= 0) {
        return object;
    }
    double canvases = committed / (positions / steps);
    steps -= canvases;
    object = with(object, "diffusion_committed_throughput", figure(committed / duration_s));
    object = with(object, "diffusion_steps_per_canvas", figure(steps / canvases));
    object = with(object, "diffusion_committed_per_step", figure(committed / steps));
    object = with(object, "diffusion_committed_tokens", count_json(committed));
    object = with(object, "diffusion_denoising_steps", count_json(steps));
    return with(object, "diffusion_canvas_positions", count_json(positions));
}

json_t *vllm_counters_add(json_t *object, const struct server_figures *server, double duration_s)
{
    return add_diffusion(server->draft_tokens > 0 ? add_speculation(object, server) : object,
                         server, duration_s);
}
