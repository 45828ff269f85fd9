#include "common/tokenizer/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

#include "common/tokenizer/dialect.h"
#include "common/tokenizer/utf8.h"

#define FIRST_STACK_BYTES (32 << 10)
#define MAX_STACK_BYTES (16 << 20)

/* Steps that a search may take: enough to cross the text a few times, not to explode. */
#define BASE_STEPS 1000000
#define STEPS_PER_BYTE 32

struct regex {
    pcre2_code *code;
    pcre2_match_data *data;
    pcre2_match_context *context;
    pcre2_jit_stack *stack; /* NULL where the system forbids compiling to machine code */
};

static bool compile(struct regex *regex, struct span translated, struct span source,
                    struct loading *loading)
{
    pcre2_compile_context *settings = pcre2_compile_context_create(NULL);
    if (!settings) {
        return loading_out_of_memory(loading);
    }
    pcre2_set_newline(settings, PCRE2_NEWLINE_LF);
    int status;
    size_t offset;
    regex->code = pcre2_compile((PCRE2_SPTR)translated.data, translated.size,
                                PCRE2_UTF | PCRE2_MULTILINE, &status, &offset, settings);
    pcre2_compile_context_free(settings);
    if (!regex->code) {
        PCRE2_UCHAR why[128] = "";
        pcre2_get_error_message(status, why, sizeof why);
        return loading_unsupported(loading, "the regular expression \"%s\" (%s)",
                                   loading_excerpt(source).text, (const char *)why);
    }
    uint32_t matches_empty = 1;
    if (pcre2_pattern_info(regex->code, PCRE2_INFO_MATCHEMPTY, &matches_empty) != 0 ||
        matches_empty) {
        return loading_unsupported(loading, "a regular expression that can match no text, \"%s\",",
                                   loading_excerpt(source).text);
    }
    regex->data = pcre2_match_data_create(1, NULL);
    regex->context = pcre2_match_context_create(NULL);
    if (!regex->data || !regex->context) {
        return loading_out_of_memory(loading);
    }
    if (pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE) == 0) {
        regex->stack = pcre2_jit_stack_create(FIRST_STACK_BYTES, MAX_STACK_BYTES, NULL);
        if (!regex->stack) {
            return loading_out_of_memory(loading);
        }
        pcre2_jit_stack_assign(regex->context, NULL, regex->stack);
    }
    return true;
}

/* Translations are compared, since files differ in what they escape. */
static bool find_shortcut(struct pattern *pattern, struct span translated, struct loading *loading)
{
    struct buffer known = {0};
    bool ok = true;
    for (size_t i = 0; ok && !pattern->shortcut && i < SHORTCUT_COUNT; i++) {
        buffer_clear(&known);
        ok = dialect_translate(span_of(shortcuts[i].source), &known, loading);
        if (ok && span_is(translated, buffer_text(&known))) {
            pattern->shortcut = shortcuts[i].match;
        }
    }
    buffer_free(&known);
    return ok;
}

bool pattern_compile(struct pattern *pattern, struct span source, struct loading *loading)
{
    pattern->regex = calloc(1, sizeof *pattern->regex);
    if (!pattern->regex) {
        return loading_out_of_memory(loading);
    }
    struct buffer translated = {0};
    bool ok = dialect_translate(source, &translated, loading) &&
              compile(pattern->regex, buffer_span(&translated), source, loading) &&
              find_shortcut(pattern, buffer_span(&translated), loading);
    buffer_free(&translated);
    return ok;
}

bool pattern_load(struct pattern *pattern, const json_t *step, struct loading *loading)
{
    const json_t *choice = json_object_get(step, "pattern");
    struct span text;
    if (loading_has(choice, "Regex")) {
        return loading_text(loading, choice, "Regex", &text) &&
               pattern_compile(pattern, text, loading);
    }
    if (!loading_text(loading, choice, "String", &text)) {
        return loading_malformed(loading, "\"pattern\" must hold a \"String\" or a \"Regex\"");
    }
    if (text.size == 0) {
        return loading_unsupported(loading, "an empty pattern");
    }
    buffer_append(&pattern->literal, text.data, text.size);
    return !pattern->literal.failed || loading_out_of_memory(loading);
}

void pattern_free(struct pattern *pattern)
{
    if (pattern->regex) {
        pcre2_code_free(pattern->regex->code);
        pcre2_match_data_free(pattern->regex->data);
        pcre2_match_context_free(pattern->regex->context);
        pcre2_jit_stack_free(pattern->regex->stack);
        free(pattern->regex);
    }
    buffer_free(&pattern->literal);
}

static bool find_regex(struct regex *regex, struct span text, size_t from, struct match *match)
{
    int64_t steps = BASE_STEPS + STEPS_PER_BYTE * (int64_t)text.size;
    pcre2_set_match_limit(regex->context, (uint32_t)min_i64(steps, INT32_MAX));
    int status = (regex->stack ? pcre2_jit_match : pcre2_match)(regex->code, (PCRE2_SPTR)text.data,
                                                                text.size, from, PCRE2_NO_UTF_CHECK,
                                                                regex->data, regex->context);
    if (status < 0) {
        return status == PCRE2_ERROR_NOMATCH;
    }
    const size_t *ends = pcre2_get_ovector_pointer(regex->data);
    *match = (struct match){ends[0], ends[1]};
    return match->end > match->start;
}

void pattern_set_class(struct pattern *pattern, character_test *test)
{
    pattern->test = test;
    for (uint32_t byte = 0; byte < COUNT_OF(pattern->may_start); byte++) {
        pattern->may_start[byte] = byte >= 0x80 || test(byte);
    }
}

static void find_character(const struct pattern *pattern, struct span text, size_t at,
                           struct match *match)
{
    while (at < text.size) {
        if (!pattern->may_start[(unsigned char)text.data[at]]) {
            at++;
            continue;
        }
        uint32_t code;
        size_t end = at + utf8_read(text.data + at, &code);
        if (code < 0x80 || pattern->test(code)) {
            *match = (struct match){at, end};
            return;
        }
        at = end;
    }
}

bool pattern_find(struct pattern *pattern, struct span text, size_t from, struct match *match)
{
    *match = (struct match){text.size, text.size};
    if (pattern->regex) {
        return find_regex(pattern->regex, text, from, match);
    }
    if (pattern->test) {
        find_character(pattern, text, from, match);
        return true;
    }
    struct span literal = buffer_span(&pattern->literal);
    const char *found = memmem(text.data + from, text.size - from, literal.data, literal.size);
    if (found) {
        match->start = (size_t)(found - text.data);
        match->end = match->start + literal.size;
    }
    return true;
}
