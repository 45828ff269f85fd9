#include "sim/ledger.h"

#include <errno.h>
#include <inttypes.h>

#include "common/base/clock.h"
#include "common/json/quote.h"

#define TEXT_MAX_BYTES 256

bool ledger_open_log(struct ledger *ledger, const char *path, struct error *error)
{
    ledger->log_path = path;
    ledger->log = fopen(path, "we");
    return ledger->log || error_set(error, "cannot write --request-log %s: %s; choose another file",
                                    path, strerror(errno));
}

static void check_log_write(struct ledger *ledger, bool succeeded)
{
    if (!succeeded && ledger->log_errno == 0) {
        ledger->log_errno = errno;
    }
}

bool ledger_close(struct ledger *ledger, struct error *error)
{
    if (ledger->log) {
        check_log_write(ledger, fclose(ledger->log) == 0);
        ledger->log = NULL;
    }
    buffer_free(&ledger->log_line);
    histogram_destroy(&ledger->itl_ms);
    return ledger->log_errno == 0 || error_set(error, "--request-log %s is incomplete: %s",
                                               ledger->log_path, strerror(ledger->log_errno));
}

static void add_text(struct buffer *line, const char *name, struct span text)
{
    buffer_printf(line, ",\"%s\":", name);
    text.size = text.size < TEXT_MAX_BYTES ? text.size : TEXT_MAX_BYTES;
    quote_json(line, text);
}

static void add_text_or_null(struct buffer *line, const char *name, struct span text)
{
    if (text.size > 0) {
        add_text(line, name, text);
    } else {
        buffer_printf(line, ",\"%s\":null", name);
    }
}

static void add_body(struct buffer *line, const struct ledger_entry *entry)
{
    buffer_append_text(line, ",\"body\":");
    if (!entry->is_json) {
        quote_json(line, entry->bytes);
        return;
    }
    size_t start = line->size;
    buffer_append(line, entry->bytes.data, entry->bytes.size);
    /* Valid JSON has line breaks only between its values. */
    for (size_t i = start; i < line->size; i++) {
        if (line->data[i] == '\n' || line->data[i] == '\r') {
            line->data[i] = ' ';
        }
    }
}

void ledger_log_request(struct ledger *ledger, const struct ledger_entry *entry)
{
    if (!ledger->log) {
        return;
    }
    const struct request_body *body = entry->body;
    struct buffer *line = &ledger->log_line;
    buffer_clear(line);
    buffer_printf(line, "{\"arrival_s\":%.6f", ns_to_s(entry->arrival_ns));
    add_text(line, "path", entry->path);
    add_text_or_null(line, "model", entry->model);
    add_text_or_null(line, "request_id", entry->request_id);
    buffer_printf(line,
                  ",\"body_hash\":\"%016" PRIx64 "\",\"prompt_tokens\":%" PRId64
                  ",\"max_tokens\":%" PRId64 ",\"inputs\":%" PRId64 ",\"images\":%" PRId64,
                  request_body_hash(entry->bytes), body->prompt_tokens, body->max_tokens,
                  max_i64(body->inputs, 1), body->images);
    buffer_printf(line, ",\"messages\":%" PRId64 ",\"attachments\":%" PRId64, body->messages,
                  body->attachments);
    add_text(line, "first_word", entry->first_word);
    if (ledger->logs_bodies) {
        add_body(line, entry);
    }
    buffer_append_text(line, "}\n");
    errno = ENOMEM;
    check_log_write(ledger, !line->failed && fwrite(line->data, line->size, 1, ledger->log) == 1);
}

void ledger_begin(struct ledger *ledger, int64_t prompt_tokens, int64_t cached_tokens)
{
    ledger->in_flight++;
    ledger->peak_in_flight = max_i64(ledger->peak_in_flight, ledger->in_flight);
    ledger->prompt_tokens += prompt_tokens;
    ledger->cached_tokens += min_i64(cached_tokens, prompt_tokens);
    ledger->profiled_requests += ledger->is_profiling;
}

void ledger_end(struct ledger *ledger, enum ledger_outcome outcome)
{
    ledger->in_flight--;
    ledger->outcomes[outcome]++;
}

void ledger_add_gap(struct ledger *ledger, int64_t gap_ns)
{
    if (!ledger->itl_ms) {
        ledger->itl_ms = histogram_new();
    }
    if (ledger->itl_ms) {
        histogram_record(ledger->itl_ms, ns_to_ms(gap_ns));
    }
}

static void report_gaps(const struct histogram *itl_ms, struct buffer *out)
{
    if (!itl_ms || histogram_moments(itl_ms)->count == 0) {
        buffer_append_text(out, ",\"itl_ms\":{\"count\":0,\"mean\":null,\"p99\":null}");
        return;
    }
    const struct moments *moments = histogram_moments(itl_ms);
    buffer_printf(out, ",\"itl_ms\":{\"count\":%" PRId64 ",\"mean\":%.6f,\"p99\":%.6f}",
                  moments->count, moments_mean(moments), histogram_percentile(itl_ms, 99));
}

void ledger_report(struct ledger *ledger, int64_t now_ns, struct buffer *out)
{
    if (ledger->log) {
        check_log_write(ledger, fflush(ledger->log) == 0);
    }
    int64_t requests = ledger->in_flight;
    for (size_t i = 0; i < LEDGER_OUTCOME_COUNT; i++) {
        requests += ledger->outcomes[i];
    }
    const struct {
        const char *name;
        int64_t value;
    } totals[] = {
        {"requests", requests},
        {"completed", ledger->outcomes[LEDGER_COMPLETED]},
        {"refused", ledger->outcomes[LEDGER_REFUSED]},
        {"faulted", ledger->outcomes[LEDGER_FAULTED]},
        {"abandoned", ledger->outcomes[LEDGER_ABANDONED]},
        {"in_flight", ledger->in_flight},
        {"peak_in_flight", ledger->peak_in_flight},
        {"connections", ledger->connections},
        {"open_connections", ledger->open_connections},
        {"prompt_tokens", ledger->prompt_tokens},
        {"output_tokens", ledger->output_tokens},
        {"token_events", ledger->token_events},
        {"cache_resets", ledger->cache_resets},
        {"profile_starts", ledger->profile_starts},
        {"profile_stops", ledger->profile_stops},
        {"profiled_requests", ledger->profiled_requests},
    };
    buffer_printf(out, "{\"now_s\":%.6f", ns_to_s(now_ns));
    for (size_t i = 0; i < COUNT_OF(totals); i++) {
        buffer_printf(out, ",\"%s\":%" PRId64, totals[i].name, totals[i].value);
    }
    report_gaps(ledger->itl_ms, out);
    const struct moments *ttft = &ledger->ttft_ms;
    buffer_printf(out, ",\"ttft_ms\":{\"count\":%" PRId64, ttft->count);
    if (ttft->count > 0) {
        buffer_printf(out, ",\"mean\":%.6f,\"max\":%.6f}}", moments_mean(ttft), ttft->max);
    } else {
        buffer_append_text(out, ",\"mean\":null,\"max\":null}}");
    }
}
