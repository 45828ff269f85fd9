#include "master/report/repeat_command.h"
#include "master/report/json_building.h"
#include "master/shell_words.h"

#include <inttypes.h>
#include <stdio.h>
#include <utf8proc.h>

#define WIDTH 88
#define MAX_VALUE_BYTES 16384
#define REDACTED "***"

struct writer {
    struct buffer *out;
    size_t line_start;
    struct buffer secret_flags;
    struct buffer long_flags;
};

/* As JSON. They mirror the option tables, which master/ cannot see; a test holds them together. */
static const char *const defaults[][2] = {
    {"task", "\"generate\""},
    {"stream", "true"},
    {"ignore_eos", "true"},
    {"batch_size", "1"},
    {"prompt_tokens_distribution", "\"constant\""},
    {"prompt_tokens_range", "0.3"},
    {"max_tokens_distribution", "\"constant\""},
    {"max_tokens_range", "0.3"},
    {"rate_per_model", "false"},
    {"qps_distribution", "\"constant\""},
    {"first_gap", "false"},
    {"fit_gaps", "false"},
    {"ramp_shape", "\"linear\""},
    {"ramp_over", "\"time\""},
    {"stop_timeout", "\"30s\""},
    {"request_timeout", "\"10m\""},
    {"steady_state", "\"auto\""},
    {"max_error_rate", "0.0"},
    {"stop_on_miss", "false"},
    {"scrape_server_metrics", "false"},
    {"server_metrics_interval", "\"1s\""},
    {"profile", "false"},
    {"ready_check_timeout", "\"0s\""},
    {"num_warmups", "0"},
    {"token_ids", "false"},
    {"dataset", "\"auto\""},
    {"dataset", "\"random\""},
    {"prompt_randomize", "false"},
    {"draw", "\"in-turn\""},
    {"ignore_speakers", "false"},
    {"length_rounding", "\"nearest\""},
    {"add_special_tokens", "false"},
    {"same_query", "false"},
    {"shuffle", "true"},
    {"oversample", "true"},
    {"strict_dataset", "false"},
    {"trace_speed", "1.0"},
    {"trace_block_tokens", "512"},
    {"turns", "1"},
    {"think_time", "\"0s\""},
    {"think_time_distribution", "\"constant\""},
    {"script_memory", "512"},
    {"script_time_limit", "\"250ms\""},
    {"n", "1"},
    {"use_beam_search", "false"},
    {"keep_alive", "true"},
    {"libcurl", "false"},
    {"http2", "false"},
    {"insecure", "false"},
    {"workers", "1"},
    {"lease", "\"3s\""},
    {"worker_timeout", "\"10s\""},
};

/* A repeat should not replace the files of the run that it repeats. */
static const char *const outputs[] = {"json",     "html",           "csv",   "series_csv",
                                      "markdown", "hdr_log",        "junit", "requests",
                                      "record",   "record_requests"};

static const char *const free_texts[] = {"prompt_text", "body", "extra_body", "metadata"};

static bool is_among(const char *key, const char *const *keys, size_t count)
{
    while (count > 0 && strcmp(keys[count - 1], key) != 0) {
        count--;
    }
    return count > 0;
}

bool repeat_command_is_output(const char *key)
{
    return is_among(key, outputs, COUNT_OF(outputs));
}

static bool is_set(json_t *settings, const char *key)
{
    const json_t *value = json_object_get(settings, key);
    return value && !json_is_null(value);
}

static bool has_own_path(const char *url)
{
    const char *slashes = url ? strstr(url, "//") : NULL;
    const char *path = slashes ? slashes + 2 + strcspn(slashes + 2, "/") : "?";
    return *path && strcmp(path, "/") != 0 && strcmp(path, "/v1") != 0;
}

/* Whether other options could give this one another value, if it were left out. */
static bool is_contested(json_t *settings, const char *key)
{
    if (strcmp(key, "task") == 0) {
        return is_set(settings, "endpoint") || is_set(settings, "audio") ||
               has_own_path(json_string_value(json_object_get(settings, "host")));
    }
    if (strcmp(key, "stream") == 0) {
        const char *task = json_string_value(json_object_get(settings, "task"));
        return !task || strcmp(task, "generate") != 0;
    }
    if (strcmp(key, "scrape_server_metrics") == 0) {
        return is_set(settings, "server_metric") || is_set(settings, "server_metrics_url") ||
               is_set(settings, "server_metrics_prometheus");
    }
    return strcmp(key, "steady_state") == 0 && is_set(settings, "stages");
}

static bool is_default(const char *key, const json_t *value)
{
    struct buffer text = {0};
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(defaults) && !found; i++) {
        if (strcmp(defaults[i][0], key) == 0) {
            buffer_clear(&text);
            json_building_append(value, &text);
            found = strcmp(buffer_text(&text), defaults[i][1]) == 0;
        }
    }
    buffer_free(&text);
    return found;
}

/* The size of the character that `text` starts with, or 0 if it would not survive being shown and
 * copied. */
static size_t visible_size(const char *text)
{
    utf8proc_int32_t character;
    utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &character);
    utf8proc_category_t kind = size > 0 ? utf8proc_category(character) : UTF8PROC_CATEGORY_CC;
    bool is_hidden = kind == UTF8PROC_CATEGORY_CC || kind == UTF8PROC_CATEGORY_CF ||
                     kind == UTF8PROC_CATEGORY_ZL || kind == UTF8PROC_CATEGORY_ZP ||
                     (kind == UTF8PROC_CATEGORY_ZS && character != ' ');
    return is_hidden ? 0 : (size_t)size;
}

static void append_escaped(const char *word, struct buffer *out)
{
    buffer_append_text(out, "$'");
    while (*word) {
        size_t size = visible_size(word);
        if (*word == '\n') {
            buffer_append_text(out, "\\n");
        } else if (size == 0) {
            buffer_printf(out, "\\%03o", (unsigned char)*word);
        } else {
            buffer_printf(out, "%s%.*s", strchr("'\\", *word) ? "\\" : "", (int)size, word);
        }
        word += size > 0 ? size : 1;
    }
    buffer_append_text(out, "'");
}

static void append_quoted(const char *word, struct buffer *out)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    const char *hidden = word;
    while (visible_size(hidden) > 0) {
        hidden += visible_size(hidden);
    }
    if (*hidden) {
        append_escaped(word, out);
    } else if (*word && *word != '=' && !word[strspn(word, plain)]) { /* zsh expands =name */
        buffer_append_text(out, word);
    } else {
        buffer_append_text(out, "'");
        shell_words_append_quoted(out, word);
        buffer_append_text(out, "'");
    }
}

/* Keys are quoted too, since a record may come from anyone. */
static void append_flag(const char *prefix, const char *key, struct buffer *out)
{
    struct buffer flag = {0};
    buffer_append_text(&flag, prefix);
    for (; *key; key++) {
        buffer_append(&flag, *key == '_' ? "-" : key, 1);
    }
    append_quoted(buffer_text(&flag), out);
    out->failed |= flag.failed;
    buffer_free(&flag);
}

static void write_option(struct writer *writer, const char *prefix, const char *key,
                         const char *value)
{
    struct buffer *out = writer->out;
    struct buffer option = {0};
    append_flag(prefix, key, &option);
    if (value) {
        buffer_append_text(&option, *value == '-' ? "=" : " ");
        append_quoted(value, &option);
    }
    if (out->size - writer->line_start + option.size >= WIDTH) {
        buffer_append_text(out, " \\\n");
        writer->line_start = out->size;
        buffer_append_text(out, " ");
    }
    buffer_printf(out, " %s", buffer_text(&option));
    out->failed |= option.failed;
    buffer_free(&option);
}

/* False for a stage that only JSON can spell. */
static bool append_stage(const json_t *stage, struct buffer *out)
{
    const char *duration = json_string_value(json_object_get(stage, "duration"));
    const char *name = json_string_value(json_object_get(stage, "name"));
    const char *unit = json_object_get(stage, "qps") ? "qps" : "users";
    const json_t *target = json_object_get(stage, unit);
    if (!duration || !json_is_number(target) || (name && strpbrk(name, ",:"))) {
        return false;
    }
    buffer_printf(out, "%s:%s=%.15g%s%s%s", duration, unit, json_number_value(target),
                  json_is_true(json_object_get(stage, "ramp")) ? ":ramp" : "", name ? ":name=" : "",
                  name ? name : "");
    return true;
}

static void list_flag(struct buffer *flags, const char *key, bool is_first_value)
{
    if (is_first_value) {
        buffer_append_text(flags, flags->size > 0 ? ", " : "");
        append_flag("--", key, flags);
    }
}

static void write_values(struct writer *writer, const char *key, const json_t *values)
{
    struct buffer text = {0};
    size_t secrets = 0;
    size_t long_values = 0;
    for (size_t i = 0; i < (json_is_array(values) ? json_array_size(values) : 1); i++) {
        const json_t *value = json_is_array(values) ? json_array_get(values, i) : values;
        buffer_clear(&text);
        if (json_is_string(value)) {
            buffer_append_text(&text, json_string_value(value));
        } else if (json_is_real(value)) {
            buffer_printf(&text, "%.15g", json_real_value(value));
        } else if (strcmp(key, "stages") != 0 || !append_stage(value, &text)) {
            json_building_append(value, &text);
        }
        bool is_long = text.size > MAX_VALUE_BYTES;
        if (is_long) {
            list_flag(&writer->long_flags, key, long_values++ == 0);
        } else if (strstr(buffer_text(&text), REDACTED) &&
                   !is_among(key, free_texts, COUNT_OF(free_texts))) {
            list_flag(&writer->secret_flags, key, secrets++ == 0);
        }
        write_option(writer, "--", key, is_long ? "@FILE" : buffer_text(&text));
        writer->out->failed |= text.failed;
    }
    buffer_free(&text);
}

/* What the run found out or drew for itself, so that a repeat does not choose again. */
static bool write_settled(struct writer *writer, const struct plan *plan, const char *key)
{
    if (strcmp(key, "provider") == 0 && plan->provider) {
        write_option(writer, "--", key, plan->provider);
        return true;
    }
    /* --model would take a comma for the end of a name. */
    if (strcmp(key, "model") == 0 && plan->work != WORK_HTTP && plan->models.count == 1 &&
        !strchr(plan->models.items[0], ',')) {
        write_option(writer, "--", key, plan->models.items[0]);
        return true;
    }
    return strcmp(key, "seed") == 0;
}

static void write_notes(const struct writer *writer, const struct result *result, json_t *settings,
                        struct buffer *notes)
{
    if (writer->secret_flags.size > 0) {
        buffer_printf(notes, "Secrets are left out: replace " REDACTED " in %s. ",
                      buffer_text(&writer->secret_flags));
    }
    if (writer->long_flags.size > 0) {
        buffer_printf(notes, "Too long to show: put the value of %s in FILE. ",
                      buffer_text(&writer->long_flags));
    }
    if (is_set(settings, "script") || is_set(settings, "dataset_path")) {
        buffer_append_text(notes, "It needs the files that it names. ");
    }
    if (is_set(settings, "expect_workers")) {
        buffer_append_text(notes, "Start its workers with throng worker. For workers on other "
                                  "machines, add --master-bind-host. ");
    }
    if (result->steering_count > 0) {
        buffer_append_text(notes, "It does not repeat the changes made from the terminal. ");
    }
    buffer_append_text(notes, "The same seed sends the same prompts, which a server's prefix cache "
                              "may still hold.");
}

void repeat_command_write(const struct result *result, json_t *settings, struct buffer *command,
                          struct buffer *notes)
{
    struct writer writer = {.out = command, .line_start = command->size};
    buffer_printf(command, "throng %s", is_set(settings, "expect_workers") ? "master" : "run");
    const char *key;
    json_t *value;
    json_object_foreach (settings, key, value) {
        if (write_settled(&writer, result->plan, key) || json_is_null(value) ||
            is_among(key, outputs, COUNT_OF(outputs)) ||
            (is_default(key, value) && !is_contested(settings, key))) {
            continue;
        }
        if (json_is_boolean(value)) {
            write_option(&writer, json_is_true(value) ? "--" : "--no-", key, NULL);
        } else {
            write_values(&writer, key, value);
        }
    }
    char seed[24];
    snprintf(seed, sizeof seed, "%" PRId64, result->plan->seed);
    write_option(&writer, "--", "seed", seed);
    write_notes(&writer, result, settings, notes);
    notes->failed |= writer.secret_flags.failed || writer.long_flags.failed;
    buffer_free(&writer.secret_flags);
    buffer_free(&writer.long_flags);
}
