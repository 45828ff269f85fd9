#include "cli/compat/vllm/values.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

#define SPACES " \t\r\n"
#define LARGEST_NUMBER 1e9

static const char *const metric_names[VLLM_METRIC_COUNT] = {
    "ttft", "tpot", "itl", "e2el", "client_queue_time", "e2el_including_client_queue"};

const char *vllm_metric_name(enum vllm_metric metric)
{
    return metric_names[metric];
}

enum vllm_metric vllm_metric_named(struct span name)
{
    enum vllm_metric metric = 0;
    while (metric < VLLM_METRIC_COUNT && !span_is_in_any_case(name, metric_names[metric])) {
        metric++;
    }
    return metric;
}

/* These three pass over white space, and move *text past what they take. */
static bool take_mark(const char **text, char mark)
{
    *text += strspn(*text, SPACES);
    bool is_there = **text == mark;
    *text += is_there && mark != '\0';
    return is_there;
}

static bool take_number(const char **text, double most, double *value)
{
    char *end;
    *value = strtod(*text, &end);
    bool is_there = end != *text && *value >= 0 && *value <= most;
    *text = end;
    return is_there;
}

static bool take_count(const char **text, int *count)
{
    double value;
    bool is_there =
        take_number(text, LARGEST_NUMBER, &value) && value >= 1 && value == floor(value);
    *count = is_there ? (int)value : 0;
    return is_there;
}

bool vllm_read_limit(const char *text, struct vllm_goodput *goodput, struct error *error)
{
    size_t size = strcspn(text, ":");
    enum vllm_metric metric = vllm_metric_named((struct span){text, size});
    double limit_ms;
    text += size;
    if ((metric != VLLM_TTFT && metric != VLLM_TPOT && metric != VLLM_E2EL) ||
        !take_mark(&text, ':') || !take_number(&text, INFINITY, &limit_ms) ||
        !take_mark(&text, '\0')) {
        return error_set(error, "give any of ttft, tpot and e2el with a limit in milliseconds, as "
                                "in ttft:200 tpot:50");
    }
    goodput->has_limit[metric] = true;
    goodput->limit_ms[metric] = limit_ms;
    return true;
}

bool vllm_read_percentiles(const char *text, struct vllm_percentiles *percentiles,
                           struct error *error)
{
    bool ok;
    percentiles->count = 0;
    do {
        ok = percentiles->count < VLLM_MAX_PERCENTILES &&
             take_number(&text, 100, &percentiles->items[percentiles->count++]);
    } while (ok && take_mark(&text, ','));
    return (ok && take_mark(&text, '\0')) ||
           error_set(error, "give up to %d numbers from 0 to 100, as in 50,90,99.9",
                     VLLM_MAX_PERCENTILES);
}

bool vllm_read_ranges(const char *text, struct vllm_ranges *ranges, struct error *error)
{
    json_t *pair = json_loads(text, 0, NULL);
    bool ok;
    if (pair) {
        ok = json_unpack(pair, "{sFsF}", "input", &ranges->input, "output", &ranges->output) == 0;
    } else {
        ok = take_number(&text, 1, &ranges->input) && take_mark(&text, '\0');
        ranges->output = ranges->input;
    }
    json_decref(pair);
    return (ok && fmin(ranges->input, ranges->output) >= 0 &&
            fmax(ranges->input, ranges->output) < 1) ||
           error_set(error, "give a number from 0 to below 1, or two of them, as in "
                            "'{\"input\": 0.3, \"output\": 0.5}'");
}

static bool take_bucket(const char **text, struct vllm_bucket *bucket)
{
    const char *quote = take_mark(text, '"') ? "\"" : take_mark(text, '\'') ? "'" : NULL;
    return take_mark(text, '(') && take_count(text, &bucket->height) && take_mark(text, ',') &&
           take_count(text, &bucket->width) && take_mark(text, ',') &&
           take_count(text, &bucket->frames) && take_mark(text, ')') &&
           (!quote || take_mark(text, *quote)) && take_mark(text, ':') &&
           take_number(text, LARGEST_NUMBER, &bucket->weight);
}

/* As in a dictionary, a key that comes again replaces its value. */
static bool put_bucket(struct vllm_buckets *buckets, struct vllm_bucket bucket)
{
    struct vllm_bucket *at = buckets->items;
    struct vllm_bucket *end = at + buckets->count;
    while (at < end && (at->height != bucket.height || at->width != bucket.width ||
                        at->frames != bucket.frames)) {
        at++;
    }
    if (at == buckets->items + VLLM_MAX_BUCKETS) {
        return false;
    }
    *at = bucket;
    buckets->count += at == end;
    return true;
}

bool vllm_read_buckets(const char *text, struct vllm_buckets *buckets, struct error *error)
{
    bool ok = take_mark(&text, '{');
    bool may_go_on = true;
    buckets->count = 0;
    while (ok && !take_mark(&text, '}')) {
        struct vllm_bucket bucket;
        ok = may_go_on && take_bucket(&text, &bucket) && put_bucket(buckets, bucket);
        may_go_on = take_mark(&text, ',');
    }
    return (ok && buckets->count > 0 && take_mark(&text, '\0')) ||
           error_set(error,
                     "give up to %d of (height, width, frames), each with a weight, as in "
                     "'{(256, 256, 1): 0.7, (720, 1280, 1): 0.3}'",
                     VLLM_MAX_BUCKETS);
}

static bool read_cap(const json_t *object, const char *kind, int64_t *cap)
{
    const json_t *value = json_object_get(object, kind);
    *cap = value ? json_integer_value(value) : -1;
    return !value || (json_is_integer(value) && *cap >= 0);
}

bool vllm_read_item_caps(const char *text, struct vllm_item_caps *caps, struct error *error)
{
    json_t *object = json_loads(text, 0, NULL);
    bool ok = json_is_object(object) && read_cap(object, "image", &caps->images) &&
              read_cap(object, "video", &caps->videos);
    json_decref(object);
    return ok ||
           error_set(error, "give whole numbers in JSON, as in '{\"image\": 3, \"video\": 0}'");
}
