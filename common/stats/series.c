#include "common/stats/series.h"

#include <stdlib.h>

#include "common/base/text.h"
#include "common/base/util.h"

#define BUCKET_COUNT 4096
#define TEXT_CAPACITY (SERIES_MAX_TEXT_BYTES + 1)

struct entry {
    struct series_key key;
    size_t series;
    struct entry *next_in_bucket;
    char texts[];
};

struct catalog {
    struct entry **entries;
    size_t count;
    size_t capacity;
    struct text_list labels[LABEL_MESSAGE];
    size_t custom_count;
    struct entry *buckets[BUCKET_COUNT];
};

const char *series_label_name(size_t label)
{
    static const char *const names[] = {[LABEL_MODEL] = "model",
                                        [LABEL_TURN] = "turn",
                                        [LABEL_USER] = "user_class",
                                        [LABEL_NAME] = "name",
                                        [LABEL_MESSAGE] = "message"};
    return label < COUNT_OF(names) ? names[label] : NULL;
}

/* Equal but for the message. */
static bool same_family(const struct series_key *a, const struct series_key *b)
{
    bool same = a->kind == b->kind && span_equals(a->name, b->name);
    for (size_t label = 0; same && label < LABEL_COUNT; label++) {
        same = label == LABEL_MESSAGE || span_equals(a->labels[label], b->labels[label]);
    }
    return same;
}

/* FNV-1a. */
static uint32_t mix(uint32_t hash, struct span text)
{
    for (size_t i = 0; i < text.size; i++) {
        hash = (hash ^ (unsigned char)text.data[i]) * 16777619U;
    }
    return hash;
}

/* A family shares a bucket, so that its messages can be counted there. */
static size_t bucket_of(const struct series_key *key)
{
    uint32_t hash = mix(2166136261U, key->name);
    for (size_t label = 0; label < LABEL_COUNT; label++) {
        hash = label == LABEL_MESSAGE ? hash : mix(hash, key->labels[label]);
    }
    return hash % BUCKET_COUNT;
}

/* If there is none, *family tells how many differ from it only in their message. */
static const struct entry *find(const struct catalog *catalog, const struct series_key *key,
                                size_t *family)
{
    *family = 0;
    const struct entry *entry = catalog->buckets[bucket_of(key)];
    for (; entry; entry = entry->next_in_bucket) {
        if (same_family(&entry->key, key)) {
            if (span_equals(entry->key.labels[LABEL_MESSAGE], key->labels[LABEL_MESSAGE])) {
                return entry;
            }
            ++*family;
        }
    }
    return NULL;
}

static struct span clean_text(struct span text, char room[TEXT_CAPACITY])
{
    text_sanitize(room, TEXT_CAPACITY, text);
    return span_of(room);
}

static struct span keep_text(struct span text, char **room)
{
    struct span kept = {memcpy(*room, text.data, text.size + 1), text.size};
    *room += text.size + 1;
    return kept;
}

static const struct entry *add(struct catalog *catalog, const struct series_key *key)
{
    size_t text_bytes = key->name.size + 1;
    for (size_t label = 0; label < LABEL_COUNT; label++) {
        text_bytes += key->labels[label].size + 1;
    }
    bool has_room =
        catalog->count < SERIES_MAX_COUNT &&
        array_reserve(&catalog->entries, &catalog->capacity, catalog->count + 1, sizeof(void *));
    struct entry *entry = has_room ? malloc(sizeof *entry + text_bytes) : NULL;
    if (!entry) {
        return NULL;
    }
    char *room = entry->texts;
    entry->key.kind = key->kind;
    entry->key.name = keep_text(key->name, &room);
    for (size_t label = 0; label < LABEL_COUNT; label++) {
        entry->key.labels[label] = keep_text(key->labels[label], &room);
    }
    struct entry **bucket = &catalog->buckets[bucket_of(key)];
    entry->next_in_bucket = *bucket;
    entry->series = catalog->count;
    *bucket = catalog->entries[catalog->count++] = entry;
    return entry;
}

static bool has_label(const struct series_key *key)
{
    bool found = false;
    for (size_t label = 0; label < LABEL_MESSAGE; label++) {
        found |= key->labels[label].size > 0;
    }
    return found;
}

static bool is_listed(const struct text_list *list, struct span text)
{
    for (size_t i = 0; i < list->count; i++) {
        if (span_is(text, list->items[i])) {
            return true;
        }
    }
    return false;
}

static bool list_labels(struct catalog *catalog, struct series_key *key)
{
    const struct text_list *names = &catalog->labels[LABEL_NAME];
    if (key->labels[LABEL_NAME].size > 0 && names->count >= SERIES_MAX_NAMES &&
        !is_listed(names, key->labels[LABEL_NAME])) {
        key->labels[LABEL_NAME] = span_of(SERIES_OTHER_NAMES);
    }
    bool ok = catalog->count < SERIES_MAX_COUNT;
    for (size_t label = 0; ok && label < LABEL_MESSAGE; label++) {
        ok = key->labels[label].size == 0 ||
             is_listed(&catalog->labels[label], key->labels[label]) ||
             text_list_add(&catalog->labels[label], key->labels[label]);
    }
    return ok;
}

static const struct entry *find_clean_or_add(struct catalog *catalog, const struct series_key *key)
{
    char texts[1 + LABEL_COUNT][TEXT_CAPACITY];
    struct series_key clean = {.kind = key->kind, .name = clean_text(key->name, texts[0])};
    for (size_t label = 0; label < LABEL_COUNT; label++) {
        clean.labels[label] = clean_text(key->labels[label], texts[1 + label]);
    }
    bool may_add = list_labels(catalog, &clean);
    bool is_custom =
        catalog->count >= SERIES_BUILT_IN_COUNT && key->kind != SERIES_ERROR && !has_label(&clean);
    size_t family;
    size_t most = has_label(&clean) ? SERIES_MAX_MESSAGES_PER_LABEL : SERIES_MAX_MESSAGES;
    const struct entry *entry = find(catalog, &clean, &family);
    if (!entry && key->kind == SERIES_ERROR && family >= most) {
        clean.labels[LABEL_MESSAGE] = span_of("(other messages)");
        entry = find(catalog, &clean, &family);
    } else if (!entry && is_custom && catalog->custom_count >= SERIES_MAX_CUSTOM) {
        clean.name = span_of(SERIES_OTHER_CUSTOM);
        entry = find(catalog, &clean, &family);
    }
    catalog->custom_count += !entry && is_custom;
    return entry || !may_add ? entry : add(catalog, &clean);
}

bool catalog_intern(struct catalog *catalog, const struct series_key *key, size_t *series)
{
    size_t family;
    const struct entry *entry = find(catalog, key, &family);
    entry = entry ? entry : find_clean_or_add(catalog, key);
    if (entry) {
        *series = entry->series;
    }
    return entry != NULL;
}

bool catalog_find(const struct catalog *catalog, const struct series_key *key, size_t *series)
{
    size_t family;
    const struct entry *entry = find(catalog, key, &family);
    if (entry) {
        *series = entry->series;
    }
    return entry != NULL;
}

#define DESCRIBE(id, kind_name, text) \
    {.kind = SERIES_##kind_name, .name = {text, sizeof(text) - 1}},

struct catalog *catalog_new(void)
{
    static const struct series_key built_in[] = {BUILT_IN_SERIES(DESCRIBE)};
    struct catalog *catalog = calloc(1, sizeof *catalog);
    for (size_t i = 0; catalog && i < COUNT_OF(built_in); i++) {
        size_t series;
        if (!catalog_intern(catalog, &built_in[i], &series)) {
            catalog_destroy(&catalog);
        }
    }
    return catalog;
}

void catalog_destroy(struct catalog **catalog)
{
    for (size_t i = 0; *catalog && i < (*catalog)->count; i++) {
        free((*catalog)->entries[i]);
    }
    for (size_t label = 0; *catalog && label < LABEL_MESSAGE; label++) {
        text_list_free(&(*catalog)->labels[label]);
    }
    if (*catalog) {
        free((void *)(*catalog)->entries);
    }
    free(*catalog);
    *catalog = NULL;
}

bool catalog_is_custom(const struct catalog *catalog, size_t series)
{
    const struct series_key *key = catalog_key(catalog, series);
    return series >= SERIES_BUILT_IN_COUNT && key->kind != SERIES_ERROR && !has_label(key) &&
           !span_is(key->name, SERIES_OTHER_CUSTOM);
}

const struct text_list *catalog_labels(const struct catalog *catalog, enum series_label label)
{
    return &catalog->labels[label];
}

size_t catalog_count(const struct catalog *catalog)
{
    return catalog->count;
}

const struct series_key *catalog_key(const struct catalog *catalog, size_t series)
{
    return &catalog->entries[series]->key;
}
