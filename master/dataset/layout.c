#include "master/dataset/layout.h"

#include "common/json/scanner.h"
#include "master/dataset/encoding.h"
#include "master/dataset/number.h"
#include "master/dataset/reading.h"

#define SHOWN_BYTES 160

static const char *const expected_keys[DATASET_KIND_COUNT] = {
    [DATASET_AUTO] = "prompt, messages, conversations, turns, or a trace's time and lengths",
    [DATASET_SHAREGPT] = "conversations",
    [DATASET_CUSTOM] = "prompt or messages",
    [DATASET_SPEC_BENCH] = "turns",
    [DATASET_MOONCAKE] = "timestamp, input_length and output_length",
    [DATASET_BURSTGPT] = "Timestamp, Request tokens and Response tokens",
    [DATASET_AZURE] = "TIMESTAMP, ContextTokens and GeneratedTokens",
};

bool layout_names_prompt(const struct fields *fields)
{
    return fields->forms[FIELD_PROMPT] || fields->forms[FIELD_MESSAGES] ||
           fields->forms[FIELD_PROMPT_COLUMN];
}

static bool has_batch_body(const struct fields *fields)
{
    return fields->forms[FIELD_BODY] == VALUE_JSON &&
           span_starts_with(fields->values[FIELD_BODY], "{");
}

/* The set of keys that may hold the prompt, for want of a plain name. */
static unsigned other_prompt_keys(const struct fields *fields)
{
    unsigned keys = 0;
    for (int field = FIELD_INSTRUCTION; field <= FIELD_INPUT; field++) {
        keys |= (unsigned)(fields->forms[field] != VALUE_ABSENT) << field;
    }
    return keys;
}

unsigned layout_kinds(const struct fields *fields, const struct dataset_request *request,
                      bool by_keys_alone)
{
    const unsigned char *has = fields->forms;
    if (request->prompt_column) {
        return has[FIELD_PROMPT_COLUMN] ? LAYOUT_KIND(DATASET_CUSTOM) : 0;
    }
    const bool fits[DATASET_KIND_COUNT] = {
        [DATASET_SHAREGPT] = by_keys_alone ? has[FIELD_CONVERSATIONS] != VALUE_ABSENT
                                           : fields_has_list(fields, FIELD_CONVERSATIONS),
        [DATASET_SPEC_BENCH] =
            by_keys_alone ? has[FIELD_TURNS] != VALUE_ABSENT : fields_has_list(fields, FIELD_TURNS),
        [DATASET_CUSTOM] = layout_names_prompt(fields) || has_batch_body(fields) ||
                           (request->transcribes && has[FIELD_AUDIO]),
        [DATASET_MOONCAKE] =
            has[FIELD_TIMESTAMP] && has[FIELD_INPUT_LENGTH] && has[FIELD_OUTPUT_LENGTH],
        [DATASET_BURSTGPT] =
            has[FIELD_TIMESTAMP] && has[FIELD_REQUEST_TOKENS] && has[FIELD_RESPONSE_TOKENS],
        [DATASET_AZURE] =
            has[FIELD_TIMESTAMP] && has[FIELD_CONTEXT_TOKENS] && has[FIELD_GENERATED_TOKENS],
    };
    unsigned kinds = 0;
    for (int kind = 0; kind < DATASET_KIND_COUNT; kind++) {
        kinds |= fits[kind] ? LAYOUT_KIND(kind) : 0;
    }
    return kinds == 0 && other_prompt_keys(fields) ? LAYOUT_KIND(DATASET_CUSTOM) : kinds;
}

/* What the first rows show. */
struct survey {
    int votes[DATASET_KIND_COUNT];
    int named_prompts;
    int other_prompts;
    unsigned other_keys;
    bool has_output_column;
    int output_numbers, output_texts;
    const struct row *first_sound; /* that could be parsed */
    const char *first_fault;
};

static void note_bare_counts(struct reading *reading, const struct fields *fields)
{
    for (int field = 0; field < FIELD_COUNT; field++) {
        int64_t count;
        reading->has_bare_counts[field] |=
            fields->forms[field] == VALUE_CELL &&
            number_count(fields->values[field], MARKS_UNKNOWN, &count) &&
            !span_ends_with(encoding_trim(fields->values[field]), "000");
    }
}

static void survey_row(struct reading *reading, const struct row *row, struct survey *survey)
{
    struct fields fields;
    const char *fault = rows_fields(&reading->rows, row, &fields);
    if (fault) {
        survey->first_fault = survey->first_fault ? survey->first_fault : fault;
        return;
    }
    survey->first_sound = survey->first_sound ? survey->first_sound : row;
    note_bare_counts(reading, &fields);
    unsigned kinds = layout_kinds(&fields, reading->request, false);
    for (int kind = 0; kind < DATASET_KIND_COUNT; kind++) {
        survey->votes[kind] += (kinds & LAYOUT_KIND(kind)) != 0;
    }
    if (layout_names_prompt(&fields) || has_batch_body(&fields)) {
        survey->named_prompts++;
    } else if (other_prompt_keys(&fields)) {
        survey->other_prompts++;
        survey->other_keys |= other_prompt_keys(&fields);
    }
    survey->has_output_column |= fields.forms[FIELD_OUTPUT_COLUMN] || has_batch_body(&fields);
    if (fields.forms[FIELD_OUTPUT_COLUMN] == VALUE_CELL) {
        int64_t count;
        bool is_number =
            number_count(fields.values[FIELD_OUTPUT_COLUMN], MARKS_POINT_FIRST, &count);
        survey->output_numbers += is_number;
        survey->output_texts += !is_number;
    }
}

static void list_keys(const struct reading *reading, const struct survey *survey,
                      char out[SHOWN_BYTES])
{
    const struct rows *rows = &reading->rows;
    struct buffer keys = {0};
    if (rows->syntax == ROWS_JSON && survey->first_sound) {
        struct scanner scanner = scanner_start(survey->first_sound->text);
        bool is_object = scanner_enter_object(&scanner);
        for (struct span key;
             is_object && keys.size < SHOWN_BYTES && scanner_next_member(&scanner, &key);
             scanner_skip(&scanner)) {
            buffer_append_text(&keys, keys.size ? ", " : "");
            scanner_unescape(key, &keys);
        }
    } else {
        const char *line = buffer_text(rows->syntax == ROWS_CSV ? &rows->csv.header : &rows->start);
        buffer_append(&keys, line, strcspn(line, "\n"));
    }
    text_sanitize(out, SHOWN_BYTES, keys.size ? buffer_span(&keys) : span_of("none"));
    buffer_free(&keys);
}

static bool refuse_unknown(struct reading *reading, const struct survey *survey)
{
    const struct dataset_request *request = reading->request;
    bool is_lines = reading->rows.syntax == ROWS_LINES;
    if (!is_lines && !survey->first_sound) {
        return reading_fail(reading, "none of its first rows can be read; line %lld: %s",
                            (long long)reading->rows.preview[0].place.line, survey->first_fault);
    }
    char keys[SHOWN_BYTES];
    list_keys(reading, survey, keys);
    const char *found = is_lines ? "its first line is" : "its keys are";
    if (request->prompt_column) {
        return reading_fail(reading, "it has no --prompt-column %.60s; %s: %s",
                            request->prompt_column, found, keys);
    }
    bool may_be_custom = request->kind == DATASET_AUTO || request->kind == DATASET_CUSTOM;
    return reading_fail(reading, "expected %s, but %s: %s%s%s", expected_keys[request->kind], found,
                        keys, may_be_custom ? "; name the prompt's with --prompt-column" : "",
                        is_lines ? "; for plain text, use --dataset sonnet" : "");
}

static enum dataset_kind elect(const struct survey *survey, enum dataset_kind asked)
{
    /* Where a row fits several, the first of these wins. */
    static const enum dataset_kind order[] = {DATASET_SHAREGPT, DATASET_SPEC_BENCH, DATASET_CUSTOM,
                                              DATASET_MOONCAKE, DATASET_BURSTGPT,   DATASET_AZURE};
    enum dataset_kind best = DATASET_AUTO;
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        best = survey->votes[order[i]] > survey->votes[best] ? order[i] : best;
    }
    return survey->votes[asked] * 2 > survey->votes[best] ? asked : best;
}

static bool choose_prompt_key(struct reading *reading, const struct survey *survey)
{
    unsigned keys = survey->other_keys;
    if (reading->request->transcribes || survey->other_prompts <= survey->named_prompts) {
        return true;
    }
    /* Alpaca's rows also have the input, and often the whole as a text with the answer in it. */
    if (keys & (1U << FIELD_INSTRUCTION)) {
        keys &= ~(1U << FIELD_INPUT | 1U << FIELD_TEXT);
    }
    reading->prompt_field = (enum field)__builtin_ctz(keys);
    unsigned others = keys & (keys - 1);
    return others == 0 ||
           reading_fail(reading, "the prompt could be %s or %s; choose with --prompt-column",
                        fields_name(reading->prompt_field, reading->request),
                        fields_name((enum field)__builtin_ctz(others), reading->request));
}

/* An option that did nothing would leave the user with another load than they asked for. */
static bool check_options(struct reading *reading, const struct survey *survey)
{
    const struct dataset_request *request = reading->request;
    enum dataset_kind kind = reading->kind;
    const char *idle = NULL;
    if (kind != DATASET_CUSTOM) {
        idle = request->prompt_column   ? "--prompt-column"
               : request->output_column ? "--output-column"
               : request->transcribes   ? "--task transcription"
                                        : NULL;
    }
    if (request->category && kind != DATASET_SPEC_BENCH && kind != DATASET_BURSTGPT) {
        idle = "--dataset-category";
    }
    if (idle) {
        return reading_fail(reading, "%s does not go with a %s dataset; remove it", idle,
                            plan_dataset_name(kind));
    }
    if (request->output_column && !survey->has_output_column) {
        char keys[SHOWN_BYTES];
        list_keys(reading, survey, keys);
        return reading_fail(reading, "it has no --output-column %.60s; its keys are: %s",
                            request->output_column, keys);
    }
    return true;
}

static void settle_filter(struct reading *reading)
{
    struct length_filter *filter = &reading->filter;
    *filter = reading->request->filter;
    if (reading->kind != DATASET_SHAREGPT) {
        return;
    }
    filter->min_input = filter->min_input == DATASET_NO_LIMIT ? 4 : filter->min_input;
    filter->max_input = filter->max_input == DATASET_NO_LIMIT ? 1024 : filter->max_input;
    filter->max_total = filter->max_total == DATASET_NO_LIMIT ? 2048 : filter->max_total;
    if (filter->min_output == DATASET_NO_LIMIT && reading->request->output_tokens <= 0) {
        filter->min_output = 4;
    }
}

bool layout_settle(struct reading *reading)
{
    const struct dataset_request *request = reading->request;
    struct rows *rows = &reading->rows;
    enum dataset_kind asked = request->kind;
    if (asked != DATASET_SONNET && !expected_keys[asked]) {
        return reading_fail(reading, "--dataset %s reads no file; remove one",
                            plan_dataset_name(asked));
    }
    if (rows->preview_count == 0) {
        return reading_fail(reading, "%s; give a file with at least one row",
                            rows->start.size ? "it has no rows" : "it is empty");
    }
    struct survey survey = {0};
    for (size_t i = 0; rows->syntax != ROWS_LINES && i < rows->preview_count; i++) {
        survey_row(reading, &rows->preview[i], &survey);
    }
    reading->kind = elect(&survey, asked);
    if (rows->syntax == ROWS_LINES && !request->prompt_column &&
        (asked == DATASET_SONNET || rows_named_as_text(request))) {
        reading->kind = DATASET_SONNET;
    }
    if (reading->kind == DATASET_AUTO) {
        return asked == DATASET_SONNET
                   ? reading_fail(reading, "it is JSON or a table, not plain text; use --dataset "
                                           "custom with --prompt-column")
                   : refuse_unknown(reading, &survey);
    }
    if (asked != DATASET_AUTO && asked != reading->kind) {
        return reading_fail(reading, "it is a %s dataset, not %s; use --dataset %s",
                            plan_dataset_name(reading->kind), plan_dataset_name(asked),
                            plan_dataset_name(reading->kind));
    }
    reading->prompt_field = FIELD_PROMPT;
    reading->output_column_is_text = survey.output_texts > survey.output_numbers;
    settle_filter(reading);
    return check_options(reading, &survey) &&
           (reading->kind != DATASET_CUSTOM || choose_prompt_key(reading, &survey));
}
