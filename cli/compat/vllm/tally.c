#include "cli/compat/vllm/tally.h"

#include <stdlib.h>

#include "cli/compat/request_figures.h"

#define MS_PER_S 1000.0
/* A limit in milliseconds and a time in seconds may differ in their last bit. */
#define ROUNDING_MS 1e-9
#define MOST_SECONDS 1e8

void vllm_tally_free(struct vllm_tally *tally)
{
    free(tally->requests);
    free(tally->events_s);
    buffer_free(&tally->texts);
}

/* A token may have no text. A chat also has events for its role and its finish reason. */
static bool is_timed(const struct vllm_tally *tally, struct reply_mark mark)
{
    return tally->chats ? mark.has_output || mark.has_content : mark.has_choices;
}

static void take_events(struct vllm_tally *tally, const struct request_entry *entry,
                        struct vllm_request *request)
{
    struct reply_marks marks = reply_marks_of(&entry->details);
    request->first_event = tally->event_count;
    request->ttft_s = request->latency_s = request_number(entry, ENTRY_E2E_MS) / MS_PER_S;
    for (struct reply_mark mark; reply_marks_next(&marks, &mark);) {
        if (!is_timed(tally, mark)) {
            continue;
        }
        if (!array_reserve(&tally->events_s, &tally->event_capacity, tally->event_count + 1,
                           sizeof *tally->events_s)) {
            tally->failed = true;
            return;
        }
        request->latency_s = tally->events_s[tally->event_count++] = ns_to_s(mark.after_ns);
        request->ttft_s = tally->events_s[request->first_event];
        request->event_count++;
    }
}

static void take_texts(struct vllm_tally *tally, const struct request_entry *entry,
                       struct vllm_request *request)
{
    struct span error = request->is_ok                       ? span_of("")
                        : entry->texts[ENTRY_ERROR].size > 0 ? entry->texts[ENTRY_ERROR]
                        : request_has_failed(entry)          ? entry->texts[ENTRY_ERROR_KIND]
                                                             : entry->texts[ENTRY_OUTCOME];
    request->text_at = tally->texts.size;
    request->text_size = entry->details.text.size;
    request->error_size = error.size;
    buffer_append(&tally->texts, entry->details.text.data, request->text_size);
    buffer_append(&tally->texts, error.data, error.size);
    tally->failed |= tally->texts.failed;
}

/* A worker on another machine could report anything. */
static int64_t whole_number(const struct request_entry *entry, enum entry_number number)
{
    return llround(fmin(fmax(request_number(entry, number), 0), INT32_MAX));
}

void vllm_tally_add(struct vllm_tally *tally, const struct request_entry *entry)
{
    if (!array_reserve(&tally->requests, &tally->capacity, tally->count + 1,
                       sizeof *tally->requests)) {
        tally->failed = true;
        return;
    }
    bool is_ok = request_is_ok(entry);
    struct vllm_request *request = &tally->requests[tally->count++];
    *request = (struct vllm_request){
        .index = whole_number(entry, ENTRY_INDEX),
        .is_ok = is_ok,
        .input_tokens =
            is_ok ? whole_number(entry, ENTRY_INPUT_TOKENS) : entry->details.planned_input_tokens,
        .output_tokens = is_ok ? whole_number(entry, ENTRY_OUTPUT_TOKENS) : 0,
        .due_s = tally->is_paced ? request_number(entry, ENTRY_DUE_S) : 0,
        .sent_s = request_number(entry, ENTRY_SENT_S),
    };
    take_events(tally, entry, request);
    take_texts(tally, entry, request);
    if (entry->details.end_ns < NEVER_NS) {
        tally->duration_s = fmax(tally->duration_s, request_end_s(entry));
    }
}

static int by_index(const void *left, const void *right)
{
    int64_t a = ((const struct vllm_request *)left)->index;
    int64_t b = ((const struct vllm_request *)right)->index;
    return (a > b) - (a < b);
}

void vllm_tally_sort(struct vllm_tally *tally)
{
    if (tally->count > 0) {
        qsort(tally->requests, tally->count, sizeof *tally->requests, by_index);
    }
}

struct span vllm_tally_text(const struct vllm_tally *tally, const struct vllm_request *request)
{
    return (struct span){buffer_text(&tally->texts) + request->text_at, request->text_size};
}

struct span vllm_tally_error(const struct vllm_tally *tally, const struct vllm_request *request)
{
    return (struct span){vllm_tally_text(tally, request).data + request->text_size,
                         request->error_size};
}

double vllm_queue_time_s(const struct vllm_request *request)
{
    return fmax(request->sent_s - request->due_s, 0);
}

/* Of any metric but ITL. TPOT is 0 for a single token. */
static double value_ms(const struct vllm_request *request, enum vllm_metric metric)
{
    double later_tokens = (double)request->output_tokens - 1;
    double values_s[VLLM_METRIC_COUNT] = {
        [VLLM_TTFT] = request->ttft_s,
        [VLLM_TPOT] = later_tokens > 0 ? (request->latency_s - request->ttft_s) / later_tokens : 0,
        [VLLM_E2EL] = request->latency_s,
        [VLLM_QUEUE_TIME] = vllm_queue_time_s(request),
        [VLLM_QUEUED_E2EL] = request->latency_s + vllm_queue_time_s(request),
    };
    return values_s[metric] * MS_PER_S;
}

void vllm_tally_gather_ms(const struct vllm_tally *tally, enum vllm_metric metric,
                          struct sample_set *samples)
{
    for (size_t i = 0; i < tally->count; i++) {
        const struct vllm_request *request = &tally->requests[i];
        if (!request->is_ok || (metric == VLLM_TPOT && request->output_tokens <= 1)) {
            continue;
        }
        if (metric != VLLM_ITL) {
            sample_set_add(samples, value_ms(request, metric));
        }
        for (size_t event = 1; metric == VLLM_ITL && event < request->event_count; event++) {
            sample_set_add(samples, vllm_tally_gap_s(tally, request, event) * MS_PER_S);
        }
    }
}

double vllm_tally_gap_s(const struct vllm_tally *tally, const struct vllm_request *request,
                        size_t event)
{
    const double *at = &tally->events_s[request->first_event + event];
    return at[0] - at[-1];
}

int64_t vllm_tally_count_good(const struct vllm_tally *tally, const struct vllm_goodput *goodput)
{
    int64_t good = 0;
    for (size_t i = 0; i < tally->count; i++) {
        bool is_good = tally->requests[i].is_ok;
        for (enum vllm_metric metric = 0; metric < VLLM_METRIC_COUNT; metric++) {
            is_good &= !goodput->has_limit[metric] || value_ms(&tally->requests[i], metric) <=
                                                          goodput->limit_ms[metric] + ROUNDING_MS;
        }
        good += is_good;
    }
    return good;
}

/* Something that adds to a sum at an instant. */
struct change {
    double at_s;
    double amount;
};

/* At one instant, what ends comes before what begins. */
static int by_time(const void *left, const void *right)
{
    const struct change *a = left;
    const struct change *b = right;
    return a->at_s != b->at_s ? (a->at_s > b->at_s) - (a->at_s < b->at_s)
                              : (a->amount > b->amount) - (a->amount < b->amount);
}

/* Leaves the first sending in changes[0]. */
static int64_t most_at_once(const struct vllm_tally *tally, struct change *changes)
{
    size_t count = 0;
    for (size_t i = 0; i < tally->count; i++) {
        const struct vllm_request *request = &tally->requests[i];
        if (request->is_ok) {
            changes[count++] = (struct change){request->sent_s, 1};
            changes[count++] = (struct change){request->sent_s + request->latency_s, -1};
        }
    }
    qsort(changes, count, sizeof *changes, by_time);
    double level = 0;
    double peak = 0;
    for (size_t i = 0; i < count; i++) {
        level += changes[i].amount;
        peak = fmax(peak, level);
    }
    return llround(peak);
}

/* An event may hold several tokens, so each gets an equal share of its request's. */
static bool find_best_second(const struct vllm_tally *tally, double first_s, double *tokens_per_s)
{
    size_t seconds = (size_t)fmin(fmax(tally->duration_s - first_s, 0), MOST_SECONDS) + 1;
    double *tokens = calloc(seconds, sizeof *tokens);
    for (size_t i = 0; tokens && i < tally->count; i++) {
        const struct vllm_request *request = &tally->requests[i];
        for (size_t event = 0; request->is_ok && event < request->event_count; event++) {
            double at_s = request->sent_s + tally->events_s[request->first_event + event] - first_s;
            double *second = &tokens[(size_t)fmin(fmax(at_s, 0), (double)seconds - 1)];
            *second += (double)request->output_tokens / (double)request->event_count;
            *tokens_per_s = fmax(*tokens_per_s, round(*second));
        }
    }
    bool ok = tokens != NULL;
    free(tokens);
    return ok;
}

bool vllm_tally_find_peaks(const struct vllm_tally *tally, struct vllm_peaks *peaks)
{
    struct change *changes = calloc(2 * tally->count + 1, sizeof *changes);
    if (!changes) {
        return false;
    }
    *peaks = (struct vllm_peaks){.requests = most_at_once(tally, changes)};
    double first_s = changes[0].at_s;
    free(changes);
    return find_best_second(tally, first_s, &peaks->tokens_per_s);
}
