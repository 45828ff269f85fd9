#include "master/report/result_json.h"

#include <math.h>

#include "common/base/clock.h"
#include "master/report/json_building.h"
#include "master/report/window_json.h"

static json_t *workload_json(const struct result *result)
{
    const struct plan *plan = result->plan;
    struct workload_facts facts = result->workload ? *result->workload : (struct workload_facts){0};
    json_t *object = with(json_object(), "prompt_lengths",
                          plan_is_synthetic(plan) && plan->work != WORK_HTTP
                              ? json_string(plan_sizing_name((size_t)plan->scale.sizing))
                              : json_null());
    object = with(object, "counted_by", json_string(plan_counting_name((size_t)plan->counting)));
    object = with(object, "samples", facts.samples > 0 ? json_integer(facts.samples) : json_null());
    object = with(object, "bad_rows", json_integer(facts.bad_rows));
    return with(object, "filtered_rows", json_integer(facts.filtered_rows));
}

static json_t *steady_state_json(const struct result *result)
{
    const struct window *window = &result->steady_state;
    if (!window->stats) {
        return json_null();
    }
    json_t *object = with(json_object(), "start_s", figure(ns_to_s(window->start_ns)));
    return window_json_add(result, window, result->steady_state_by, object);
}

static json_t *stages_json(const struct result *result)
{
    const plan_stages *planned = &result->plan->stages;
    json_t *array = planned->count > 0 ? json_array() : json_null();
    for (size_t i = 0; i < result->stage_count; i++) {
        const struct stage *stage = &planned->items[i];
        const struct stage_result *found = &result->stages[i];
        json_t *object =
            with(json_object(), "name", stage->name[0] ? sanitized_json(stage->name) : json_null());
        object = with(object, "users",
                      planned->set_rate ? json_null() : json_integer(llround(stage->target)));
        object = with(object, "qps", figure(planned->set_rate ? stage->target : NAN));
        object = with(object, "ramp", json_boolean(stage->ramps));
        object = with(object, "start_s", figure(ns_to_s(found->window.start_ns)));
        array = appended(array, window_json_add(result, &found->window, found->by, object));
    }
    return array;
}

static json_t *workers_json(const struct result *result)
{
    json_t *array = json_array();
    for (size_t i = 0; i < result->worker_count; i++) {
        const struct worker_result *worker = &result->workers[i];
        json_t *object = with(json_object(), "name", json_string(worker->name));
        object = with(object, "users", json_integer(worker->users));
        object = with(object, "sent", json_integer(worker->sent));
        object = with(object, "ok", json_integer(worker->ok));
        object = with(object, "failed", json_integer(worker->failed));
        object = with(object, "mean_ttft_ms", figure(worker->mean_ttft_ms));
        object = with(object, "mean_e2e_ms", figure(worker->mean_e2e_ms));
        object = with(object, "mean_send_lag_ms", figure(worker->mean_send_lag_ms));
        object = with(object, "max_send_lag_ms", figure(worker->max_send_lag_ms));
        object = with(object, "mean_read_lag_ms", figure(worker->mean_read_lag_ms));
        object = with(object, "max_read_lag_ms", figure(worker->max_read_lag_ms));
        object = with(object, "state", json_string(worker_state_name(worker->state)));
        object = with(object, "cpu_percent", figure(round(worker->cpu_percent * 100) / 100));
        object = with(
            object, "cpu_quota_cores",
            figure(worker->quota.millicores > 0 ? (double)worker->quota.millicores / 1000 : NAN));
        object = with(object, "clock_uncertainty_ms", figure(worker->clock_uncertainty_ms));
        array = appended(array, with(object, "lost", json_boolean(worker->lost)));
    }
    return array;
}

static json_t *events_json(const struct result *result)
{
    json_t *array = json_array();
    for (size_t i = 0; i < result->event_count; i++) {
        const struct cluster_event *event = &result->events[i];
        json_t *object = with(json_object(), "time_s", figure(ns_to_s(event->run_ns)));
        object = with(object, "worker", json_string(event->worker));
        array = appended(array,
                         with(object, "change", json_string(cluster_change_name(event->change))));
    }
    return array;
}

static json_t *divisions_json(const struct result *result)
{
    json_t *array = json_array();
    for (size_t i = 0; i < result->division_count; i++) {
        const struct load_division *division = &result->divisions[i];
        json_t *object = with(json_object(), "time_s", figure(ns_to_s(division->run_ns)));
        array = appended(array, with(object, "workers", json_integer(division->workers)));
    }
    return array;
}

static json_t *steerings_json(const struct result *result)
{
    json_t *array = json_array();
    for (size_t i = 0; i < result->steering_count; i++) {
        const struct steering *steering = &result->steerings[i];
        json_t *object = with(json_object(), "time_s", figure(ns_to_s(steering->run_ns)));
        object = with(object, "change", json_string(steering_name(steering->kind)));
        array = appended(array, with(object, "value", figure(steering->value)));
    }
    return array;
}

static json_t *thresholds_json(const struct result *result)
{
    json_t *array = json_array();
    for (size_t i = 0; i < result->threshold_count; i++) {
        const struct threshold_result *threshold = &result->thresholds[i];
        json_t *object = with(json_object(), "threshold", sanitized_json(threshold->text));
        object = with(object, "met", json_boolean(threshold->is_met));
        object = with(object, "value", figure(threshold->value));
        object = with(with(object, "low", figure(threshold->low)), "high", figure(threshold->high));
        array = appended(array,
                         with(object, "remark",
                              threshold->remark[0] ? json_string(threshold->remark) : json_null()));
    }
    return array;
}

static json_t *schedule_json(const struct result *result)
{
    if (!plan_is_paced(result->plan)) {
        return json_null();
    }
    json_t *object = with(json_object(), "due", json_integer(result->schedule.due));
    object = with(object, "missed", json_integer(result->missed));
    object = with(object, "target_per_s", figure(result->schedule.target_per_s));
    return with(object, "achieved_per_s", figure(result->schedule.achieved_per_s));
}

json_t *result_json_make(const struct result *result, json_t *settings)
{
    const struct text_list *models = &result->plan->models;
    json_t *plan = with(json_deep_copy(settings), "model",
                        result->plan->work == WORK_HTTP ? json_null()
                        : models->count > 1             ? sanitized_texts_json(models)
                                                        : sanitized_json(models->items[0]));
    json_t *verdict = with(json_object(), "valid", json_boolean(result->valid));
    json_t *root = with(json_object(), "format", json_integer(RESULT_FORMAT));
    root = with(root, "throng_version", json_string(result->version));
    root = with(root, "started_unix_s", figure(result->started_unix_s));
    root = with(root, "seed", json_integer(result->plan->seed));
    root = with(root, "plan", with(plan, "provider", sanitized_json(result->plan->provider)));
    root = with(root, "workload", workload_json(result));
    root = with(root, "ended_by", json_string(run_ending_name(result->ending)));
    root = with(root, "verdict", with(verdict, "reasons", sanitized_texts_json(&result->reasons)));
    root = with(root, "warnings", sanitized_texts_json(&result->warnings));
    root = with(root, "thresholds", thresholds_json(result));
    root = with(root, "workers", workers_json(result));
    root = with(root, "worker_events", events_json(result));
    root = with(root, "load_divisions", divisions_json(result));
    root = with(root, "steering", steerings_json(result));
    root = with(root, "schedule", schedule_json(result));
    root = with(root, "whole_run",
                window_json_add(result, &result->whole_run, result->whole_run_by, json_object()));
    root = with(root, "steady_state", steady_state_json(result));
    root = with(root, "stages", stages_json(result));
    return with(root, "no_steady_state_because",
                result->steady_state.stats ? json_null()
                                           : sanitized_json(buffer_text(&result->why_not_steady)));
}

void result_json_write(const struct result *result, json_t *settings, struct buffer *out)
{
    json_building_write(result_json_make(result, settings), out);
}
