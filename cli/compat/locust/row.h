#ifndef LOCUST_ROW_H
#define LOCUST_ROW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One row of Locust's statistics, with its formulas. Times are seconds since the start. */

#define LOCUST_WINDOW_S 10

/* How often each rounded value came, by rising value. */
struct locust_counts {
    struct locust_bucket {
        double value;
        int64_t count;
    } * buckets;
    size_t bucket_count;
    size_t capacity;
    int64_t total;
};

struct locust_second {
    int64_t number;
    int64_t failures;
    struct locust_counts counts;
};

/* All zero is empty, and each figure of an empty row is 0. */
struct locust_row {
    struct locust_counts counts;
    int64_t failures;
    double sum;
    double min;
    double max;
    double size_sum;
    struct locust_second recent[LOCUST_WINDOW_S + 1]; /* a ring, with the second that has begun */
};

/* Leaves it empty. */
void locust_row_free(struct locust_row *row);

/* False if memory runs out. */
bool locust_row_add(struct locust_row *row, double at_s, double value, double size,
                    bool has_failed);

/* To 1 below 100, to 10 below 1000, to 100 below 10000, else to 1000; a tie goes to the even. */
double locust_round(double value);

double locust_row_mean(const struct locust_row *row);

/* Of k rounded values, that at index floor(k * share), but within the true extremes. */
double locust_row_percentile(const struct locust_row *row, double share);

/* The row as of the LOCUST_WINDOW_S seconds before `now_s`: only its counts, its failures and its
 * percentiles. The caller frees it, also if this fails for lack of memory. */
bool locust_row_recent(const struct locust_row *row, int64_t now_s, struct locust_row *recent);

#endif
