#include "master/capacity/report/study_files.h"

#include <stdio.h>

#include "common/base/console.h"
#include "master/capacity/report/study_report.h"
#include "master/export/bucket.h"
#include "master/report/output_file.h"
#include "master/report/publish.h"

#define OUTPUT_COUNT 4

struct output {
    const char *path;
    void (*write)(const struct study *study, struct buffer *out);
};

static struct output output_at(const struct output_config *config, size_t index)
{
    const struct output all[OUTPUT_COUNT] = {
        {config->json, study_write_json},
        {config->csv, study_write_csv},
        {config->markdown, study_write_markdown},
        {config->html, study_write_html},
    };
    return all[index];
}

void study_files_free(struct study_files *files)
{
    buffer_free(&files->next_record);
    text_list_free(&files->records);
}

char *study_files_next_record(struct study_files *files, const struct study *study)
{
    const char *path = files->config->record_path;
    if (!path) {
        return NULL;
    }
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    const char *ending = dot && dot > name ? dot : name + strlen(name);
    struct buffer *numbered = &files->next_record;
    buffer_clear(numbered);
    buffer_printf(numbered, "%.*s-%zu%s", (int)(ending - path), path, study->count + 1, ending);
    return numbered->failed ? NULL : numbered->data;
}

void study_files_keep_record(struct study_files *files)
{
    if (files->next_record.size > 0 &&
        !text_list_add(&files->records, buffer_span(&files->next_record))) {
        console_error("out of memory");
        files->has_failed = true;
    }
}

static bool write_output(struct output output, const struct study *study, struct error *error)
{
    struct buffer content = {0};
    output.write(study, &content);
    bool written = output_file_write_buffer(output.path, &content, error);
    buffer_free(&content);
    return written;
}

void study_files_save(struct study_files *files, const struct study *study)
{
    for (size_t i = 0; study->count > 0 && i < OUTPUT_COUNT; i++) {
        struct output output = output_at(&files->config->outputs, i);
        struct error error;
        if (output.path && !output_file_is_stream(output.path) &&
            !write_output(output, study, &error)) {
            console_note("Warning: %s.", error.message);
        }
    }
}

static bool print_summary(const struct study *study, const struct output_config *outputs)
{
    struct error error;
    if (publish_takes_standard_output(outputs)) {
        struct buffer summary = {0};
        study_write_summary(study, &summary);
        fputs(buffer_text(&summary), stderr);
        buffer_free(&summary);
    } else if (!write_output((struct output){"-", study_write_summary}, study, &error)) {
        console_error("%s", error.message);
        return false;
    }
    return true;
}

void study_files_publish(struct study_files *files, const struct study *study)
{
    const struct output_config *outputs = &files->config->outputs;
    const char *uploads[OUTPUT_COUNT + SWEEP_MAX_POINTS];
    size_t upload_count = 0;
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        struct output output = output_at(outputs, i);
        struct error error;
        if (output.path && !write_output(output, study, &error)) {
            console_error("%s", error.message);
            files->has_failed = true;
        } else if (output.path && !output_file_is_stream(output.path)) {
            uploads[upload_count++] = output.path;
        }
    }
    for (size_t i = 0; i < files->records.count; i++) {
        uploads[upload_count++] = files->records.items[i];
    }
    files->has_failed |= !print_summary(study, outputs);
    if (outputs->bucket.url) {
        files->has_failed |= !bucket_upload(&outputs->bucket, uploads, upload_count);
    }
}
