#include "cli/goal_options.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/load/load_options.h"
#include "cli/options/spelling.h"
#include "master/analysis/threshold.h"

static bool parse_threshold(const struct option *option, const char *text, void *field,
                            struct error *error)
{
    (void)option;
    struct text_list *texts = field;
    struct threshold threshold;
    if (texts->count == THRESHOLD_MAX_COUNT) {
        return error_set(error, "a run takes at most %d", THRESHOLD_MAX_COUNT);
    }
    return option_check_line(text, error) && threshold_parse(text, &threshold, error) &&
           (text_list_add(texts, span_of(text)) || error_out_of_memory(error));
}

static const struct option_type threshold_type = {
    .placeholder = "LIMIT",
    .parse = parse_threshold,
    .record = option_record_texts,
    .release = option_release_texts,
    .repeats = true,
};

static const struct option goal_options[] = {
    {
        .name = "threshold",
        .type = &threshold_type,
        .offset = offsetof(struct goals, thresholds),
        .help = "Exit with 3 unless a figure is within this limit, as in 'ttft_ms.p99<300' or "
                "'error_rate<1%'; may be repeated",
    },
    {
        .name = "machine-cost",
        .type = &option_real,
        .offset = offsetof(struct goals, machine_cost_per_h),
        .placeholder = "PER_HOUR",
        .max = "1e12",
        .help = "What all of the server's machines cost for an hour, to report the cost of a "
                "million tokens",
    },
};

const struct option_section goal_section = OPTION_SECTION("Goals", goal_options);

static const struct option early_stop_options[] = {
    {
        .name = "stop-on-miss",
        .type = &option_switch,
        .offset = offsetof(struct goals, stops_on_miss),
        .help = "End the run as soon as a threshold is missed beyond doubt",
    },
    {
        .name = "until-precise",
        .type = &option_fraction,
        .offset = offsetof(struct goals, precision),
        .help =
            "End the run once its rates and mean latencies are known to within this share, as in "
            "2%; -t then is the longest that it may take",
    },
};

const struct option_section early_stop_section = OPTION_SECTION("Ending early", early_stop_options);

static const struct {
    const char *name;
    size_t offset;
} limits[] = {
    {"ttft", offsetof(struct plan, goodput_ttft_ms)},
    {"tpot", offsetof(struct plan, goodput_tpot_ms)},
    {"e2e", offsetof(struct plan, goodput_e2e_ms)},
    {"e2el", offsetof(struct plan, goodput_e2e_ms)}, /* as vLLM spells it */
};

#define OWN_SPELLINGS 3
#define GOODPUT_SEPARATORS ", "

static bool take_limit(const char **text, struct plan *plan, struct error *error)
{
    size_t size = strcspn(*text, ":=");
    size_t at = 0;
    while (at < COUNT_OF(limits) &&
           !span_is_in_any_case((struct span){*text, size}, limits[at].name)) {
        at++;
    }
    char *end = NULL;
    double limit_ms = at < COUNT_OF(limits) && (*text)[size] ? strtod(*text + size + 1, &end) : 0;
    size_t unit_size = end ? strcspn(end, GOODPUT_SEPARATORS) : 0;
    struct span unit = {end, unit_size};
    if (!(limit_ms > 0 && limit_ms < 1e12) ||
        (unit_size > 0 && !span_is(unit, "ms") && !span_is(unit, "s"))) {
        return error_set(
            error,
            "give any of ttft, tpot and e2e with a limit in milliseconds, as in ttft:200 tpot:50");
    }
    *(double *)(void *)((char *)plan + limits[at].offset) =
        span_is(unit, "s") ? 1000 * limit_ms : limit_ms;
    *text = end + unit_size;
    return true;
}

/* A config file's mapping comes as "KEY: VALUE". */
static bool parse_goodput(const struct option *option, const char *text, void *field,
                          struct error *error)
{
    (void)option;
    do {
        text += strspn(text, GOODPUT_SEPARATORS);
        if (!take_limit(&text, CONTAINER_OF(field, struct plan, goodput_ttft_ms), error)) {
            return false;
        }
    } while (text[strspn(text, GOODPUT_SEPARATORS)] != '\0');
    return true;
}

static json_t *record_goodput(const struct option *option, const void *field)
{
    (void)option;
    const char *plan = (const char *)field - offsetof(struct plan, goodput_ttft_ms);
    json_t *array = json_array();
    for (size_t i = 0; array && i < OWN_SPELLINGS; i++) {
        double limit_ms = *(const double *)(const void *)(plan + limits[i].offset);
        if (limit_ms > 0 &&
            json_array_append_new(array, json_sprintf("%s:%.15g", limits[i].name, limit_ms)) != 0) {
            json_decref(array);
            array = NULL;
        }
    }
    return array;
}

static const struct option_type goodput_type = {
    .placeholder = "NAME:MS",
    .parse = parse_goodput,
    .record = record_goodput,
    .repeats = true,
    .takes_words = true,
};

static const struct option goodput_options[] = {
    {
        .name = "goodput",
        .type = &goodput_type,
        .offset = offsetof(struct load_settings, plan.goodput_ttft_ms),
        .help =
            "Report the rate and the share of requests that are within all of these limits, as in "
            "--goodput ttft:200 tpot:50 e2e:5000",
    },
};

const struct option_section goodput_section = OPTION_SECTION("Goodput", goodput_options);

static bool refuse_metric(const struct measure *measure, const struct catalog *catalog,
                          struct error *error)
{
    char metric[MEASURE_NAME_CAPACITY];
    snprintf(metric, sizeof metric, "%.*s", (int)measure->metric_size, measure->name);
    struct spelling spelling = {.written = metric};
    for (size_t series = 0; series < SERIES_BUILT_IN_COUNT; series++) {
        if (catalog_key(catalog, series)->kind == SERIES_HISTOGRAM) {
            spelling_consider(&spelling, catalog_key(catalog, series)->name.data);
        }
    }
    if (spelling.best && strcmp(spelling.best, metric) != 0) {
        return error_set(error, "there is no metric %s; did you mean %s?", metric, spelling.best);
    }
    return error_set(error,
                     "there is no figure %s; the metrics of a result, such as ttft_ms, tpot_ms and "
                     "e2e_ms, have count, mean, sd, min, max and percentiles",
                     measure->name);
}

/* What is sure to have no value would cost a whole run to find out. */
static bool check_threshold(const struct threshold *threshold, const struct load_settings *settings,
                            const struct catalog *catalog, struct error *error)
{
    const struct measure *measure = &threshold->measure;
    if (span_starts_with(span_of(measure->name), "goodput_") && measure->figure &&
        !plan_has_goodput(&settings->plan)) {
        return error_set(error, "%s needs --goodput", measure->name);
    }
    if (measure->kind == MEASURE_COST && settings->master.goals.machine_cost_per_h == 0) {
        return error_set(error, "%s needs --machine-cost", measure->name);
    }
    const struct plan *plan = &settings->plan;
    if (!plan->script && span_starts_with(span_of(measure->name), "tasks.") && measure->figure) {
        return error_set(error, "%s needs a script", measure->name);
    }
    if (threshold->is_of_stage && !threshold_has_stage(threshold, plan)) {
        return error_set(error, "--stages has no stage %.*s", (int)threshold->part.size,
                         threshold->part.data);
    }
    return plan->script || measure_exists(measure, catalog) ||
           refuse_metric(measure, catalog, error);
}

static bool check_thresholds(struct options *options, struct error *error)
{
    struct load_settings *settings = options_settings(options);
    struct goals *goals = &settings->master.goals;
    struct catalog *catalog = catalog_new();
    bool ok = catalog || error_out_of_memory(error);
    bool limits_requests = false;
    bool limits_tasks = false;
    for (size_t i = 0; ok && i < goals->thresholds.count; i++) {
        struct threshold threshold;
        ok = (threshold_parse(goals->thresholds.items[i], &threshold, error) &&
              check_threshold(&threshold, settings, catalog, error)) ||
             options_blame(options, "threshold", error);
        limits_requests |= threshold_limits_errors(&threshold);
        limits_tasks |= threshold.is_upper && strcmp(threshold.measure.name, "tasks.failed") == 0;
    }
    catalog_destroy(&catalog);
    /* Whoever sets a limit on failed requests expects some, but no broken script. */
    ok = ok && (!limits_requests || options_imply(options, "max-error-rate", "1", error));
    goals->forbids_script_errors =
        limits_requests && !limits_tasks && settings->master.max_error_rate == 1;
    return ok;
}

bool goal_options_finish(struct options *options, struct error *error)
{
    const struct load_settings *settings = options_settings(options);
    const struct plan *plan = &settings->plan;
    const struct goals *goals = &settings->master.goals;
    if ((plan->goodput_ttft_ms > 0 || plan->goodput_tpot_ms > 0) && !plan->script &&
        !(plan->stream && plan_yields_text(plan))) {
        return error_set(error,
                         "%s: only a streamed reply has a ttft and a tpot; set a limit on e2e",
                         options_origin(options, "goodput"));
    }
    if (goals->stops_on_miss && goals->thresholds.count == 0) {
        return error_set(error, "%s needs a --threshold", options_origin(options, "stop-on-miss"));
    }
    if (options_given(options, "until-precise") && goals->precision == 0) {
        return error_set(error, "%s: no run is exact; give a share such as 2%%",
                         options_origin(options, "until-precise"));
    }
    if (goals->precision > 0 &&
        (settings->master.steady.mode == STEADY_OFF || plan->stages.count > 0)) {
        return error_set(
            error,
            "%s needs a steady state, so it goes with neither --stages nor --steady-state off",
            options_origin(options, "until-precise"));
    }
    return check_thresholds(options, error);
}
