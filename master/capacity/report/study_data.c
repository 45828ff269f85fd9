/* A sweep or a search for programs: JSON and CSV. */
#include <inttypes.h>

#include "common/version.h"
#include "master/capacity/report/study_report.h"
#include "master/report/csv_cells.h"
#include "master/report/json_building.h"

static json_t *value_json(enum dimension dimension, double value)
{
    return !(value > 0)                 ? json_null()
           : dimension != DIMENSION_QPS ? json_integer(llround(value))
           : isinf(value)               ? json_string("inf")
                                        : json_real(value);
}

static json_t *with_spot(json_t *object, const struct spot *spot)
{
    for (enum dimension dimension = 0; dimension < DIMENSION_COUNT; dimension++) {
        object = with(object, dimension_key(dimension), value_json(dimension, spot->at[dimension]));
    }
    return object;
}

json_t *study_point_settings(json_t *settings, const struct plan *plan)
{
    struct spot spot = spot_of(plan);
    json_t *own =
        with(with_spot(json_deep_copy(settings), &spot), "seed", json_integer(plan->seed));
    if (!plan_has_rate(plan)) { /* as in the probe with which a search for a rate begins */
        own =
            with(with(own, "qps_distribution", json_string("constant")), "burstiness", json_null());
        own = with(own, "first_gap", json_false());
    }
    return own;
}

static json_t *text_json(const char *text)
{
    return text[0] ? sanitized_json(text) : json_null();
}

static json_t *outcome_json(const struct study *study, const struct point *point)
{
    json_t *object =
        with(json_object(), "number", json_integer((json_int_t)study_number(study, point)));
    object =
        with(with_spot(object, &point->spot), "outcome", json_string(outcome_name(point->outcome)));
    return with(object, "reason", text_json(point->reason.message));
}

static json_t *point_json(const struct study *study, const struct point *point)
{
    json_t *object =
        with(outcome_json(study, point), "warnings", sanitized_texts_json(&point->warnings));
    return with(object, "result", json_incref(point->result));
}

/* Enough of a point to answer with, and its number for the rest. */
static json_t *reference_json(const struct study *study, const struct point *point)
{
    if (!point) {
        return json_null();
    }
    json_t *object = outcome_json(study, point);
    static const enum point_figure shown[] = {POINT_REQUESTS_PER_S, POINT_OUTPUT_PER_S,
                                              POINT_INPUT_COST, POINT_OUTPUT_COST};
    for (size_t i = 0; i < COUNT_OF(shown); i++) {
        object = with(object, point_figure_name(shown[i]), figure(point->figures[shown[i]]));
    }
    return object;
}

static json_t *search_json(const struct study *study)
{
    const struct search_terms *terms = &study->terms->search;
    struct search_state state = study_search(study);
    json_t *object = with(json_object(), "find", json_string(dimension_key(terms->dimension)));
    object = with(object, "resolution", figure(terms->resolution));
    object = with(object, "conclusion", json_string(search_ending_name(state.ending)));
    object = with(object, "confirmed", json_boolean(state.is_confirmed));
    object = with(object, "highest_passing", reference_json(study, state.pass));
    return with(object, "lowest_failing", reference_json(study, state.fail));
}

static json_t *sweep_json(const struct study *study)
{
    json_t *varied = json_array();
    json_t *knees = json_array();
    for (enum dimension dimension = 0; dimension < DIMENSION_COUNT; dimension++) {
        if (study_varies(study, dimension)) {
            varied = appended(varied, json_string(dimension_key(dimension)));
        }
    }
    for (size_t i = 0; i < study->count; i++) {
        if (study_singles_out(study, &study->points[i])) {
            knees = appended(knees, reference_json(study, &study->points[i]));
        }
    }
    return with(with(json_object(), "varied", varied), "knees", knees);
}

void study_write_json(const struct study *study, struct buffer *out)
{
    static const char *const endings[] = {"not_yet", "completion", "signal", "failure"};
    const char *kind = study->terms->is_search ? "search" : "sweep";
    json_t *points = json_array();
    for (size_t i = 0; i < study->count; i++) {
        points = appended(points, point_json(study, &study->points[i]));
    }
    json_t *root = with(json_object(), "format", json_integer(STUDY_FORMAT));
    root = with(root, "kind", json_string(kind));
    root = with(root, "throng_version", json_string(THRONG_VERSION));
    root = with(root, "seed", json_integer(study->plan->seed));
    root = with(root, "ended_by", json_string(endings[study->ending]));
    root = with(root, "failure",
                text_json(study->ending == STUDY_BROKEN_OFF ? study->breakage.message : ""));
    root = with(root, kind, study->terms->is_search ? search_json(study) : sweep_json(study));
    json_building_write(with(root, "points", points), out);
}

static void write_header(const struct study *study, struct buffer *out)
{
    csv_text(out, "number");
    for (enum dimension dimension = 0; dimension < DIMENSION_COUNT; dimension++) {
        csv_text(out, dimension_key(dimension));
    }
    buffer_printf(out, "seed,outcome,reason,window,%s,",
                  study->terms->is_search ? "highest_passing" : "knee");
    for (enum point_figure figure = 0; figure < POINT_FIGURE_COUNT; figure++) {
        csv_text(out, point_figure_name(figure));
    }
    for (size_t i = 0; i < study->goals->thresholds.count; i++) {
        csv_text(out, study->goals->thresholds.items[i]);
    }
    csv_end_row(out);
}

void study_write_csv(const struct study *study, struct buffer *out)
{
    write_header(study, out);
    for (const struct point *point = study->points; point < study->points + study->count; point++) {
        buffer_printf(out, "%zu,", study_number(study, point));
        for (size_t i = 0; i < DIMENSION_COUNT; i++) {
            csv_number(out, point->spot.at[i] > 0 ? point->spot.at[i] : NAN);
        }
        buffer_printf(out, "%" PRId64 ",%s,", point->seed, outcome_name(point->outcome));
        csv_text(out, point->reason.message);
        buffer_printf(out, "%s,%s,", point->is_steady ? "steady_state" : "whole_run",
                      study_singles_out(study, point) ? "true" : "false");
        for (size_t i = 0; i < POINT_FIGURE_COUNT; i++) {
            csv_number(out, point->figures[i]);
        }
        for (size_t i = 0; i < study->goals->thresholds.count; i++) {
            csv_number(out, point->thresholds[i].value);
        }
        csv_end_row(out);
    }
}
