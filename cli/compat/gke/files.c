#include "cli/compat/gke/files.h"

#include "cli/compat/gke/google.h"
#include "common/base/console.h"
#include "master/export/bucket.h"
#include "master/report/output_file.h"

#define SCHEME "gs://"

bool gke_files_init(struct gke_files *files, const struct stand_in *stand_in)
{
    const struct gke_arguments *arguments = options_settings(stand_in->arguments);
    *files = (struct gke_files){.arguments = arguments, .screen = stand_in->screen};
    if (gke_uploads(arguments)) {
        struct span name = span_trim(span_of(arguments->bucket), "/");
        struct span folder = span_of(arguments->bucket_folder ? arguments->bucket_folder : "");
        folder = span_trim(folder, "/");
        buffer_printf(&files->bucket_url, "%s%.*s/%.*s",
                      span_starts_with(name, SCHEME) ? "" : SCHEME, (int)name.size, name.data,
                      (int)folder.size, folder.data);
        files->bucket = (struct bucket_config){
            .url = files->bucket_url.data,
            .endpoint = arguments->bucket_endpoint,
            .token = stand_in->native->master.outputs.bucket.token,
            .find_token = google_find_token,
        };
    }
    return !files->bucket_url.failed;
}

void gke_files_free(struct gke_files *files)
{
    buffer_free(&files->bucket_url);
}

static bool check_name(const struct gke_outcome *outcomes, struct text_list *names,
                       struct error *error)
{
    struct buffer name = {0};
    const struct gke_outcome *outcome = &outcomes[names->count];
    gke_layout_file_name(outcome, &name);
    bool ok = name.failed ? error_out_of_memory(error)
                          : output_file_check("--file-prefix", name.data, error);
    for (size_t i = 0; ok && i < names->count; i++) {
        ok = strcmp(names->items[i], name.data) != 0 ||
             error_set(error, "--models: %.200s and %.200s would share one file; test them apart",
                       outcomes[i].model, outcome->model);
    }
    ok = ok && (text_list_add(names, buffer_span(&name)) || error_out_of_memory(error));
    buffer_free(&name);
    return ok;
}

bool gke_files_check(const struct gke_files *files, const struct gke_outcome *outcomes,
                     size_t count, struct error *error)
{
    struct text_list names = {0};
    bool ok = true;
    while (ok && names.count < count) {
        ok = check_name(outcomes, &names, error);
    }
    ok = ok && (!files->bucket.url ||
                bucket_check(&files->bucket, (const char *const *)names.items, count, error));
    text_list_free(&names);
    return ok;
}

/* What cannot be written is shown, so that the run is not lost. */
static bool write_file(const struct gke_files *files, const struct gke_outcome *outcome,
                       struct text_list *written)
{
    struct error error;
    struct buffer name = {0};
    struct buffer content = {0};
    gke_layout_file_name(outcome, &name);
    gke_layout_json(outcome, &content);
    bool ok = name.failed || content.failed
                  ? error_out_of_memory(&error)
                  : output_file_write(name.data, buffer_span(&content), &error) &&
                        (text_list_add(written, buffer_span(&name)) || error_out_of_memory(&error));
    if (!ok && !content.failed) {
        console_error("%s; its JSON is on standard output instead", error.message);
        screen_say(files->screen, "%s", content.data);
    } else if (!ok) {
        console_error("%s", error.message);
    }
    buffer_free(&name);
    buffer_free(&content);
    return ok;
}

static bool upload(const struct gke_files *files, const struct text_list *names)
{
    if (!bucket_upload(&files->bucket, (const char *const *)names->items, names->count)) {
        return false;
    }
    for (size_t i = 0; i < names->count; i++) {
        screen_say(files->screen, "File %s uploaded to %s", names->items[i], files->bucket.url);
    }
    return true;
}

bool gke_files_save(const struct gke_files *files, const struct gke_outcome *outcomes, size_t count)
{
    struct text_list written = {0};
    bool ok = true;
    for (size_t i = 0; i < count; i++) {
        ok &= write_file(files, &outcomes[i], &written);
    }
    if (files->bucket.url && written.count > 0) {
        ok &= upload(files, &written);
    }
    text_list_free(&written);
    return ok;
}
