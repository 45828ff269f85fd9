/* What a sweep or a search found, in sentences. */
#include <inttypes.h>
#include <math.h>

#include "master/capacity/report/study_report.h"
#include "master/report/answers.h"
#include "master/report/wording.h"

void study_announce(const struct study *study, const struct spot *spot, struct buffer *out)
{
    const struct campaign_terms *terms = study->terms;
    const char *aside = "";
    buffer_printf(out, "%s %zu", terms->is_search ? "Probe" : "Point", study->count + 1);
    if (terms->is_search) {
        const struct point *pass = study_search(study).pass;
        enum dimension axis = study_axis(study);
        aside = spot->at[axis] == 0                             ? ", for a first guess"
                : pass && pass->spot.at[axis] == spot->at[axis] ? " again, to confirm it"
                                                                : "";
    } else {
        buffer_printf(out, " of %s%.0f", terms->sweep.finds_users ? "at most " : "",
                      sweep_size(&terms->sweep));
    }
    buffer_append_text(out, ": ");
    study_describe(study, spot, out);
    buffer_append_text(out, aside);
}

static void add_figure(struct buffer *out, const char *before, double value, const char *after)
{
    if (isfinite(value)) {
        buffer_printf(out, "%s%s%s", before, wording_figure(value).text, after);
    }
}

static void describe_figures(const struct point *point, struct buffer *out)
{
    const double *figures = point->figures;
    bool has_ttft = isfinite(figures[POINT_TTFT_P99]);
    buffer_printf(out, "served %s requests/s", wording_figure(figures[POINT_REQUESTS_PER_S]).text);
    add_figure(out, ", ", figures[POINT_OUTPUT_PER_S], " tokens/s");
    add_figure(out, has_ttft ? ", TTFT p99 " : ", latency p99 ",
               figures[has_ttft ? POINT_TTFT_P99 : POINT_E2E_P99], " ms");
}

void study_sum_up(const struct point *point, struct buffer *out)
{
    describe_figures(point, out);
    buffer_printf(out, ": %s", outcome_name(point->outcome));
}

void study_describe_requests(const struct study *study, const struct plan *plan,
                             const struct workload_facts *facts, struct buffer *out)
{
    wording_requests(plan, facts, out);
    for (enum dimension length = DIMENSION_PROMPT_TOKENS; length < DIMENSION_COUNT; length++) {
        const struct sweep_values *values = &study->terms->sweep.values[length];
        if (values->count > 1) {
            buffer_append_text(out, "; then up to ");
            dimension_describe(length, values->items[values->count - 1], out);
        }
    }
}

void study_describe_runs(const struct study *study, struct buffer *out)
{
    const struct plan *plan = study->plan;
    buffer_printf(out, "%zu %s%s of ", study->count, study->terms->is_search ? "probe" : "point",
                  wording_plural((int64_t)study->count));
    wording_extent(plan, out);
    if (study_axis(study) > DIMENSION_USERS) {
        enum dimension load = plan_has_rate(plan) ? DIMENSION_QPS : DIMENSION_USERS;
        buffer_append_text(out, " at ");
        dimension_describe(load, spot_of(plan).at[load], out);
    }
    buffer_printf(out, ", seed %" PRId64, plan->seed);
}

/* Empties the text. */
static void say(remark_writer *write, enum remark_kind kind, const char *lead, struct buffer *text,
                struct buffer *out)
{
    write(kind, lead, buffer_text(text), out);
    out->failed |= text->failed;
    buffer_free(text);
}

static void describe_point(const struct study *study, const struct point *point, struct buffer *out)
{
    study_describe(study, &point->spot, out);
    buffer_printf(out, " (#%zu): ", study_number(study, point));
    describe_figures(point, out);
    add_figure(out, ". A million output tokens cost ", point->figures[POINT_OUTPUT_COST], "");
    if (!isfinite(point->figures[POINT_OUTPUT_COST])) {
        add_figure(out, ". A million input tokens cost ", point->figures[POINT_INPUT_COST], "");
    }
    double users = point->spot.at[DIMENSION_USERS];
    if (point->spot.at[DIMENSION_QPS] == 0 && users > 0 && study->goals->machine_cost_per_h > 0) {
        add_figure(out, ". A user costs ", study->goals->machine_cost_per_h / users, " an hour");
    }
    buffer_append_text(out, ".");
}

/* A threshold that is met has a remark only if it may have been met by chance. */
static void list_doubts(const struct study *study, const struct point *pass, remark_writer *write,
                        struct buffer *out)
{
    const struct text_list *thresholds = &study->goals->thresholds;
    struct buffer text = {0};
    for (size_t i = 0; i < thresholds->count; i++) {
        if (pass->thresholds[i].remark[0]) {
            buffer_printf(&text, "#%zu met %s with ", study_number(study, pass),
                          thresholds->items[i]);
            answers_describe_threshold(&pass->thresholds[i], &text);
            buffer_append_text(&text, ". ");
        }
    }
    if (text.size > 0 || text.failed) {
        buffer_printf(&text, "Raise %s, or plan for less load.",
                      study->plan->num_requests > 0 ? "--num-requests" : "-t");
        say(write, REMARK_WARNING, "Unsure", &text, out);
    }
}

static void list_curve(const struct study *study, const struct curve *curve, remark_writer *write,
                       struct buffer *out)
{
    const struct point *knee = sweep_knee(&study->terms->sweep, curve);
    struct buffer text = {0};
    if (knee) {
        describe_point(study, knee, &text);
    } else {
        buffer_append_text(&text, "None up to ");
        study_describe(study, &curve->points[curve->count - 1]->spot, &text);
        buffer_append_text(&text, ". It needs steady points below it, and a worse one above.");
    }
    say(write, REMARK_ANSWER, "Knee", &text, out);
    size_t passing = 0;
    while (passing < curve->count && curve->points[passing]->outcome == OUTCOME_OK) {
        passing++;
    }
    if (study->goals->thresholds.count > 0 && passing > 0) {
        buffer_append_text(&text, "Met up to ");
        describe_point(study, curve->points[passing - 1], &text);
        say(write, REMARK_ANSWER, "Thresholds", &text, out);
        list_doubts(study, curve->points[passing - 1], write, out);
    }
}

static void list_bound(const struct study *study, const struct search_state *state,
                       remark_writer *write, struct buffer *out)
{
    struct buffer text = {0};
    const struct point *fail = state->fail;
    if (!fail) {
        buffer_append_text(&text, state->ending == SEARCH_AT_MOST
                                      ? "None was found up to --max-load."
                                      : "None has been found yet.");
        say(write, REMARK_ANSWER, "Limit", &text, out);
        return;
    }
    study_describe(study, &fail->spot, &text);
    buffer_printf(&text, " (#%zu)", study_number(study, fail));
    if (fail->outcome == OUTCOME_INVALID) {
        buffer_printf(&text, " saturated the generator, not the server, which may take more. %s",
                      fail->reason.message);
        say(write, REMARK_PROBLEM, "Generator", &text, out);
    } else {
        buffer_printf(&text, " fails: %s.", fail->reason.message);
        say(write, REMARK_ANSWER, "Limit", &text, out);
    }
}

static void list_search(const struct study *study, remark_writer *write, struct buffer *out)
{
    struct search_state state = study_search(study);
    struct buffer text = {0};
    if (state.pass) {
        buffer_append_text(&text, state.ending == SEARCH_FOUND ? "" : "At least ");
        describe_point(study, state.pass, &text);
        buffer_append_text(&text,
                           state.is_confirmed ? " It passed twice." : " It is not confirmed.");
    } else {
        buffer_append_text(&text, state.ending == SEARCH_NONE_PASSES
                                      ? "No load passes, down to --min-load."
                                      : "Unknown, since no load has passed.");
    }
    say(write, state.pass ? REMARK_ANSWER : REMARK_PROBLEM, "Capacity", &text, out);
    if (state.pass) {
        list_doubts(study, state.pass, write, out);
    }
    list_bound(study, &state, write, out);
    if (state.ending == SEARCH_OUT_OF_PROBES) {
        write(REMARK_PROBLEM, "Unfinished",
              "The probes ran out. Raise --max-probes, give --start-load, or raise -t if probes "
              "contradict each other.",
              out);
    }
}

void study_list_answers(const struct study *study, remark_writer *write, struct buffer *out)
{
    struct curve curve;
    if (study->terms->is_search) {
        list_search(study, write, out);
    } else if (study_axis(study) <= DIMENSION_USERS) {
        for (size_t cursor = 0; sweep_next_curve(&study->terms->sweep, study->points, study->count,
                                                 &cursor, &curve);) {
            list_curve(study, &curve, write, out);
        }
    }
    if (study->ending != STUDY_COMPLETE) {
        write(REMARK_PROBLEM, "Unfinished",
              study->ending == STUDY_UNDER_WAY ? "More runs were to follow."
              : study->ending == STUDY_INTERRUPTED
                  ? "A signal ended it. A run that it cut short is left out."
                  : study->breakage.message,
              out);
    }
}

static bool has_warning(const struct point *point, const char *warning)
{
    bool found = false;
    for (size_t i = 0; i < point->warnings.count; i++) {
        found |= strcmp(point->warnings.items[i], warning) == 0;
    }
    return found;
}

/* Once, at the first point that has it. */
static void list_warning(const struct study *study, size_t first, const char *warning,
                         remark_writer *write, struct buffer *out)
{
    size_t others = 0;
    for (size_t i = 0; i < study->count; i++) {
        if (i != first && has_warning(&study->points[i], warning)) {
            if (i < first) {
                return;
            }
            others++;
        }
    }
    struct buffer text = {0};
    buffer_printf(&text, "#%zu", first + 1);
    if (others > 0) {
        buffer_printf(&text, " and %zu more", others);
    }
    buffer_printf(&text, ": %s", warning);
    say(write, REMARK_WARNING, "Warning", &text, out);
}

void study_list_remarks(const struct study *study, remark_writer *write, struct buffer *out)
{
    for (size_t i = 0; i < study->count; i++) {
        const struct point *point = &study->points[i];
        struct buffer lead = {0};
        buffer_printf(&lead, "#%zu", i + 1);
        bool is_scout = study->terms->is_search && search_is_scout(&study->terms->search, point);
        if (point->outcome > (is_scout ? OUTCOME_UNSTEADY : OUTCOME_OK)) {
            write(REMARK_POINT, buffer_text(&lead), point->reason.message, out);
        }
        out->failed |= lead.failed;
        buffer_free(&lead);
    }
    for (size_t i = 0; i < study->count; i++) {
        for (size_t at = 0; at < study->points[i].warnings.count; at++) {
            list_warning(study, i, study->points[i].warnings.items[at], write, out);
        }
    }
}

bool study_singles_out(const struct study *study, const struct point *point)
{
    if (study->terms->is_search) {
        return study_search(study).pass == point;
    }
    struct curve curve;
    size_t cursor = 0;
    do {
        sweep_next_curve(&study->terms->sweep, study->points, study->count, &cursor, &curve);
    } while (study->points + cursor <= point);
    return sweep_knee(&study->terms->sweep, &curve) == point;
}
