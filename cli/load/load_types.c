#include "cli/load/load_types.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "cli/options/duration.h"
#include "cli/options/spelling.h"
#include "common/plan.h"
#include "master/master_config.h"
#include "master/report/json_building.h"

#define MAX_HEADERS 100

static bool parse_header(const struct option *option, const char *text, void *field,
                         struct error *error)
{
    struct text_list *headers = field;
    if (!option_check_line(text, error)) {
        return false;
    }
    const char *colon = strchr(text, ':');
    if (!colon) {
        return error_set(error, "the header has no colon; write \"Name: value\", in quotes");
    }
    struct span name = span_trim((struct span){text, (size_t)(colon - text)}, " ");
    struct span value = span_trim(span_of(colon + 1), " ");
    if (!text_is_http_token(name)) {
        return error_set(error, "the header's name must be letters, digits and dashes; write "
                                "\"Name: value\"");
    }
    if (value.size == 0) {
        return error_set(error, "the header has no value; write \"Name: value\", in quotes");
    }
    if (span_is(value, OPTION_REDACTED)) {
        return error_set(error, OPTION_LEFT_OUT "; give every header with --%s", option->name);
    }
    if (headers->count == MAX_HEADERS) {
        return error_set(error, "more than %d headers; remove some", MAX_HEADERS);
    }
    struct buffer line = {0};
    buffer_printf(&line, "%.*s: %.*s", (int)name.size, name.data, (int)value.size, value.data);
    bool ok = !line.failed && text_list_add(headers, buffer_span(&line));
    buffer_free(&line);
    return ok || error_out_of_memory(error);
}

static json_t *record_headers(const struct option *option, const void *field)
{
    (void)option;
    const struct text_list *headers = field;
    json_t *list = json_array();
    for (size_t i = 0; list && i < headers->count; i++) {
        const char *header = headers->items[i];
        json_t *item = json_sprintf("%.*s: " OPTION_REDACTED, (int)strcspn(header, ":"), header);
        list = appended(list, item);
    }
    return list;
}

static void conceal_header(char *text)
{
    char *colon = strchr(text, ':');
    option_conceal_all(colon ? colon + 1 : text);
}

static const char *const steady_names[] = {
    [STEADY_AUTO] = "auto",
    [STEADY_FIRST_RESPONSE] = "first-response",
    [STEADY_OFF] = "off",
};

static bool parse_steady(const struct option *option, const char *text, void *field,
                         struct error *error)
{
    (void)option;
    struct steady_rule *rule = field;
    if (isdigit((unsigned char)*text) || *text == '.') {
        rule->mode = STEADY_AFTER_DURATION;
        return duration_parse(text, &rule->after_ns, error);
    }
    /* Tools that follow YAML 1.1 rewrite `off` as `false`. */
    const char *word = strcasecmp(text, "false") == 0 ? steady_names[STEADY_OFF] : text;
    struct spelling spelling = {.written = word};
    for (size_t i = 0; i < COUNT_OF(steady_names); i++) {
        if (!steady_names[i]) {
            continue;
        }
        if (strcasecmp(word, steady_names[i]) == 0) {
            *rule = (struct steady_rule){.mode = (enum steady_mode)i};
            return true;
        }
        spelling_consider(&spelling, steady_names[i]);
    }
    error_set(error, "\"%.40s\" is not auto, first-response, off or a duration like 10s", text);
    return spelling.best && error_set(error, "%s; did you mean %s?", error->message, spelling.best);
}

static json_t *record_steady(const struct option *option, const void *field)
{
    const struct steady_rule *rule = field;
    return rule->mode == STEADY_AFTER_DURATION ? option_duration.record(option, &rule->after_ns)
                                               : json_string(steady_names[rule->mode]);
}

static bool parse_endpoint(const struct option *option, const char *text, void *field,
                           struct error *error)
{
    (void)option;
    if (!option_check_line(text, error)) {
        return false;
    }
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at >= 0x7F || strchr(" ?#\\", *at) || strstr(text, "://")) {
            return error_set(error, "give only a path in ASCII, as in /v1/completions; the host "
                                    "and any query go in -H");
        }
    }
    struct buffer path = {0};
    buffer_printf(&path, "/%s", text + strspn(text, "/"));
    bool ok = !path.failed && text_replace(field, buffer_text(&path));
    buffer_free(&path);
    return ok || error_out_of_memory(error);
}

static bool parse_setting(const struct option *option, const char *text, void *field,
                          struct error *error)
{
    struct plan_setting *setting = field;
    setting->given = option_real.parse(option, text, &setting->value, error);
    return setting->given;
}

static json_t *record_setting(const struct option *option, const void *field)
{
    (void)option;
    return json_real(((const struct plan_setting *)field)->value);
}

static bool parse_whole_setting(const struct option *option, const char *text, void *field,
                                struct error *error)
{
    int64_t number = 0;
    bool ok = option_integer.parse(option, text, &number, error);
    *(struct plan_setting *)field = (struct plan_setting){(double)number, ok};
    return ok;
}

static json_t *record_whole_setting(const struct option *option, const void *field)
{
    (void)option;
    return json_integer((json_int_t)((const struct plan_setting *)field)->value);
}

const struct option_type endpoint_type = {
    .placeholder = "PATH",
    .parse = parse_endpoint,
    .record = option_record_text,
    .release = option_release_text,
};

const struct option_type setting_type = {
    .placeholder = "NUMBER",
    .parse = parse_setting,
    .record = record_setting,
};

const struct option_type whole_setting_type = {
    .placeholder = "N",
    .parse = parse_whole_setting,
    .record = record_whole_setting,
};

const struct option_type header_type = {
    .placeholder = "\"NAME: VALUE\"",
    .parse = parse_header,
    .record = record_headers,
    .release = option_release_texts,
    .conceal = conceal_header,
    .repeats = true,
};

const struct option_type steady_type = {
    .placeholder = "RULE",
    .parse = parse_steady,
    .record = record_steady,
};
