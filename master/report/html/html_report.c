#include "master/report/html/html_report.h"

#include "master/report/html/markup.h"
#include "master/report/html/page.h"
#include "master/report/html/sections.h"
#include "master/report/metadata.h"
#include "master/report/repeat_command.h"
#include "master/report/server/server_report.h"

static void write_repeat(const struct result *result, json_t *settings, struct buffer *out)
{
    struct buffer command = {0};
    struct buffer notes = {0};
    repeat_command_write(result, settings, &command, &notes);
    buffer_append_text(out, "<section><h2>Repeat this run</h2>\n<pre id=\"command\">");
    markup_text(out, buffer_text(&command));
    buffer_append_text(out, "</pre>\n<p class=\"hint\" id=\"command-notes\">");
    markup_text(out, buffer_text(&notes));
    buffer_append_text(out, "</p>\n</section>\n");
    out->failed |= command.failed || notes.failed;
    buffer_free(&command);
    buffer_free(&notes);
}

void html_report_write(const struct result *result, json_t *settings, struct buffer *out)
{
    struct buffer title = {0};
    buffer_printf(&title, "Throng: %s; %s", buffer_text(&result->load),
                  buffer_text(&result->server));
    page_begin(buffer_text(&title), out);
    out->failed |= title.failed;
    buffer_free(&title);
    /* Without a success, the errors are all that there is to learn. */
    bool has_success = stats_count(result->whole_run.stats, SERIES_OK) > 0;
    section_overview(result, out);
    if (!has_success) {
        section_errors(result, out);
    }
    section_answers(result, out);
    buffer_append_text(out, "<noscript><p class=\"hint\">The charts need JavaScript.</p>"
                            "</noscript>\n");
    section_over_time(result, out);
    section_curves(result, out);
    section_percentiles(result, out);
    section_totals(result, out);
    section_breakdowns(result, out);
    server_write_html(result, out);
    section_workers(result, out);
    section_changes(result, out);
    if (has_success) {
        section_errors(result, out);
    }
    metadata_write_html(settings, out);
    write_repeat(result, settings, out);
    buffer_append_text(out, "<footer>Measured with Throng ");
    markup_text(out, result->version);
    buffer_append_text(out, ". A dash is a figure that does not exist.</footer>\n");
    page_end(out);
}
