#include "cli/options/config_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <yaml.h>

#include "cli/options/slots.h"
#include "cli/options/yaml_json.h"
#include "common/base/small_file.h"
#include "common/base/text.h"

#define MAX_ANCHORS 100

/* Takes the parser's events one by one and never recurses, so nesting that no option has is refused
 * where it starts, and an alias cannot multiply anything. */
struct reader {
    struct options *options;
    const char *path;
    struct span content;
    struct error *error;
    yaml_parser_t parser;
    yaml_event_t event;
    size_t line;
    struct text_list anchors; /* names and values, in turn */
    const char *text;         /* of a scalar or an alias; NULL for other events */
    bool is_null;
};

static size_t line_at(struct span content, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset && i < content.size; i++) {
        line += content.data[i] == '\n';
    }
    return line;
}

/* libyaml's messages are fixed text, so they quote no secret. */
static bool refuse_syntax(struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem) {
        return error_out_of_memory(reader->error);
    }
    if (parser->error == YAML_READER_ERROR) {
        reader->line = line_at(reader->content, parser->problem_offset);
        return error_set(reader->error, "%s; save the file as UTF-8 text", parser->problem);
    }
    /* An open quote or a missing colon is noticed only further on. */
    bool in_token = parser->error == YAML_SCANNER_ERROR && parser->context;
    reader->line = (in_token ? parser->context_mark : parser->problem_mark).line + 1;
    return error_set(reader->error,
                     "not valid YAML (%s); write one \"key: value\" to a line, indent with spaces, "
                     "and quote a value that has punctuation",
                     parser->problem);
}

static bool is_null_word(const char *text)
{
    return !*text || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0;
}

static bool take_scalar(struct reader *reader)
{
    const yaml_event_t *event = &reader->event;
    reader->text = (const char *)event->data.scalar.value;
    reader->is_null = event->data.scalar.plain_implicit && is_null_word(reader->text);
    if (strlen(reader->text) != event->data.scalar.length) {
        return error_set(reader->error, "a value holds a NUL character; remove it");
    }
    const char *tag = (const char *)event->data.scalar.tag;
    if (tag && strcmp(tag, YAML_STR_TAG) != 0 && strcmp(tag, YAML_INT_TAG) != 0 &&
        strcmp(tag, YAML_FLOAT_TAG) != 0 && strcmp(tag, YAML_BOOL_TAG) != 0) {
        return error_set(reader->error, "YAML tags are not read; quote a value that starts with !");
    }
    const char *anchor = (const char *)event->data.scalar.anchor;
    if (!anchor) {
        return true;
    }
    if (reader->anchors.count / 2 == MAX_ANCHORS) {
        return error_set(reader->error, "more than %d anchors; write the values out", MAX_ANCHORS);
    }
    return (text_list_add(&reader->anchors, span_of(anchor)) &&
            text_list_add(&reader->anchors, span_of(reader->is_null ? "" : reader->text))) ||
           error_out_of_memory(reader->error);
}

static bool take_alias(struct reader *reader)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    for (size_t i = reader->anchors.count; i >= 2; i -= 2) {
        if (strcmp(reader->anchors.items[i - 2], name) == 0) {
            reader->text = reader->anchors.items[i - 1];
            reader->is_null = !*reader->text;
            return true;
        }
    }
    return error_set(reader->error, "an alias must name a single value that is anchored above it; "
                                    "quote a value that starts with *");
}

static bool advance(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    reader->text = NULL;
    reader->is_null = false;
    if (!yaml_parser_parse(&reader->parser, &reader->event)) {
        return refuse_syntax(reader);
    }
    reader->line = reader->event.start_mark.line + 1;
    if (reader->event.type == YAML_SCALAR_EVENT) {
        return take_scalar(reader);
    }
    return reader->event.type != YAML_ALIAS_EVENT || take_alias(reader);
}

/* One key of the file. It has no slot if it is the sibling command's. */
struct entry {
    const struct option *option;
    struct slot *slot;
    char key[OPTION_NAME_CAPACITY];
    size_t value_count;
};

static bool assign(struct reader *reader, struct entry *entry, const char *text)
{
    if (++entry->value_count > CONFIG_FILE_MAX_ITEMS) {
        return error_set(reader->error, "%s: more than %d items; remove some", entry->key,
                         CONFIG_FILE_MAX_ITEMS);
    }
    char origin[OPTION_NAME_CAPACITY + 256];
    snprintf(origin, sizeof origin, "%s (%.200s:%zu)", entry->key, reader->path, reader->line);
    return !entry->slot ||
           slot_assign(entry->slot, OPTION_FROM_FILE, origin, text, reader->error) ||
           error_set(reader->error, "%s: %s", entry->key, reader->error->message);
}

static bool refuse_nesting(struct reader *reader, const struct entry *entry)
{
    return error_set(reader->error,
                     "%s takes %s; check the indentation, and quote a value that "
                     "starts with [ or {",
                     entry->key,
                     entry->option->type->repeats ? "a flat list"
                                                  : "one value, not a list or a mapping");
}

/* Without quotes, YAML makes a mapping of an item such as `Name: value`. */
static bool read_pairs(struct reader *reader, struct entry *entry)
{
    struct buffer pair = {0};
    bool ok;
    while ((ok = advance(reader)) && reader->text) {
        buffer_clear(&pair);
        buffer_printf(&pair, "%s: ", reader->text);
        if (!(ok = advance(reader)) || !reader->text) {
            break;
        }
        buffer_append_text(&pair, reader->text);
        ok = pair.failed ? error_out_of_memory(reader->error)
                         : assign(reader, entry, buffer_text(&pair));
        if (!ok) {
            break;
        }
    }
    buffer_free(&pair);
    return ok && (reader->event.type == YAML_MAPPING_END_EVENT || refuse_nesting(reader, entry));
}

static bool take_json_event(struct reader *reader, struct yaml_json *builder)
{
    yaml_event_type_t type = reader->event.type;
    if (type == YAML_ALIAS_EVENT) {
        return error_set(reader->error, "an alias is not read here; write the value out");
    }
    if (reader->text) {
        return yaml_json_add_scalar(builder, reader->text, reader->event.data.scalar.plain_implicit,
                                    reader->error);
    }
    if (type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT) {
        yaml_json_close(builder);
        return true;
    }
    return yaml_json_open(builder, type == YAML_MAPPING_START_EVENT, reader->error);
}

static bool read_json(struct reader *reader, struct entry *entry)
{
    struct yaml_json builder = {0};
    size_t first_line = reader->line;
    bool ok;
    do {
        ok = take_json_event(reader, &builder) ||
             error_set(reader->error, "%s: %s", entry->key, reader->error->message);
    } while (ok && builder.depth > 0 && (ok = advance(reader)));
    char *text = ok ? json_dumps(builder.root, JSON_COMPACT) : NULL;
    reader->line = ok ? first_line : reader->line;
    ok = ok && (text ? assign(reader, entry, text) : error_out_of_memory(reader->error));
    free(text);
    yaml_json_free(&builder);
    return ok;
}

static bool read_item(struct reader *reader, struct entry *entry)
{
    if (reader->text) {
        return reader->is_null || assign(reader, entry, reader->text);
    }
    const struct option_type *type = entry->option->type;
    if (reader->event.type != YAML_MAPPING_START_EVENT || !(type->is_json || type->repeats)) {
        return refuse_nesting(reader, entry);
    }
    return type->is_json ? read_json(reader, entry) : read_pairs(reader, entry);
}

static bool read_value(struct reader *reader, struct entry *entry)
{
    if (!entry->option->type->repeats || reader->event.type != YAML_SEQUENCE_START_EVENT) {
        return read_item(reader, entry);
    }
    while (advance(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT) {
            return true;
        }
        if (!read_item(reader, entry)) {
            return false;
        }
    }
    return false;
}

static bool read_entry(struct reader *reader)
{
    if (!reader->text) {
        return error_set(reader->error, "a key must be a name, as in \"users: 10\"");
    }
    char name[OPTION_NAME_CAPACITY];
    option_normalize_name(span_of(reader->text), name);
    const struct command *sibling = reader->options->command->sibling;
    struct entry entry = {.slot = slot_named(reader->options, name)};
    entry.option = entry.slot ? entry.slot->option
                   : sibling  ? command_option_named(sibling, name)
                              : NULL;
    if (!entry.option || entry.option->variable_only) {
        return options_refuse_name(reader->options, OPTION_FROM_FILE, span_of(reader->text),
                                   reader->error);
    }
    if (entry.option == &config_option) {
        return error_set(reader->error, "a config file cannot name another; copy its keys here");
    }
    option_key(entry.option, entry.key);
    if (entry.slot && entry.slot->file_line) {
        return error_set(reader->error, "%s is already set on line %zu; %s", entry.key,
                         entry.slot->file_line,
                         entry.option->type->repeats ? "give one list" : "remove one of them");
    }
    if (entry.slot) {
        entry.slot->file_line = reader->line;
    }
    return advance(reader) && read_value(reader, &entry);
}

static bool read_mapping(struct reader *reader)
{
    if (reader->event.type != YAML_MAPPING_START_EVENT) {
        return error_set(reader->error, "expected one \"key: value\" to a line, with a space after "
                                        "the colon, as in \"users: 10\"");
    }
    while (advance(reader)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT) {
            return true;
        }
        if (!read_entry(reader)) {
            return false;
        }
    }
    return false;
}

/* Empty documents, as a stray "---" makes, do not count. */
static bool read_stream(struct reader *reader)
{
    bool has_document = false;
    while (advance(reader)) {
        yaml_event_type_t type = reader->event.type;
        if (type == YAML_STREAM_END_EVENT) {
            return true;
        }
        if (reader->is_null || type == YAML_STREAM_START_EVENT ||
            type == YAML_DOCUMENT_START_EVENT || type == YAML_DOCUMENT_END_EVENT) {
            continue;
        }
        if (has_document) {
            return error_set(reader->error, "a second YAML document; remove the --- above it, or "
                                            "put it in a file of its own");
        }
        has_document = true;
        if (!read_mapping(reader)) {
            return false;
        }
    }
    return false;
}

bool config_file_parse(struct options *options, const char *path, struct span content,
                       struct error *error)
{
    struct reader reader = {.options = options, .path = path, .content = content, .error = error};
    if (!yaml_parser_initialize(&reader.parser)) {
        return error_out_of_memory(error);
    }
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)content.data, content.size);
    bool ok = read_stream(&reader);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    text_list_free(&reader.anchors);
    if (ok) {
        return true;
    }
    /* Text pasted from a web page has these, and they cannot be seen. */
    const char *odd_space = memmem(content.data, content.size, "\xC2\xA0", 2);
    if (odd_space) {
        error_set(error, "%s (line %zu has a no-break space; type a plain one)", error->message,
                  line_at(content, (size_t)(odd_space - content.data)));
    }
    return error_set(error, "%.200s:%zu: %s", path, reader.line, error->message);
}

bool config_file_read(struct options *options, const char *path, struct error *error)
{
    struct buffer content = {0};
    bool ok = small_file_read(path, CONFIG_FILE_MAX_SIZE, &content, error)
                  ? config_file_parse(options, path, buffer_span(&content), error)
                  : options_blame(options, "config", error);
    buffer_free(&content);
    return ok;
}
