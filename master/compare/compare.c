#include "master/compare/compare.h"

#include <stdio.h>

#include "common/base/console.h"
#include "master/compare/comparison_report.h"
#include "master/dataset/encoding.h"
#include "master/record/outline.h"
#include "master/record/record_reader.h"
#include "master/record/stored_file.h"
#include "master/report/output_file.h"
#include "master/report/result_json.h"

#define ADVICE "Name a file that a run wrote with --json or --record."

static json_t *result_of_record(struct span bytes, struct error *error)
{
    struct record *record = record_read(bytes, (struct record_query){0}, error);
    json_t *result =
        record ? result_json_make(record_result(record), record_settings(record)) : NULL;
    if (record && !result) {
        error_out_of_memory(error);
    }
    record_destroy(&record);
    return result;
}

/* A shell's redirection may have made it UTF-16, or an editor given it a mark. */
static json_t *parse_json(struct span bytes, struct error *error)
{
    struct buffer converted = {0};
    struct span text = encoding_as_utf8(bytes, &converted);
    json_error_t problem;
    json_t *root = converted.failed ? NULL : json_loadb(text.data, text.size, 0, &problem);
    if (converted.failed) {
        error_out_of_memory(error);
    } else if (!root) {
        error_set(error, "line %d: it is neither a record nor JSON: %s. " ADVICE, problem.line,
                  problem.text);
    }
    buffer_free(&converted);
    return root;
}

static json_t *result_of_json(struct span bytes, struct error *error)
{
    if (bytes.size > STORED_FILE_MAX_RESULT_BYTES) {
        error_set(error,
                  "it is no record, and larger than the 256 MB that a result may have. " ADVICE);
        return NULL;
    }
    json_t *root = parse_json(bytes, error);
    double format = json_number_value(json_object_get(root, "format"));
    if (root && (format < 1 || !json_is_object(json_object_get(root, "whole_run")))) {
        error_set(error, "it is not the result of one run. " ADVICE);
    } else if (format > RESULT_FORMAT) {
        error_set(error, "it has format %g; use a later release of Throng", format);
    } else {
        return root;
    }
    json_decref(root);
    return NULL;
}

static json_t *read_result(const char *path, struct error *error)
{
    struct stored_file file = {0};
    json_t *result = NULL;
    if (stored_file_open(path, &file, error)) {
        bool is_record = file.bytes.size > 0 && record_may_begin(file.bytes);
        result = (is_record ? result_of_record : result_of_json)(file.bytes, error);
        if (!result) {
            error_set(error, "%s: %s", path, error->message);
        }
    }
    stored_file_close(&file);
    return result;
}

static bool check_output(const struct compare_config *config, const char *flag, const char *path,
                         struct error *error)
{
    for (size_t i = 0; path && i < COUNT_OF(config->paths); i++) {
        if (strcmp(config->paths[i], "-") != 0 && output_file_is_same(path, config->paths[i])) {
            return error_set(error, "%s would overwrite %s; name another file", flag, path);
        }
    }
    return !path || output_file_check(flag, path, error);
}

static bool check_outputs(const struct compare_config *config, struct error *error)
{
    if (config->json && config->markdown && output_file_is_same(config->json, config->markdown)) {
        return error_set(
            error, "--json and --markdown would both write to %s; give each a file of its own",
            config->json);
    }
    return check_output(config, "--json", config->json, error) &&
           check_output(config, "--markdown", config->markdown, error);
}

static bool write_outputs(const struct compare_config *config, const struct comparison *comparison)
{
    bool is_output_taken = (config->json && output_file_is_standard_output(config->json)) ||
                           (config->markdown && output_file_is_standard_output(config->markdown));
    const char *const paths[] = {config->json, config->markdown, "-"};
    void (*const writers[])(const struct comparison *, char *const[2], struct buffer *) = {
        comparison_write_json, comparison_write_markdown, comparison_write_text};
    bool ok = true;
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct buffer text = {0};
        struct error error;
        writers[i](comparison, config->paths, &text);
        if (writers[i] == comparison_write_text && is_output_taken) {
            fputs(buffer_text(&text), stderr);
        } else if (paths[i] && !output_file_write_buffer(paths[i], &text, &error)) {
            console_error("%s", error.message);
            ok = false;
        }
        buffer_free(&text);
    }
    return ok;
}

enum exit_code compare_run(const struct compare_config *config)
{
    struct error error;
    struct comparison comparison = {0};
    json_t *before = check_outputs(config, &error) ? read_result(config->paths[0], &error) : NULL;
    json_t *after = before ? read_result(config->paths[1], &error) : NULL;
    enum exit_code code = EXIT_CODE_INCOMPLETE;
    if (!after) {
        console_error("%s", error.message);
        code = EXIT_CODE_USAGE;
    } else if (!comparison_make(before, after, &config->figures, config->tolerance, &comparison)) {
        console_error("out of memory");
    } else if (write_outputs(config, &comparison)) {
        code = comparison_exit_code(&comparison);
    }
    comparison_free(&comparison);
    json_decref(before);
    json_decref(after);
    return code;
}
