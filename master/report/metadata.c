#include "master/report/metadata.h"

#include <string.h>

#include "master/report/html/markup.h"
#include "master/report/markdown_text.h"

typedef void row_writer(const char *key, const char *value, struct buffer *out);

/* A record may come from anyone, so an item need not be a pair, or even text. */
static void write_rows(const json_t *pairs, row_writer *write, struct buffer *out)
{
    struct buffer key = {0};
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const char *pair = json_string_value(json_array_get(pairs, i));
        const char *equals = pair ? strchr(pair, '=') : NULL;
        if (equals) {
            buffer_clear(&key);
            buffer_append(&key, pair, (size_t)(equals - pair));
            write(buffer_text(&key), equals + 1, out);
            out->failed |= key.failed;
        }
    }
    buffer_free(&key);
}

static void write_html_row(const char *key, const char *value, struct buffer *out)
{
    markup_row(out, key, NULL);
    markup_text_cell(out, value);
}

void metadata_write_html(const json_t *settings, struct buffer *out)
{
    const json_t *pairs = json_object_get(settings, "metadata");
    if (json_array_size(pairs) > 0) {
        buffer_append_text(out, "<section><h2>Metadata</h2>\n");
        markup_table_begin(out, "metadata", "Key");
        buffer_append_text(out, "<th class=\"text\">Value</th>");
        markup_table_body(out);
        write_rows(pairs, write_html_row, out);
        markup_table_end(out);
        buffer_append_text(out, "</section>\n");
    }
}

static void write_markdown_row(const char *key, const char *value, struct buffer *out)
{
    buffer_append_text(out, "| ");
    markdown_code_cell(out, key);
    buffer_append_text(out, " | ");
    markdown_code_cell(out, value);
    buffer_append_text(out, " |\n");
}

void metadata_write_markdown(const json_t *settings, struct buffer *out)
{
    const json_t *pairs = json_object_get(settings, "metadata");
    if (json_array_size(pairs) > 0) {
        buffer_append_text(out, "\n## Metadata\n\n| Key | Value |\n|---|---|\n");
        write_rows(pairs, write_markdown_row, out);
    }
}
