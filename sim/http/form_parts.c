#include "sim/http/form_parts.h"

#include <stdio.h>

/* Moves what precedes `mark` from *rest to *before. False, with nothing moved, without one. */
static bool take_until(struct span *rest, const char *mark, struct span *before)
{
    const char *found = rest->size ? memmem(rest->data, rest->size, mark, strlen(mark)) : NULL;
    if (!found) {
        return false;
    }
    *before = (struct span){rest->data, (size_t)(found - rest->data)};
    *rest = span_after(*rest, before->size + strlen(mark));
    return true;
}

/* Finds `key`, such as "name=", among a header's parameters. */
static bool find_parameter(struct span header, const char *key, struct span *value)
{
    struct span skipped;
    while (take_until(&header, ";", &skipped)) {
        while (span_starts_with(header, " ")) {
            header = span_after(header, 1);
        }
        if (!span_starts_in_any_case(header, key)) {
            continue;
        }
        header = span_after(header, strlen(key));
        if (span_starts_with(header, "\"")) {
            header = span_after(header, 1);
            return take_until(&header, "\"", value);
        }
        *value = header;
        take_until(&header, ";", value);
        return true;
    }
    return false;
}

struct form_parts form_parts_start(struct span content_type, struct span body)
{
    struct form_parts parts = {.rest = body, .failed = true};
    struct span boundary;
    if (!span_starts_in_any_case(content_type, "multipart/form-data") ||
        !find_parameter(content_type, "boundary=", &boundary) || boundary.size == 0 ||
        boundary.size > FORM_PARTS_MAX_BOUNDARY) {
        return parts;
    }
    snprintf(parts.delimiter, sizeof parts.delimiter, "\r\n--%.*s", (int)boundary.size,
             boundary.data);
    struct span preamble;
    parts.failed = !take_until(&parts.rest, parts.delimiter + strlen("\r\n"), &preamble);
    return parts;
}

static bool take_headers(struct span *rest, struct span *name)
{
    bool has_name = false;
    struct span line;
    while (take_until(rest, "\r\n", &line)) {
        if (line.size == 0) {
            return has_name;
        }
        if (span_starts_in_any_case(line, "content-disposition:")) {
            has_name = find_parameter(line, "name=", name);
        }
    }
    return false;
}

bool form_parts_next(struct form_parts *parts, struct span *name, struct span *value)
{
    if (parts->failed || span_starts_with(parts->rest, "--")) {
        return false;
    }
    struct span padding;
    parts->failed = !take_until(&parts->rest, "\r\n", &padding) ||
                    !take_headers(&parts->rest, name) ||
                    !take_until(&parts->rest, parts->delimiter, value);
    return !parts->failed;
}
