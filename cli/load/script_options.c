#include "cli/load/script_options.h"

#include <ctype.h>
#include <stdlib.h>

#include "cli/load/list_types.h"
#include "cli/load/load_options.h"
#include "master/dataset/encoding.h"

#define MAX_PARAMS 1000

static bool parse_named_text(const struct option *option, const char *text, void *field,
                             struct error *error)
{
    return option_text.parse(option, text, &((struct named_text *)field)->given, error);
}

static json_t *record_path(const struct option *option, const void *field)
{
    return option_text.record(option, &((const struct named_text *)field)->given);
}

static void release_named_text(void *field)
{
    struct named_text *named = field;
    option_release_text((void *)&named->given);
    buffer_free(&named->text);
}

static const struct option_type script_type = {
    .placeholder = "FILE",
    .parse = parse_named_text,
    .record = record_path,
    .release = release_named_text,
};

static bool parse_body(const struct option *option, const char *text, void *field,
                       struct error *error)
{
    (void)option;
    if (encoding_valid_size(span_of(text)) < strlen(text)) {
        return error_set(error, "it is not UTF-8; put it in a file, and give @FILE");
    }
    return text_replace(&((struct named_text *)field)->given, text) || error_out_of_memory(error);
}

static const struct option_type body_type = {
    .placeholder = "TEXT",
    .parse = parse_body,
    .record = record_path,
    .release = release_named_text,
};

static bool parse_method(const struct option *option, const char *text, void *field,
                         struct error *error)
{
    if (!text_is_http_token(span_of(text))) {
        return error_set(error, "a method is one word, such as GET or POST");
    }
    bool ok = option_text.parse(option, text, field, error);
    for (char *at = *(char **)field; ok && *at; at++) {
        *at = (char)toupper((unsigned char)*at);
    }
    return ok;
}

static const struct option_type method_type = {
    .placeholder = "METHOD",
    .parse = parse_method,
    .record = option_record_text,
    .release = option_release_text,
};

/* A config file's mapping comes as "KEY: VALUE". */
static bool parse_param(const struct option *option, const char *text, void *field,
                        struct error *error)
{
    struct text_list *params = field;
    size_t key_size = strcspn(text, "=:");
    const char *value = text + key_size + (text[key_size] == ':' ? 2 : 1);
    if (key_size == 0 || (text[key_size] != '=' && strncmp(text + key_size, ": ", 2) != 0)) {
        return error_set(error, "write KEY=VALUE");
    }
    if (strcmp(value, OPTION_REDACTED) == 0) {
        return error_set(error, OPTION_LEFT_OUT "; give every one with --%s", option->name);
    }
    if (params->count == MAX_PARAMS) {
        return error_set(error, "more than %d; put them in the script", MAX_PARAMS);
    }
    json_t *param = json_sprintf("%.*s=%s", (int)key_size, text, value);
    bool ok = param ? text_list_add(params, span_of(json_string_value(param))) ||
                          error_out_of_memory(error)
                    : error_set(error, "it is not UTF-8; convert it");
    json_decref(param);
    return ok;
}

static json_t *record_param(const char *param)
{
    return plan_param_is_secret(param)
               ? json_sprintf("%.*s=" OPTION_REDACTED, (int)strcspn(param, "="), param)
               : json_string(param);
}

static json_t *record_params(const struct option *option, const void *field)
{
    (void)option;
    return list_record_each(field, record_param);
}

static void conceal_param(char *text)
{
    if (strchr(text, '=') && plan_param_is_secret(text)) {
        option_conceal_all(strchr(text, '=') + 1);
    }
}

static const struct option_type param_type = {
    .placeholder = "KEY=VALUE",
    .parse = parse_param,
    .record = record_params,
    .release = option_release_texts,
    .conceal = conceal_param,
    .repeats = true,
};

static const struct option script_options[] = {
    {
        .name = "script",
        .letter = 'f',
        .type = &script_type,
        .offset = offsetof(struct load_settings, script.script),
        .help = "Run the users that this Lua file describes",
    },
    {
        .name = "set",
        .type = &param_type,
        .offset = offsetof(struct load_settings, plan.script_params),
        .help = "A value for the script's `params`; may be repeated. It is kept secret if KEY ends "
                "in key, token, secret or password",
    },
    {
        .name = "tags",
        .type = &name_list_type,
        .offset = offsetof(struct load_settings, plan.tags),
        .help = "Run only tasks that have one of these as a tag, as their name or as their class",
    },
    {
        .name = "exclude-tags",
        .type = &name_list_type,
        .offset = offsetof(struct load_settings, plan.excluded_tags),
        .help = "Leave out tasks that have one of these",
    },
    {
        .name = "script-memory",
        .type = &option_integer,
        .offset = offsetof(struct load_settings, plan.script_memory_mb),
        .placeholder = "MB",
        .fallback = "512",
        .min = "1",
        .max = "1000000",
        .help = "The most memory that the script may take in one worker, for all its users",
    },
    {
        .name = "script-time-limit",
        .type = &option_duration,
        .offset = offsetof(struct load_settings, plan.script_slice_ns),
        .fallback = "250ms",
        .min = "10ms",
        .max = "1m",
        .help = "End a task with an error when it computes for this long without a request or a "
                "sleep",
    },
};

const struct option_section script_section = OPTION_SECTION("Scripted users", script_options);

static const struct option plain_options[] = {
    {
        .name = "method",
        .type = &method_type,
        .offset = offsetof(struct load_settings, plan.method),
        .help = "With --provider http: GET if not given, or POST with a body",
    },
    {
        .name = "body",
        .type = &body_type,
        .offset = offsetof(struct load_settings, script.body),
        .help = "With --provider http: the text to send, or @FILE; JSON unless a --header says "
                "otherwise",
    },
};

const struct option_section plain_section = OPTION_SECTION("Plain HTTP", plain_options);
