#include "cli/options/slots.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/text.h"

const struct option config_option = {
    .name = "config",
    .type = &option_path,
    .help = "Read options from this YAML file; a variable beats the file, and a flag beats both",
    .unrecorded = true,
};

struct options *options_new(const struct command *command,
                            const struct command *const *all_commands)
{
    size_t count = 1;
    for (size_t i = 0; i < command->section_count; i++) {
        count += command->sections[i].section->count;
    }
    struct options *options = calloc(1, sizeof *options);
    if (!options) {
        return NULL;
    }
    options->command = command;
    options->all_commands = all_commands;
    options->settings = calloc(1, command->settings_size);
    options->slots = calloc(count, sizeof *options->slots);
    if (!options->settings || !options->slots) {
        options_destroy(&options);
        return NULL;
    }
    for (size_t i = 0; i < command->section_count; i++) {
        const struct command_section *part = &command->sections[i];
        for (size_t row = 0; row < part->section->count; row++) {
            const struct option *option = &part->section->options[row];
            options->slots[options->slot_count++] = (struct slot){
                .option = option,
                .field = (char *)options->settings + part->offset + option->offset,
            };
        }
    }
    options->slots[options->slot_count++] =
        (struct slot){.option = &config_option, .field = &options->config_path};
    return options;
}

void options_destroy(struct options **options)
{
    struct options *self = *options;
    if (!self) {
        return;
    }
    for (size_t i = 0; i < self->slot_count; i++) {
        const struct slot *slot = &self->slots[i];
        if (slot->option->type->release) {
            slot->option->type->release(slot->field);
        }
        free(slot->origin);
    }
    free(self->slots);
    free(self->settings);
    free(self);
    *options = NULL;
}

static bool spells(const struct command *command, const char *written, const char *name)
{
    for (; *written && *name; written++, name++) {
        bool are_dashes = command->is_foreign && strchr("-_", *written) && strchr("-_", *name);
        if (*written != *name && !are_dashes) {
            return false;
        }
    }
    return *written == *name;
}

const struct refused_option *command_refusal(const struct command *command, const char *name)
{
    const struct refused_option *row = command->refused;
    while (row && row->name && !spells(command, name, row->name)) {
        row++;
    }
    return row && row->name ? row : NULL;
}

bool option_has_no_form(const struct command *command, const struct option *option)
{
    return option->type == &option_switch && (!command->is_foreign || option->has_no_form);
}

struct slot *slot_named(const struct options *options, const char *name)
{
    for (size_t i = 0; i < options->slot_count; i++) {
        if (spells(options->command, name, options->slots[i].option->name)) {
            return &options->slots[i];
        }
    }
    return NULL;
}

const struct option *command_option_named(const struct command *command, const char *name)
{
    for (size_t i = 0; i < command->section_count; i++) {
        const struct option_section *section = command->sections[i].section;
        for (size_t row = 0; row < section->count; row++) {
            if (strcmp(section->options[row].name, name) == 0) {
                return &section->options[row];
            }
        }
    }
    return NULL;
}

bool slot_assign(struct slot *slot, enum option_source source, const char *origin, const char *text,
                 struct error *error)
{
    if (slot->source > source) {
        return true;
    }
    if (!slot->option->type->parse(slot->option, text, slot->field, error)) {
        return false;
    }
    slot->source = source;
    return !origin || text_replace(&slot->origin, origin) || error_out_of_memory(error);
}

void option_key(const struct option *option, char key[OPTION_NAME_CAPACITY])
{
    snprintf(key, OPTION_NAME_CAPACITY, "%s", option->name);
    for (char *dash = strchr(key, '-'); dash; dash = strchr(dash, '-')) {
        *dash = '_';
    }
}

void option_variable(const struct command *command, const struct option *option,
                     char variable[OPTION_NAME_CAPACITY])
{
    if (command->is_foreign) {
        snprintf(variable, OPTION_NAME_CAPACITY, "%s", option->variable ? option->variable : "");
        return;
    }
    snprintf(variable, OPTION_NAME_CAPACITY, "%s%s",
             command->variable_prefix ? command->variable_prefix : "THRONG_", option->name);
    for (char *at = variable; *at; at++) {
        *at = (char)(*at == '-' ? '_' : toupper((unsigned char)*at));
    }
}

void option_normalize_name(struct span written, char name[OPTION_NAME_CAPACITY])
{
    size_t size = written.size < OPTION_NAME_CAPACITY ? written.size : OPTION_NAME_CAPACITY - 1;
    for (size_t i = 0; i < size; i++) {
        unsigned char letter = (unsigned char)written.data[i];
        name[i] = (char)(letter == '_' || letter == ' ' ? '-' : tolower(letter));
    }
    name[size] = '\0';
}
