#include "master/analysis/threshold.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "master/analysis/confidence.h"

#define SPACES " \t"

static struct span trimmed(const char *from, const char *until)
{
    return span_trim((struct span){from, (size_t)(until - from)}, SPACES);
}

static bool parse_part(const char *open, const char *close, struct threshold *threshold,
                       struct error *error)
{
    const char *equals = memchr(open, '=', (size_t)(close - open));
    struct span key = trimmed(open + 1, equals ? equals : close);
    threshold->part = trimmed(equals ? equals + 1 : close, close);
    threshold->is_of_stage = span_is(key, "stage");
    while (threshold->label < LABEL_MESSAGE && !span_is(key, series_label_name(threshold->label))) {
        threshold->label++;
    }
    return (threshold->part.size > 0 &&
            (threshold->is_of_stage || threshold->label < LABEL_MESSAGE)) ||
           error_set(error,
                     "braces take one model, turn, user_class, name or stage, as in {name=login}");
}

static bool parse_limit(const char *text, struct threshold *threshold, struct error *error)
{
    const struct measure *measure = &threshold->measure;
    bool is_time = span_ends_with((struct span){measure->name, measure->metric_size}, "_ms") &&
                   measure->kind != MEASURE_TOTAL;
    char *end;
    threshold->limit = strtod(text, &end);
    struct span unit = trimmed(end, end + strlen(end));
    if (end == text || isnan(threshold->limit)) {
        return error_set(error, "a number must follow the comparison, as in 'ttft_ms.p99<300'");
    }
    if (span_is(unit, "%") && !is_time && measure->kind != MEASURE_TOTAL) {
        threshold->limit /= 100;
    } else if (span_is(unit, "s") && is_time) {
        threshold->limit *= 1000;
    } else if (unit.size > 0 && !(span_is(unit, "ms") && is_time)) {
        return error_set(error, "the limit of %s is a plain number%s", measure->name,
                         is_time                          ? ", or has ms or s"
                         : measure->kind == MEASURE_SHARE ? ", or has %"
                                                          : "");
    }
    if (!isfinite(threshold->limit)) {
        return error_set(error, "the limit is too large");
    }
    return measure->kind != MEASURE_SHARE || threshold->limit <= 1 ||
           error_set(error, "%s is a share from 0 to 1; write it like 0.05 or 5%%", measure->name);
}

bool threshold_parse(const char *text, struct threshold *threshold, struct error *error)
{
    const char *open = strchr(text, '{');
    const char *close = open ? strrchr(open, '}') : NULL;
    const char *comparison = strpbrk(close ? close : text, "<>");
    *threshold = (struct threshold){0};
    if (!comparison || (open && !close) || (close && trimmed(close + 1, comparison).size > 0)) {
        return error_set(error, "write a figure, then <, <=, > or >=, then a number, all in "
                                "quotes, as in 'ttft_ms.p99<300'");
    }
    threshold->is_upper = comparison[0] == '<';
    threshold->allows_equal = comparison[1] == '=';
    return measure_parse(trimmed(text, open ? open : comparison), &threshold->measure, error) &&
           (!open || parse_part(open, close, threshold, error)) &&
           parse_limit(comparison + 1 + threshold->allows_equal, threshold, error);
}

bool threshold_allows(const struct threshold *threshold, double value)
{
    /* 7 of 100 equal 7%, though not in binary. */
    if (fabs(value - threshold->limit) <= fabs(threshold->limit) * 1e-12) {
        return threshold->allows_equal;
    }
    return threshold->is_upper ? value < threshold->limit : value > threshold->limit;
}

/* A part's label is sanitized, and so is a threshold that comes from a record. */
static bool is_named(const struct threshold *threshold, const char *name)
{
    char asked[SERIES_MAX_TEXT_BYTES + 1];
    char given[SERIES_MAX_TEXT_BYTES + 1];
    text_sanitize(asked, sizeof asked, threshold->part);
    text_sanitize(given, sizeof given, span_of(name));
    return strcmp(asked, given) == 0;
}

/* A name goes before a number. */
static bool is_of_stage(const struct threshold *threshold, const struct plan *plan, size_t index)
{
    char number[24];
    snprintf(number, sizeof number, "%zu", index + 1);
    for (size_t i = 0; i < plan->stages.count; i++) {
        if (is_named(threshold, plan->stages.items[i].name)) {
            return is_named(threshold, plan->stages.items[index].name);
        }
    }
    return is_named(threshold, number);
}

bool threshold_has_stage(const struct threshold *threshold, const struct plan *plan)
{
    bool has = false;
    for (size_t i = 0; i < plan->stages.count; i++) {
        has |= is_of_stage(threshold, plan, i);
    }
    return has;
}

/* NULL if the run has no such part. */
static const struct window *part_for(const struct threshold *threshold, const struct result *result)
{
    const struct plan *plan = result->plan;
    if (threshold->part.size == 0 ||
        (threshold->label == LABEL_MODEL && plan->models.count == 1 && !plan->script &&
         is_named(threshold, plan->models.items[0]))) {
        return result_main_window(result);
    }
    const struct breakdown *breakdown = result_main_breakdown(result, threshold->label);
    for (size_t i = 0; i < breakdown->count; i++) {
        if (is_named(threshold, breakdown->parts[i].label)) {
            return &breakdown->parts[i].window;
        }
    }
    return NULL;
}

/* How many requests were cut off while they still waited for what the metric times. */
static double cut_off_waiting(const struct measure *measure, const struct window *window)
{
    struct span name = span_of(measure->name);
    if (span_starts_with(name, "e2e_ms.") || span_starts_with(name, "e2e_from_due_ms.")) {
        return stats_total(window->stats, SERIES_CUT_OFF);
    }
    bool is_of_first = span_starts_with(name, "ttft_ms.") ||
                       span_starts_with(name, "ttft_from_due_ms.") ||
                       span_starts_with(name, "first_answer_token_ms.");
    return is_of_first ? stats_total(window->stats, SERIES_CUT_OFF_SILENT) : 0;
}

/* Requests that were cut off have no sample, but those that were past the limit by then are known
 * to miss it. Returns whether there are enough of them to break a threshold that the samples meet.
 * Where only some of them count, those are taken to be the youngest. */
static bool cut_offs_break(const struct threshold *threshold, const struct result *result,
                           const struct window *window)
{
    const struct measure *measure = &threshold->measure;
    const struct histogram *samples = measure_histogram(measure, result, window);
    const struct histogram *ages = stats_histogram(window->stats, SERIES_CUT_OFF_AGE_MS);
    double waiting = cut_off_waiting(measure, window);
    if (!samples || !ages || !threshold->is_upper || waiting == 0) {
        return false;
    }
    const struct moments *ok = histogram_moments(samples);
    const struct moments *cut = histogram_moments(ages);
    int64_t ok_within;
    int64_t cut_within;
    histogram_count_up_to(samples, &threshold->limit, 1, &ok_within);
    histogram_count_up_to(ages, &threshold->limit, 1, &cut_within);
    double all = (double)ok->count + waiting;
    double beyond = fmax(waiting - (double)cut_within, 0);
    double waited = fmax(cut->sum - ((double)cut->count - waiting) * cut->max, waiting * cut->min);
    switch (measure->kind) {
    case MEASURE_PERCENTILE:
        return beyond > 0 &&
               (double)ok_within + waiting - beyond < all * measure->percent / 100 - 1e-9;
    case MEASURE_MEAN:
        return !threshold_allows(threshold, (ok->sum + waited) / all);
    default:
        return measure->kind == MEASURE_MAX && beyond > 0;
    }
}

bool threshold_limits_errors(const struct threshold *threshold)
{
    return threshold->is_upper && threshold->part.size == 0 &&
           (strcmp(threshold->measure.name, "error_rate") == 0 ||
            strcmp(threshold->measure.name, "requests.failed") == 0);
}

static const char *judge_value(const struct threshold *threshold, const struct result *result,
                               const struct window *window, struct threshold_result *found)
{
    const struct measure *measure = &threshold->measure;
    const struct histogram *histogram = measure_histogram(measure, result, window);
    struct bounds bounds = confidence_of(measure, result, window);
    found->window = window;
    found->value = measure_value(measure, result, window);
    found->low = bounds.low;
    found->high = bounds.high;
    found->is_met = threshold_allows(threshold, found->value);
    if (isnan(found->value)) {
        return measure_exists(measure, result->catalog) ? "it has no value"
                                                        : "the run has no such figure";
    }
    if (found->is_met && cut_offs_break(threshold, result, window)) {
        found->is_met = false;
        return "too many requests were cut off beyond the limit";
    }
    /* It takes the place of --max-error-rate, which would have seen the warm-up as well. */
    if (found->is_met && threshold_limits_errors(threshold) &&
        !threshold_allows(threshold, measure_value(measure, result, &result->whole_run))) {
        return "but the whole run misses it";
    }
    bool is_close =
        threshold_allows(threshold, bounds.low) != threshold_allows(threshold, bounds.high);
    if ((is_close || isnan(bounds.low)) && measure->kind == MEASURE_PERCENTILE &&
        confidence_has_few_samples(histogram_moments(histogram)->count, measure->percent)) {
        return "too few samples to be sure";
    }
    return is_close ? "within noise of the limit" : "";
}

static const char *judge_in(const struct threshold *threshold, const struct result *result,
                            const struct window *window, struct threshold_result *found)
{
    *found = (struct threshold_result){.text = found->text, .value = NAN, .low = NAN, .high = NAN};
    return window ? judge_value(threshold, result, window, found) : "the run has no such part";
}

/* Stages may share a name. The first of them that misses it is shown, or else the last. */
static const char *judge_stages(const struct threshold *threshold, const struct result *result,
                                struct threshold_result *found)
{
    const char *remark = judge_in(threshold, result, NULL, found);
    for (size_t i = 0; i < result->plan->stages.count; i++) {
        if (is_of_stage(threshold, result->plan, i)) {
            remark = judge_in(threshold, result,
                              i < result->stage_count ? &result->stages[i].window : NULL, found);
            if (!found->is_met) {
                break;
            }
        }
    }
    return remark;
}

static void judge(const char *text, const struct result *result, struct threshold_result *found)
{
    struct threshold threshold;
    struct error error;
    *found = (struct threshold_result){.text = text, .value = NAN, .low = NAN, .high = NAN};
    const char *remark = "it cannot be read";
    if (threshold_parse(text, &threshold, &error)) {
        remark = threshold.is_of_stage
                     ? judge_stages(&threshold, result, found)
                     : judge_in(&threshold, result, part_for(&threshold, result), found);
    }
    if (result->stopping_threshold && !result->window_was_chosen &&
        strcmp(result->stopping_threshold, text) == 0) {
        found->is_met = false;
        remark = "it stopped the run";
    }
    found->remark = remark;
}

bool threshold_judge_all(struct result *result)
{
    const struct text_list *texts = &result->goals.thresholds;
    free(result->thresholds);
    result->thresholds = calloc(texts->count + 1, sizeof *result->thresholds);
    result->threshold_count = result->thresholds ? texts->count : 0;
    for (size_t i = 0; i < result->threshold_count; i++) {
        judge(texts->items[i], result, &result->thresholds[i]);
    }
    return result->thresholds != NULL;
}
