#include "cli/compat/gke/page.h"

#include <math.h>

#include "cli/compat/python.h"

#define PREFIX "LatencyProfileGenerator:"

static const double token_bounds[] = {2,   4,    8,    16,   32,   64,    128,  256,
                                      512, 1024, 2048, 4096, 8192, 16384, 32768};
static const double second_bounds[] = {0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25,
                                       0.5,   0.75, 1,     2.5,  5,     7.5, 10};

#define TOKENS token_bounds, COUNT_OF(token_bounds)
#define SECONDS second_bounds, COUNT_OF(second_bounds)

static const struct family {
    const char *name;
    const char *help;
    const double *bounds;
    size_t bound_count;
} families[GKE_PAGE_HISTOGRAMS] = {
    {PREFIX "prompt_length", "Tokens in a prompt.", TOKENS},
    {PREFIX "response_length", "Tokens in a reply.", TOKENS},
    {PREFIX "request_latency_per_output_token", "A request's seconds over its output tokens.",
     SECONDS},
    {PREFIX "time_per_output_token", "Seconds for each token after the first.", SECONDS},
    {PREFIX "time_to_first_token", "Seconds until a stream's first event.", SECONDS},
};

void gke_page_add(struct gke_page *page, const struct gke_sample *sample)
{
    double tokens = sample->output_tokens;
    const double values[GKE_PAGE_HISTOGRAMS] = {
        sample->input_tokens,
        tokens,
        tokens > 0 ? sample->latency_s / tokens : NAN,
        tokens > 1 ? (sample->latency_s - sample->ttft_s) / (tokens - 1) : NAN,
        sample->ttft_s,
    };
    for (size_t i = 0; i < GKE_PAGE_HISTOGRAMS; i++) {
        struct gke_histogram *histogram = &page->histograms[i];
        if (isnan(values[i])) {
            continue;
        }
        histogram->count++;
        histogram->sum += values[i];
        for (size_t bound = 0; bound < families[i].bound_count; bound++) {
            histogram->at_most[bound] += values[i] <= families[i].bounds[bound];
        }
    }
}

/* Queries match a bound by its text, so it is written as Python's client does: "2.0". */
static void write_histogram(const struct family *family, const struct gke_histogram *histogram,
                            struct buffer *out)
{
    const char *name = family->name;
    struct python_text count = python_real((double)histogram->count);
    buffer_printf(out, "# HELP %s %s\n# TYPE %s histogram\n", name, family->help, name);
    for (size_t i = 0; i < family->bound_count; i++) {
        buffer_printf(out, "%s_bucket{le=\"%s\"} %s\n", name, python_real(family->bounds[i]).text,
                      python_real((double)histogram->at_most[i]).text);
    }
    buffer_printf(out, "%s_bucket{le=\"+Inf\"} %s\n%s_count %s\n%s_sum %s\n", name, count.text,
                  name, count.text, name, python_real(histogram->sum).text);
}

void gke_page_write(const struct gke_page *page, double active_requests, struct buffer *out)
{
    const char *gauge = PREFIX "active_requests";
    for (size_t i = 0; i < GKE_PAGE_HISTOGRAMS; i++) {
        write_histogram(&families[i], &page->histograms[i], out);
    }
    buffer_printf(out,
                  "# HELP %s Requests in flight, as the mean of the last second.\n"
                  "# TYPE %s gauge\n%s %s\n",
                  gauge, gauge, gauge, python_real(active_requests).text);
}
