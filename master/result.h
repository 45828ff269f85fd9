#ifndef RESULT_H
#define RESULT_H

#include <stdbool.h>
#include <stdint.h>

#include "common/base/buffer.h"
#include "common/base/cpu_quota.h"
#include "common/base/exit_code.h"
#include "common/base/text.h"
#include "common/plan.h"
#include "common/protocol/message.h"
#include "common/stats/series.h"
#include "common/stats/stats.h"
#include "master/analysis/batches.h"
#include "master/analysis/gauges.h"
#include "master/analysis/history.h"
#include "master/analysis/timeline.h"
#include "master/master_config.h"
#include "master/scrape/readings.h"

/* What a run found. Every report is written from this alone. A figure that does not exist is NaN.
 * The pointers to const are borrowed. */

struct window {
    const struct stats *stats; /* NULL if there is no such window */
    const struct gauges *gauges;
    const struct batches *batches; /* only of the steady state, and not of its parts */
    int64_t start_ns;
    int64_t duration_ns;
    int64_t peak_in_flight;
    double peak_output_tokens_per_s;
    /* The series that count its requests and input tokens. A window with requests in flight at its
     * edges counts those in part. */
    size_t requests_series;
    size_t input_series;
    size_t audio_series;
    /* If it holds only a part of the requests, their label; it then has no peaks. */
    enum series_label label;
    const char *label_value;
};

/* The part of a window that has one label. Its series have the numbers of the built-in ones. */
struct window_part {
    char label[SERIES_MAX_TEXT_BYTES + 1];
    struct stats stats;
    struct window window;
};

/* None if the run had only one model, turn or class. */
struct breakdown {
    struct window_part *parts;
    size_t count;
};

struct stage_result {
    struct window window;
    struct breakdown by[LABEL_MESSAGE];
};

enum worker_state {
    WORKER_SENDING,
    WORKER_SILENT,
    WORKER_LEAVING,
    WORKER_FINISHED,
    WORKER_LEFT,
    WORKER_LOST,
};

/* Over the whole run. */
struct worker_result {
    char name[WORKER_NAME_CAPACITY];
    int64_t users;
    enum worker_state state;
    int64_t sent;
    int64_t ok;
    int64_t failed;
    double mean_ttft_ms;
    double mean_e2e_ms;
    double mean_send_lag_ms;
    double max_send_lag_ms;
    double mean_read_lag_ms;
    double max_read_lag_ms;
    double cpu_percent;
    double cpu_wait_percent; /* only for the verdict, and not in a record */
    struct cpu_quota quota;
    double clock_uncertainty_ms;
    bool left;
    bool lost;
};

enum cluster_change {
    CHANGE_JOINED,
    CHANGE_SILENT,
    CHANGE_RETURNED,
    CHANGE_LEFT,
    CHANGE_FAILED,
};

struct cluster_event {
    int64_t run_ns;
    enum cluster_change change;
    char worker[WORKER_NAME_CAPACITY];
};

/* From this instant, that many workers shared the load. */
struct load_division {
    int64_t run_ns;
    int64_t workers;
};

/* What the user changed from the terminal. */
enum steering_kind {
    STEERING_RATE,
    STEERING_USERS,
    STEERING_PAUSE,
    STEERING_RESUME,
    STEERING_RESET,
};

struct steering {
    int64_t run_ns; /* when it took effect */
    enum steering_kind kind;
    double value; /* the new rate, or number of users */
};

enum run_ending {
    ENDED_BY_TIME,
    ENDED_BY_COUNT,
    ENDED_BY_SIGNAL,
    ENDED_BY_THRESHOLD,
    ENDED_BY_PRECISION,
    ENDED_WITHOUT_WORKERS,
    ENDED_NOT_YET, /* a run under way, or a record that breaks off */
};

/* For a plan with a finite rate. */
struct schedule_result {
    bool is_one_instant; /* a trace whose arrivals all have the same time */
    int64_t due;
    double target_per_s;
    double achieved_per_s;
};

struct threshold_result {
    const char *text;            /* borrowed from the goals */
    const struct window *window; /* that it was judged on, or NULL */
    double value;
    double low; /* of its confidence interval; NaN without one */
    double high;
    bool is_met;
    const char *remark; /* a phrase, or empty */
};

struct result {
    /* One that was read from a record has only: provider, models, work, stream, chat, turns,
     * batch_size, seed, qps, ramp_to_qps, users, the limits of goodput, stages, run_time_ns,
     * num_requests, dataset, counting, scale.sizing, script_name, and whether `script` is set. The
     * rest is in these three.
     */
    const struct plan *plan;
    struct buffer server; /* each a phrase for people; untrusted */
    struct buffer requests;
    struct buffer load;
    const char *version; /* of the release that ran it */
    double started_unix_s;
    const struct catalog *catalog;
    enum run_ending ending;
    int64_t sent_until_ns;
    struct window whole_run;
    struct window steady_state;
    struct breakdown whole_run_by[LABEL_MESSAGE]; /* each label before that one */
    struct breakdown steady_state_by[LABEL_MESSAGE];
    struct stage_result *stages; /* the first of the plan's */
    size_t stage_count;
    bool window_was_chosen;     /* by --from or --to, in place of the steady state */
    struct stats own_steady;    /* for a window that nothing else holds */
    struct batches own_batches; /* likewise */
    const struct timeline *timeline;
    const struct history *history; /* NULL if it was not kept; read it through points.h */
    int64_t history_until_ns;
    const struct readings *server_readings; /* NULL if not asked for; see server_figures.h */
    struct buffer why_not_steady;
    struct schedule_result schedule;
    int64_t missed;     /* tasks that were due, or counted on, and never sent */
    int64_t vacancy_ns; /* the longest time in which a part of the load had no worker */
    struct worker_result *workers;
    size_t worker_count;
    const struct cluster_event *events;
    size_t event_count;
    const struct load_division *divisions; /* those after the first */
    size_t division_count;
    const struct steering *steerings;
    size_t steering_count;
    const struct workload_facts *workload; /* may be NULL */
    bool wanted_calibration;
    int64_t failed_warmups;
    const char *warmup_failure; /* the last; untrusted */
    int64_t refused_messages;
    struct goals goals;                  /* borrowed */
    struct threshold_result *thresholds; /* one for each of theirs */
    size_t threshold_count;
    char *stopping_threshold; /* the one that ended the run, if any; borrowed */
    bool valid;
    struct text_list reasons;
    struct text_list warnings;
};

void result_free(struct result *result);

/* The steady state if there is one, and else the whole run: what a report should lead with. */
const struct window *result_main_window(const struct result *result);
const struct breakdown *result_main_breakdown(const struct result *result, enum series_label label);

/* "steady state", "chosen window" or "whole run". */
const char *result_main_window_name(const struct result *result);

/* The same of one of those windows, to begin a line with. */
const char *result_window_title(const struct result *result, const struct window *window);

/* Whether the run deals in such tokens at all. */
bool result_has_output(const struct result *result);
bool result_has_input(const struct result *result);

/* The whole run if `is_whole`, and else a window within it. */
struct window result_make_window(const struct stats *stats, const struct timeline *timeline,
                                 const struct gauges *gauges, bool is_whole, int64_t from,
                                 int64_t until_ns);

/* Whether it is the whole run, or a part of that. */
bool window_is_whole(const struct window *window);

/* What a vanished worker had in flight. */
int64_t window_lost(const struct window *window);

/* Whether a token total holds guesses, going by SERIES_INPUT_ESTIMATED or its twin. */
bool window_is_estimated(const struct window *window, size_t series);

/* As with images or sound whose tokens the server did not count. */
bool window_input_is_unknown(const struct window *window, const struct plan *plan);

/* NaN if it is. */
double window_input_tokens(const struct window *window, const struct plan *plan);
double window_input_tokens_per_s(const struct window *window, const struct plan *plan);

/* Texts to embed, or documents to rerank; in other tasks, requests. */
double window_inputs_per_s(const struct window *window, const struct plan *plan);

/* Those that began in it. */
int64_t window_tasks(const struct window *window);

/* Whether a series has the window's label and no other, but for a message. */
bool window_owns(const struct window *window, const struct series_key *key);

/* The rate of a counter. */
double window_per_s(const struct window *window, size_t series);

double window_percentile(const struct window *window, size_t series, double percent);

/* Of a histogram's samples. */
double window_sum(const struct window *window, size_t series);
double window_mean(const struct window *window, size_t series);

struct gauge_levels window_gauge(const struct window *window, size_t series);

/* An event counts as one token until its reply ends. So where events hold several, the latest
 * seconds would read far too low, and should go by this. Elsewhere it is 0. */
double window_tokens_per_event(const struct window *window);

/* Of the replies whose length could be told. */
double window_short_share(const struct window *window);

/* Every kind of failure with every message that is kept apart, and more. */
#define WINDOW_MAX_ERRORS 512

/* Fills `series`, which has room for WINDOW_MAX_ERRORS, with the failures of the window's requests,
 * or else its script's errors, most frequent first. Returns how many. */
size_t window_list_errors(const struct window *window, const struct catalog *catalog,
                          bool of_script, size_t *series);

/* As results spell them; NULL past the last. */
const char *cluster_change_name(enum cluster_change change);
const char *worker_state_name(enum worker_state state);
const char *steering_name(enum steering_kind kind);
const char *run_ending_name(enum run_ending ending);

bool result_lost_a_worker(const struct result *result);
bool result_is_incomplete(const struct result *result);

/* Whether `count` failures in `all` attempts are allowed. */
bool result_errors_are_within(double count, double all, double max_error_rate);

size_t result_missed_thresholds(const struct result *result);

/* What its completeness and its thresholds call for; EXIT_CODE_DONE if neither objects. */
enum exit_code result_judgement(const struct result *result);

bool result_script_failed(const struct result *result, double max_error_rate);

enum exit_code result_exit_code(const struct result *result, double max_error_rate);

#endif
