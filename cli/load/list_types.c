#include "cli/load/list_types.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "common/url.h"
#include "master/master_config.h"
#include "master/report/json_building.h"

typedef bool item_parser(const struct option *option, const char *item, void *field,
                         struct error *error);

static size_t size_to_comma(const char *text)
{
    return strcspn(text, ",");
}

/* A query may hold commas of its own. */
static size_t size_to_next_url(const char *text)
{
    size_t size = size_to_comma(text);
    while (text[size]) {
        const char *next = text + size + 1 + strspn(text + size + 1, " ");
        if (span_starts_in_any_case(span_of(next), "http://") ||
            span_starts_in_any_case(span_of(next), "https://")) {
            break;
        }
        size += 1 + size_to_comma(text + size + 1);
    }
    return size;
}

static bool parse_each(const struct option *option, const char *text, void *field,
                       size_t (*item_size)(const char *text), item_parser *parse,
                       struct error *error)
{
    for (;;) {
        size_t size = item_size(text);
        struct span trimmed = span_trim((struct span){text, size}, " ");
        char *item = strndup(trimmed.data, trimmed.size);
        bool ok = item ? parse(option, item, field, error) : error_out_of_memory(error);
        free(item);
        if (!ok || !text[size]) {
            return ok;
        }
        text += size + 1;
    }
}

static bool add(struct text_list *list, const char *item, size_t most, struct error *error)
{
    if (list->count == most) {
        return error_set(error, "more than %zu; remove some", most);
    }
    return text_list_add(list, span_of(item)) || error_out_of_memory(error);
}

json_t *list_record_each(const struct text_list *list, json_t *(*record)(const char *item))
{
    if (list->count == 1) {
        return record(list->items[0]);
    }
    json_t *array = json_array();
    for (size_t i = 0; array && i < list->count; i++) {
        array = appended(array, record(list->items[i]));
    }
    return array;
}

static bool parse_url(const struct option *option, const char *item, void *field,
                      struct error *error)
{
    if (strstr(item, "//" OPTION_REDACTED "@") || strstr(item, "?" OPTION_REDACTED)) {
        return error_set(error, OPTION_LEFT_OUT "; give the whole URL with --%s", option->name);
    }
    return url_check(item, error) && add(field, item, PLAN_MAX_TARGETS, error);
}

static bool parse_urls(const struct option *option, const char *text, void *field,
                       struct error *error)
{
    return parse_each(option, text, field, size_to_next_url, parse_url, error);
}

json_t *list_record_url(const char *url)
{
    char *redacted = url_redacted(url);
    json_t *value = redacted ? json_string(redacted) : NULL;
    free(redacted);
    return value;
}

static json_t *record_urls(const struct option *option, const void *field)
{
    (void)option;
    return list_record_each(field, list_record_url);
}

static void conceal_url(char *text)
{
    char *query = strchr(text, '?');
    if (query) {
        option_conceal_all(query + 1);
    }
    char *slashes = strstr(text, "//");
    char *authority = slashes ? slashes + 2 : text;
    const char *at_sign = memrchr(authority, '@', strcspn(authority, "/"));
    if (at_sign) {
        memset(authority, '*', (size_t)(at_sign - authority));
    }
}

static void conceal_urls(char *text)
{
    for (size_t size = size_to_next_url(text); text[size]; size = size_to_next_url(text)) {
        text[size] = '\0';
        conceal_url(text);
        text[size] = ',';
        text += size + 1;
    }
    conceal_url(text);
}

static bool parse_name(const struct option *option, const char *item, void *field,
                       struct error *error)
{
    (void)option;
    return option_check_line(item, error) && add(field, item, PLAN_MAX_MODELS, error);
}

static bool parse_names(const struct option *option, const char *text, void *field,
                        struct error *error)
{
    return parse_each(option, text, field, size_to_comma, parse_name, error);
}

static json_t *record_names(const struct option *option, const void *field)
{
    (void)option;
    return list_record_each(field, json_string);
}

static bool add_integer(plan_integers *list, int64_t value, struct error *error)
{
    size_t capacity = list->count;
    if (!array_reserve(&list->items, &capacity, list->count + 1, sizeof *list->items)) {
        return error_out_of_memory(error);
    }
    list->items[list->count++] = value;
    return true;
}

/* In thousandths, so that 0.75,0.25 will do as well as 3,1. */
static bool parse_weight(const struct option *option, const char *item, void *field,
                         struct error *error)
{
    struct option bounded = {.name = option->name, .min = "0.001", .max = "1000"};
    plan_integers *weights = field;
    double weight = 0;
    if (!option_real.parse(&bounded, item, &weight, error)) {
        return false;
    }
    if (weights->count == PLAN_MAX_MODELS) {
        return error_set(error, "more than %d; remove some", PLAN_MAX_MODELS);
    }
    return add_integer(weights, llround(weight * 1000), error);
}

static bool parse_weights(const struct option *option, const char *text, void *field,
                          struct error *error)
{
    return parse_each(option, text, field, size_to_comma, parse_weight, error);
}

static json_t *record_weights(const struct option *option, const void *field)
{
    (void)option;
    const plan_integers *weights = field;
    json_t *array = json_array();
    for (size_t i = 0; array && i < weights->count; i++) {
        array = appended(array, json_real((double)weights->items[i] / 1000));
    }
    return array;
}

static bool parse_size(const struct option *option, const char *item, void *field,
                       struct error *error)
{
    (void)option;
    plan_integers *sides = field;
    char *rest;
    long width = strtol(item, &rest, 10);
    long height = *rest == 'x' || *rest == 'X' ? strtol(rest + 1, &rest, 10) : width;
    if (*rest || width < 1 || height < 1 || width > PLAN_MAX_IMAGE_SIDE ||
        height > PLAN_MAX_IMAGE_SIDE) {
        return error_set(error, "\"%.40s\" is no size; write it like 1280x720, with sides up to %d",
                         item, PLAN_MAX_IMAGE_SIDE);
    }
    if (sides->count / 2 == PLAN_MAX_IMAGE_SIZES) {
        return error_set(error, "more than %d; remove some", PLAN_MAX_IMAGE_SIZES);
    }
    return add_integer(sides, width, error) && add_integer(sides, height, error);
}

static bool parse_sizes(const struct option *option, const char *text, void *field,
                        struct error *error)
{
    return parse_each(option, text, field, size_to_comma, parse_size, error);
}

static json_t *record_sizes(const struct option *option, const void *field)
{
    (void)option;
    const plan_integers *sides = field;
    struct buffer text = {0};
    for (size_t i = 0; i < sides->count; i++) {
        buffer_printf(&text, "%s%d", i % 2 ? "x" : i > 0 ? "," : "", (int)sides->items[i]);
    }
    json_t *value = text.failed ? NULL : json_string(buffer_text(&text));
    buffer_free(&text);
    return value;
}

static void release_integers(void *field)
{
    free(((plan_integers *)field)->items);
    *(plan_integers *)field = (plan_integers){0};
}

const struct option_type url_list_type = {
    .placeholder = "URL",
    .parse = parse_urls,
    .record = record_urls,
    .release = option_release_texts,
    .conceal = conceal_urls,
    .repeats = true,
};

const struct option_type name_list_type = {
    .placeholder = "NAME",
    .parse = parse_names,
    .record = record_names,
    .release = option_release_texts,
    .repeats = true,
};

const struct option_type weight_list_type = {
    .placeholder = "LIST",
    .parse = parse_weights,
    .record = record_weights,
    .release = release_integers,
    .repeats = true,
};

const struct option_type size_list_type = {
    .placeholder = "WxH",
    .parse = parse_sizes,
    .record = record_sizes,
    .release = release_integers,
    .repeats = true,
};

static bool parse_size_weight(const struct option *option, const char *item, void *field,
                              struct error *error)
{
    struct size_weights *weights = field;
    if (weights->count == COUNT_OF(weights->items)) {
        return error_set(error, "more than %zu; remove some", weights->count);
    }
    return option_real.parse(option, item, &weights->items[weights->count++], error);
}

static bool parse_size_weights(const struct option *option, const char *text, void *field,
                               struct error *error)
{
    return parse_each(option, text, field, size_to_comma, parse_size_weight, error);
}

static json_t *record_size_weights(const struct option *option, const void *field)
{
    (void)option;
    const struct size_weights *weights = field;
    json_t *array = json_array();
    for (size_t i = 0; array && i < weights->count; i++) {
        array = appended(array, json_real(weights->items[i]));
    }
    return array;
}

static void release_size_weights(void *field)
{
    ((struct size_weights *)field)->count = 0;
}

const struct option_type size_weights_type = {
    .placeholder = "LIST",
    .parse = parse_size_weights,
    .record = record_size_weights,
    .release = release_size_weights,
    .repeats = true,
};

static bool parse_ssh_host(const struct option *option, const char *item, void *field,
                           struct error *error)
{
    (void)option;
    bool is_plain = *item && *item != '-' && strlen(item) <= 300;
    for (const char *at = item; *at; at++) {
        is_plain &= isalnum((unsigned char)*at) || strchr(".-_@:[]%/", *at);
    }
    if (!is_plain) {
        return error_set(
            error, "\"%.60s\" is not a host; write HOST, USER@HOST or ssh://USER@HOST:PORT", item);
    }
    const char *colon = strchr(item, ':');
    if (colon && !strchr(colon + 1, ':') && !span_starts_with(span_of(item), "ssh://")) {
        return error_set(error, "ssh takes a port only in a URL; write ssh://%.60s", item);
    }
    return add(field, item, MASTER_MAX_WORKERS, error);
}

static bool parse_ssh_hosts(const struct option *option, const char *text, void *field,
                            struct error *error)
{
    return parse_each(option, text, field, size_to_comma, parse_ssh_host, error);
}

const struct option_type ssh_host_list_type = {
    .placeholder = "HOSTS",
    .parse = parse_ssh_hosts,
    .release = option_release_texts,
    .repeats = true,
};
