#include "master/compare/comparison.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "master/analysis/findings.h"
#include "master/report/json_building.h"
#include "master/report/repeat_command.h"

#define MAX_KEYS_NAMED 12
#define FALSE_ALARM_SHARE 0.05
#define NORMAL_FACTOR 1.96 /* of the runs' own intervals */

static const char *const usual[] = {
    "requests_per_s", "output_tokens_per_s", "goodput_per_s", "error_rate",   "ttft_ms.mean",
    "ttft_ms.p50",    "ttft_ms.p99",         "tpot_ms.mean",  "tpot_ms.p99",  "itl_ms.p99",
    "e2e_ms.mean",    "e2e_ms.p50",          "e2e_ms.p99",    "task_ms.mean",
};

bool comparison_parse_figure(const char *text, struct compared_figure *figure, struct error *error)
{
    const struct measure *measure = &figure->measure;
    const char *way = text + strcspn(text, ":");
    if (!measure_parse((struct span){text, (size_t)(way - text)}, &figure->measure, error)) {
        return false;
    }
    if (measure->kind > MEASURE_PERCENTILE) {
        return error_set(
            error, "%s has no confidence interval; name a rate, share, cost, mean or percentile",
            measure->name);
    }
    struct span metric = {measure->name, measure->metric_size};
    bool is_higher = measure->figure ? measure->kind == MEASURE_RATE ||
                                           strcmp(measure->name, "goodput_share") == 0
                                     : span_is(metric, "tokens_per_s_per_user");
    bool is_known = measure->figure || is_higher || span_ends_with(metric, "_ms");
    figure->higher_is_better = *way ? strcmp(way, ":higher") == 0 : is_higher;
    return (*way ? figure->higher_is_better || strcmp(way, ":lower") == 0 : is_known) ||
           error_set(error, "say which way is better, as in %s:higher or %s:lower", measure->name,
                     measure->name);
}

static double number_or(const json_t *value, double fallback)
{
    return json_is_number(value) ? json_number_value(value) : fallback;
}

static double value_in(const json_t *window, const struct measure *measure)
{
    char head[MEASURE_NAME_CAPACITY];
    size_t size = strcspn(measure->name, ".");
    snprintf(head, sizeof head, "%.*s", (int)size, measure->name);
    const json_t *found =
        json_object_get(measure->figure ? window : json_object_get(window, "metrics"), head);
    return number_or(measure->name[size] ? json_object_get(found, measure->name + size + 1) : found,
                     NAN);
}

static struct bounds bounds_in(const json_t *window, const struct measure *measure)
{
    const json_t *found = json_object_get(json_object_get(window, "confidence"), measure->name);
    return json_is_object(found)
               ? (struct bounds){number_or(json_object_get(found, "low"), -INFINITY),
                                 number_or(json_object_get(found, "high"), INFINITY)}
               : (struct bounds){NAN, NAN};
}

/* Each side of the difference takes the two margins that push it that way (Zou and Donner's
 * method), so a lopsided interval stays so. */
static void bound(const json_t *const windows[2], struct difference *row)
{
    const struct measure *measure = &row->figure.measure;
    struct bounds before = bounds_in(windows[0], measure);
    struct bounds after = bounds_in(windows[1], measure);
    row->before = value_in(windows[0], measure);
    row->after = value_in(windows[1], measure);
    double rise = row->after - row->before;
    row->bounds.low = rise - hypot(row->after - after.low, before.high - row->before);
    row->bounds.high = rise + hypot(after.high - row->after, row->before - before.low);
    /* Without the bound that could show it worse, no change at all would be seen. */
    bool is_blind = isinf(row->figure.higher_is_better ? row->bounds.high : row->bounds.low) &&
                    row->bounds.low <= 0 && row->bounds.high >= 0;
    if (!isfinite(rise) || isnan(before.low) || isnan(after.low) || is_blind) {
        row->bounds = (struct bounds){NAN, NAN};
    }
}

/* A tail with too few samples is judged as far out as they allow. */
static bool find_lesser_tail(const json_t *const windows[2], const struct difference *row,
                             struct difference *lesser)
{
    static const int percents[] = {95, 90};
    const struct measure *measure = &row->figure.measure;
    for (size_t i = 0; i < COUNT_OF(percents) && measure->percent > percents[i]; i++) {
        char name[MEASURE_NAME_CAPACITY];
        snprintf(name, sizeof name, "%.*s.p%d", (int)measure->metric_size, measure->name,
                 percents[i]);
        *lesser =
            (struct difference){.figure = {measure_named(name), row->figure.higher_is_better}};
        bound(windows, lesser);
        if (!isnan(lesser->bounds.low)) {
            return true;
        }
    }
    return false;
}

/* Every figure is another chance of a false alarm. Returns how much wider each interval must be, so
 * that all together give one in FALSE_ALARM_SHARE of cases at most (Bonferroni's rule). */
static double widening_for(size_t figures)
{
    double deviations = NORMAL_FACTOR;
    while (erfc(deviations / M_SQRT2) / 2 * (double)figures > FALSE_ALARM_SHARE) {
        deviations += 0.01;
    }
    return deviations / NORMAL_FACTOR;
}

static void judge(double widening, double tolerance, struct difference *row)
{
    double rise = row->after - row->before;
    row->bounds.low = rise - widening * (rise - row->bounds.low);
    row->bounds.high = rise + widening * (row->bounds.high - rise);
    if (isnan(row->bounds.low)) {
        row->shift = SHIFT_NOT_JUDGED;
    } else if (row->bounds.low <= 0 && row->bounds.high >= 0) {
        row->shift = SHIFT_NOISE;
    } else if (fabs(rise) <= tolerance * fabs(row->before)) {
        row->shift = SHIFT_TOLERATED;
    } else {
        row->shift = (rise > 0) == row->figure.higher_is_better ? SHIFT_BETTER : SHIFT_WORSE;
    }
}

/* What leaves the load as it is. */
static bool is_beside_the_point(const char *key)
{
    static const char *const keys[] = {"seed",          "threshold",      "stop_on_miss",
                                       "until_precise", "max_error_rate", "metadata"};
    bool found = repeat_command_is_output(key);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        found |= strcmp(key, keys[i]) == 0;
    }
    return found;
}

static void append_setting(const json_t *value, struct buffer *out)
{
    struct buffer text = {0};
    char clean[48];
    json_building_append(value, &text);
    text_sanitize(clean, sizeof clean, buffer_span(&text));
    buffer_append_text(out, json_is_null(value) ? "unset" : clean);
    out->failed |= text.failed;
    buffer_free(&text);
}

/* A tool such as jq may have written 20.0 as 20. */
static bool is_same(const json_t *a, const json_t *b)
{
    return json_is_number(a) && json_is_number(b) ? json_number_value(a) == json_number_value(b)
                                                  : json_equal(a, b);
}

/* A key that only one has is of another command or release, and tells nothing. */
static void warn_of_plans(const json_t *before, const json_t *after, struct findings *warnings)
{
    struct buffer list = {0};
    size_t count = 0;
    const char *key;
    json_t *value;
    json_t *plan = json_object_get(before, "plan");
    json_object_foreach (plan, key, value) {
        const json_t *other = json_object_get(json_object_get(after, "plan"), key);
        if (other && !is_same(value, other) && !is_beside_the_point(key) &&
            ++count <= MAX_KEYS_NAMED) {
            buffer_printf(&list, "%s%.40s (", count > 1 ? ", " : "", key);
            append_setting(value, &list);
            buffer_append_text(&list, ", then ");
            append_setting(other, &list);
            buffer_append_text(&list, ")");
        }
    }
    if (count > 0) {
        findings_add(warnings, "The plans differ in %s%s.", buffer_text(&list),
                     count > MAX_KEYS_NAMED ? " and more" : "");
    }
    warnings->failed |= list.failed;
    buffer_free(&list);
}

static void check_side(const json_t *result, const char *side, struct findings *warnings,
                       struct findings *obstacles)
{
    const json_t *verdict = json_object_get(result, "verdict");
    const json_t *steady = json_object_get(result, "steady_state");
    const char *reason = json_string_value(json_array_get(json_object_get(verdict, "reasons"), 0));
    const char *because = json_string_value(json_object_get(result, "no_steady_state_because"));
    if (!json_is_true(json_object_get(verdict, "valid"))) {
        findings_add(obstacles, "The verdict of the run %s is invalid. %.400s", side,
                     reason ? reason : "");
    }
    if (!json_is_object(steady)) {
        findings_add(obstacles, "The run %s had no steady state: %.400s.", side,
                     because ? because : "no reason is given");
    } else if (!json_object_get(steady, "confidence")) {
        findings_add(
            obstacles,
            "The result %s has no confidence intervals; compare its record, or run it again.",
            side);
    } else if (!json_is_object(json_object_get(steady, "confidence"))) {
        findings_add(
            obstacles,
            "The steady state of the run %s is under %d s, too short for confidence intervals.",
            side, CONFIDENCE_LEAST_S);
    }
    double cut_off = number_or(json_object_get(json_object_get(steady, "requests"), "cut_off"), 0);
    if (cut_off > 0) {
        findings_add(warnings, "The run %s cut off %.0f requests, so its slowest are missing.",
                     side, cut_off);
    }
}

static void add_rows(const json_t *const windows[2], const struct text_list *figures,
                     struct comparison *comparison, struct findings *obstacles)
{
    size_t bounded = 0;
    for (size_t i = 0; i < (figures->count > 0 ? figures->count : COUNT_OF(usual)); i++) {
        struct difference row = {0};
        struct error error;
        if (!comparison_parse_figure(figures->count > 0 ? figures->items[i] : usual[i], &row.figure,
                                     &error)) {
            findings_add(obstacles, "%s.", error.message);
            continue;
        }
        bound(windows, &row);
        if (figures->count > 0 && isnan(row.bounds.low)) {
            findings_add(obstacles, "%s has no confidence interval in both runs.",
                         row.figure.measure.name);
        }
        if (figures->count > 0 || fabs(row.before) > 0 || fabs(row.after) > 0) {
            comparison->rows[comparison->count++] = row;
            bounded += !isnan(row.bounds.low);
        }
        struct difference lesser;
        if (figures->count == 0 && isnan(row.bounds.low) &&
            find_lesser_tail(windows, &row, &lesser)) {
            comparison->rows[comparison->count++] = lesser;
            bounded++;
        }
    }
    for (size_t i = 0; i < comparison->count; i++) {
        judge(widening_for(bounded), comparison->tolerance, &comparison->rows[i]);
    }
    if (bounded == 0 && comparison->obstacles.count == 0) {
        findings_add(obstacles, "No figure has a confidence interval in both runs.");
    }
}

/* A figure that is gone must not pass, but neither hide a regression that the others show. */
static void check_unjudged(const struct comparison *comparison, struct findings *warnings,
                           struct findings *obstacles)
{
    bool is_worse = comparison_regressions(comparison) > 0;
    struct buffer gone = {0};
    for (const struct difference *row = comparison->rows;
         row < comparison->rows + comparison->count; row++) {
        const char *name = row->figure.measure.name;
        if (!isnan(row->before) && isnan(row->after)) {
            buffer_printf(&gone, "%s%s", gone.size > 0 ? ", " : "", name);
        } else if (!is_worse && row->shift == SHIFT_NOT_JUDGED && !row->figure.higher_is_better &&
                   row->before > 0 && row->after >= 2 * row->before) {
            findings_add(warnings,
                         "%s is %.3g times what it was; it takes longer runs to judge that.", name,
                         row->after / row->before);
        }
    }
    if (gone.size > 0) {
        findings_add(is_worse ? warnings : obstacles, "The run after has no %.400s.",
                     buffer_text(&gone));
    }
    warnings->failed |= gone.failed;
    buffer_free(&gone);
}

bool comparison_make(const json_t *before, const json_t *after, const struct text_list *figures,
                     double tolerance, struct comparison *comparison)
{
    bool is_steady = json_is_object(json_object_get(before, "steady_state")) &&
                     json_is_object(json_object_get(after, "steady_state"));
    *comparison = (struct comparison){
        .window = is_steady ? "steady_state" : "whole_run",
        .tolerance = tolerance,
        .rows = calloc(figures->count + 2 * COUNT_OF(usual), sizeof *comparison->rows),
    };
    if (!comparison->rows) {
        return false;
    }
    const json_t *const windows[] = {json_object_get(before, comparison->window),
                                     json_object_get(after, comparison->window)};
    struct findings warnings = {.list = &comparison->warnings};
    struct findings obstacles = {.list = &comparison->obstacles};
    warn_of_plans(before, after, &warnings);
    check_side(before, "before", &warnings, &obstacles);
    check_side(after, "after", &warnings, &obstacles);
    add_rows(windows, figures, comparison, &obstacles);
    check_unjudged(comparison, &warnings, &obstacles);
    return !warnings.failed && !obstacles.failed;
}

void comparison_free(struct comparison *comparison)
{
    free(comparison->rows);
    text_list_free(&comparison->warnings);
    text_list_free(&comparison->obstacles);
}

size_t comparison_regressions(const struct comparison *comparison)
{
    size_t count = 0;
    for (size_t i = 0; i < comparison->count; i++) {
        count += comparison->rows[i].shift == SHIFT_WORSE;
    }
    return count;
}

enum exit_code comparison_exit_code(const struct comparison *comparison)
{
    if (comparison->obstacles.count > 0) {
        return EXIT_CODE_INCOMPLETE;
    }
    return comparison_regressions(comparison) > 0 ? EXIT_CODE_THRESHOLD_MISSED : EXIT_CODE_DONE;
}
