#include "master/report/publish.h"

#include <stdio.h>

#include "common/base/console.h"
#include "master/export/bucket.h"
#include "master/report/csv.h"
#include "master/report/hdr_log.h"
#include "master/report/html/html_report.h"
#include "master/report/junit.h"
#include "master/report/markdown.h"
#include "master/report/output_file.h"
#include "master/report/result_json.h"
#include "master/report/summary.h"

struct output {
    const char *flag;
    const char *path;
    /* NULL for a file that is written during the run. */
    void (*write)(const struct result *result, json_t *settings, struct buffer *out);
    bool needs_history;
};

#define MAX_OUTPUTS 9

struct output_list {
    struct output items[MAX_OUTPUTS];
    size_t count;
};

/* Those that were asked for. */
static struct output_list list_outputs(const struct output_config *config, const char *record_path)
{
    const struct output all[MAX_OUTPUTS] = {
        {"--json", config->json, result_json_write, false},
        {"--markdown", config->markdown, markdown_write, false},
        {"--csv", config->csv, csv_write_result, false},
        {"--series-csv", config->series_csv, csv_write_series, true},
        {"--hdr-log", config->hdr_log, hdr_log_write, true},
        {"--junit", config->junit, junit_write, false},
        {"--html", config->html, html_report_write, true},
        {"--record", record_path, NULL, false},
        {"--requests", config->requests, NULL, false},
    };
    struct output_list list = {0};
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (all[i].path) {
            list.items[list.count++] = all[i];
        }
    }
    return list;
}

static bool is_dash(const char *path)
{
    return strcmp(path, "-") == 0;
}

static bool check_apart(const struct output *one, const struct output *other, struct error *error)
{
    return !output_file_is_same(one->path, other->path) ||
           error_set(error, "%s and %s would both write to %s; give each a file of its own",
                     one->flag, other->flag, is_dash(one->path) ? "standard output" : one->path);
}

struct upload_list {
    const char *paths[MAX_OUTPUTS];
    size_t count;
};

static void offer(struct upload_list *uploads, const char *path)
{
    if (!output_file_is_stream(path)) {
        uploads->paths[uploads->count++] = path;
    }
}

bool publish_check(const struct output_config *outputs, const char *record_path,
                   struct error *error)
{
    struct output_list list = list_outputs(outputs, record_path);
    struct upload_list uploads = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < list.count; i++) {
        offer(&uploads, list.items[i].path);
        ok = output_file_check(list.items[i].flag, list.items[i].path, error);
        for (size_t earlier = 0; ok && earlier < i; earlier++) {
            ok = check_apart(&list.items[earlier], &list.items[i], error);
        }
    }
    return ok && (!outputs->bucket.url ||
                  bucket_check(&outputs->bucket, uploads.paths, uploads.count, error));
}

bool publish_check_spares(const struct output_config *outputs, const char *input_path,
                          struct error *error)
{
    struct output_list list = list_outputs(outputs, NULL);
    for (size_t i = 0; i < list.count && !is_dash(input_path); i++) {
        if (output_file_is_same(list.items[i].path, input_path)) {
            return error_set(error, "%s would overwrite %s; name another file", list.items[i].flag,
                             input_path);
        }
    }
    return true;
}

bool publish_has_outputs(const struct output_config *outputs)
{
    return list_outputs(outputs, NULL).count > 0 || outputs->bucket.url;
}

bool publish_needs_history(const struct output_config *outputs)
{
    struct output_list list = list_outputs(outputs, NULL);
    bool needs = false;
    for (size_t i = 0; i < list.count; i++) {
        needs |= list.items[i].needs_history;
    }
    return needs;
}

static bool has_dash(const struct output_list *list)
{
    bool found = false;
    for (size_t i = 0; i < list->count; i++) {
        found |= is_dash(list->items[i].path);
    }
    return found;
}

bool publish_takes_standard_output(const struct output_config *outputs)
{
    struct output_list list = list_outputs(outputs, NULL);
    return has_dash(&list);
}

static bool write_or_complain(const char *path, const struct buffer *content)
{
    struct error error;
    bool written = output_file_write_buffer(path, content, &error);
    if (!written) {
        console_error("%s", error.message);
    }
    return written;
}

bool publish_result(const struct result *result, json_t *settings,
                    const struct output_config *outputs, const char *record_path)
{
    struct output_list list = list_outputs(outputs, record_path);
    bool is_output_taken = has_dash(&list) || outputs->omits_summary;
    struct buffer summary = {0};
    struct upload_list uploads = {0};
    bool published = true;
    (outputs->omits_summary ? summary_write_caveats : summary_write)(result, &summary);
    for (const struct output *output = list.items; output < list.items + list.count; output++) {
        struct buffer content = {0};
        bool written = true;
        if (output->write) {
            output->write(result, settings, &content);
            written = write_or_complain(output->path, &content);
        }
        if (!written && output->write == result_json_write && !content.failed && !is_output_taken) {
            console_error("the result follows the summary on standard output instead");
            buffer_append(&summary, content.data, content.size);
        }
        if (written) { /* Otherwise the file may be that of an earlier run. */
            offer(&uploads, output->path);
        }
        published &= written;
        buffer_free(&content);
    }
    if (is_output_taken) {
        fputs(buffer_text(&summary), stderr);
    } else {
        published &= write_or_complain("-", &summary);
    }
    buffer_free(&summary);
    if (outputs->bucket.url) {
        published &= bucket_upload(&outputs->bucket, uploads.paths, uploads.count);
    }
    return published;
}

void publish_explain_judgement(const struct result *result)
{
    size_t missed = result_missed_thresholds(result);
    if (result_is_incomplete(result)) {
        console_error("the result is incomplete; the verdict says why");
    } else if (result_judgement(result) == EXIT_CODE_INCOMPLETE) {
        console_error("the thresholds cannot be judged, because the verdict is invalid");
    } else if (missed > 0) {
        console_error("%zu of %zu thresholds missed", missed, result->threshold_count);
    }
}
