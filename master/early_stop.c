/* Ends a run whose answer is known: a threshold is missed, or the figures are precise enough. */
#include <math.h>

#include "master/analysis/confidence.h"
#include "master/analysis/threshold.h"
#include "master/coordinator_inside.h"

/* Every look is another chance to be wrong, so a finding must last for some looks in a row. */
#define LOOKS_IN_A_ROW 3
#define LEAST_WINDOW_FOR_PRECISION_NS (20 * NS_PER_S)
/* The window gains a few seconds before sending stops. */
#define PRECISION_RESERVE 0.9
/* An overloaded server never reaches steady state, but a warm-up may be slow as well. */
#define WARM_UP_PATIENCE_NS (30 * NS_PER_S)

/* A rate has yet to rise while the load does, and that of a whole run lacks what is in flight. */
static bool has_level_load(const struct steady_detector *steady, const struct result *result)
{
    return result->steady_state.stats && result->plan->stages.count == 0 &&
           steady->start >= steady->full_from;
}

/* Requests in flight count as lost so far, and may yet add to what must be high. */
static bool may_be_met(const struct threshold *threshold, const struct window *window, double value)
{
    enum measure_kind kind = threshold->measure.kind;
    double sent = stats_total(window->stats, SERIES_SENT);
    double open = (double)window_lost(window);
    bool may_rise = !threshold->is_upper && open > 0 &&
                    (kind == MEASURE_RATE || kind == MEASURE_SHARE || kind == MEASURE_TOTAL);
    return threshold_allows(threshold, value) ||
           (may_rise &&
            (open >= sent || threshold_allows(threshold, value * sent / (sent - open))));
}

static bool is_past_hope(const struct steady_detector *steady, const struct result *result,
                         const struct threshold_result *found)
{
    struct threshold threshold;
    struct error error;
    if (found->is_met || isnan(found->value) || !threshold_parse(found->text, &threshold, &error) ||
        strcmp(threshold.measure.name, "requests.lost") == 0) {
        return false;
    }
    enum measure_kind kind = threshold.measure.kind;
    bool grows = kind == MEASURE_TOTAL || kind == MEASURE_MAX;
    if (grows && threshold.is_upper) {
        return true;
    }
    const struct window *window = found->window;
    if (threshold.is_of_stage) {
        return window != &result->stages[result->stage_count - 1].window &&
               !may_be_met(&threshold, window, found->value);
    }
    if (grows ||
        ((kind == MEASURE_RATE || kind == MEASURE_COST) && !has_level_load(steady, result))) {
        return false;
    }
    if (isnan(found->low)) {
        return window->duration_ns >= WARM_UP_PATIENCE_NS &&
               !may_be_met(&threshold, window, found->value);
    }
    return !may_be_met(&threshold, window, found->low) &&
           !may_be_met(&threshold, window, found->high);
}

static char *find_hopeless(const struct coordinator *coordinator, const struct result *result)
{
    const struct steady_detector *steady = &coordinator->tally.steady;
    int64_t waited_ns = result->whole_run.duration_ns - steady->not_before * INTERVAL_NS;
    bool is_warm = result->steady_state.stats || steady->rule.mode == STEADY_OFF ||
                   (steady->start < 0 && waited_ns >= WARM_UP_PATIENCE_NS);
    for (size_t i = 0; is_warm && i < result->threshold_count; i++) {
        if (is_past_hope(steady, result, &result->thresholds[i])) {
            return result->goals.thresholds.items[i];
        }
    }
    return NULL;
}

void early_stop_review(struct coordinator *coordinator, const struct result *so_far)
{
    const struct goals *goals = &so_far->goals;
    char *hopeless = goals->stops_on_miss ? find_hopeless(coordinator, so_far) : NULL;
    bool is_precise = goals->precision > 0 &&
                      so_far->steady_state.duration_ns >= LEAST_WINDOW_FOR_PRECISION_NS &&
                      confidence_headline_margin(so_far) <= PRECISION_RESERVE * goals->precision;
    coordinator->hopeless_looks = hopeless ? coordinator->hopeless_looks + 1 : 0;
    coordinator->precise_looks = is_precise ? coordinator->precise_looks + 1 : 0;
    if (coordinator->hopeless_looks >= LOOKS_IN_A_ROW &&
        coordinator_stop_early(coordinator, ENDED_BY_THRESHOLD)) {
        coordinator->stopping_threshold = hopeless;
        tally_keep_window(&coordinator->tally);
        coordinator_note(coordinator, "Stopping: %s is missed.", hopeless);
    } else if (coordinator->precise_looks >= LOOKS_IN_A_ROW &&
               coordinator_stop_early(coordinator, ENDED_BY_PRECISION)) {
        tally_keep_window(&coordinator->tally);
        coordinator_note(coordinator, "Stopping: the figures are precise to %g%%.",
                         100 * goals->precision);
    }
}
