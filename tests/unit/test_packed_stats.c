#include "tests/unit/support/check.h"

#include "common/base/random.h"
#include "common/stats/packed_stats.h"
#include "tests/unit/support/same_histogram.h"

enum {
    LATENCY = 1,
    SIGNED = 4,
    COUNTER = 5,
    CONSTANT = 9,
    SERIES_COUNT
};

static void record(struct stats *stats, size_t series, double value)
{
    struct histogram *histogram = stats_open_histogram(stats, series);
    require(histogram && histogram_record(histogram, value));
}

static struct stats some_stats(struct random *random)
{
    struct stats stats = {0};
    for (uint64_t left = random_below(random, 20); left > 0; left--) {
        record(&stats, LATENCY, 100 + 10 * random_uniform(random));
        record(&stats, SIGNED, (double)random_below(random, 7) - 3);
        record(&stats, CONSTANT, HISTOGRAM_LARGEST / 3);
        require(stats_add(&stats, COUNTER, 0.5));
    }
    return stats;
}

static void assert_holds(const struct packed_stats *packed, const struct stats *expected)
{
    struct stats unpacked = {0};
    require(packed_stats_unpack(packed, &unpacked));
    for (size_t series = 0; series < SERIES_COUNT; series++) {
        const struct histogram *got = stats_histogram(&unpacked, series);
        const struct histogram *wanted = stats_histogram(expected, series);
        assert_near(stats_total(&unpacked, series), stats_total(expected, series), 0);
        assert_true(got && wanted ? same_histogram(got, wanted) : got == wanted);
    }
    stats_free(&unpacked);
}

static void loses_nothing_and_stays_small_however_often_it_is_added_to(void **state)
{
    (void)state;
    struct random random = {7};
    struct packed_stats halves[2] = {0};
    struct stats expected = {0};
    for (int i = 0; i < 3000; i++) {
        struct stats stats = some_stats(&random);
        struct packed_stats *half = &halves[random_below(&random, 2)];
        require(packed_stats_add(half, &stats, NULL, NULL) && stats_merge(&expected, &stats));
        assert_in_range(half->pieces.capacity, 0, 4096);
        stats_free(&stats);
    }
    require(packed_stats_absorb(&halves[0], &halves[1]));
    assert_holds(&halves[0], &expected);
    assert_holds(&halves[1], &(struct stats){0});
    require(packed_stats_absorb(&halves[1], &halves[0]));
    assert_holds(&halves[1], &expected);
    packed_stats_free(&halves[1]);
    stats_free(&expected);
}

static bool is_that_one(const void *wanted, size_t series)
{
    return series == *(const size_t *)wanted;
}

static void takes_only_the_wanted_series(void **state)
{
    (void)state;
    struct stats stats = {0};
    struct stats expected = {0};
    struct packed_stats packed = {0};
    record(&stats, LATENCY, 3);
    require(stats_add(&stats, COUNTER, -2) && stats_add(&expected, COUNTER, -2));
    require(packed_stats_add(&packed, &stats, is_that_one, &(size_t){COUNTER}));
    assert_holds(&packed, &expected);
    packed_stats_free(&packed);
    stats_free(&expected);
    stats_free(&stats);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loses_nothing_and_stays_small_however_often_it_is_added_to),
        cmocka_unit_test(takes_only_the_wanted_series),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
