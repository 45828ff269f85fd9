#include "master/analysis/confidence.h"

#include <math.h>

/* A span is this part of the window. Few long ones outlast a queue's memory, at the price of a wide
 * Student factor. */
#define SPANS 4.0
#define NORMAL_FACTOR 1.959964
#define QUICK_PERCENT 10
#define MIDDLE_SHARE 0.25
#define HISTOGRAM_PRECISION 0.001

static const struct bounds none = {NAN, NAN};

/* A figure as the ratio of two sums over the batches. */
struct ratio {
    size_t count;
    double amounts[BATCHES_MAX];
    double weights[BATCHES_MAX];
};

/* For 97.5% on one side, by the Cornish-Fisher series; within 0.5% from 3 degrees of freedom on. */
static double student_factor(double freedom)
{
    double z = NORMAL_FACTOR;
    return z + (pow(z, 3) + z) / (4 * freedom) +
           (5 * pow(z, 5) + 16 * pow(z, 3) + 3 * z) / (96 * freedom * freedom) +
           (3 * pow(z, 7) + 19 * pow(z, 5) + 17 * pow(z, 3) - 15 * z) / (384 * pow(freedom, 3));
}

/* Of the sum of all residuals, from their sums over every run of `span` of them. */
static double overlapping_variance(const double *residuals, size_t count, size_t span)
{
    double squares = 0;
    for (size_t first = 0; first + span <= count; first++) {
        double sum = 0;
        for (size_t i = first; i < first + span; i++) {
            sum += residuals[i];
        }
        squares += sum * sum;
    }
    double n = (double)count;
    double m = (double)span;
    return squares * n * n / (m * (n - m + 1) * (n - m));
}

/* Half the width of the interval. */
static double ratio_margin(const struct ratio *ratio)
{
    double amount = 0;
    double weight = 0;
    double residuals[BATCHES_MAX] = {0};
    for (size_t i = 0; i < ratio->count; i++) {
        amount += ratio->amounts[i];
        weight += ratio->weights[i];
    }
    for (size_t i = 0; i < ratio->count; i++) {
        residuals[i] = ratio->amounts[i] - amount / weight * ratio->weights[i];
    }
    size_t span = (size_t)lround((double)ratio->count / SPANS);
    double variance = overlapping_variance(residuals, ratio->count, span);
    /* An estimate that still grows with the span has not caught all of the correlation. */
    double shorter = overlapping_variance(residuals, ratio->count, (span + 2) / 3);
    variance = fmax(variance, 2 * variance - shorter);
    double spans = (double)ratio->count / (double)span;
    return student_factor((span > 1 ? 1.5 : 1) * (spans - 1)) * sqrt(variance) / weight;
}

static struct window batch_at(const struct window *window, size_t index)
{
    int64_t length_ns = batches_length(window->batches) * INTERVAL_NS;
    struct window batch = *window;
    batch.stats = &window->batches->items[index];
    batch.start_ns += (int64_t)index * length_ns;
    batch.duration_ns = min_i64(length_ns, window->duration_ns - (int64_t)index * length_ns);
    return batch;
}

static double share_up_to(const struct histogram *histogram, double value)
{
    int64_t count = 0;
    if (histogram) {
        histogram_count_up_to(histogram, &value, 1, &count);
    }
    return histogram ? (double)count / (double)histogram_moments(histogram)->count : NAN;
}

/* For a percentile it is the share of samples up to its value, and for a cost its inverse. */
static struct ratio ratio_of(const struct measure *measure, const struct result *result,
                             const struct window *window, double value)
{
    struct ratio ratio = {.count = (size_t)divide_up(interval_of(window->duration_ns),
                                                     batches_length(window->batches))};
    for (size_t i = 0; i < ratio.count; i++) {
        struct window batch = batch_at(window, i);
        double part = measure->kind == MEASURE_PERCENTILE
                          ? share_up_to(measure_histogram(measure, result, &batch), value)
                          : measure_value(measure, result, &batch);
        part = measure->kind == MEASURE_COST ? 1 / part : part;
        bool is_idle =
            isnan(part) && (measure->kind == MEASURE_RATE || measure->kind == MEASURE_COST);
        ratio.weights[i] = isnan(part) && !is_idle ? 0 : measure_weight(measure, result, &batch);
        ratio.amounts[i] = isnan(part) ? 0 : part * ratio.weights[i];
    }
    return ratio;
}

/* Wilson's interval, for as many independent trials as would give that margin, but at most all. */
static struct bounds bound_share(double share, double trials, double margin)
{
    double spread = share * (1 - share);
    double z2 = NORMAL_FACTOR * NORMAL_FACTOR;
    double n = margin > 0 && spread > 0 ? fmin(trials, z2 * spread / (margin * margin)) : trials;
    double centre = (share + z2 / (2 * n)) / (1 + z2 / n);
    double half = sqrt(z2 * (spread / n + z2 / (4 * n * n))) / (1 + z2 / n);
    return (struct bounds){share <= 0 ? 0 : centre - half, share >= 1 ? 1 : centre + half};
}

/* Woodruff's method: the values at the ranks between which the true one lies. */
static struct bounds bound_percentile(const struct histogram *histogram, double percent,
                                      double margin)
{
    double count = (double)histogram_moments(histogram)->count;
    double share = percent / 100;
    double least = NORMAL_FACTOR * sqrt(share * (1 - share) / count) + 0.5 / count;
    margin = fmax(margin + 0.5 / count, least);
    /* The slightest drift sorts the samples of a steady server in time, and so takes the ranks past
     * the ends. But the middle does not lie beyond all of them. */
    const struct moments *moments = histogram_moments(histogram);
    double lowest = share - least >= MIDDLE_SHARE ? moments->min : -INFINITY;
    double highest = share + least <= 1 - MIDDLE_SHARE ? moments->max : INFINITY;
    double low =
        share - margin > 0 ? histogram_percentile(histogram, 100 * (share - margin)) : lowest;
    double high =
        share + margin < 1 ? histogram_percentile(histogram, 100 * (share + margin)) : highest;
    return (struct bounds){low - fabs(low) * HISTOGRAM_PRECISION,
                           high + fabs(high) * HISTOGRAM_PRECISION};
}

/* A mean of waits that came out low also came out with little scatter. So the upper margin grows,
 * up to twofold, as it nears the distance from the quick samples to the mean. */
static struct bounds bound_mean(const struct histogram *histogram, double value, double margin)
{
    const struct moments *moments = histogram ? histogram_moments(histogram) : NULL;
    if (moments && moments->count < 2) {
        return none;
    }
    if (moments) {
        margin = fmax(margin, NORMAL_FACTOR * moments_standard_deviation(moments) /
                                  sqrt((double)moments->count - 1));
    }
    double wait = moments ? value - histogram_percentile(histogram, QUICK_PERCENT) : 0;
    return (struct bounds){moments && moments->min >= 0 ? fmax(value - margin, 0) : value - margin,
                           value + margin / (wait > 0 ? fmax(1 - margin / wait, 0.5) : 1)};
}

/* A window may catch one request more or less. */
static struct bounds bound_rate(const struct window *window, double value, double margin)
{
    margin = fmax(margin, fabs(value) / fmax(stats_total(window->stats, SERIES_SENT), 1));
    return (struct bounds){value >= 0 ? fmax(value - margin, 0) : value - margin, value + margin};
}

struct bounds confidence_of(const struct measure *measure, const struct result *result,
                            const struct window *window)
{
    bool may_have = window->batches && window->duration_ns >= CONFIDENCE_LEAST_S * NS_PER_S &&
                    measure->kind <= MEASURE_PERCENTILE;
    double value = may_have ? measure_value(measure, result, window) : NAN;
    if (!may_have || isnan(value)) {
        return none;
    }
    struct ratio ratio = ratio_of(measure, result, window, value);
    double margin = ratio_margin(&ratio);
    const struct histogram *histogram = measure_histogram(measure, result, window);
    if (isnan(margin)) {
        return none;
    }
    switch (measure->kind) {
    case MEASURE_SHARE:
        return bound_share(value, measure_weight(measure, result, window), margin);
    case MEASURE_PERCENTILE:
        return bound_percentile(histogram, measure->percent, margin);
    case MEASURE_MEAN:
        return bound_mean(histogram, value, margin);
    case MEASURE_COST: {
        struct bounds rate = bound_rate(window, 1 / value, margin);
        return (struct bounds){1 / rate.high, rate.low > 0 ? 1 / rate.low : INFINITY};
    }
    default:
        return bound_rate(window, value, margin);
    }
}

double confidence_margin(double value, struct bounds bounds)
{
    return fmax(bounds.high - value, value - bounds.low) / fabs(value);
}

bool confidence_has_few_samples(int64_t count, double percent)
{
    /* The slack is for 100 - 99.9, which is not exact in binary. */
    return count > 0 &&
           (double)count * fmin(percent, 100 - percent) / 100 < CONFIDENCE_TAIL_SAMPLES - 1e-6;
}

double confidence_headline_margin(const struct result *result)
{
    static const char *const names[] = {"requests_per_s", "output_tokens_per_s", "ttft_ms.mean",
                                        "tpot_ms.mean", "e2e_ms.mean"};
    const struct window *window = &result->steady_state;
    double widest = NAN;
    for (size_t i = 0; window->stats && i < COUNT_OF(names); i++) {
        struct measure measure = measure_named(names[i]);
        double value = measure_value(&measure, result, window);
        double margin = confidence_margin(value, confidence_of(&measure, result, window));
        if (value > 0 && isnan(margin)) {
            return NAN;
        }
        widest = value > 0 ? fmax(widest, margin) : widest;
    }
    return widest;
}
