/* A run's plan, and what became of it, in phrases. */

#include "master/report/wording.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/schedule.h"
#include "common/url.h"

#define MAX_URLS_SHOWN 4

static void word_rate(const struct plan *plan, struct buffer *out)
{
    static const char *const distributions[] = {"constant", "uniform", "exponential", "gamma"};
    if (!plan_is_paced(plan)) {
        buffer_append_text(out, "as fast as possible");
        return;
    }
    if (schedule_is_one_instant(plan)) {
        buffer_append_text(out, "a trace, all at once");
        return;
    }
    if (plan->arrivals_ns.count > 0) {
        buffer_printf(out, "a trace at a mean of %s requests/s", wording_figure(plan->qps).text);
        return;
    }
    buffer_printf(out, "%s%g", plan->stages.count > 0 ? "up to " : "", plan->qps);
    if (plan->ramp_to_qps > 0) {
        buffer_printf(out, " ramping %s to %g",
                      plan->ramp_shape == RAMP_LINEAR ? "linearly" : "exponentially",
                      plan->ramp_to_qps);
    }
    buffer_printf(out, " %ss/s%s (%s", plan_task_name(plan),
                  plan_lanes(plan) > 1 ? " to each model" : "",
                  distributions[plan->qps_distribution]);
    if (plan->qps_distribution == ARRIVAL_GAMMA) {
        buffer_printf(out, ", burstiness %g", plan->burstiness);
    }
    buffer_append_text(out, plan->gap_scale > 0 ? ", fitted" : "");
    buffer_append_text(out, plan->first_gap ? ", a gap first" : "");
    buffer_append_text(out, schedule_ramps_over_requests(plan) ? ", ramped over requests)" : ")");
}

static void word_spawning(const struct plan *plan, struct buffer *out)
{
    if (plan->spawn_rate_per_s > 0) {
        buffer_printf(out, plan_has_rate(plan) ? ", growing to that by %g/s" : ", spawned at %g/s",
                      plan->spawn_rate_per_s);
    }
    if (plan->spawn_batch > 1) {
        buffer_printf(out, ", %" PRId64 " at a time", plan->spawn_batch);
    }
    if (plan->spawn_jitter_ns > 0) {
        buffer_printf(out, ", each first waiting up to %g s", ns_to_s(plan->spawn_jitter_ns));
    }
}

void wording_stage(const struct plan *plan, size_t number, struct buffer *out)
{
    const struct stage *stage = &plan->stages.items[number];
    if (stage->name[0] != '\0') {
        buffer_printf(out, "%s: ", stage->name);
    } else {
        buffer_printf(out, "%zu: ", number + 1);
    }
    buffer_printf(out, "%s%.10g%s", stage->ramps ? "to " : "", stage->target,
                  plan->stages.set_rate ? "/s"
                  : stage->target == 1  ? " user"
                                        : " users");
}

void wording_extent(const struct plan *plan, struct buffer *out)
{
    if (plan->num_requests > 0) {
        buffer_printf(out, "%" PRId64 " %s%s%s", plan->num_requests, plan_task_name(plan),
                      wording_plural(plan->num_requests), plan->run_time_ns > 0 ? " or " : "");
    }
    if (plan->run_time_ns > 0) {
        buffer_printf(out, "%g s", ns_to_s(plan->run_time_ns));
    }
}

void wording_load(const struct plan *plan, struct buffer *out)
{
    if (plan->stages.count > 0) {
        buffer_printf(out, "%zu stage%s of %s", plan->stages.count,
                      wording_plural((int64_t)plan->stages.count),
                      plan->stages.set_rate ? "" : "up to ");
    }
    if (plan_has_rate(plan)) {
        word_rate(plan, out);
        if (plan->users > 0) {
            buffer_printf(out, ", at most %" PRId64 " in flight", plan->users);
        }
    } else {
        int64_t users = plan_concurrency(plan);
        buffer_printf(out, "%" PRId64 " user%s", users, wording_plural(users));
    }
    word_spawning(plan, out);
    if (plan->burst_ns > 0) {
        buffer_printf(out,
                      plan->spawn_rate_per_s > 0 ? ", each sending every %g s"
                                                 : ", in bursts every %g s",
                      ns_to_s(plan->burst_ns));
    }
    buffer_append_text(out,
                       plan->num_requests + plan->run_time_ns > 0 ? ", for " : ", until Ctrl-C");
    wording_extent(plan, out);
}

static const char *const length_distributions[] = {"", " (uniform)", " (normal)", " (exponential)"};

static void word_input(const struct plan *plan, const struct workload_facts *facts,
                       struct buffer *out)
{
    if (facts && facts->samples > 0 && plan->dataset != DATASET_SONNET) {
        buffer_append_text(out, plan->draw >= DRAW_RANDOM ? "draws from " : "");
        if (plan->draw != DRAW_RANDOM || plan->drawn_samples.count == 0) {
            buffer_printf(out, "%" PRId64 " sample%s of ", facts->samples,
                          wording_plural(facts->samples));
        }
        buffer_printf(out, "%s (%s)", facts->name, plan_dataset_name((size_t)plan->dataset));
    } else if (plan->prompt_chars > 0) {
        buffer_printf(out, "%" PRId64 " characters in", plan->prompt_chars);
    } else {
        bool is_exact = plan->scale.sizing == SIZING_EXACT && plan->dataset != DATASET_SONNET;
        buffer_printf(out, "%s%" PRId64 " %s in%s", is_exact ? "" : "about ", plan->prompt_tokens,
                      plan->token_ids ? "token ids" : "tokens",
                      length_distributions[plan->prompt_tokens_distribution]);
        if (plan->prompt_tokens_cap > 0 && plan->prompt_tokens_distribution != LENGTH_CONSTANT) {
            buffer_printf(out, " before a cap of %" PRId64, plan->prompt_tokens_cap);
        }
    }
    if (plan->dataset == DATASET_SONNET) {
        buffer_printf(out, " (lines of %s)", facts ? facts->name : "");
    } else if (plan->dataset == DATASET_PADDED) {
        buffer_append_text(out, plan->pad_token.count > 0 ? " (one token, repeated)"
                                : plan->randomize         ? " (padded with random letters)"
                                                          : " (padded)");
    } else if (plan->prefix_tokens > 0) {
        buffer_printf(out, " after %s%.0" PRId64 " shared prefix%s of %" PRId64,
                      plan->num_prefixes > 1 ? "one of " : "a",
                      plan->num_prefixes > 1 ? plan->num_prefixes : 0,
                      plan->num_prefixes > 1 ? "es" : "", plan->prefix_tokens);
    }
}

static void word_generation(const struct plan *plan, const struct workload_facts *facts,
                            struct buffer *out)
{
    buffer_printf(out, "%s, %s, ", plan->chat ? "chat" : "completions",
                  plan->stream ? "streamed" : "not streamed");
    if (plan->turns > 1) {
        bool are_the_samples_own = plan->samples.size > 0 && plan->dataset != DATASET_SONNET;
        buffer_printf(out, "%s%" PRId64 " turns, ", are_the_samples_own ? "up to " : "",
                      plan->turns);
    }
    word_input(plan, facts, out);
    if (plan->max_tokens > 0) {
        buffer_printf(out, ", %" PRId64 " out%s", plan->max_tokens,
                      length_distributions[plan->max_tokens_distribution]);
    }
    if (plan->max_tokens_cap > 0) {
        buffer_printf(out, ", at most %" PRId64, plan->max_tokens_cap);
    }
    if (plan->choices > 1) {
        buffer_printf(out, ", in each of %" PRId64 " %s", plan->choices,
                      plan->beam_search ? "beams" : "choices");
    }
    if (plan->best_of > plan->choices) {
        buffer_printf(out, ", the best of %" PRId64, plan->best_of);
    }
}

static void word_transcription(const struct plan *plan, struct buffer *out)
{
    buffer_printf(out, "transcription, %s, of ", plan->stream ? "streamed" : "not streamed");
    if (plan->audio_ns > 0) {
        buffer_printf(out, "%s s of ", wording_figure(ns_to_s(plan->audio_ns)).text);
    }
    buffer_append_text(out, plan->audio_name ? plan->audio_name : "synthetic sound");
}

void wording_requests(const struct plan *plan, const struct workload_facts *facts,
                      struct buffer *out)
{
    if (plan->script) {
        buffer_printf(out, "as scripted in %s", plan->script_name);
    } else if (plan->work == WORK_HTTP) {
        buffer_append_text(out, plan->method ? plan->method : plan->body ? "POST" : "GET");
        if (plan->body) {
            buffer_printf(out, " of %zu bytes", strlen(plan->body));
        }
    } else if (plan->work == WORK_GENERATE) {
        word_generation(plan, facts, out);
    } else if (plan->work == WORK_TRANSCRIPTION && plan->samples.size == 0) {
        word_transcription(plan, out);
    } else {
        buffer_printf(out, "%s%s, %" PRId64 " input%s", plan_work_name((size_t)plan->work),
                      plan->chat ? " (chat)" : "", plan_inputs(plan),
                      wording_plural(plan_inputs(plan)));
        if (plan->images == 0) {
            buffer_append_text(out, " a request, ");
            word_input(plan, facts, out);
        }
        if (plan->query_tokens > 0) {
            buffer_printf(out, ", %" PRId64 " of them in %s query", plan->query_tokens,
                          plan->same_query ? "a shared" : "the");
        }
        if (plan->num_inputs > 0) {
            buffer_printf(out, ", %" PRId64 " input%s in all", plan->num_inputs,
                          wording_plural(plan->num_inputs));
        }
    }
    if (plan->images > 0) {
        buffer_append_text(out, ", with ");
        if (plan->optional_images > 0) {
            buffer_printf(out, "%" PRId64 " to ", plan->images - plan->optional_images);
        }
        buffer_printf(out, "%" PRId64 " image%s", plan->images, wording_plural(plan->images));
    }
}

void wording_server(const struct plan *plan, struct buffer *out)
{
    for (size_t i = 0; i < plan->urls.count && i < MAX_URLS_SHOWN; i++) {
        char *url = url_redacted(plan->urls.items[i]);
        out->failed |= !url;
        buffer_printf(out, "%s, ", url ? url : "");
        free(url);
    }
    if (plan->urls.count > MAX_URLS_SHOWN) {
        buffer_printf(out, "and %zu more, ", plan->urls.count - MAX_URLS_SHOWN);
    }
    if (plan->work == WORK_HTTP) {
        buffer_append_text(out, "plain HTTP");
    } else if (plan->models.count > 1) {
        buffer_printf(out, "%zu models (%s)", plan->models.count, plan->provider);
    } else {
        buffer_printf(out, "model %s (%s)", plan->models.items[0], plan->provider);
    }
}

void wording_steering(const struct steering *steering, struct buffer *out)
{
    static const char *const phrases[] = {
        [STEERING_RATE] = "the rate was set to ",       [STEERING_USERS] = "the users were set to ",
        [STEERING_PAUSE] = "the load was paused",       [STEERING_RESUME] = "the load was resumed",
        [STEERING_RESET] = "the statistics were reset",
    };
    buffer_append_text(out, phrases[steering->kind]);
    if (steering->kind == STEERING_RATE || steering->kind == STEERING_USERS) {
        buffer_printf(out, "%.7g%s", steering->value, steering->kind == STEERING_RATE ? "/s" : "");
    }
}

const char *wording_early_end(enum run_ending ending)
{
    return ending == ENDED_BY_SIGNAL      ? "a signal"
           : ending == ENDED_BY_THRESHOLD ? "a missed threshold"
           : ending == ENDED_BY_PRECISION ? "--until-precise"
                                          : NULL;
}
