/* Makes up a value for a JSON Schema. */

#include "sim/api/schema.h"

#include "common/json/scanner.h"

static const struct span absent = {"", 0};

/* Raw names. Each is written once, so that a schema cannot multiply its own size. */
struct required {
    struct span names[SCHEMA_MOST_REQUIRED];
    size_t count;
};

struct span schema_member(struct span json, const char *name)
{
    struct scanner scanner = scanner_start(json);
    bool is_object = scanner_enter_object(&scanner);
    struct span key;
    while (is_object && scanner_next_member(&scanner, &key)) {
        struct span value = scanner_skip(&scanner);
        if (span_is(key, name) && !span_is(value, "null")) {
            return value;
        }
    }
    return absent;
}

static struct span first_element(struct span json)
{
    struct scanner scanner = scanner_start(json);
    bool has_one = scanner_enter_array(&scanner) && scanner_next_element(&scanner);
    return has_one ? scanner_skip(&scanner) : absent;
}

static struct span either(struct span first, struct span second)
{
    return first.size > 0 ? first : second;
}

static bool list_required(struct span schema, struct required *required)
{
    struct scanner scanner = scanner_start(schema_member(schema, "required"));
    bool is_list = scanner_enter_array(&scanner);
    required->count = 0;
    while (is_list && scanner_next_element(&scanner)) {
        if (required->count == SCHEMA_MOST_REQUIRED) {
            return false;
        }
        required->count += scanner_read_string(&scanner, &required->names[required->count]);
    }
    return true;
}

static bool take_required(struct required *required, struct span name)
{
    size_t kept = 0;
    for (size_t i = 0; i < required->count; i++) {
        struct span other = required->names[i];
        if (!span_equals(other, name)) {
            required->names[kept++] = other;
        }
    }
    bool found = kept < required->count;
    required->count = kept;
    return found;
}

/* NOLINTBEGIN(misc-no-recursion): the scanner has limited the depth of the schema. */
static bool fill_value(struct span schema, struct buffer *out)
{
    struct span branch =
        first_element(either(schema_member(schema, "anyOf"), schema_member(schema, "oneOf")));
    struct span fixed =
        either(schema_member(schema, "const"), first_element(schema_member(schema, "enum")));
    struct span type = schema_member(schema, "type");
    type = either(first_element(type), type);
    if (fixed.size > 0) {
        buffer_append(out, fixed.data, fixed.size);
    } else if (type.size == 0 && branch.size > 0) {
        return fill_value(branch, out);
    } else if (span_is(type, "\"object\"")) {
        return schema_fill(schema, out);
    } else if (span_is(type, "\"array\"")) {
        buffer_append_text(out, "[");
        bool filled = fill_value(schema_member(schema, "items"), out);
        buffer_append_text(out, "]");
        return filled;
    } else if (span_is(type, "\"integer\"") || span_is(type, "\"number\"")) {
        struct span bound =
            either(schema_member(schema, "minimum"), schema_member(schema, "maximum"));
        bound = either(bound, span_of("1"));
        buffer_append(out, bound.data, bound.size);
    } else if (span_is(type, "\"boolean\"")) {
        buffer_append_text(out, "true");
    } else {
        buffer_append_text(out, span_is(type, "\"null\"") ? "null" : "\"crowd\"");
    }
    return true;
}

static bool fill_property(struct span name, struct span schema, const struct required *others,
                          struct buffer *out)
{
    buffer_printf(out, "\"%.*s\":", (int)name.size, name.data);
    bool filled = fill_value(schema, out);
    buffer_append_text(out, others->count > 0 ? "," : "");
    return filled;
}

bool schema_fill(struct span schema, struct buffer *out)
{
    struct required required;
    bool filled = list_required(schema, &required);
    struct scanner scanner = scanner_start(schema_member(schema, "properties"));
    bool is_object = scanner_enter_object(&scanner);
    struct span name;
    buffer_append_text(out, "{");
    while (filled && is_object && scanner_next_member(&scanner, &name)) {
        struct span property = scanner_skip(&scanner);
        if (take_required(&required, name)) {
            filled = fill_property(name, property, &required, out);
        }
    }
    /* A name may be required without being described. */
    while (filled && required.count > 0) {
        name = required.names[0];
        take_required(&required, name);
        filled = fill_property(name, absent, &required, out);
    }
    buffer_append_text(out, "}");
    return filled;
}
/* NOLINTEND(misc-no-recursion) */
