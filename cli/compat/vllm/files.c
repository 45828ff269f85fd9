#include "cli/compat/vllm/files.h"

#include <inttypes.h>
#include <time.h>

#include "cli/compat/python.h"
#include "cli/compat/vllm/arguments.h"
#include "cli/compat/vllm/pytorch.h"
#include "common/base/folders.h"
#include "master/report/output_file.h"

struct paths {
    struct buffer result;
    struct buffer pytorch;
};

static void write_usual_name(const struct vllm_arguments *arguments, double unix_s,
                             struct buffer *out)
{
    const char *label = arguments->label;
    const char *slash = strrchr(arguments->model, '/');
    buffer_printf(out, "%s-", label && *label ? label : vllm_backend_of(arguments)->name);
    if (arguments->ramp_strategy) {
        buffer_printf(out, "ramp-up-%s-%" PRId64 "qps-%" PRId64 "qps", arguments->ramp_strategy,
                      arguments->ramp_start_per_s, arguments->ramp_end_per_s);
    } else {
        buffer_printf(out, "%sqps", python_real(arguments->request_rate).text);
    }
    if (arguments->max_concurrency > 0) {
        buffer_printf(out, "-concurrency%" PRId64, arguments->max_concurrency);
    }
    buffer_printf(out, "-%s-%s.json", slash ? slash + 1 : arguments->model,
                  python_stamp(unix_s).text);
}

/* Dots at the start of a name begin no extension. */
static size_t size_without_extension(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name + strspn(name, "."), '.');
    return dot ? (size_t)(dot - path) : strlen(path);
}

static bool find_paths(const struct vllm_arguments *arguments, double unix_s, struct paths *paths,
                       struct error *error)
{
    const char *name = arguments->result_name;
    if (arguments->result_folder && !(name && name[0] == '/')) {
        buffer_printf(&paths->result, "%s/", arguments->result_folder);
    }
    if (name) {
        buffer_append_text(&paths->result, name);
    } else {
        write_usual_name(arguments, unix_s, &paths->result);
    }
    if (arguments->pytorch_switch) {
        const char *path = buffer_text(&paths->result);
        buffer_append(&paths->pytorch, path, size_without_extension(path));
        buffer_append_text(&paths->pytorch, ".pytorch.json");
    }
    return !(paths->result.failed || paths->pytorch.failed) || error_out_of_memory(error);
}

static void free_paths(struct paths *paths)
{
    buffer_free(&paths->result);
    buffer_free(&paths->pytorch);
}

static bool check_path(const struct stand_in *stand_in, const char *path, struct error *error)
{
    const struct vllm_arguments *arguments = options_settings(stand_in->arguments);
    const char *flag = arguments->result_name     ? "--result-filename"
                       : arguments->result_folder ? "--result-dir"
                                                  : "--save-result";
    const char *const others[][2] = {{"--json", arguments->own.json_path},
                                     {"--record", arguments->own.record_path},
                                     {"--dataset-path", arguments->dataset_path}};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (others[i][1] && output_file_is_same(path, others[i][1])) {
            return error_set(error, "%s and %s name the same file; change one", flag, others[i][0]);
        }
    }
    return output_file_check(flag, path, error);
}

bool vllm_files_check(const struct stand_in *stand_in, struct error *error)
{
    const struct vllm_arguments *arguments = options_settings(stand_in->arguments);
    if (!arguments->saves && !arguments->appends) {
        return true;
    }
    struct paths paths = {0};
    bool ok = find_paths(arguments, (double)time(NULL), &paths, error);
    if (ok && arguments->result_folder) {
        (void)folders_make_above(paths.result.data); /* The check says what is wrong. */
    }
    ok = ok && check_path(stand_in, paths.result.data, error) &&
         (paths.pytorch.size == 0 || check_path(stand_in, paths.pytorch.data, error));
    free_paths(&paths);
    return ok;
}

static bool save(const struct stand_in *stand_in, const char *path, const json_t *value,
                 bool appends, struct error *error)
{
    struct buffer text = {0};
    bool ok = true;
    python_write_json(value, &text);
    if (text.failed) {
        ok = error_out_of_memory(error);
    } else if (output_file_is_standard_output(path)) {
        buffer_append_text(&text, "\n");
        screen_show(stand_in->screen, &text);
    } else if (appends) {
        ok = output_file_add_line(path, buffer_span(&text), error);
    } else {
        ok = output_file_write(path, buffer_span(&text), error);
    }
    buffer_free(&text);
    return ok;
}

bool vllm_files_save(const struct stand_in *stand_in, json_t *figures, double end_unix_s,
                     struct error *error)
{
    const struct vllm_arguments *arguments = options_settings(stand_in->arguments);
    if (!arguments->saves && !arguments->appends) {
        return true;
    }
    struct paths paths = {0};
    bool ok = find_paths(arguments, end_unix_s, &paths, error) &&
              save(stand_in, paths.result.data, figures, arguments->appends, error);
    if (ok && paths.pytorch.size > 0) {
        json_t *records = vllm_pytorch_records(stand_in->arguments, figures);
        ok = (records && json_array_size(records) == 0) ||
             save(stand_in, paths.pytorch.data, records, false, error);
        json_decref(records);
    }
    free_paths(&paths);
    return ok;
}
