#include "master/report/html/figures.h"

#include <math.h>

static const struct metric built_in[] = {
    {SERIES_TTFT_MS, "Time to first token", "ms", false},
    {SERIES_FIRST_ANSWER_MS, "Time to first answer token", "ms", false},
    {SERIES_ITL_MS, "Gap between tokens", "ms", false},
    {SERIES_TPOT_MS, "Time per output token", "ms", false},
    {SERIES_E2E_MS, "End to end", "ms", false},
    {SERIES_TTFT_FROM_DUE_MS, "First token, from due", "ms", false},
    {SERIES_E2E_FROM_DUE_MS, "End to end, from due", "ms", false},
    {SERIES_LATENCY_PER_TOKEN_MS, "End to end per token", "ms", false},
    {SERIES_LATENCY_PER_CHAR_MS, "End to end per character", "ms", false},
    {SERIES_USER_TOKENS_PER_S, "Speed per user", "tokens/s", false},
    {SERIES_TASK_MS, "Whole task", "ms", false},
    {SERIES_INPUT_TOKENS, "Input", "tokens", true},
    {SERIES_CACHED_TOKENS, "Cached input", "tokens", true},
    {SERIES_OUTPUT_TOKENS, "Output", "tokens", true},
    {SERIES_REASONING_TOKENS, "Reasoning", "tokens", true},
    {SERIES_RESPONSE_BYTES, "Response size", "bytes", true},
    {SERIES_CONNECT_MS, "Connecting", "ms", false},
    {SERIES_CUT_OFF_AGE_MS, "Age when cut off", "ms", false},
    {SERIES_SEND_LAG_MS, "Send lag", "ms", false},
    {SERIES_READ_LAG_MS, "Read lag", "ms", false},
};

static bool is_worth_showing(const struct window *whole, size_t series)
{
    bool has_samples = stats_histogram(whole->stats, series) != NULL;
    switch (series) {
    case SERIES_FIRST_ANSWER_MS: /* without reasoning, it repeats the first token */
        return has_samples && window_sum(whole, SERIES_REASONING_TOKENS) > 0;
    case SERIES_REASONING_TOKENS:
    case SERIES_CACHED_TOKENS:
        return window_sum(whole, series) > 0;
    default:
        return has_samples;
    }
}

bool figures_next_metric(const struct result *result, size_t *cursor, struct metric *metric)
{
    while (*cursor < COUNT_OF(built_in)) {
        *metric = built_in[(*cursor)++];
        if (is_worth_showing(&result->whole_run, metric->series)) {
            return true;
        }
    }
    while (*cursor < COUNT_OF(built_in) + catalog_count(result->catalog)) {
        size_t series = (*cursor)++ - COUNT_OF(built_in);
        if (catalog_is_custom(result->catalog, series) &&
            stats_histogram(result->whole_run.stats, series)) {
            const char *name = catalog_key(result->catalog, series)->name.data;
            *metric = (struct metric){series, name, "", false};
            return true;
        }
    }
    return false;
}
