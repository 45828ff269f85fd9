#include "master/hub/hub.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/base/text.h"
#include "master/hub/advice.h"
#include "master/hub/retrieval.h"

#define TOKENIZER_FILE "tokenizer.json"
#define SHOWN_NAME_CAPACITY 160

struct search {
    bool is_dataset;
    bool lacks_tokenizer;
    struct buffer path;
};

static bool is_folder(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

static bool is_local(char *path)
{
    struct stat facts;
    if (lstat(path, &facts) == 0 || hub_name_is_path(path)) {
        return true;
    }
    /* In a/b/c, a folder a/b shows that c is a mistyped file. */
    char *slash = hub_name_has_scheme(path) ? NULL : strchr(path, '/');
    slash = slash ? strchr(slash + 1, '/') : NULL;
    if (!slash) {
        return false;
    }
    *slash = '\0';
    bool exists = is_folder(path);
    *slash = '/';
    return exists;
}

static bool refuse_tokenizer(struct search *search, const char *holder, struct error *error)
{
    search->lacks_tokenizer = true;
    return error_set(error, "the %s has no " TOKENIZER_FILE "; name one that has", holder);
}

static bool find_on_disk(struct search *search, struct error *error)
{
    struct buffer *path = &search->path;
    bool in_folder = is_folder(buffer_text(path));
    if (in_folder && search->is_dataset) {
        return error_set(error, "it is a folder; name a file in it");
    }
    if (in_folder) {
        buffer_printf(path, "%s" TOKENIZER_FILE, span_ends_with(buffer_span(path), "/") ? "" : "/");
    }
    struct stat facts;
    if (stat(buffer_text(path), &facts) == 0) {
        return !search->is_dataset || !hub_needs_conversion(buffer_text(path)) ||
               hub_suggest_conversion(path->data, error);
    }
    if (errno != ENOENT && errno != ENOTDIR) {
        return error_from_errno(error, "cannot open it");
    }
    return in_folder ? refuse_tokenizer(search, "folder", error)
                     : error_set(error, "no such file; check the path");
}

static bool find_in_repository(struct search *search, const struct hub_settings *settings,
                               struct hub_address *address, struct error *error)
{
    if (!search->is_dataset) {
        snprintf(address->file, sizeof address->file, TOKENIZER_FILE);
    } else if (!address->file[0]) {
        return hub_suggest_files(settings, address, error);
    } else if (hub_needs_conversion(address->file)) {
        return hub_suggest_remote_conversion(address, error);
    }
    char path[PATH_MAX];
    bool is_absent;
    if (hub_retrieve(settings, address, path, &is_absent, error)) {
        buffer_clear(&search->path);
        buffer_append_text(&search->path, path);
        return true;
    }
    if (!is_absent) {
        return false;
    }
    return search->is_dataset ? hub_suggest_files(settings, address, error)
                              : refuse_tokenizer(search, "repository", error);
}

static bool find_on_hub(struct search *search, const char *name, struct error *error)
{
    struct hub_settings settings;
    struct hub_address address;
    bool found =
        hub_settings_read(&settings, error) &&
        hub_address_parse(name, search->is_dataset, settings.endpoint.data, &address, error) &&
        find_in_repository(search, &settings, &address, error);
    hub_settings_free(&settings);
    return found;
}

/* A URL is shown without its credentials and its query. */
static void put_name_first(const char *name, bool is_guess, struct error *error)
{
    struct span shown = span_of(name);
    if (hub_name_has_scheme(name)) {
        const char *host = strstr(name, "://") + strlen("://");
        const char *at = memrchr(host, '@', strcspn(host, "/"));
        shown.data = at && !span_starts_with(shown, "hf:") ? at + 1 : name;
        shown.size = strcspn(shown.data, "?");
    }
    char clean[SHOWN_NAME_CAPACITY];
    text_sanitize(clean, sizeof clean, shown);
    error_set(error, "%s%s: %s", name[0] ? clean : "''",
              is_guess ? " (not on disk, so taken for a name on the hub)" : "", error->message);
}

static char *find(struct search *search, const char *name, struct error *error)
{
    struct buffer *path = &search->path;
    struct stat facts;
    if (lstat(name, &facts) == 0) {
        buffer_append_text(path, name);
    } else {
        hub_expand_home(name, path);
    }
    bool on_hub = !path->failed && path->size > 0 && !is_local(path->data);
    bool found = on_hub ? find_on_hub(search, name, error) : find_on_disk(search, error);
    if (path->failed) {
        found = error_out_of_memory(error);
    }
    if (!found) {
        put_name_first(name, on_hub && !hub_name_has_scheme(name), error);
        buffer_free(path);
        return NULL;
    }
    return path->data;
}

char *hub_find_tokenizer(const char *name, bool *has_other_format, struct error *error)
{
    struct search search = {0};
    char *path = find(&search, name, error);
    *has_other_format = search.lacks_tokenizer;
    return path;
}

char *hub_find_dataset(const char *name, struct error *error)
{
    return find(&(struct search){.is_dataset = true}, name, error);
}
