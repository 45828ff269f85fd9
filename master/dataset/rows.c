#include "master/dataset/rows.h"

#include "common/json/scanner.h"
#include "master/dataset/encoding.h"

#define HEAD_BYTES ((size_t)64 << 10)
#define PREVIEW_BYTES ((size_t)1 << 20)
#define START_BYTES 400
#define MOST_LINES_ABOVE_JSON 10

static bool ends_with_word(const char *name, const char *suffix)
{
    return name && span_ends_in_any_case(span_of(name), suffix);
}

bool rows_named_as_text(const struct dataset_request *request)
{
    return ends_with_word(request->path, ".txt") || ends_with_word(request->path, ".txt.gz") ||
           ends_with_word(request->shown_name, ".txt") ||
           ends_with_word(request->shown_name, ".txt.gz");
}

/* As after a comment, or a first line that lost its start. */
static bool json_starts_later(struct span head)
{
    const char *end = head.data + head.size;
    const char *at = head.data;
    for (int i = 0; i < MOST_LINES_ABOVE_JSON && (at = memchr(at, '\n', (size_t)(end - at))); i++) {
        at++;
        if (*at == '{' && json_rows_start_here((struct span){at, (size_t)(end - at)})) {
            return true;
        }
    }
    return false;
}

static bool is_object_or_array(struct span head)
{
    /* Prose can start with ["So," he said]. */
    struct scanner scanner = scanner_start(head);
    struct span key;
    if (scanner_peek(&scanner) == SCANNER_OBJECT) {
        return scanner_enter_object(&scanner) && scanner_next_member(&scanner, &key);
    }
    return scanner_enter_array(&scanner) && scanner_next_element(&scanner) &&
           scanner_peek(&scanner) == SCANNER_OBJECT;
}

static void choose_syntax(struct rows *rows)
{
    const struct dataset_request *request = rows->request;
    bool may_be_prose =
        request->kind == DATASET_SONNET ||
        (request->kind == DATASET_AUTO && !request->prompt_column && rows_named_as_text(request));
    struct span head = source_fill(&rows->source, HEAD_BYTES);
    struct span start = encoding_trim(head);
    buffer_append(&rows->start, start.data, start.size < START_BYTES ? start.size : START_BYTES);
    bool is_json = may_be_prose ? is_object_or_array(head) : json_rows_start_here(head);
    if (!is_json && csv_rows_begin(&rows->csv, &rows->source, request, may_be_prose)) {
        rows->syntax = ROWS_CSV;
    } else if (is_json || (!may_be_prose && json_starts_later(source_window(&rows->source)))) {
        rows->syntax = ROWS_JSON;
        json_rows_begin(&rows->json, &rows->source, request);
    } else {
        rows->syntax = ROWS_LINES;
    }
}

static bool next_line(struct source *source, struct row *row)
{
    do {
        source_drop_mark(source);
        *row = (struct row){.place.line = source->line};
        if (!source_take_line(source, &row->text)) {
            return false;
        }
    } while (encoding_trim(row->text).size == 0);
    return true;
}

static bool read_row(struct rows *rows, struct row *row)
{
    return !rows->source.failed && (rows->syntax == ROWS_JSON  ? json_rows_next(&rows->json, row)
                                    : rows->syntax == ROWS_CSV ? csv_rows_next(&rows->csv, row)
                                                               : next_line(&rows->source, row));
}

bool rows_open(struct rows *rows, const struct dataset_request *request, struct error *error)
{
    *rows = (struct rows){.request = request};
    const char *name = request->shown_name ? request->shown_name : request->path;
    if (!source_open(&rows->source, request->path, name, error)) {
        return false;
    }
    choose_syntax(rows);
    struct row row;
    while (rows->preview_count < ROWS_PREVIEW && rows->preview_text.size < PREVIEW_BYTES &&
           read_row(rows, &row)) {
        if (row.text.size > 0) {
            buffer_append(&rows->preview_text, row.text.data, row.text.size);
        }
        rows->preview[rows->preview_count++] = row;
    }
    if (rows->preview_text.failed || rows->start.failed) {
        return source_fail(&rows->source, "out of memory");
    }
    const char *at = buffer_text(&rows->preview_text);
    for (size_t i = 0; i < rows->preview_count; at += rows->preview[i++].text.size) {
        rows->preview[i].text.data = at;
    }
    return !rows->source.failed;
}

void rows_close(struct rows *rows)
{
    source_close(&rows->source);
    csv_rows_free(&rows->csv);
    buffer_free(&rows->preview_text);
    buffer_free(&rows->start);
}

bool rows_next(struct rows *rows, struct row *row)
{
    if (!rows->source.failed && rows->previews_taken < rows->preview_count) {
        *row = rows->preview[rows->previews_taken++];
        return true;
    }
    return read_row(rows, row);
}

const char *rows_fields(struct rows *rows, const struct row *row, struct fields *fields)
{
    fields_clear(fields);
    if (row->fault) {
        return row->fault;
    }
    if (rows->syntax == ROWS_CSV) {
        return csv_rows_fields(&rows->csv, row->text, fields);
    }
    if (rows->json.are_strings && span_starts_with(row->text, "\"")) {
        fields_put(fields, (struct field_slots){.field = FIELD_PROMPT}, VALUE_JSON, row->text);
        return NULL;
    }
    if (!span_starts_with(row->text, "{")) {
        return "it is not a JSON object";
    }
    return fields_from_json(fields, row->text, rows->request) ? NULL : "it is not valid JSON";
}
