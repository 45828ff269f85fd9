#include "worker/reply/thinking.h"

#include "common/json/scanner.h"

#define OPENING "<think>"

static bool may_hold_tag(const struct thinking *thinking, struct span raw)
{
    bool may = thinking->stage != THINKING_UNOPENED || thinking->matched > 0;
    for (size_t i = 0; !may && i < raw.size; i++) {
        may = raw.data[i] == '<' || raw.data[i] == '\\';
    }
    return may && thinking->stage != THINKING_OVER;
}

static void take_byte(struct thinking *thinking, char byte)
{
    bool is_undecided = thinking->stage == THINKING_UNDECIDED;
    const char *tag = is_undecided ? OPENING : THINKING_CLOSING;
    if (byte == tag[thinking->matched]) {
        if (tag[++thinking->matched] == '\0') {
            *thinking = (struct thinking){.stage = is_undecided ? THINKING_INSIDE : THINKING_OVER};
        }
    } else if (!is_undecided) {
        thinking->matched = byte == '<';
    } else if (thinking->matched > 0 || (byte != ' ' && byte != '\n')) {
        bool closes = thinking->matched == 1 && byte == '/';
        *thinking = (struct thinking){THINKING_UNOPENED, closes ? 2 : byte == '<'};
    }
}

struct text_parts thinking_divide(struct thinking *thinking, struct span raw)
{
    if (raw.size == 0 || !may_hold_tag(thinking, raw)) {
        return (struct text_parts){.answer = raw};
    }
    struct span rest = raw;
    enum thinking_stage last_stage = thinking->stage;
    while (thinking->stage != THINKING_OVER && rest.size > 0) {
        char bytes[4];
        last_stage = thinking->stage;
        scanner_take_character(&rest, bytes);
        take_byte(thinking, bytes[0]);
    }
    if (thinking->stage == THINKING_UNDECIDED || thinking->stage == THINKING_UNOPENED) {
        return (struct text_parts){.answer =
                                       thinking->stage == THINKING_UNOPENED ? raw : span_of("")};
    }
    return (struct text_parts){
        {raw.data, raw.size - rest.size}, rest, last_stage == THINKING_UNOPENED};
}
