#include "master/report/changes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "master/report/wording.h"

static bool word_steering(const struct steering *steering, struct change *change)
{
    struct buffer words = {0};
    wording_steering(steering, &words);
    snprintf(change->text, sizeof change->text, "%s", buffer_text(&words));
    bool is_whole = !words.failed;
    buffer_free(&words);
    return is_whole;
}

static int compare(const void *left, const void *right)
{
    const struct change *a = left;
    const struct change *b = right;
    return a->run_ns != b->run_ns ? (a->run_ns > b->run_ns) - (a->run_ns < b->run_ns)
                                  : (a->order > b->order) - (a->order < b->order);
}

struct change *changes_list(const struct result *result, size_t *count)
{
    static const char *const words[] = {
        [CHANGE_JOINED] = "joined",      [CHANGE_SILENT] = "went silent",
        [CHANGE_RETURNED] = "came back", [CHANGE_LEFT] = "asked to leave",
        [CHANGE_FAILED] = "failed",
    };
    *count = result->steering_count + result->event_count + result->division_count;
    struct change *changes = calloc(*count + 1, sizeof *changes);
    if (!changes) {
        return NULL;
    }
    struct change *next = changes;
    for (size_t i = 0; i < result->event_count; i++, next++) {
        const struct cluster_event *event = &result->events[i];
        next->run_ns = event->run_ns;
        snprintf(next->text, sizeof next->text, "%s %s", event->worker, words[event->change]);
    }
    for (size_t i = 0; i < result->division_count; i++, next++) {
        const struct load_division *division = &result->divisions[i];
        next->run_ns = division->run_ns;
        snprintf(next->text, sizeof next->text, "the load moved to %" PRId64 " worker%s",
                 division->workers, wording_plural(division->workers));
    }
    for (size_t i = 0; i < result->steering_count; i++, next++) {
        next->run_ns = result->steerings[i].run_ns;
        if (!word_steering(&result->steerings[i], next)) {
            free(changes);
            return NULL;
        }
    }
    for (size_t i = 0; i < *count; i++) {
        changes[i].order = i;
    }
    qsort(changes, *count, sizeof *changes, compare);
    return changes;
}
