#include "master/hub/advice.h"

#include <jansson.h>
#include <stdio.h>

#include "master/hub/client.h"
#include "master/shell_words.h"

#define LIST_MAX_BYTES (16 * 1024 * 1024)
#define SHOWN_NAMES_BYTES 240

struct listing {
    struct hub_request request;
    struct buffer json;
};

bool hub_explain_status(const struct hub_settings *settings, const struct hub_address *address,
                        const struct hub_head *head, struct error *error)
{
    struct span code = span_of(head->error_code);
    const char *repository = address->repository;
    char login[120] = "set HF_TOKEN, or run `hf auth login`";
    if (settings->token.size > 0) {
        snprintf(login, sizeof login, "check that the token in %s may read it",
                 settings->token_origin);
    }
    if (span_is(code, "RevisionNotFound")) {
        return error_set(error, "%s has no revision %s; name one of its branches, tags or commits",
                         repository, address->revision);
    }
    if (span_is(code, "EntryNotFound")) {
        return error_set(error, "%s has no %s", repository, address->file);
    }
    if (span_is(code, "GatedRepo")) {
        return error_set(
            error, "the repository is gated; ask for access at https://huggingface.co/%s%s, and %s",
            address->is_dataset ? "datasets/" : "", repository, login);
    }
    if (head->status == 401 && strstr(head->error_message, "Invalid credentials") &&
        settings->token.size > 0) {
        return error_set(error, "the hub refuses the token in %s; replace or remove it",
                         settings->token_origin);
    }
    if (span_is(code, "RepoNotFound") || head->status == 401) {
        return error_set(error, "the hub shows no %s %s; check the name, and if it is private, %s",
                         address->is_dataset ? "dataset" : "model", repository, login);
    }
    bool is_busy = head->status == 429 || head->status >= 500;
    bool has_message = head->error_message[0];
    return error_set(error, "the hub answers %d%s%s%s; %s", head->status, has_message ? " (" : "",
                     head->error_message, has_message ? ")" : "",
                     is_busy               ? "try again later"
                     : head->status == 403 ? login
                                           : "check the name and HF_ENDPOINT");
}

bool hub_needs_conversion(const char *name)
{
    return hub_has_extension(name, "parquet arrow");
}

bool hub_suggest_conversion(const char *path, struct error *error)
{
    bool is_arrow = hub_has_extension(path, "arrow");
    struct buffer quoted = {0};
    shell_words_append_quoted(&quoted, path);
    error_set(error,
              "%s is not read; convert it to data.jsonl with Python's datasets package: "
              "python3 -c 'import sys, datasets; datasets.load_dataset(\"%s\", "
              "data_files=sys.argv[1], split=\"train\").to_json(\"data.jsonl\")' '%s'",
              is_arrow ? "Arrow" : "Parquet", is_arrow ? "arrow" : "parquet", buffer_text(&quoted));
    if (quoted.failed) {
        error_out_of_memory(error);
    }
    buffer_free(&quoted);
    return false;
}

bool hub_suggest_remote_conversion(const struct hub_address *address, struct error *error)
{
    struct buffer name = {0};
    buffer_append_text(&name, "hf://datasets/");
    hub_address_write(address, &name);
    (void)(name.failed ? error_out_of_memory(error) : hub_suggest_conversion(name.data, error));
    buffer_free(&name);
    return false;
}

static bool take_listing(struct hub_request *request, struct span bytes, struct error *error)
{
    struct buffer *json = &CONTAINER_OF(request, struct listing, request)->json;
    buffer_append(json, bytes.data, bytes.size);
    return (!json->failed && json->size <= LIST_MAX_BYTES) ||
           error_set(error, "the list of files is too long");
}

/* NULL if the hub does not tell. */
static json_t *fetch_listing(const struct hub_settings *settings, const struct hub_address *address,
                             struct hub_head *head)
{
    struct buffer url = {0};
    hub_address_write_list_url(address, settings->endpoint.data, &url);
    struct listing listing = {
        .request = {.url = url.data,
                    .take = take_listing,
                    .timeout_ns = settings->answer_timeout_ns},
    };
    struct error ignored;
    bool answered = !settings->offline_variable && !url.failed &&
                    hub_client_send(settings, &listing.request, &ignored);
    *head = listing.request.head;
    json_t *root = answered && head->status == 200
                       ? json_loadb(buffer_text(&listing.json), listing.json.size, 0, NULL)
                       : NULL;
    buffer_free(&listing.json);
    buffer_free(&url);
    return root;
}

static void add_files(const json_t *files, const struct hub_address *address, struct error *error)
{
    struct hub_address convertible = *address;
    convertible.file[0] = '\0';
    size_t shown_bytes = 0;
    size_t left_out = 0;
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *name =
            json_string_value(json_object_get(json_array_get(files, i), "rfilename"));
        if (!name || !hub_stays_inside(name) || strlen(name) > SHOWN_NAMES_BYTES) {
            continue;
        }
        if (hub_needs_conversion(name) && !convertible.file[0]) {
            snprintf(convertible.file, sizeof convertible.file, "%s", name);
        }
        if (!hub_has_extension(name, "json jsonl ndjson csv tsv") ||
            span_ends_with(span_of(name), "dataset_infos.json")) {
            continue;
        }
        if (shown_bytes + strlen(name) > SHOWN_NAMES_BYTES) {
            left_out++;
            continue;
        }
        error_set(error, "%s%s%s", error->message, shown_bytes ? ", " : ". It has ", name);
        shown_bytes += strlen(name) + strlen(", ");
    }
    if (left_out > 0) {
        error_set(error, "%s and %zu more", error->message, left_out);
    } else if (shown_bytes == 0 && convertible.file[0]) {
        hub_suggest_remote_conversion(&convertible, error);
        error_set(error, "the repository has no JSON, JSONL or CSV file, and %s", error->message);
    } else if (shown_bytes == 0) {
        error_set(error, "%s. It has no JSON, JSONL or CSV file", error->message);
    }
}

bool hub_suggest_files(const struct hub_settings *settings, const struct hub_address *address,
                       struct error *error)
{
    struct hub_head head;
    json_t *root = fetch_listing(settings, address, &head);
    if (!address->file[0] && (head.error_code[0] || head.status == 401)) {
        json_decref(root);
        hub_explain_status(settings, address, &head, error);
        return error_set(error, "%s. A file in it is named as ORG/REPO/FILE", error->message);
    }
    struct hub_address example = *address;
    snprintf(example.file, sizeof example.file, "FILE");
    struct buffer form = {0};
    /* Without the scheme, two parts would be taken for a path. */
    buffer_append_text(&form, strchr(address->repository, '/') ? "" : "hf://datasets/");
    hub_address_write(&example, &form);
    error_set(error, "%sname a file of the repository, as in %s",
              address->file[0] ? "the hub has no such file; " : "", buffer_text(&form));
    buffer_free(&form);
    const json_t *files = json_object_get(root, "siblings");
    if (json_is_array(files)) {
        add_files(files, address, error);
    }
    json_decref(root);
    return false;
}
