/* Decides which of a chat's tools the reply calls. */

#include "sim/api/tools.h"

#include "sim/api/schema.h"

#define MOST_NAME_BYTES 256

void tools_read_list(struct body_reader *reader, const struct body_field *field)
{
    bool is_list = scanner_peek(&reader->scanner) == SCANNER_ARRAY;
    reader->tools = scanner_skip(&reader->scanner);
    if (!is_list) {
        body_refuse(reader, field->name, "must be a list.");
    }
}

/* Of a tool or of a choice, which have the same shape. Raw, and empty if there is none. */
static struct span function_name(struct span json)
{
    struct scanner scanner = scanner_start(schema_member(schema_member(json, "function"), "name"));
    struct span name;
    return scanner_read_string(&scanner, &name) ? name : span_of("");
}

void tools_read_choice(struct body_reader *reader, const struct body_field *field)
{
    struct span choice = scanner_skip(&reader->scanner);
    reader->tool_name = choice.size > 0 ? function_name(choice) : choice;
    if (reader->tool_name.size > 0 || span_is(choice, "\"required\"")) {
        reader->tool_choice = TOOL_CHOICE_REQUIRED;
    } else if (span_is(choice, "\"none\"")) {
        reader->tool_choice = TOOL_CHOICE_NONE;
    } else if (!span_is(choice, "\"auto\"")) {
        body_refuse(reader, field->name, "must be none, auto, required or a function.");
    }
}

static void add_call(struct body_reader *reader, struct span tool, struct span name)
{
    struct tool_calls *calls = &reader->texts->tool_calls;
    struct buffer arguments = {0};
    if (!schema_fill(schema_member(schema_member(tool, "function"), "parameters"), &arguments)) {
        body_refuse(reader, "tools",
                    "must not require over " TEXT_OF(SCHEMA_MOST_REQUIRED) " properties.");
    }
    tool_calls_add(calls, name, buffer_span(&arguments));
    calls->text.failed = calls->text.failed || arguments.failed;
    buffer_free(&arguments);
}

static int count_wanted(const struct body_reader *reader)
{
    if (reader->tool_choice == TOOL_CHOICE_NONE ||
        (reader->tool_choice == TOOL_CHOICE_AUTO && reader->follows_tool)) {
        return 0;
    }
    return reader->body->parallel_tool_calls && reader->tool_name.size == 0 ? TOOL_CALLS_MOST : 1;
}

static bool is_allowed(const struct body_reader *reader, struct span name)
{
    return reader->tool_name.size == 0 || span_equals(reader->tool_name, name);
}

static void walk_tools(struct body_reader *reader)
{
    int wanted = count_wanted(reader);
    struct scanner scanner = scanner_start(reader->tools);
    scanner_enter_array(&scanner);
    while (scanner_next_element(&scanner)) {
        struct span tool = scanner_skip(&scanner);
        struct span name = function_name(tool);
        if (name.size == 0 || name.size > MOST_NAME_BYTES) {
            body_refuse(
                reader, "tools",
                "must list functions with names of 1 to " TEXT_OF(MOST_NAME_BYTES) " bytes.");
        } else if (reader->texts->tool_calls.count < wanted && is_allowed(reader, name)) {
            add_call(reader, tool, name);
        }
    }
}

void tools_choose(struct body_reader *reader)
{
    if (reader->tools.size > 0) {
        walk_tools(reader);
    }
    if (reader->tool_choice == TOOL_CHOICE_REQUIRED && reader->texts->tool_calls.count == 0) {
        body_refuse(reader, "tool_choice", "asks for a tool that is not among the tools.");
    }
}
