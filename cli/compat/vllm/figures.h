#ifndef VLLM_FIGURES_H
#define VLLM_FIGURES_H

#include "cli/compat/python.h"
#include "cli/compat/vllm/arguments.h"
#include "cli/compat/vllm/tally.h"
#include "master/scrape/server_figures.h"

/* A finished run. */
struct vllm_run {
    const struct vllm_arguments *arguments;
    const struct vllm_tally *tally; /* sorted */
    const struct plan *plan;
    struct server_figures server;
    int64_t lost; /* with their workers, so the tally lacks them */
    double audio_s;
    double start_monotonic_s;
    double start_unix_s;
    double end_unix_s;
};

/* The keys of the result file, in their order. The caller owns it; NULL if memory runs out. */
json_t *vllm_figures(const struct vllm_run *run);

/* All that did not succeed. */
int64_t vllm_count_failed(const struct vllm_run *run);

/* A number that may be infinite, which JSON has only as a string. */
json_t *vllm_real_json(double value);

/* As in "p99_ttft_ms" and "P99.9 TTFT". */
struct python_text vllm_percentile_word(double percent);

#endif
