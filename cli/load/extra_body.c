#include "cli/load/extra_body.h"

#include <stdlib.h>

#include "common/base/small_file.h"
#include "common/json/scanner.h"

#define MAX_FILE_BYTES ((size_t)16 << 20)
#define EXAMPLE "as in '{\"seed\": 1}'"

/* Replies are read, and their lengths judged, by what the plan asked for. */
static bool check_unset(const json_t *object, const char *key, const char *flag,
                        struct error *error)
{
    const json_t *value = json_object_get(object, key);
    return !value || json_is_null(value) ||
           error_set(error,
                     "\"%s\" would make the figures describe other requests than were sent; use %s "
                     "instead",
                     key, flag);
}

static bool check_keys(const json_t *object, struct error *error)
{
    if (!check_unset(object, "stream", "--stream or --no-stream", error) ||
        !check_unset(object, "n", "--n", error) || !check_unset(object, "model", "-m", error)) {
        return false;
    }
    const char *format = json_string_value(json_object_get(object, "response_format"));
    return !format || strstr(format, "json") ||
           error_set(error, "a reply in the format %.20s cannot be read; ask for json", format);
}

static bool take_json(struct span text, char **compact, struct error *error)
{
    text = span_without_byte_order_mark(text);
    struct scanner scanner = scanner_start(text);
    scanner_skip(&scanner);
    if (scanner.too_deep) {
        return error_set(error, "JSON nested more than %d deep; flatten it", SCANNER_MAX_DEPTH);
    }
    json_error_t problem;
    json_t *object =
        json_loadb(text.data, text.size, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &problem);
    if (!object) {
        return error_set(
            error, "not valid JSON at line %d, column %d (%s); write an object in UTF-8, " EXAMPLE,
            problem.line, problem.column, problem.text);
    }
    bool ok = json_is_object(object)
                  ? check_keys(object, error)
                  : error_set(error, "this is not a JSON object; write one, " EXAMPLE);
    char *dump = ok ? json_dumps(object, JSON_COMPACT) : NULL;
    json_decref(object);
    if (dump) {
        free(*compact);
        *compact = dump;
    }
    return ok && (dump || error_out_of_memory(error));
}

static void release(void *field)
{
    struct attached_json *body = field;
    option_release_text((void *)&body->path);
    option_release_text((void *)&body->text);
}

static bool parse(const struct option *option, const char *text, void *field, struct error *error)
{
    struct attached_json *body = field;
    release(body);
    return text[0] == '@' ? option_path.parse(option, text + 1, (void *)&body->path, error)
                          : take_json(span_of(text), &body->text, error);
}

static json_t *record(const struct option *option, const void *field)
{
    (void)option;
    const char *text = ((const struct attached_json *)field)->text;
    return text ? json_loads(text, 0, NULL) : json_null();
}

static bool check_no_cap(const char *text, struct error *error)
{
    json_t *object = json_loads(text, 0, NULL);
    bool ok = object ? check_unset(object, "max_tokens", "-o", error) &&
                           check_unset(object, "max_completion_tokens", "-o", error)
                     : error_out_of_memory(error);
    json_decref(object);
    return ok;
}

bool extra_body_load(struct attached_json *body, bool may_set_cap, struct error *error)
{
    struct buffer content = {0};
    bool ok = !body->path || (small_file_read(body->path, MAX_FILE_BYTES, &content, error) &&
                              (take_json(buffer_span(&content), &body->text, error) ||
                               error_set(error, "%.200s: %s", body->path, error->message)));
    buffer_free(&content);
    return ok && (!body->text || may_set_cap || check_no_cap(body->text, error));
}

const struct option_type extra_body_type = {
    .placeholder = "JSON",
    .parse = parse,
    .record = record,
    .release = release,
    .is_json = true,
};
