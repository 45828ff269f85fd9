#include "common/protocol/parcel.h"

#include <math.h>
#include <stdlib.h>

#include "common/base/exit_code.h"
#include "common/protocol/interval_wire.h"
#include "common/protocol/wire.h"

static void wire_amount(struct wire *wire, double *value)
{
    wire_real(wire, value);
    wire->failed |= *value < 0;
}

static void wire_settings(struct wire *wire, plan_settings *settings)
{
    for (struct plan_setting *setting = *settings; setting < *settings + SETTING_COUNT; setting++) {
        wire_flag(wire, &setting->given);
        wire_real(wire, &setting->value);
        wire->failed |= fabs(setting->value) > INT32_MAX;
    }
}

static void wire_scale(struct wire *wire, plan_scale *scale)
{
    wire_integer(wire, &scale->sizing, 0, SIZING_EXACT);
    wire_amount(wire, &scale->word_tokens);
    wire_amount(wire, &scale->opening_tokens);
    wire_amount(wire, &scale->closing_tokens);
    wire_integer(wire, &scale->special_tokens, 0, PLAN_MAX_TOKENS);
    wire->failed |= scale->sizing != SIZING_NOMINAL &&
                    !(scale->word_tokens >= 1.0 / PLAN_MAX_WORD_TOKENS &&
                      scale->word_tokens <= PLAN_MAX_WORD_TOKENS &&
                      scale->opening_tokens + scale->closing_tokens <= PLAN_MAX_TOKENS);
}

static void wire_integers(struct wire *wire, plan_integers *list)
{
    int64_t count = (int64_t)list->count;
    wire_integer(wire, &count, 0, wire->out ? count : (int64_t)wire->in.size);
    if (!wire->out && !wire->failed && count > 0) {
        list->items = calloc((size_t)count, sizeof *list->items);
        list->count = list->items ? (size_t)count : 0;
        wire->failed = !list->items;
    }
    for (size_t i = 0; i < list->count; i++) {
        wire_natural(wire, &list->items[i]);
    }
}

static void wire_stages(struct wire *wire, plan_stages *stages)
{
    int64_t count = (int64_t)stages->count;
    wire_flag(wire, &stages->set_rate);
    wire_integer(wire, &count, 0, PLAN_MAX_STAGES);
    if (!wire->out && !wire->failed && count > 0) {
        stages->items = calloc((size_t)count, sizeof *stages->items);
        stages->count = stages->items ? (size_t)count : 0;
        wire->failed = !stages->items;
    }
    for (size_t i = 0; i < stages->count; i++) {
        wire_natural(wire, &stages->items[i].duration_ns);
        wire_amount(wire, &stages->items[i].target);
        wire_flag(wire, &stages->items[i].ramps);
        wire_line(wire, stages->items[i].name, sizeof stages->items[i].name);
    }
}

static void wire_buffer(struct wire *wire, struct buffer *buffer)
{
    struct span bytes = buffer_span(buffer);
    wire_bytes(wire, &bytes);
    if (!wire->out && bytes.size > 0) {
        buffer_append(buffer, bytes.data, bytes.size);
        wire->failed |= buffer->failed;
    }
}

#define WIRE_settings wire_settings
#define WIRE_scale wire_scale
#define WIRE_integers wire_integers
#define WIRE_stages wire_stages
#define WIRE_bytes wire_buffer
#define WIRE_text wire_text
#define WIRE_texts wire_texts
#define WIRE_flag wire_flag
#define WIRE_integer wire_natural
#define WIRE_real wire_amount
#define WIRE_FIELD(type, name) WIRE_##type(wire, &plan->name);

static void wire_plan(struct wire *wire, struct plan *plan)
{
    PLAN_FIELDS(WIRE_FIELD)
    wire->failed |= !plan_is_within_limits(plan);
}

static void wire_report(struct wire *wire, struct catalog *catalog, struct report *report)
{
    wire_natural(wire, &report->sequence);
    wire_flag(wire, &report->final);
    wire_natural(wire, &report->through_ns);
    wire_natural(wire, &report->warm_ns);
    wire_natural(wire, &report->last_send_ns);
    wire_natural(wire, &report->last_end_ns);
    wire_amount(wire, &report->cpu_percent);
    wire_amount(wire, &report->cpu_wait_percent);
    wire->failed |= !isfinite(report->cpu_percent + report->cpu_wait_percent);
    wire_natural(wire, &report->clock_uncertainty_ns);
    wire_intervals(wire, catalog, &report->intervals);
    wire_texts(wire, &report->responses);
    wire_natural(wire, &report->omitted_responses);
    wire_buffer(wire, &report->requests);
}

static void wire_errand(struct wire *wire, struct errand *errand)
{
    wire_integer(wire, &errand->kind, 0, ERRAND_CACHE_RESET);
    wire_integer(wire, &errand->first, 0, INT32_MAX);
    wire_integer(wire, &errand->count, 1, PLAN_MAX_WARMUPS);
    wire_integer(wire, &errand->concurrency, 1, PLAN_MAX_WARMUPS);
    wire_integer(wire, &errand->patience_ns, 0, NEVER_NS / 2);
}

static bool wire_parcel(struct wire *wire, struct catalog *catalog, struct parcel *parcel)
{
    wire_integer(wire, &parcel->type, 0, PARCEL_WAITING);
    if (parcel->type == PARCEL_PLAN) {
        wire_plan(wire, &parcel->assignment.plan);
        wire_integer(wire, &parcel->assignment.workers, 1, INT32_MAX);
        wire_integer(wire, &parcel->assignment.local_workers, 0, INT32_MAX);
    } else if (parcel->type == PARCEL_READY) {
        wire_text(wire, &parcel->ready.model);
        wire_text(wire, &parcel->ready.provider);
        wire_scale(wire, &parcel->ready.scale);
        wire_integer(wire, &parcel->ready.quota.millicores, 0, CPU_QUOTA_MAX_MILLICORES);
        wire_natural(wire, &parcel->ready.quota.pool);
        wire->failed |= !parcel->ready.model || !parcel->ready.provider;
    } else if (parcel->type == PARCEL_FAILURE) {
        struct error *error = &parcel->failure.error;
        wire_integer(wire, &parcel->failure.exit_code, EXIT_CODE_USAGE, EXIT_CODE_COULD_NOT_START);
        wire_line(wire, error->message, sizeof error->message);
    } else if (parcel->type == PARCEL_REPORT) {
        wire_report(wire, catalog, &parcel->report);
    } else if (parcel->type == PARCEL_ERRAND) {
        wire_errand(wire, &parcel->errand);
    } else {
        struct error *cause = &parcel->news.cause;
        wire_integer(wire, &parcel->news.failed, 0, PLAN_MAX_WARMUPS);
        wire_natural(wire, &parcel->news.took_ns);
        wire_line(wire, cause->message, sizeof cause->message);
    }
    return wire_finish(wire);
}

bool parcel_write(struct parcel *parcel, struct catalog *catalog, struct buffer *out)
{
    buffer_clear(out);
    struct wire wire = wire_writer(out);
    return wire_parcel(&wire, catalog, parcel);
}

bool parcel_read(struct span bytes, struct catalog *catalog, struct parcel *parcel)
{
    *parcel = (struct parcel){0};
    struct wire wire = wire_reader(bytes);
    return wire_parcel(&wire, catalog, parcel);
}

void parcel_free(struct parcel *parcel)
{
    plan_free(&parcel->assignment.plan);
    free(parcel->ready.model);
    free(parcel->ready.provider);
    interval_list_free(&parcel->report.intervals);
    text_list_free(&parcel->report.responses);
    buffer_free(&parcel->report.requests);
    *parcel = (struct parcel){0};
}
