#include "master/analysis/warnings.h"

#include <inttypes.h>
#include <math.h>

#include "common/padded.h"
#include "master/analysis/confidence.h"
#include "master/analysis/findings.h"

/* Prompts are only about as long as planned, and a chat template adds a few tokens. */
#define PROMPT_TOLERANCE_SHARE 0.1
#define PROMPT_TOLERANCE_TOKENS 5
#define NOTABLE_SHARE_OF_REPLIES 0.01
#define NOTABLE_SHARE_OF_REPEATS 0.01
#define NEARLY_ALL 0.95
#define LETTERS 26

static void warn_of_cut_offs(const struct stats *whole, struct findings *warnings)
{
    const struct histogram *ages = stats_histogram(whole, SERIES_CUT_OFF_AGE_MS);
    if (ages) {
        findings_add(warnings,
                     "The end of the run%s cut off %" PRId64 " of the requests, the oldest after "
                     "%.3g s. They have no latency samples, so the slowest may be missing from the "
                     "percentiles. Raise --stop-timeout to wait for them.",
                     stats_count(whole, SERIES_ABANDONED_TASKS) > 0 ? ", or of a worker," : "",
                     histogram_moments(ages)->count, histogram_moments(ages)->max / 1000);
    }
}

static const char *advice_on_fit(const struct plan *plan)
{
    if (plan->dataset == DATASET_PADDED) {
        return " Random prompts can be fitted to the model.";
    }
    if (plan->names_tokenizer || plan->scale.sizing != SIZING_NOMINAL) {
        return "";
    }
    return plan_is_synthetic(plan) ? " --tokenizer or --calibrate fits the prompts to the model."
                                   : " --tokenizer fits the prompts to the model.";
}

static void warn_of_prompts(const struct result *result, struct findings *warnings)
{
    const struct plan *plan = result->plan;
    const struct window *whole = &result->whole_run;
    double requests = (double)stats_samples(whole->stats, SERIES_INPUT_TOKENS);
    bool has_planned_length = plan_is_synthetic(plan) || plan->dataset == DATASET_SONNET ||
                              plan->dataset == DATASET_PADDED;
    if (!has_planned_length || plan->script || plan->attached_kinds != 0 ||
        plan->prompt_chars > 0 || requests == 0) {
        return;
    }
    double planned = stats_total(whole->stats, SERIES_INPUT_PLANNED) / requests;
    double counted = window_sum(whole, SERIES_INPUT_TOKENS) / requests;
    if (fabs(counted - planned) > fmax(PROMPT_TOLERANCE_SHARE * planned,
                                       PROMPT_TOLERANCE_TOKENS * (double)plan_inputs(plan))) {
        findings_add(warnings,
                     "The server counted %.0f prompt tokens a request, not the %.0f planned%s. "
                     "The figures use the server's count.%s%s",
                     counted, planned, plan_is_trace(plan) ? "" : " (-p)",
                     plan->chat && counted > planned ? " A chat template adds to it." : "",
                     advice_on_fit(plan));
    }
}

/* No fewer than random prompts of the plan's length can have. */
static double most_openings(const struct plan *plan)
{
    if (plan->dataset == DATASET_PADDED) {
        return plan->randomize && plan->pad_token.count == 0
                   ? pow(LETTERS, (double)padded_words(plan))
                   : INFINITY;
    }
    if (plan->prompt_chars > 0) {
        return pow(LETTERS, (double)plan->prompt_chars);
    }
    return plan->words.count > 0 && plan->prompt_tokens > 0
               ? pow((double)plan->words.count,
                     (double)(plan->prompt_tokens -
                              (plan->adds_special_tokens ? 0 : plan->scale.special_tokens)))
               : INFINITY;
}

/* Draws from a whole file bring the samples in their order, so the highest tells how many came. */
static double different_draws(const struct plan *plan, int64_t prompts, int64_t samples)
{
    const plan_integers *drawn = &plan->drawn_samples;
    int64_t listed = plan->draw == DRAW_RANDOM ? min_i64(prompts, (int64_t)drawn->count) : 0;
    int64_t seen = 0;
    for (int64_t i = 0; i < listed; i++) {
        seen = max_i64(seen, drawn->items[i] + 1);
    }
    double chance_unseen = pow(1 - 1 / (double)samples, (double)(prompts - listed));
    return (double)samples - (double)(samples - seen) * chance_unseen;
}

static void warn_of_draws(const struct plan *plan, int64_t prompts, int64_t samples,
                          struct findings *warnings)
{
    /* Other traces get new text in every request. */
    bool repeats_text = plan_is_trace(plan) ? plan->dataset == DATASET_MOONCAKE : !plan->randomize;
    double different = round(different_draws(plan, prompts, samples));
    if (repeats_text && different < (1 - NOTABLE_SHARE_OF_REPEATS) * (double)prompts) {
        findings_add(warnings,
                     "%" PRId64 " samples were drawn with replacement (--draw), of which about "
                     "%.0f differed, so a cache may flatter the server.",
                     prompts, different);
    }
}

static void warn_of_repeats(const struct result *result, struct findings *warnings)
{
    const struct plan *plan = result->plan;
    int64_t samples = plan->dataset == DATASET_PADDED ? 1
                      : result->workload              ? result->workload->samples
                                                      : 0;
    int64_t prompts = plan->script ? stats_count(result->whole_run.stats, SERIES_SCRIPT_PROMPTS)
                                   : window_tasks(&result->whole_run) * plan_inputs(plan);
    prompts = plan->num_inputs > 0 ? min_i64(prompts, plan->num_inputs) : prompts;
    if ((double)prompts > most_openings(plan)) {
        findings_add(warnings,
                     "%" PRId64 " prompts were sent, but at most %.0f of that length can differ, "
                     "so a cache may flatter the server. Make them longer.",
                     prompts, most_openings(plan));
    }
    if (samples > 0 && plan->draw >= DRAW_RANDOM) {
        warn_of_draws(plan, prompts, samples, warnings);
        return;
    }
    if (samples == 0 || prompts <= samples || plan->randomize) {
        return;
    }
    if (plan->dataset == DATASET_MOONCAKE) {
        findings_add(warnings,
                     "%" PRId64 " prompts were sent from a trace of %" PRId64
                     ", so its blocks came again and a cache may flatter the server. "
                     "--prompt-randomize gives each pass through it new text.",
                     prompts, samples);
    } else if (plan->dataset != DATASET_SONNET && !plan_is_trace(plan)) {
        findings_add(warnings,
                     "%" PRId64 " prompts were sent, of which %" PRId64
                     " differed, so a cache may flatter the server.%s",
                     prompts, samples,
                     plan->work == WORK_TRANSCRIPTION ? ""
                                                      : " --prompt-randomize makes each one new.");
    }
}

static void warn_of_workload(const struct result *result, struct findings *warnings)
{
    const struct plan *plan = result->plan;
    const struct workload_facts *facts = result->workload;
    for (size_t i = 0; facts && i < facts->warnings.count; i++) {
        findings_add(warnings, "%s", facts->warnings.items[i]);
    }
    warn_of_repeats(result, warnings);
    if (result->wanted_calibration && plan_is_synthetic(plan) &&
        plan->scale.sizing == SIZING_NOMINAL) {
        findings_add(
            warnings,
            "The server gave no counts to fit the prompts by, so their lengths are only nominal.");
    }
}

static void warn_of_lengths(const struct result *result, struct findings *warnings)
{
    const struct stats *whole = result->whole_run.stats;
    int64_t ok = stats_samples(whole, SERIES_OUTPUT_TOKENS);
    double notable = NOTABLE_SHARE_OF_REPLIES * (double)ok;
    if (stats_total(whole, SERIES_SHORT_REPLIES) > notable) {
        findings_add(warnings,
                     "%" PRId64 " of %" PRId64 " replies were shorter than asked (-o), so the load "
                     "was lighter than planned.%s",
                     stats_count(whole, SERIES_SHORT_REPLIES), ok,
                     result->plan->ignore_eos
                         ? " Only some servers can be made to fill the length; see --provider."
                         : "");
    }
    int64_t unanswered =
        stats_samples(whole, SERIES_TTFT_MS) - stats_samples(whole, SERIES_FIRST_ANSWER_MS);
    if ((double)unanswered > notable) {
        findings_add(warnings,
                     "%" PRId64 " of %" PRId64
                     " replies ended while still reasoning, so the time to the first answer token "
                     "leaves out the slowest. Raise -o.",
                     unanswered, ok);
    }
    /* Of replies that come whole, only the counts tell. */
    bool lacks_answers = (double)unanswered > notable ||
                         window_sum(&result->whole_run, SERIES_REASONING_TOKENS) >
                             NEARLY_ALL * window_sum(&result->whole_run, SERIES_OUTPUT_TOKENS);
    if (result->plan->turns > 1 && lacks_answers) {
        findings_add(warnings,
                     "A conversation carries no reasoning forward, so replies with little or no "
                     "answer left the context of later turns shorter than -o suggests. Raise -o.");
    }
    if (stats_total(whole, SERIES_LONG_REPLIES) > notable) {
        findings_add(warnings,
                     "%" PRId64 " of %" PRId64
                     " replies were longer than asked (-o). The server may "
                     "know the limit by another name; see --provider.",
                     stats_count(whole, SERIES_LONG_REPLIES), ok);
    }
}

static void warn_of_estimates(const struct result *result, struct findings *warnings)
{
    const struct stats *whole = result->whole_run.stats;
    int64_t ok = stats_count(whole, SERIES_OK);
    bool were_streamed = stats_samples(whole, SERIES_TTFT_MS) > 0;
    if (stats_count(whole, SERIES_OUTPUT_ESTIMATED) > 0) {
        findings_add(warnings,
                     "Output tokens are estimated, %s, for %" PRId64 " of %" PRId64
                     " replies that came without usage. The true count may be much %s%s.",
                     were_streamed ? "at one an event" : "from the cap or at four characters each",
                     stats_count(whole, SERIES_OUTPUT_ESTIMATED), ok,
                     were_streamed ? "higher" : "higher or lower",
                     result->plan->names_tokenizer ? "" : "; --tokenizer finds it");
    }
    if (stats_count(whole, SERIES_INPUT_ESTIMATED) > 0) {
        findings_add(warnings,
                     "Input tokens are estimated, as planned, for %" PRId64 " of %" PRId64
                     " replies that came without a count of tokens.",
                     stats_count(whole, SERIES_INPUT_ESTIMATED), ok);
    }
}

static void warn_of_delivery(const struct result *result, struct findings *warnings)
{
    const struct stats *whole = result->whole_run.stats;
    int64_t untimed = stats_count(whole, SERIES_UNTIMED_REPLIES);
    if (untimed > 0) {
        findings_add(warnings,
                     "There is no time to first token for %" PRId64
                     " of the replies, because they came "
                     "whole instead of streamed, or none of their tokens had text.",
                     untimed);
    }
    if (result->refused_messages > 0) {
        findings_add(warnings,
                     "The master refused %" PRId64
                     " of the messages that it got, as malformed or of "
                     "another protocol version. Run the same release everywhere.",
                     result->refused_messages);
    }
}

static void warn_of_warmups(const struct result *result, struct findings *warnings)
{
    if (result->failed_warmups > 0) {
        findings_add(warnings, "%" PRId64 " of %" PRId64 " warm-up requests failed (%s).",
                     result->failed_warmups, result->plan->num_warmups, result->warmup_failure);
    }
}

static void warn_of_script(const struct result *result, struct findings *warnings)
{
    const struct stats *whole = result->whole_run.stats;
    int64_t unfinished = stats_count(whole, SERIES_SCRIPT_TASKS) -
                         stats_count(whole, SERIES_FAILED_TASKS) -
                         stats_samples(whole, SERIES_TASK_MS);
    if (unfinished > 0) {
        findings_add(warnings,
                     "%" PRId64 " of the tasks did not finish, so the longest may be missing from "
                     "their figures. Raise --stop-timeout to wait for them.",
                     unfinished);
    }
    if (catalog_labels(result->catalog, LABEL_NAME)->count > SERIES_MAX_NAMES) {
        findings_add(warnings,
                     "Requests had more than %d names. The rest count as " SERIES_OTHER_NAMES
                     ", which with several workers may also hold some of the listed ones. Group "
                     "paths that hold ids with the option name.",
                     SERIES_MAX_NAMES);
    }
    struct series_key key = {.name = span_of(SERIES_OTHER_CUSTOM)};
    bool has_others = false;
    for (size_t unused; key.kind <= SERIES_GAUGE; key.kind++) {
        has_others |= catalog_find(result->catalog, &key, &unused);
    }
    if (has_others) {
        findings_add(warnings,
                     "The workers had more than %d custom metrics between them, and the rest are "
                     "left out. Keep ids and the like out of their names.",
                     SERIES_MAX_CUSTOM);
    }
}

static void warn_of_steering(const struct result *result, struct findings *warnings)
{
    for (size_t i = 0; i < result->steering_count; i++) {
        if (result->steerings[i].kind != STEERING_RESET) {
            findings_add(warnings, "The load was changed during the run, so the figures of the "
                                   "whole run mix different loads, and any pause counts as time.");
            return;
        }
    }
}

bool warnings_of_chosen_window(struct result *result)
{
    struct findings warnings = {.list = &result->warnings};
    const struct window *window = &result->steady_state;
    bool is_paused = false;
    bool has_change = false;
    for (size_t i = 0; i < result->steering_count; i++) {
        struct steering steering = result->steerings[i];
        if (steering.run_ns <= window->start_ns) {
            is_paused =
                steering.kind == STEERING_PAUSE || (is_paused && steering.kind != STEERING_RESUME);
        } else if (steering.run_ns < window->start_ns + window->duration_ns) {
            has_change |= steering.kind != STEERING_RESET;
        }
    }
    if (is_paused || has_change) {
        findings_add(&warnings, "The chosen window holds a pause or a change of the load, so its "
                                "figures are not those of one load.");
    }
    return !warnings.failed;
}

static void warn_of_precision(const struct result *result, struct findings *warnings)
{
    double asked = result->goals.precision;
    double margin = asked > 0 ? confidence_headline_margin(result) : 0;
    if (isnan(margin)) {
        findings_add(warnings,
                     "The run ended without the steady state that --until-precise needs.");
    } else if (margin > asked) {
        findings_add(warnings,
                     "The run ended with figures that are precise to %.2g%%, and not to the %g%% "
                     "of --until-precise.",
                     100 * margin, 100 * asked);
    }
}

bool warnings_gather(struct result *result)
{
    struct findings warnings = {.list = &result->warnings};
    warn_of_steering(result, &warnings);
    warn_of_precision(result, &warnings);
    warn_of_cut_offs(result->whole_run.stats, &warnings);
    warn_of_script(result, &warnings);
    warn_of_workload(result, &warnings);
    warn_of_prompts(result, &warnings);
    warn_of_lengths(result, &warnings);
    warn_of_estimates(result, &warnings);
    warn_of_delivery(result, &warnings);
    warn_of_warmups(result, &warnings);
    return !warnings.failed;
}
