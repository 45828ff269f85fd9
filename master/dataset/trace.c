#include "master/dataset/trace.h"

#include <math.h>
#include <stdlib.h>

#include "common/json/scanner.h"
#include "master/dataset/draws.h"
#include "master/dataset/hash.h"
#include "master/dataset/trace_time.h"
#include "master/dataset/value.h"

#define DEFAULT_BLOCK_TOKENS 512
#define ID_LIMIT (INT64_C(1) << 61)
#define LAST_ARRIVAL_NS 1e18
/* At least what a row takes in a plan, with its arrival but without its ids. */
#define ROW_BYTES 32
/* Rows that the run cannot reach are dropped whenever this many bytes more have been read. */
#define PRUNE_BYTES ((size_t)64 << 20)

struct arrival {
    int64_t times_ns[WAY_COUNT]; /* in a shuffle, its rank stands for each */
    int32_t input_tokens, output_tokens;
    uint32_t ids_at, ids_size;
    int64_t order; /* in the file, which settles ties */
};

struct trace {
    struct reading *reading;
    struct trace_times times;
    struct arrival *arrivals;
    size_t count, capacity;
    struct buffer ids;
    struct buffer scratch;
    int64_t rows_kept; /* with those that were pruned since */
    int64_t wrong_ids; /* rows whose ids do not fit their length */
    struct random ranks;
    bool shuffles;
    enum time_way way;
    bool was_out_of_order;
    bool lacks_room;
    bool has_later_rows; /* than the request's `until_ns` */
};

static int64_t block_tokens(const struct reading *reading)
{
    int64_t given = reading->request->block_tokens;
    return given > 0 ? given : DEFAULT_BLOCK_TOKENS;
}

/* Ids that are real hashes may be negative, 64 bits wide or text. Only equality matters. */
static bool read_id(struct scanner *scanner, int64_t *id)
{
    struct span text = scanner_skip(scanner);
    bool is_text = span_starts_with(text, "\"");
    text = is_text ? (struct span){text.data + 1, text.size - 2} : text;
    struct scanner number = scanner_start(text);
    bool is_number = scanner_peek(&number) == SCANNER_NUMBER;
    /* A hexadecimal hash such as "12e3" is no number. */
    bool is_small = scanner_read_integer(&number, id) && scanner_finish(&number) && *id >= 0 &&
                    *id < ID_LIMIT && !(is_text && memchr(text.data, 'e', text.size));
    if (!is_small) {
        *id = (int64_t)(hash_of(text) % (uint64_t)ID_LIMIT);
    }
    return is_small || is_text || (is_number && !memchr(text.data, '.', text.size));
}

static bool read_ids(struct trace *trace, const struct fields *fields, int64_t input_tokens)
{
    struct reading *reading = trace->reading;
    struct span list;
    if (reading->kind != DATASET_MOONCAKE || !fields_has(fields, FIELD_HASH_IDS)) {
        return true;
    }
    if (!value_list(reading, fields, FIELD_HASH_IDS, &trace->scratch, &list)) {
        return false;
    }
    struct scanner scanner = scanner_start(list);
    int64_t count = 0;
    scanner_enter_array(&scanner);
    for (int64_t id; scanner_next_element(&scanner); count++) {
        if (!read_id(&scanner, &id)) {
            return reading_bad_row(reading, "its hash_ids are not whole numbers");
        }
        corpus_add_number(&trace->ids, id);
    }
    int64_t blocks = divide_up(input_tokens, block_tokens(reading));
    if (count == 0 || count == blocks) {
        return true;
    }
    trace->wrong_ids++;
    return reading_bad_row(reading,
                           "it has %lld hash_ids, but %lld tokens make %lld blocks of "
                           "--trace-block-tokens %lld",
                           (long long)count, (long long)input_tokens, (long long)blocks,
                           (long long)block_tokens(reading));
}

static bool read_arrival(struct trace *trace, const struct fields *fields, struct arrival *arrival)
{
    static const enum field lengths[DATASET_KIND_COUNT][2] = {
        [DATASET_MOONCAKE] = {FIELD_INPUT_LENGTH, FIELD_OUTPUT_LENGTH},
        [DATASET_BURSTGPT] = {FIELD_REQUEST_TOKENS, FIELD_RESPONSE_TOKENS},
        [DATASET_AZURE] = {FIELD_CONTEXT_TOKENS, FIELD_GENERATED_TOKENS},
    };
    struct reading *reading = trace->reading;
    struct span time;
    int64_t input;
    int64_t output;
    if (!value_tokens(reading, fields, lengths[reading->kind][0], &input) ||
        !value_tokens(reading, fields, lengths[reading->kind][1], &output) ||
        !value_word(reading, fields, FIELD_TIMESTAMP, &trace->scratch, &time) ||
        !trace_time_read(reading, &trace->times, time, arrival->times_ns) ||
        !value_in_category(reading, fields, FIELD_MODEL, &trace->scratch)) {
        return false;
    }
    enum filter_reason reason =
        input == 0 || output == 0 ? FILTERED_NO_TOKENS : reading_judge_input(reading, input);
    if (reason == FILTER_REASON_COUNT) {
        reason = reading_judge_output(reading, input, output);
    }
    arrival->input_tokens = (int32_t)input;
    arrival->output_tokens = (int32_t)output;
    return reason == FILTER_REASON_COUNT ? read_ids(trace, fields, input)
                                         : reading_filtered(reading, reason);
}

static void add_row(struct trace *trace, const struct row *row)
{
    struct fields fields;
    struct arrival arrival = {.ids_at = (uint32_t)trace->ids.size, .order = trace->rows_kept};
    if (!reading_fields(trace->reading, row, &fields) || !read_arrival(trace, &fields, &arrival)) {
        trace->ids.size = arrival.ids_at;
        return;
    }
    arrival.ids_size = (uint32_t)(trace->ids.size - arrival.ids_at);
    if (trace->shuffles) {
        int64_t rank = draws_next_rank(&trace->ranks);
        for (int way = 0; way < WAY_COUNT; way++) {
            arrival.times_ns[way] = rank;
        }
    }
    /* Not array_reserve, whose zeroing would make the spare half resident. */
    if (trace->count == trace->capacity) {
        size_t capacity = trace->capacity * 2 + 1024;
        struct arrival *grown = reallocarray(trace->arrivals, capacity, sizeof arrival);
        if (!grown) {
            reading_out_of_memory(trace->reading);
            return;
        }
        trace->arrivals = grown;
        trace->capacity = capacity;
    }
    trace->arrivals[trace->count++] = arrival;
    trace->rows_kept++;
}

static int compare_arrivals(const void *left, const void *right, void *way_address)
{
    const struct arrival *a = left;
    const struct arrival *b = right;
    enum time_way way = *(const enum time_way *)way_address;
    if (a->times_ns[way] != b->times_ns[way]) {
        return a->times_ns[way] < b->times_ns[way] ? -1 : 1;
    }
    return (a->order > b->order) - (a->order < b->order);
}

static int64_t arrival_ns(const struct trace *trace, size_t index)
{
    double speed = trace->reading->request->trace_speed;
    int64_t since_ns =
        trace->arrivals[index].times_ns[trace->way] - trace->arrivals[0].times_ns[trace->way];
    if (speed <= 0 || speed == 1) {
        return min_i64(since_ns, (int64_t)LAST_ARRIVAL_NS);
    }
    return llround(fmin((double)since_ns / speed, LAST_ARRIVAL_NS));
}

static struct span ids_of(const struct trace *trace, const struct arrival *arrival)
{
    return (struct span){buffer_text(&trace->ids) + arrival->ids_at, arrival->ids_size};
}

/* Sorts the arrivals, and keeps those that the run can reach. */
static bool prune(struct trace *trace)
{
    struct reading *reading = trace->reading;
    const struct dataset_request *request = reading->request;
    if (trace->ids.failed) {
        return reading_out_of_memory(reading);
    }
    if (!trace->shuffles && !trace_time_settle(reading, &trace->times, &trace->way)) {
        return false;
    }
    for (size_t i = 1; i < trace->count; i++) {
        if (compare_arrivals(&trace->arrivals[i - 1], &trace->arrivals[i], &trace->way) > 0) {
            qsort_r(trace->arrivals, trace->count, sizeof *trace->arrivals, compare_arrivals,
                    &trace->way);
            trace->was_out_of_order = !trace->shuffles;
            break;
        }
    }
    struct buffer ids = {0};
    size_t kept = 0;
    for (; kept < trace->count; kept++) {
        struct arrival *arrival = &trace->arrivals[kept];
        bool is_late = request->until_ns > 0 && arrival_ns(trace, kept) > request->until_ns;
        bool is_wanted = (request->wanted <= 0 || (int64_t)kept < request->wanted) && !is_late;
        trace->has_later_rows |= is_late;
        if (!is_wanted ||
            (kept + 1) * ROW_BYTES + ids.size + arrival->ids_size > reading_room(reading)) {
            trace->lacks_room = is_wanted;
            break;
        }
        buffer_append(&ids, ids_of(trace, arrival).data, arrival->ids_size);
        arrival->ids_at = (uint32_t)(ids.size - arrival->ids_size);
    }
    buffer_free(&trace->ids);
    trace->ids = ids;
    trace->count = kept;
    return !ids.failed || reading_out_of_memory(reading);
}

static bool pack(struct trace *trace, struct dataset *dataset)
{
    const struct dataset_request *request = trace->reading->request;
    int64_t given_output = request->output_tokens;
    int64_t *items = calloc(trace->count + 1, sizeof *items);
    if (!items) {
        return reading_out_of_memory(trace->reading);
    }
    dataset->goes_on = trace->has_later_rows && (int64_t)trace->count != request->wanted;
    items[trace->count] = request->until_ns + 1;
    *(trace->shuffles ? &dataset->ranks : &dataset->arrivals_ns) =
        (plan_integers){items, trace->count + dataset->goes_on};
    dataset->sample_count = (int64_t)trace->count;
    dataset->most_turns = 1;
    for (size_t i = 0; i < trace->count; i++) {
        const struct arrival *arrival = &trace->arrivals[i];
        struct corpus_turn turn = {
            .form = TURN_LENGTHS,
            .input_tokens = arrival->input_tokens,
            .output_tokens = given_output > 0 ? given_output : arrival->output_tokens,
            .text = ids_of(trace, arrival),
        };
        items[i] = trace->shuffles ? arrival->times_ns[0] : arrival_ns(trace, i);
        buffer_clear(&trace->scratch);
        corpus_add_turn(&trace->scratch, &turn);
        corpus_add_entry(&dataset->samples, buffer_span(&trace->scratch));
        dataset->samples.failed |= trace->scratch.failed;
    }
    return true;
}

static size_t held_bytes(const struct trace *trace)
{
    return trace->count * sizeof *trace->arrivals + trace->ids.size;
}

static bool read_rows(struct trace *trace)
{
    struct reading *reading = trace->reading;
    size_t prune_at = PRUNE_BYTES;
    for (struct row row; rows_next(&reading->rows, &row);) {
        add_row(trace, &row);
        if (held_bytes(trace) > prune_at && prune(trace)) {
            prune_at = held_bytes(trace) + PRUNE_BYTES;
        }
    }
    /* With the wrong block size only the shortest rows would pass, and the load would be false. */
    if (trace->wrong_ids > trace->rows_kept) {
        return reading_fail(reading,
                            "in most rows the number of hash_ids does not fit blocks of %lld "
                            "tokens; give the trace's block size with --trace-block-tokens",
                            (long long)block_tokens(reading));
    }
    return !reading_failed(reading) && prune(trace);
}

bool trace_load(struct reading *reading, struct dataset *dataset)
{
    const struct dataset_request *request = reading->request;
    struct trace trace = {
        .reading = reading,
        .ranks = draws_ranks(request->seed),
        .shuffles = request->shuffles && request->disregards_times,
    };
    bool ok =
        read_rows(&trace) && pack(&trace, dataset) &&
        (!trace.lacks_room || reading_note_no_room(reading, dataset->sample_count, dataset)) &&
        (!trace.was_out_of_order ||
         reading_warn(reading, dataset, "Sorted the rows of %.200s by their times.",
                      reading->rows.source.name));
    free(trace.arrivals);
    buffer_free(&trace.ids);
    buffer_free(&trace.scratch);
    return ok;
}
