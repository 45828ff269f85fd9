/* Pages of metrics, with a form feed between them, and the same bytes as a Prometheus's reply. No
 * counter may shrink, and a line's labels must read to their end. */

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "master/scrape/archive.h"
#include "master/scrape/page_lines.h"
#include "master/scrape/rounds.h"
#include "master/scrape/server_figures.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check(bool holds)
{
    if (!holds) {
        abort();
    }
}

static void read_lines(struct span page)
{
    for (struct page_line line; page_next_line(&page, &line);) {
        for (struct span name, value; page_next_label(&line.labels, &name, &value);) {
        }
        check(line.labels.size == 0 && page_is_metric_name(line.name));
    }
}

static void keep(void *readings, const struct snapshot *snapshot)
{
    check(readings_add(readings, snapshot));
}

static void derive(struct readings *readings)
{
    (void)server_figures_between(readings, 0, 4 * NS_PER_S, true);
    check(server_figures_between(readings, NS_PER_S, 3 * NS_PER_S, false).covered_s <= 2);
    readings_free(readings);
}

static void poll_pages(const struct wanted *wanted, struct span pages)
{
    struct readings readings = {.period_ns = NS_PER_S};
    struct rounds *rounds = rounds_new(wanted, 2);
    check(rounds != NULL);
    for (int64_t number = 0; pages.size > 0; number++) {
        const char *end = memchr(pages.data, '\f', pages.size);
        size_t size = end ? (size_t)(end - pages.data) + 1 : pages.size;
        struct error error;
        struct snapshot snapshot;
        (void)rounds_take_page(rounds, (size_t)number % 2, (struct span){pages.data, size}, &error);
        pages = (struct span){pages.data + size, pages.size - size};
        if (number % 2 == 1 && rounds_close(rounds, pages.size == 0, &snapshot)) {
            check(!(snapshot.values[COLUMN_DRAFTS] < 0));
            snapshot.time_ns = number * NS_PER_S / 2;
            keep(&readings, &snapshot);
        }
    }
    rounds_destroy(&rounds);
    derive(&readings);
}

static void replay_reply(const struct wanted *wanted, struct span reply)
{
    struct readings readings = {.period_ns = NS_PER_S};
    struct archive *archive = archive_new(wanted, 100, 104);
    struct error error;
    check(archive != NULL);
    (void)archive_take_reply(archive, &wanted->items[0], span_of("gauge"), reply, &error);
    (void)archive_take_reply(archive, &wanted->items[0], span_of("counter"), reply, &error);
    (void)archive_take_reply(archive, &wanted->items[1], span_of(""), reply, &error);
    if (reply.size % 2 == 0) {
        (void)archive_take_reply(archive, &wanted->items[2], span_of(""), reply, &error);
    }
    check(archive_survey(archive).period_s >= 0 && archive_replay(archive, keep, &readings));
    archive_destroy(&archive);
    derive(&readings);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct wanted wanted;
    char *names[] = {"own"};
    struct error error;
    check(wanted.count > 0 || wanted_make(&wanted, &(struct text_list){names, 1, 1}, &error));
    struct span input = {(const char *)data, size};
    read_lines(input);
    poll_pages(&wanted, input);
    replay_reply(&wanted, input);
    return 0;
}
