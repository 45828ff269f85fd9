#include "cli/compat/locust/config_files.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/compat/locust/config_entries.h"
#include "cli/options/config_file.h"
#include "cli/options/slots.h"
#include "common/base/small_file.h"
#include "common/base/variable.h"
#include "master/dataset/encoding.h"

#define PROJECT_FILE "pyproject.toml"

/* Into UTF-8 with LF, if it is text. */
static void decode(struct span content, struct buffer *out)
{
    struct buffer converted = {0};
    content = encoding_as_utf8(content, &converted);
    for (struct span line; content.size > 0;) {
        bool has_return = span_split(&content, '\r', &line);
        buffer_append(out, line.data, line.size);
        buffer_append_text(out, has_return && !span_starts_with(content, "\n") ? "\n" : "");
    }
    out->failed |= converted.failed;
    buffer_free(&converted);
}

static bool check_text(struct span text, size_t *line, struct error *error)
{
    size_t valid_size = encoding_valid_size(text);
    for (size_t at = 0; valid_size < text.size && at <= valid_size; at++) {
        *line += at == 0 || text.data[at - 1] == '\n';
    }
    return valid_size == text.size || error_set(error, "this is not UTF-8; " ENCODING_ADVICE);
}

/* False if it is neither on nor off. */
static bool read_switch(const struct config_entry *entry, bool *is_on)
{
    struct error unused;
    return !entry->is_list && option_switch.parse(NULL, entry->values.items[0], is_on, &unused);
}

/* Why a file may not have this entry, or NULL. */
static const char *objection(const struct options *options, const char *name, bool is_switch)
{
    if (strcmp(name, "native") == 0 || strcmp(name, "config") == 0) {
        return "give it as a flag"; /* The first could name a command to run. */
    }
    const struct refused_option *row = command_refusal(
        options->command, is_switch && strcmp(name, "json") == 0 ? "json-file" : name);
    return row ? row->reason : NULL;
}

static bool assign(struct slot *slot, const char *origin, struct config_entry *entry,
                   struct error *error)
{
    if (slot->option->type->takes_words && !conf_split_list(entry)) {
        return error_out_of_memory(error);
    }
    if (entry->is_list && !slot->option->type->takes_words) {
        return error_set(error, "it takes one value, not a list");
    }
    bool ok = true;
    for (size_t i = 0; ok && i < entry->values.count; i++) {
        const char *text = entry->values.items[i];
        ok = !*text || slot_assign(slot, OPTION_FROM_FILE, origin, text, error);
    }
    return ok;
}

static bool apply(struct options *options, const char *path, struct config_entry *entry,
                  struct error *error)
{
    struct span key = span_of(entry->key);
    key = span_after(key, span_starts_with(key, "--") ? strlen("--") : 0);
    char name[OPTION_NAME_CAPACITY];
    option_normalize_name(key, name);
    bool is_on = false;
    bool is_switch = read_switch(entry, &is_on);
    const char *reason = objection(options, name, is_switch);
    if (reason) {
        return (is_switch && !is_on) || error_set(error, "%s cannot be set here: %s", name, reason);
    }
    bool is_negated = span_starts_with(span_of(name), "no-");
    struct slot *slot = slot_named(options, name + (is_negated ? strlen("no-") : 0));
    if (!slot || (is_negated && !option_has_no_form(options->command, slot->option))) {
        return options_refuse_name(options, OPTION_FROM_FILE, key, error);
    }
    if (slot->source != OPTION_UNSET) {
        return true;
    }
    char origin[OPTION_NAME_CAPACITY + 256];
    snprintf(origin, sizeof origin, "%s (%.200s:%zu)", name, path, entry->line);
    bool ok = is_negated && is_switch
                  ? slot_assign(slot, OPTION_FROM_FILE, origin, is_on ? "off" : "on", error)
                  : assign(slot, origin, entry, error);
    return ok || error_set(error, "%s: %s", name, error->message);
}

static bool parse_text(struct options *options, const char *path, struct span text,
                       struct error *error)
{
    struct config_entries entries = {0};
    bool is_toml = span_ends_in_any_case(span_of(path), ".toml");
    bool ok = check_text(text, &entries.line, error) &&
              (is_toml ? toml_parse : conf_parse)(text, &entries, error);
    /* Backwards, since the last of a repeated key counts. */
    for (size_t i = entries.count; ok && i-- > 0;) {
        entries.line = entries.items[i].line;
        ok = apply(options, path, &entries.items[i], error);
    }
    if (!ok) {
        error_set(error, "%.200s:%zu: %s", path, entries.line, error->message);
    }
    config_entries_free(&entries);
    return ok;
}

bool locust_config_parse(struct options *options, const char *path, struct span content,
                         struct error *error)
{
    struct buffer text = {0};
    decode(content, &text);
    bool is_unrelated =
        strcmp(path, PROJECT_FILE) == 0 && !strcasestr(buffer_text(&text), "locust");
    bool ok = text.failed ? error_out_of_memory(error)
                          : is_unrelated || parse_text(options, path, buffer_span(&text), error);
    buffer_free(&text);
    return ok;
}

static bool read_file(struct options *options, const char *path, struct error *error)
{
    struct buffer content = {0};
    bool ok = small_file_read(path, CONFIG_FILE_MAX_SIZE, &content, error) &&
              locust_config_parse(options, path, buffer_span(&content), error);
    buffer_free(&content);
    return ok;
}

bool locust_config_read(struct options *options, const char *path, struct error *error)
{
    const char *home = variable_text("HOME");
    struct buffer in_home = {0};
    if (home) {
        buffer_printf(&in_home, "%s/.locust.conf", home);
    }
    const char *const usual[] = {PROJECT_FILE, "locust.conf", buffer_text(&in_home)};
    bool ok =
        in_home.failed ? error_out_of_memory(error) : !path || read_file(options, path, error);
    for (size_t i = 0; ok && i < COUNT_OF(usual); i++) {
        ok = access(usual[i], F_OK) != 0 || read_file(options, usual[i], error);
    }
    buffer_free(&in_home);
    return ok;
}
