#include "master/hub/address.h"
#include "common/url.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>

#define NAME_MAX_BYTES 96

/* A list, since many repositories end in what looks like one: Mistral-7B-v0.1, whisper-tiny.en. */
#define FILE_EXTENSIONS                                                                          \
    "json jsonl ndjson csv tsv txt text md yaml yml xlsx parquet arrow gz zst bz2 xz zip model " \
    "tiktoken"

bool hub_has_extension(const char *name, const char *extensions)
{
    const char *dot = strrchr(name, '.');
    while (dot && *extensions) {
        size_t size = strcspn(extensions, " ");
        if (strlen(dot + 1) == size && strncasecmp(dot + 1, extensions, size) == 0) {
            return true;
        }
        extensions += size + (extensions[size] == ' ');
    }
    return false;
}

bool hub_is_commit(const char *text)
{
    return strspn(text, "0123456789abcdef") == HUB_COMMIT_DIGITS && !text[HUB_COMMIT_DIGITS];
}

bool hub_stays_inside(const char *path)
{
    for (const char *at = path; *at; at++) {
        if (iscntrl((unsigned char)*at) || *at == '\\') {
            return false;
        }
    }
    for (;;) {
        struct span part = {path, strcspn(path, "/")};
        if (part.size == 0 || part.size > NAME_MAX || span_is(part, ".") || span_is(part, "..")) {
            return false;
        }
        if (!path[part.size]) {
            return true;
        }
        path += part.size + 1;
    }
}

bool hub_name_has_scheme(const char *name)
{
    size_t size = strcspn(name, ":/");
    return size > 0 && span_starts_with(span_of(name + size), "://");
}

bool hub_name_is_path(const char *name)
{
    if (hub_name_has_scheme(name)) {
        return false;
    }
    bool has_three_parts = strchr(name, '/') != strrchr(name, '/');
    return !name[0] || strchr("./~", name[0]) ||
           (!has_three_parts && hub_has_extension(name, FILE_EXTENSIONS));
}

static bool take(struct span *rest, const char *prefix)
{
    if (!span_starts_with(*rest, prefix)) {
        return false;
    }
    *rest = (struct span){rest->data + strlen(prefix), rest->size - strlen(prefix)};
    return true;
}

static struct span take_until(struct span *rest, const char *stops)
{
    size_t size = 0;
    while (size < rest->size && !strchr(stops, rest->data[size])) {
        size++;
    }
    struct span taken = {rest->data, size};
    *rest = (struct span){rest->data + size, rest->size - size};
    return taken;
}

static struct span between(struct span start, struct span rest)
{
    return (struct span){start.data, start.size - rest.size};
}

/* False if it does not fit, or holds a NUL. */
static bool copy(char *out, size_t capacity, struct span text, bool decodes)
{
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (decodes && byte == '%' && i + 2 < text.size &&
            isxdigit((unsigned char)text.data[i + 1]) &&
            isxdigit((unsigned char)text.data[i + 2])) {
            byte = (char)strtol((char[]){text.data[i + 1], text.data[i + 2], '\0'}, NULL, 16);
            i += 2;
        }
        if (!byte || size + 1 >= capacity) {
            return false;
        }
        out[size++] = byte;
    }
    out[size] = '\0';
    return true;
}

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

static bool is_valid_name(struct span name)
{
    for (size_t i = 0; i < name.size; i++) {
        bool is_inner = i > 0 && i + 1 < name.size;
        char byte = name.data[i];
        if (!is_word_byte(byte) && !(is_inner && strchr("-.", byte) && name.data[i - 1] != byte)) {
            return false;
        }
    }
    return name.size > 0 && name.size <= NAME_MAX_BYTES;
}

static bool is_url_verb(struct span part)
{
    return span_is(part, "resolve") || span_is(part, "blob") || span_is(part, "raw") ||
           span_is(part, "tree");
}

/* Old repositories have no organisation, so the second part may belong to what follows. */
static bool is_past_repository(struct span rest, bool is_url)
{
    char last[NAME_MAX + 1];
    struct span part = take_until(&rest, "/");
    if (is_url) {
        return is_url_verb(part) && take(&rest, "/") && !is_url_verb(take_until(&rest, "/"));
    }
    return rest.size == 0 && copy(last, sizeof last, part, false) && !strchr(last, '@') &&
           hub_has_extension(last, FILE_EXTENSIONS);
}

static bool take_repository(struct span *rest, bool is_url, struct hub_address *address)
{
    struct span start = *rest;
    bool valid = is_valid_name(take_until(rest, "/@"));
    struct span next = *rest;
    if (take(&next, "/") && next.size > 0 && !is_past_repository(next, is_url)) {
        valid = is_valid_name(take_until(&next, "/@")) && valid;
        *rest = next;
    }
    struct span repository = between(start, *rest);
    return valid && !span_ends_with(repository, ".git") &&
           copy(address->repository, sizeof address->repository, repository, false);
}

/* Before a file, other slashes in a revision have to be written as %2F. */
static struct span take_revision(struct span *rest, bool file_may_follow)
{
    struct span start = *rest;
    (void)(take(rest, "refs/pr/") || take(rest, "refs/convert/"));
    take_until(rest, file_may_follow ? "/" : "");
    return between(start, *rest);
}

static bool take_hub(struct span *rest, const char *endpoint)
{
    const char *const hubs[] = {endpoint, "https://huggingface.co", "https://hf.co"};
    for (size_t i = 0; i < COUNT_OF(hubs); i++) {
        struct span path = *rest;
        if (take(&path, hubs[i]) && take(&path, "/")) {
            *rest = take_until(&path, "?#");
            return true;
        }
    }
    return false;
}

bool hub_address_parse(const char *name, bool is_dataset, const char *endpoint,
                       struct hub_address *address, struct error *error)
{
    *address = (struct hub_address){.is_dataset = is_dataset};
    const char *form = is_dataset ? "ORG/REPO[@REVISION]/FILE" : "ORG/REPO[@REVISION]";
    struct span rest = span_of(name);
    bool has_scheme = hub_name_has_scheme(name);
    bool is_url = has_scheme && !take(&rest, "hf://");
    if (is_url && !take_hub(&rest, endpoint)) {
        return error_set(
            error,
            "only URLs on the Hugging Face hub are read; download the file and give its path");
    }
    if (has_scheme && take(&rest, "datasets/") != is_dataset) {
        return error_set(error, "it is not in a %s repository; write hf://%s%s",
                         is_dataset ? "dataset" : "model", is_dataset ? "datasets/" : "", form);
    }
    bool valid = take_repository(&rest, is_url, address);
    struct span revision = span_of("main");
    if (take(&rest, "@")) {
        revision = take_revision(&rest, is_dataset);
    } else if (is_url && take(&rest, "/") && rest.size > 0) {
        valid = is_url_verb(take_until(&rest, "/")) && take(&rest, "/") && valid;
        revision = take_revision(&rest, true);
    }
    take(&rest, "/");
    if (!is_dataset && has_scheme) {
        take(&rest, "tokenizer.json");
    }
    valid = valid && copy(address->revision, sizeof address->revision, revision, true) &&
            hub_stays_inside(address->revision) &&
            copy(address->file, sizeof address->file, rest, is_url) &&
            (rest.size == 0 || (is_dataset && hub_stays_inside(address->file)));
    return valid ||
           error_set(error, "it is not a valid name on the hub, which has the form %s", form);
}

void hub_address_write(const struct hub_address *address, struct buffer *out)
{
    buffer_append_text(out, address->repository);
    /* Without an organisation, only the revision shows where the repository's name ends. */
    if (strcmp(address->revision, "main") != 0 || !strchr(address->repository, '/')) {
        buffer_append_text(out, "@");
        url_append_escaped(out, address->revision, address->is_dataset ? "" : "/");
    }
    if (address->is_dataset && address->file[0]) {
        buffer_printf(out, "/%s", address->file);
    }
}

void hub_address_write_url(const struct hub_address *address, const char *endpoint,
                           struct buffer *out)
{
    buffer_printf(out, "%s/%s%s/resolve/", endpoint, address->is_dataset ? "datasets/" : "",
                  address->repository);
    url_append_escaped(out, address->revision, "");
    buffer_append_text(out, "/");
    url_append_escaped(out, address->file, "/");
}

void hub_address_write_list_url(const struct hub_address *address, const char *endpoint,
                                struct buffer *out)
{
    buffer_printf(out, "%s/api/datasets/%s/revision/", endpoint, address->repository);
    url_append_escaped(out, address->revision, "");
}
