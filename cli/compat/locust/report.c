#include "cli/compat/locust/report.h"

#include <stdlib.h>

#include "cli/compat/locust/ending.h"
#include "cli/compat/locust/output_paths.h"
#include "cli/compat/locust/server.h"
#include "cli/compat/locust/tables.h"
#include "cli/compat/request_figures.h"
#include "common/base/console.h"
#include "common/population.h"
#include "common/url.h"
#include "worker/providers/address.h"

#define TABLE_PERIOD_S 2
#define BANNER_WIDTH 80

struct locust_report {
    struct audience audience;
    struct screen *screen;
    const struct locust_arguments *arguments;
    double max_error_rate;
    struct locust_terms terms;
    struct locust_queue queue;
    struct locust_board board;
    struct locust_csv csv;
    int64_t next_history_s;
    int64_t next_table_s;
};

static struct locust_report *report_of(struct audience *audience)
{
    return CONTAINER_OF(audience, struct locust_report, audience);
}

/* Without the query, which may be secret. */
static bool name_requests(const struct plan *plan, struct locust_board *board)
{
    const struct provider *provider = provider_find(plan->provider);
    char *url = address_of(provider, plan->urls.items[0],
                           plan->endpoint ? plan->endpoint : provider_path(provider, plan),
                           plan->endpoint != NULL, plan_served_name(plan, 0));
    struct url_place place;
    bool ok = url && url_locate(url, &place);
    text_sanitize(board->path, sizeof board->path, span_of(ok && *place.path ? place.path : "/"));
    free(url);
    return ok;
}

static void show_banner(struct screen *screen, const struct plan *plan)
{
    struct buffer title = {0};
    buffer_printf(&title, " Provider %s using model %s ", locust_provider_name(plan->provider),
                  plan->models.items[0]);
    struct buffer line = {.failed = title.failed};
    python_write_centred(buffer_text(&title), '*', BANNER_WIDTH, &line);
    screen_show(screen, &line);
    buffer_free(&title);
}

static void on_start(struct audience *audience, const struct plan *plan, int64_t start_ns)
{
    struct locust_report *report = report_of(audience);
    int64_t spawned_ns = population_spawn_ns(plan, (struct pace){0}, plan_users(plan) - 1);
    report->terms = locust_terms_of(plan);
    report->board.users_to_serve = plan_has_rate(plan) ? 1 : plan_users(plan);
    bool stops_before = plan->run_time_ns > 0 && plan->run_time_ns <= spawned_ns;
    report->board.reset_due_s =
        report->arguments->resets_after_spawning && !stops_before ? ns_to_s(spawned_ns) : INFINITY;
    report->board.failed |= !name_requests(plan, &report->board);
    locust_csv_begin(&report->csv, ns_to_s(clock_wall_ns() + start_ns - clock_monotonic_ns()));
    show_banner(report->screen, plan);
}

static void on_request(struct audience *audience, const char *worker,
                       const struct request_entry *entry)
{
    struct locust_report *report = report_of(audience);
    struct locust_outcome outcome;
    if (request_is_ok(entry) || request_has_failed(entry)) {
        report->board.failed |= !locust_outcome_of(&report->terms, worker, entry, &outcome) ||
                                !locust_queue_add(&report->queue, outcome);
    }
}

static void apply_until(struct locust_report *report, double until_s)
{
    struct buffer lines = {0};
    for (struct locust_outcome outcome; locust_queue_take(&report->queue, until_s, &outcome);) {
        bool was_steady = report->board.is_steady;
        buffer_append_text(&lines, outcome.lines);
        locust_board_add(&report->board, &outcome);
        if (report->board.is_steady && !was_steady) {
            buffer_append_text(&lines, "Resetting stats after traffic reach a steady state\n");
        }
        locust_outcome_free(&outcome);
    }
    screen_show(report->screen, &lines);
}

/* Each second's rows hold what had ended by then, however late the workers told of it. */
static void catch_up(struct locust_report *report, const struct plan *plan, int64_t until_s)
{
    for (; report->next_history_s <= until_s; report->next_history_s++) {
        int64_t now_s = report->next_history_s;
        int64_t last_ns =
            min_i64(now_s * NS_PER_S, plan->run_time_ns ? plan->run_time_ns : NEVER_NS);
        apply_until(report, (double)now_s);
        locust_board_advance(&report->board, (double)now_s);
        locust_csv_add_history(&report->csv, &report->board, now_s,
                               now_s > 0 ? population_at(plan, (struct pace){0}, last_ns - 1).users
                                         : 0);
    }
}

static void on_progress(struct audience *audience, const struct progress *progress)
{
    struct locust_report *report = report_of(audience);
    catch_up(report, progress->plan, min_i64(progress->reported_s, progress->elapsed_s));
    locust_csv_refresh(&report->csv, &report->board);
    if (!report->arguments->has_only_summary && progress->elapsed_s >= report->next_table_s) {
        struct buffer table = {0};
        report->next_table_s = progress->elapsed_s + TABLE_PERIOD_S;
        locust_write_live_table(&report->board, report->next_history_s - 1, locust_name_width(),
                                &table);
        console_table(buffer_span(&table));
        buffer_free(&table);
    }
}

static enum exit_code on_result(struct audience *audience, const struct result *result,
                                enum exit_code code)
{
    struct locust_report *report = report_of(audience);
    catch_up(report, result->plan, result->whole_run.duration_ns / NS_PER_S);
    apply_until(report, INFINITY);
    struct locust_ending ending = {report->arguments, report->screen, &report->board, &report->csv,
                                   report->max_error_rate};
    return locust_conclude(&ending, result, code);
}

struct audience *locust_report_open(const struct stand_in *stand_in, struct error *error)
{
    const struct locust_arguments *arguments = options_settings(stand_in->arguments);
    struct locust_report *report = malloc(sizeof *report);
    if (!report) {
        error_out_of_memory(error);
        return NULL;
    }
    *report = (struct locust_report){
        .audience = {.on_start = on_start,
                     .on_request = on_request,
                     .on_progress = on_progress,
                     .on_result = on_result},
        .screen = stand_in->screen,
        .arguments = arguments,
        .max_error_rate = stand_in->native->master.max_error_rate,
        .next_table_s = TABLE_PERIOD_S,
    };
    stand_in->native->plan.lists_texts = arguments->shows_responses;
    stand_in->native->master.quiet = true; /* The table takes the place of the progress. */
    const char *prefix = arguments->csv_prefix;
    bool ok = !prefix || locust_csv_name(&report->csv, prefix, arguments->has_full_history) ||
              error_out_of_memory(error);
    if (!ok || !locust_prepare_outputs(stand_in, &report->csv, error)) {
        locust_report_close(&report->audience);
        return NULL;
    }
    return &report->audience;
}

void locust_report_close(struct audience *audience)
{
    struct locust_report *report = report_of(audience);
    locust_csv_close(&report->csv); /* Open only if the run broke off, which is the graver news. */
    locust_queue_free(&report->queue);
    locust_board_free(&report->board);
    free(report);
}
