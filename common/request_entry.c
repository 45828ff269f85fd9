#include "common/request_entry.h"

#include <math.h>

#include "common/protocol/wire.h"

struct request_entry request_entry_blank(void)
{
    struct request_entry entry = {.details = {.events = span_of(""), .text = span_of("")}};
    for (size_t i = 0; i < ENTRY_TEXT_COUNT; i++) {
        entry.texts[i] = span_of("");
    }
    for (size_t i = 0; i < ENTRY_NUMBER_COUNT; i++) {
        entry.numbers[i] = NAN;
    }
    return entry;
}

const char *request_entry_text_name(enum entry_text text)
{
    static const char *const names[] = {
        [ENTRY_OUTCOME] = "outcome",       [ENTRY_MODEL] = "model",
        [ENTRY_USER_CLASS] = "user_class", [ENTRY_NAME] = "name",
        [ENTRY_ERROR_KIND] = "error_kind", [ENTRY_ERROR] = "error",
    };
    return names[text];
}

const char *request_entry_number_name(enum entry_number number)
{
    static const char *const names[] = {
        [ENTRY_INDEX] = "index",
        [ENTRY_TURN] = "turn",
        [ENTRY_STATUS] = "status",
        [ENTRY_DUE_S] = "due_s",
        [ENTRY_SENT_S] = "sent_s",
        [ENTRY_ENDED_S] = "ended_s",
        [ENTRY_CONNECT_MS] = "connect_ms",
        [ENTRY_TTFT_MS] = "ttft_ms",
        [ENTRY_FIRST_ANSWER_MS] = "first_answer_token_ms",
        [ENTRY_TPOT_MS] = "tpot_ms",
        [ENTRY_MEAN_ITL_MS] = "mean_itl_ms",
        [ENTRY_MAX_ITL_MS] = "max_itl_ms",
        [ENTRY_E2E_MS] = "e2e_ms",
        [ENTRY_INPUT_TOKENS] = "input_tokens",
        [ENTRY_OUTPUT_TOKENS] = "output_tokens",
        [ENTRY_REASONING_TOKENS] = "reasoning_tokens",
        [ENTRY_CACHED_TOKENS] = "cached_tokens",
        [ENTRY_RESPONSE_BYTES] = "response_bytes",
        [ENTRY_INPUT_ESTIMATED] = "input_tokens_estimated",
        [ENTRY_GOOD] = "good",
        [ENTRY_OUTPUT_ESTIMATED] = "output_tokens_estimated",
    };
    return names[number];
}

static void wire_entry(struct wire *wire, struct request_entry *entry)
{
    int64_t present = 0;
    for (size_t i = 0; i < ENTRY_NUMBER_COUNT; i++) {
        present |= (int64_t)!isnan(entry->numbers[i]) << i;
    }
    wire_natural(wire, &present);
    for (size_t i = 0; i < ENTRY_NUMBER_COUNT; i++) {
        if (present >> i & 1) {
            wire_real(wire, &entry->numbers[i]);
        }
    }
    for (size_t i = 0; i < ENTRY_TEXT_COUNT; i++) {
        wire_bytes(wire, &entry->texts[i]);
    }
    wire_flag(wire, &entry->has_details);
    if (entry->has_details) {
        request_details_wire(wire, &entry->details);
    }
}

void request_entry_pack(const struct request_entry *entry, struct buffer *out)
{
    struct request_entry copy = *entry;
    struct wire wire = wire_writer(out);
    wire_entry(&wire, &copy);
    out->failed |= wire.failed;
}

bool request_entry_unpack(struct span *packed, struct request_entry *entry)
{
    struct wire wire = wire_reader(*packed);
    *entry = request_entry_blank();
    wire_entry(&wire, entry);
    *packed = wire.failed ? *packed : wire.in;
    return !wire.failed;
}
