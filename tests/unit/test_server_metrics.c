#include "common/base/clock.h"
#include "master/scrape/archive.h"
#include "master/scrape/page_lines.h"
#include "master/scrape/poller.h"
#include "master/scrape/rounds.h"
#include "master/scrape/server_figures.h"
#include "tests/unit/support/check.h"

#define EXACT 1e-9
#define HITS "vllm:prefix_cache_hits_total"
#define QUERIES "vllm:prefix_cache_queries_total"
#define QUEUED "vllm:num_requests_waiting"

static struct wanted wanted;
static struct readings readings;
static struct rounds *rounds;
static struct archive *archive;

static void begin(size_t servers, char *metric)
{
    struct error error;
    require(wanted_make(&wanted, &(struct text_list){&metric, metric != NULL, 1}, &error));
    require(wanted.named_count == 0 ||
            text_list_add(&readings.named, span_of(wanted.items[wanted.named[0]].name)));
    readings.period_ns = NS_PER_S;
    rounds = rounds_new(&wanted, servers);
    archive = archive_new(&wanted, 1000, 1020);
    require(rounds && archive);
}

static int end(void **state)
{
    (void)state;
    rounds_destroy(&rounds);
    archive_destroy(&archive);
    readings_free(&readings);
    return 0;
}

static void keep(void *context, const struct snapshot *snapshot)
{
    (void)context;
    require(readings_add(&readings, snapshot));
}

/* NULL for a server that does not answer. */
static void read_at(double time_s, const char *first, const char *second)
{
    struct error error;
    struct snapshot snapshot;
    require(!first || rounds_take_page(rounds, 0, span_of(first), &error));
    require(!second || rounds_take_page(rounds, 1, span_of(second), &error));
    if (rounds_close(rounds, false, &snapshot)) {
        snapshot.time_ns = s_to_ns(time_s);
        keep(NULL, &snapshot);
    }
}

static struct server_figures between(double from_s, double until_s)
{
    return server_figures_between(&readings, s_to_ns(from_s), s_to_ns(until_s), false);
}

static struct server_figures whole(double length_s)
{
    return server_figures_between(&readings, 0, s_to_ns(length_s), true);
}

static void reads_samples_and_passes_over_the_rest(void **state)
{
    (void)state;
    struct span page = span_of("# HELP a 1\n\n<html>\nb{x=\"1} 2\nc 1; rm\nd 0x10\ne{x} 1\nf\n"
                               " ok { x = \"} 9 \\\" \\\\\" , y=\"\", } 1e+03 1700000000\r\n"
                               "also:ok -Inf # {trace=\"a\"} 7");
    struct page_line line;
    struct span name;
    struct span value;
    require(page_next_line(&page, &line) && span_is(line.name, "ok") && line.value == 1000);
    require(page_next_label(&line.labels, &name, &value) && span_is(value, "} 9 \\\" \\\\"));
    require(page_next_label(&line.labels, &name, &value) && span_is(name, "y"));
    require(page_next_line(&page, &line) && span_is(line.name, "also:ok") && isinf(line.value));
    assert_false(page_next_line(&page, &line));
}

static void adds_requests_and_averages_shares(void **state)
{
    (void)state;
    begin(2, NULL);
    read_at(0.5,
            QUEUED "{engine=\"0\"} 1\n" QUEUED "{engine=\"1\"} 2\n" QUEUED "_by_reason 50\n"
                   "vllm:gpu_cache_usage_perc{a=\"0\",b=\"1\"} 0.9\n"
                   "vllm:kv_cache_usage_perc{b=\"1\",a=\"0\"} 0.2\n"
                   "vllm:kv_cache_usage_perc{a=\"1\"} NaN\n",
            QUEUED " 4\nvllm:gpu_cache_usage_perc 0.6\nvllm:num_requests_running NaN\n");
    struct server_figures figures = whole(1);
    assert_near(figures.queued_requests.mean, 7, EXACT);
    assert_near(figures.kv_cache_usage.mean, 0.4, EXACT);
    assert_near(figures.servers, 2, EXACT);
    assert_true(isnan(figures.running_requests.mean) && isnan(figures.prefix_cache_hit_rate));
}

static void counts_sglangs_replicas_once_and_its_late_counter_from_zero(void **state)
{
    (void)state;
    begin(1, NULL);
    read_at(0, "sglang:prompt_tokens_total 100\nsglang:spec_accept_length 0\n", NULL);
    read_at(1,
            "sglang:num_running_reqs{dp_rank=\"0\",tp_rank=\"0\",priority=\"\"} 3\n"
            "sglang:num_running_reqs{dp_rank=\"0\",tp_rank=\"1\",priority=\"\"} 3\n"
            "sglang:num_running_reqs{dp_rank=\"0\",tp_rank=\"0\",priority=\"5\"} 2\n"
            "sglang:num_running_reqs{dp_rank=\"1\",tp_rank=\"2\",priority=\"\"} 4\n"
            "sglang:prompt_tokens_total 300\nsglang:cached_tokens_total 50\n"
            "sglang:spec_accept_length 2.5\n",
            NULL);
    assert_near(whole(2).running_requests.mean, 7, EXACT);
    assert_near(whole(2).prefix_cache_hit_rate, 0.25, EXACT);
    assert_near(whole(2).acceptance_length, 2.5, EXACT);
}

static void divides_growth_among_windows_but_not_across_a_gap(void **state)
{
    (void)state;
    begin(1, "own_total");
    read_at(-0.5, "own_total 1000\nown_created 1.7e9\n", NULL);
    read_at(0.5, "own_total 1010\n", NULL);
    read_at(1.5, "own_total NaN\n", NULL);
    read_at(2.5, "own_total 1050\n", NULL);
    read_at(3.5, NULL, NULL);
    read_at(12.5, "own_total 1150\n", NULL);
    assert_near(whole(12).named[0].total, 150, EXACT);
    assert_near(whole(12).covered_s, 12, EXACT);
    assert_near(between(0, 2).named[0].total, 5 + 20, EXACT);
    assert_near(between(2, 6).covered_s, 0.5, EXACT);
    assert_near(between(2, 13).named[0].total, 20 + 100, EXACT);
    assert_true(isnan(between(4, 8).named[0].total));
    assert_true(isnan(between(0, 0.5).named[0].total));
}

static void leaves_out_a_restart_and_distrusts_a_load_balancer(void **state)
{
    (void)state;
    begin(1, NULL);
    read_at(0, HITS " 0\n" QUERIES " 9000\n", NULL);
    read_at(1, HITS " 8\n" QUERIES " 20\n", NULL);
    read_at(2, HITS " 18\n" QUERIES " 120\n", NULL);
    assert_near(whole(2).prefix_cache_hit_rate, 0.1, EXACT);
    assert_int_equal(rounds_falls(rounds, 0), 1);
    for (int second = 3; second < 7; second++) {
        read_at(second, second % 2 ? HITS " 99\n" QUERIES " 9100\n" : HITS " 19\n" QUERIES " 130\n",
                NULL);
    }
    assert_true(isnan(between(1, 2).prefix_cache_hit_rate));
}

static void waits_for_a_replica_and_then_goes_on_without_it(void **state)
{
    (void)state;
    begin(2, "own_total");
    read_at(0, QUEUED " 1\nown_total 10\n", QUEUED " 2\nown_total 500\n");
    read_at(1, QUEUED " 1\nown_total 11\n", NULL);
    read_at(2, QUEUED " 1\nown_total 12\n", QUEUED " 2\nown_total 520\n");
    assert_near(whole(3).queued_requests.min, 3, EXACT);
    assert_near(whole(3).named[0].total, 22, EXACT);
    for (int second = 3; second < 8; second++) {
        read_at(second, QUEUED " 1\nown_total 12\n", NULL);
    }
    read_at(8, QUEUED " 1\nown_total 12\n", QUEUED " 2\nown_total 900\n");
    assert_near(between(6, 8).queued_requests.max, 1, EXACT);
    assert_near(between(6, 8).servers, 1, EXACT);
    assert_near(whole(9).named[0].total, 22, EXACT);
}

static void lets_a_users_name_replace_ours(void **state)
{
    (void)state;
    struct error error;
    begin(1, "queued_requests=backlog");
    assert_false(rounds_take_page(rounds, 0, span_of("<html>Sign in</html>"), &error));
    read_at(0, QUEUED "{a=\"b\"} 1\nbacklog 6\n", NULL);
    assert_near(whole(1).queued_requests.mean, 6, EXACT);
}

static void reads_once_a_period_at_every_phase(void **state)
{
    (void)state;
    int tenths[10] = {0};
    for (int64_t second = 0, due_ns = -1; second < 100; second++) {
        due_ns = poller_next_ns(NS_PER_S, due_ns);
        assert_int_equal(due_ns / NS_PER_S, second);
        tenths[due_ns % NS_PER_S * 10 / NS_PER_S]++;
    }
    for (size_t i = 0; i < COUNT_OF(tenths); i++) {
        assert_in_range(tenths[i], 8, 12);
    }
}

#define REPLY(a, b)                                                            \
    "{\"status\":\"success\",\"data\":{\"resultType\":\"matrix\",\"result\":[" \
    "{\"metric\":{\"instance\":\"a\"},\"values\":[" a "]},"                    \
    "{\"metric\":{\"instance\":\"b\"},\"values\":[" b "]}]}}"

static void take_reply(const char *type, const char *reply)
{
    struct error error;
    require(archive_take_reply(archive, &wanted.items[0], span_of(type), span_of(reply), &error));
    require(archive_replay(archive, keep, NULL));
}

static void adds_counters_that_prometheus_scraped_at_different_times(void **state)
{
    (void)state;
    begin(1, "own");
    take_reply(
        "counter",
        REPLY("[985,\"1\"],[995,\"100\"],[1005,\"110\"],[1015,\"4\"],[1025,\"9\"],[1035,\"999\"]",
              "[998,\"7\"],[1008,\"17\"],[1018,\"37\"],[1028,\"38\"]"));
    struct archive_facts facts = archive_survey(archive);
    assert_true(!facts.lagging && facts.servers == 2 && facts.restarts == 1);
    assert_near(facts.period_s, 10, EXACT);
    assert_near(whole(20).named[0].total, 10 + 4 + 5 + 31, EXACT);
}

static void take_histogram(const char *sums, const char *counts)
{
    struct error error;
    begin(1, "own");
    require(archive_take_reply(archive, &wanted.items[2], span_of(""), span_of(counts), &error));
    require(archive_take_reply(archive, &wanted.items[1], span_of(""), span_of(sums), &error));
    require(archive_replay(archive, keep, NULL));
}

static void lets_a_histograms_sum_fall_with_values_below_zero(void **state)
{
    (void)state;
    take_histogram(REPLY("[1000,\"100\"],[1010,\"98\"],[1020,\"92\"]", ""),
                   REPLY("[1000,\"10\"],[1010,\"11\"],[1020,\"14\"]", ""));
    assert_int_equal(archive_survey(archive).restarts, 0);
    assert_near(whole(20).named[0].level.mean, -2, EXACT);
}

static void restarts_a_histograms_sum_with_its_own_count(void **state)
{
    (void)state;
    take_histogram(
        REPLY("[1000,\"-500\"],[1010,\"-3\"],[1020,\"-9\"]", "[1000,\"-50\"],[1010,\"-56\"]"),
        REPLY("[1000,\"100\"],[1010,\"1\"],[1020,\"3\"]", "[1000,\"7\"],[1010,\"9\"]"));
    assert_int_equal(archive_survey(archive).restarts, 1);
    assert_near(whole(20).named[0].level.mean, -3, EXACT);
}

static void leaves_a_gap_where_prometheus_missed_a_replica(void **state)
{
    (void)state;
    begin(1, "own");
    take_reply(
        "", REPLY("[1000,\"1\"],[1002,\"1\"],[1004,\"1\"],[1006,\"1\"],[1008,\"1\"],[1010,\"1\"]",
                  "[1000.5,\"5\"],[1002.5,\"5\"],[1010.5,\"7\"]"));
    assert_non_null(archive_survey(archive).lagging);
    assert_near(whole(20).named[0].level.min, 6, EXACT);
    assert_near(whole(20).named[0].level.max, 8, EXACT);
    assert_true(isnan(between(5, 9).named[0].level.mean));
}

static void starts_a_late_counter_at_zero_only_on_a_server_that_was_there(void **state)
{
    (void)state;
    struct error error;
    begin(1, "own");
    require(archive_take_reply(archive, &wanted.items[0], span_of("gauge"),
                               span_of(REPLY("[995,\"1\"],[1005,\"1\"]", "")), &error));
    take_reply("counter", REPLY("[1015,\"30\"],[1025,\"34\"]", "[1012,\"500\"],[1022,\"501\"]"));
    assert_near(whole(20).named[0].total, 34 + 1, EXACT);
}

static void neither_counts_nor_awaits_a_server_that_left_before_the_run(void **state)
{
    (void)state;
    begin(1, "own");
    take_reply("", REPLY("[900,\"50\"]", "[999,\"1\"],[1009,\"3\"],[1021,\"1\"]"));
    struct archive_facts facts = archive_survey(archive);
    assert_true(!facts.lagging && facts.servers == 1);
    assert_near(whole(20).named[0].level.max, 3, EXACT);
}

#define TEST(name) cmocka_unit_test_teardown(name, end)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(reads_samples_and_passes_over_the_rest),
        TEST(adds_requests_and_averages_shares),
        TEST(counts_sglangs_replicas_once_and_its_late_counter_from_zero),
        TEST(divides_growth_among_windows_but_not_across_a_gap),
        TEST(leaves_out_a_restart_and_distrusts_a_load_balancer),
        TEST(waits_for_a_replica_and_then_goes_on_without_it),
        TEST(lets_a_users_name_replace_ours),
        TEST(reads_once_a_period_at_every_phase),
        TEST(adds_counters_that_prometheus_scraped_at_different_times),
        TEST(lets_a_histograms_sum_fall_with_values_below_zero),
        TEST(restarts_a_histograms_sum_with_its_own_count),
        TEST(leaves_a_gap_where_prometheus_missed_a_replica),
        TEST(starts_a_late_counter_at_zero_only_on_a_server_that_was_there),
        TEST(neither_counts_nor_awaits_a_server_that_left_before_the_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
