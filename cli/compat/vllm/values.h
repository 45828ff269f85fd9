#ifndef VLLM_VALUES_H
#define VLLM_VALUES_H

#include "common/base/error.h"
#include "common/plan.h"

/* The values of vLLM's flags that have a structure. An error names no flag. */

#define VLLM_MAX_PERCENTILES 128
#define VLLM_MAX_BUCKETS 64

/* In the order in which they are reported. */
enum vllm_metric {
    VLLM_TTFT,
    VLLM_TPOT,
    VLLM_ITL,
    VLLM_E2EL,
    VLLM_QUEUE_TIME,
    VLLM_QUEUED_E2EL,
    VLLM_METRIC_COUNT,
};

/* As flags and keys spell it. */
const char *vllm_metric_name(enum vllm_metric metric);

/* VLLM_METRIC_COUNT if there is none. */
enum vllm_metric vllm_metric_named(struct span name);

struct vllm_goodput {
    bool has_limit[VLLM_METRIC_COUNT];
    double limit_ms[VLLM_METRIC_COUNT];
};

/* Adds a limit such as "ttft:200". */
bool vllm_read_limit(const char *text, struct vllm_goodput *goodput, struct error *error);

struct vllm_percentiles {
    double items[VLLM_MAX_PERCENTILES];
    size_t count;
};

/* "50,99.9" */
bool vllm_read_percentiles(const char *text, struct vllm_percentiles *percentiles,
                           struct error *error);

struct vllm_ranges {
    double input;
    double output;
};

/* "0.3", or {"input": 0.3, "output": 0.5} */
bool vllm_read_ranges(const char *text, struct vllm_ranges *ranges, struct error *error);

struct vllm_bucket {
    int height;
    int width;
    int frames; /* 1 for an image */
    double weight;
};

struct vllm_buckets {
    struct vllm_bucket items[VLLM_MAX_BUCKETS];
    size_t count;
};

/* A Python literal such as {(256, 256, 1): 0.5}, whose keys may be in quotes. */
bool vllm_read_buckets(const char *text, struct vllm_buckets *buckets, struct error *error);

/* -1 for a kind that is not named. */
struct vllm_item_caps {
    int64_t images;
    int64_t videos;
};

/* {"image": 3, "video": 0} */
bool vllm_read_item_caps(const char *text, struct vllm_item_caps *caps, struct error *error);

#endif
