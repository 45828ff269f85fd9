#include "master/dataset/csv_rows.h"

#include "master/dataset/encoding.h"
#include "master/dataset/layout.h"

#define HEAD_BYTES ((size_t)64 << 10)
#define MOST_LINES_ABOVE_HEADER 30

enum cell_end {
    CELL_SEPARATOR,
    CELL_LINE_END,
    CELL_TEXT_END,
    CELL_OPEN_QUOTE,
    CELL_STRAY_QUOTE
};

struct cell {
    struct span text; /* inside any quotes, with inner ones still doubled */
    bool is_quoted;
    enum cell_end end;
};

static const char *after_spaces(const char *at, const char *end)
{
    while (at < end && *at == ' ') {
        at++;
    }
    return at;
}

static const char *find_closing_quote(const char *at, const char *end)
{
    while ((at = memchr(at, '"', (size_t)(end - at))) && end - at > 1 && at[1] == '"') {
        at += 2;
    }
    return at;
}

/* Takes a cell, and what ends it, off `rest`. */
static struct cell take_cell(struct span *rest, char separator)
{
    const char *end = rest->data + rest->size;
    const char *at = after_spaces(rest->data, end);
    struct cell cell = {.is_quoted = at < end && *at == '"'};
    if (cell.is_quoted) {
        const char *quote = find_closing_quote(at + 1, end);
        if (!quote) {
            *rest = (struct span){end, 0};
            return (struct cell){.text = *rest, .end = CELL_OPEN_QUOTE};
        }
        cell.text = (struct span){at + 1, (size_t)(quote - at - 1)};
        at = after_spaces(quote + 1, end);
    } else {
        while (at < end && *at != separator && *at != '\n') {
            at++;
        }
        cell.text = (struct span){rest->data, (size_t)(at - rest->data)};
    }
    cell.end = at == end          ? CELL_TEXT_END
               : *at == '\n'      ? CELL_LINE_END
               : *at == separator ? CELL_SEPARATOR
                                  : CELL_STRAY_QUOTE;
    at += cell.end == CELL_LINE_END || cell.end == CELL_SEPARATOR;
    *rest = (struct span){at, (size_t)(end - at)};
    return cell;
}

enum evidence {
    EVIDENCE_NONE,
    EVIDENCE_COMMON_WORD,
    EVIDENCE_PROMPT,
    EVIDENCE_TRACE
};

struct header {
    struct span line;
    char separator;
    size_t filled_cells;
    enum evidence evidence;
};

static struct header try_header(struct span line, char separator,
                                const struct dataset_request *request)
{
    struct header header = {line, separator, 0, EVIDENCE_NONE};
    struct fields fields;
    fields_clear(&fields);
    struct cell cell;
    do {
        cell = take_cell(&line, separator);
        header.filled_cells += encoding_trim(cell.text).size > 0;
        fields_put(&fields, fields_slots(cell.text, request), VALUE_CELL, span_of(""));
    } while (cell.end == CELL_SEPARATOR);
    unsigned kinds = cell.end == CELL_TEXT_END ? layout_kinds(&fields, request, true) : 0;
    header.evidence = kinds == 0                               ? EVIDENCE_NONE
                      : kinds >= LAYOUT_KIND(DATASET_MOONCAKE) ? EVIDENCE_TRACE
                      : layout_names_prompt(&fields)           ? EVIDENCE_PROMPT
                                                               : EVIDENCE_COMMON_WORD;
    if (fields.key_count == 1) {
        header.separator = '\n';
    }
    return header;
}

/* `most_cells` is raised to the most that the line has with any separator. */
static struct header best_reading(struct span line, const char *separators,
                                  const struct dataset_request *request, size_t *most_cells)
{
    struct header best = {0};
    for (; *separators; separators++) {
        struct header header = try_header(line, *separators, request);
        *most_cells = header.filled_cells > *most_cells ? header.filled_cells : *most_cells;
        if (header.evidence > best.evidence ||
            (header.evidence == best.evidence && header.filled_cells > best.filled_cells)) {
            best = header;
        }
    }
    return best;
}

static bool declares_separator(struct span line, char *separator)
{
    if (line.size >= 7 && line.data[0] == '"' && line.data[6] == '"') {
        line = (struct span){line.data + 1, 5};
    }
    if (line.size < 5 || !span_is_in_any_case((struct span){line.data, 4}, "sep=")) {
        return false;
    }
    *separator = line.data[4];
    return true;
}

/* Titles and comments may lie above it. A row of data that holds a word such as "prompt" must not
 * pass for one, so it must be wider than all above it, or follow a blank line. Only a trace's
 * three names cannot be chance. */
static struct header find_header(struct span head, const struct dataset_request *request,
                                 bool may_be_prose)
{
    char separators[] = ",\t;|";
    size_t cells_above = 0;
    bool follows_blank = false;
    for (int i = 0; i < MOST_LINES_ABOVE_HEADER && head.size > 0; i++) {
        struct span line;
        span_split(&head, '\n', &line);
        if (cells_above == 0 && declares_separator(line, &separators[0])) {
            separators[1] = '\0';
            continue;
        }
        if (span_starts_with(line, "#") && (line.size == 1 || !strchr(",\t;|", line.data[1]))) {
            continue;
        }
        size_t cells = cells_above;
        struct header header = best_reading(line, separators, request, &cells);
        bool is_widest = header.filled_cells > cells_above;
        bool names_prompt = header.evidence == EVIDENCE_PROMPT;
        if (header.evidence == EVIDENCE_TRACE ||
            (may_be_prose ? names_prompt && cells_above == 0 && header.filled_cells > 1
                          : (header.evidence && is_widest) || (names_prompt && follows_blank))) {
            return header;
        }
        cells_above = cells;
        follows_blank = encoding_trim(line).size == 0;
    }
    return (struct header){0};
}

bool csv_rows_begin(struct csv_rows *rows, struct source *source,
                    const struct dataset_request *request, bool may_be_prose)
{
    struct span head = source_fill(source, HEAD_BYTES);
    struct header header = find_header(head, request, may_be_prose);
    *rows = (struct csv_rows){.source = source, .separator = header.separator};
    if (header.evidence == EVIDENCE_NONE) {
        return false;
    }
    struct span rest = header.line;
    struct cell cell = {.end = CELL_SEPARATOR};
    for (size_t i = 0; cell.end == CELL_SEPARATOR; i++) {
        cell = take_cell(&rest, rows->separator);
        size_t name_size = encoding_trim(cell.text).size;
        if (i < CSV_MAX_COLUMNS) {
            rows->columns[i] = fields_slots(cell.text, request);
        } else if (name_size > 0) {
            return source_fail(source, "it has more than %d columns; remove some", CSV_MAX_COLUMNS);
        }
        rows->column_count = name_size > 0 ? i + 1 : rows->column_count;
        rows->is_padded |= !cell.is_quoted && name_size < cell.text.size;
    }
    buffer_append(&rows->header, header.line.data, header.line.size);
    source_drop(source, (size_t)(header.line.data - head.data) + header.line.size);
    return !rows->header.failed || source_fail(source, "out of memory");
}

void csv_rows_free(struct csv_rows *rows)
{
    buffer_free(&rows->header);
    buffer_free(&rows->cells);
}

/* If the row may go on in the next line, that line could be misread as a row of its own. */
static bool skip_misquoted(struct csv_rows *rows, size_t fault_at, struct row *row)
{
    struct span line;
    if (!source_take_line(rows->source, &line)) {
        return false;
    }
    size_t quotes = 0;
    for (size_t i = 0; i < line.size; i++) {
        quotes += line.data[i] == '"';
    }
    bool is_last = rows->source->ended && encoding_trim(source_window(rows->source)).size == 0;
    row->fault = "its quotes do not pair up";
    return is_last || (fault_at <= line.size && quotes % 2 == 0) ||
           source_fail(rows->source,
                       "line %lld: its quotes do not pair up, so the next row cannot be found; "
                       "put the cell in quotes, and double those inside it",
                       (long long)row->place.line);
}

bool csv_rows_next(struct csv_rows *rows, struct row *row)
{
    struct source *source = rows->source;
    for (;;) {
        source_drop_mark(source);
        struct span window = source_window(source);
        if (source->failed || (window.size == 0 && source->ended)) {
            return false;
        }
        struct span rest = window;
        struct cell cell;
        bool is_blank = true;
        do {
            cell = take_cell(&rest, rows->separator);
            is_blank = is_blank && encoding_trim(cell.text).size == 0;
        } while (cell.end == CELL_SEPARATOR);
        size_t size = window.size - rest.size;
        if (size > SOURCE_MAX_ROW_BYTES) {
            return source_fail_long_row(source);
        }
        if (!source->ended && (cell.end == CELL_TEXT_END || cell.end == CELL_OPEN_QUOTE)) {
            source_grow(source);
            continue;
        }
        *row = (struct row){.place.line = source->line};
        if (cell.end == CELL_OPEN_QUOTE || cell.end == CELL_STRAY_QUOTE) {
            return skip_misquoted(rows, size, row);
        }
        row->text = (struct span){window.data, size - (cell.end == CELL_LINE_END)};
        source_drop(source, size);
        bool is_fence = rows->column_count > 1 && span_is(row->text, "```");
        /* Files that were joined repeat their header. */
        if (!is_blank && !is_fence && !span_is(row->text, buffer_text(&rows->header))) {
            return true;
        }
    }
}

static struct span undouble_quotes(struct span text, char **room)
{
    char *first = *room;
    for (size_t i = 0; i < text.size; i += text.data[i] == '"' ? 2 : 1) {
        *(*room)++ = text.data[i];
    }
    return (struct span){first, (size_t)(*room - first)};
}

const char *csv_rows_fields(struct csv_rows *rows, struct span text, struct fields *fields)
{
    fields_clear(fields);
    char *room = buffer_reserve(&rows->cells, text.size);
    if (!room) {
        source_fail(rows->source, "out of memory");
        return "out of memory";
    }
    size_t count = 0;
    for (struct cell cell = {.end = CELL_SEPARATOR}; cell.end == CELL_SEPARATOR; count++) {
        cell = take_cell(&text, rows->separator);
        struct span trimmed = encoding_trim(cell.text);
        if (count < rows->column_count) {
            struct span value = cell.is_quoted    ? undouble_quotes(cell.text, &room)
                                : rows->is_padded ? trimmed
                                                  : cell.text;
            fields_put(fields, rows->columns[count], trimmed.size ? VALUE_CELL : VALUE_EMPTY,
                       value);
        } else if (trimmed.size > 0) {
            return "it has more cells than the header (a cell that holds the separator needs "
                   "quotes)";
        }
    }
    return count < rows->column_count ? "it has fewer cells than the header" : NULL;
}
