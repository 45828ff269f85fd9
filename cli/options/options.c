#include "cli/options/options.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/options/config_file.h"
#include "cli/options/flags.h"
#include "cli/options/slots.h"
#include "common/base/text.h"

static bool read_variables(struct options *options, bool only_secrets, struct error *error)
{
    for (size_t i = 0; i < options->slot_count; i++) {
        struct slot *slot = &options->slots[i];
        char variable[OPTION_NAME_CAPACITY];
        option_variable(options->command, slot->option, variable);
        const char *text = *variable ? getenv(variable) : NULL;
        if (!text || !*text || (only_secrets && !slot->option->variable_only)) {
            continue;
        }
        /* Kubernetes sets THRONG_MASTER_PORT=tcp://... for a service named throng-master. */
        if (slot->option->type == &option_port && span_starts_with(span_of(text), "tcp://")) {
            continue;
        }
        if (!slot_assign(slot, OPTION_FROM_VARIABLE, variable, text, error)) {
            return error_set(error, "%s: %s", variable, error->message);
        }
    }
    return true;
}

static bool apply_defaults(struct options *options, struct error *error)
{
    for (size_t i = 0; i < options->slot_count; i++) {
        struct slot *slot = &options->slots[i];
        const struct option *option = slot->option;
        char flag[OPTION_NAME_CAPACITY];
        snprintf(flag, sizeof flag, "--%s", option->name);
        if (!slot->origin && !text_replace(&slot->origin, flag)) {
            return error_out_of_memory(error);
        }
        if (option->fallback && !options_imply(options, option->name, option->fallback, error)) {
            return false;
        }
    }
    return true;
}

static bool check_refused(const struct options *options, struct error *error)
{
    const struct command *command = options->command;
    for (const struct refused_option *row = command->refused; row && row->name; row++) {
        if (row->reason && !command->is_foreign && options_given(options, row->name)) {
            return error_set(error, "%s does not go with `throng %s`: %s",
                             options_origin(options, row->name), command->name, row->reason);
        }
    }
    return true;
}

static bool read_files(struct options *options, struct error *error)
{
    const char *path = options->config_path;
    return options->command->read_files ? options->command->read_files(options, path, error)
                                        : !path || config_file_read(options, path, error);
}

bool options_finish(struct options *options, struct error *error)
{
    const struct command *command = options->command;
    return check_refused(options, error) && (!command->finish || command->finish(options, error));
}

struct options *options_read(const struct command *command,
                             const struct command *const *all_commands, char **words,
                             struct error *error)
{
    struct options *options = options_new(command, all_commands);
    if (!options) {
        error_out_of_memory(error);
        return NULL;
    }
    /* The strongest source goes first, so a list is taken whole from one of them. */
    bool ok = flags_read(options, words, error) && read_variables(options, false, error) &&
              read_files(options, error) && apply_defaults(options, error) &&
              options_finish(options, error);
    if (!ok) {
        options_destroy(&options);
    }
    return options;
}

static bool take_value(struct options *options, const struct option_value *value,
                       struct error *error)
{
    const struct slot *slot = slot_named(options, value->name);
    if (!slot || slot->option == &config_option || slot->option->variable_only) {
        return error_set(error, "%s: `throng %s` has no flag --%.40s", value->origin,
                         options->command->name, value->name);
    }
    return options_set_for(options, value->name, value->origin, value->text, error);
}

struct options *options_make(const struct command *command, const struct option_value *values,
                             size_t count, struct error *error)
{
    struct options *options = options_new(command, NULL);
    if (!options) {
        error_out_of_memory(error);
        return NULL;
    }
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = take_value(options, &values[i], error);
    }
    if (!ok || !read_variables(options, true, error) || !apply_defaults(options, error)) {
        options_destroy(&options);
    }
    return options;
}

void *options_settings(const struct options *options)
{
    return options->settings;
}

static struct slot *known_slot(const struct options *options, const char *name)
{
    struct slot *slot = slot_named(options, name);
    assert(slot);
    return slot;
}

enum option_source options_source(const struct options *options, const char *name)
{
    return known_slot(options, name)->source;
}

bool options_given(const struct options *options, const char *name)
{
    return options_source(options, name) > OPTION_FROM_DEFAULT;
}

const char *options_origin(const struct options *options, const char *name)
{
    return known_slot(options, name)->origin;
}

bool options_blame(const struct options *options, const char *name, struct error *error)
{
    return error_set(error, "%s: %s", options_origin(options, name), error->message);
}

bool options_imply(struct options *options, const char *name, const char *text, struct error *error)
{
    return slot_assign(known_slot(options, name), OPTION_FROM_DEFAULT, NULL, text, error) ||
           error_set(error, "the default of --%s: %s", name, error->message);
}

bool options_set_for(struct options *options, const char *name, const char *origin,
                     const char *text, struct error *error)
{
    return slot_assign(known_slot(options, name), OPTION_FROM_FLAG, origin, text, error) ||
           error_set(error, "%s: %s", origin, error->message);
}

static json_t *record_slot(const struct slot *slot)
{
    const struct option_type *type = slot->option->type;
    return slot->source == OPTION_UNSET ? json_null()
           : type->record               ? type->record(slot->option, slot->field)
           : type == &option_path       ? json_string(*(char *const *)slot->field)
                                        : json_null();
}

json_t *options_value(const struct options *options, const char *name)
{
    return record_slot(known_slot(options, name));
}

const struct option *options_row(const struct options *options, size_t index)
{
    return index + 1 < options->slot_count ? options->slots[index].option : NULL;
}

json_t *options_record(const struct options *options)
{
    json_t *record = json_object();
    for (size_t i = 0; record && i < options->slot_count; i++) {
        const struct slot *slot = &options->slots[i];
        const struct option *option = slot->option;
        if (option->unrecorded || !option->type->record) {
            continue;
        }
        char key[OPTION_NAME_CAPACITY];
        option_key(option, key);
        if (json_object_set_new(record, key, record_slot(slot)) != 0) {
            json_decref(record);
            record = NULL;
        }
    }
    return record;
}
