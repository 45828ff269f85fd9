/* A value that is accepted for one of vLLM's flags is within its bounds. */
#include <stdlib.h>

#include "cli/compat/vllm/values.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void insist(bool holds)
{
    if (!holds) {
        abort();
    }
}

static void read_lists(const char *text, struct error *error)
{
    struct vllm_percentiles percentiles;
    struct vllm_buckets buckets;
    bool ok = vllm_read_percentiles(text, &percentiles, error);
    for (size_t i = 0; ok && i < percentiles.count; i++) {
        insist(percentiles.items[i] >= 0 && percentiles.items[i] <= 100);
    }
    ok = vllm_read_buckets(text, &buckets, error);
    for (size_t i = 0; ok && i < buckets.count; i++) {
        const struct vllm_bucket *bucket = &buckets.items[i];
        insist(bucket->height > 0 && bucket->width > 0 && bucket->frames > 0 &&
               bucket->weight >= 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer copy = {0};
    struct error error;
    struct vllm_goodput goodput = {0};
    struct vllm_ranges ranges;
    struct vllm_item_caps caps;
    buffer_append(&copy, data, size);
    const char *text = buffer_text(&copy);
    read_lists(text, &error);
    insist(!vllm_read_limit(text, &goodput, &error) ||
           (goodput.limit_ms[VLLM_TTFT] >= 0 && !goodput.has_limit[VLLM_ITL]));
    insist(!vllm_read_ranges(text, &ranges, &error) ||
           (ranges.input >= 0 && ranges.input < 1 && ranges.output >= 0 && ranges.output < 1));
    insist(!vllm_read_item_caps(text, &caps, &error) || (caps.images >= -1 && caps.videos >= -1));
    buffer_free(&copy);
    return 0;
}
