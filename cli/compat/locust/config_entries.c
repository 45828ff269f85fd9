#include "cli/compat/locust/config_entries.h"

#include <stdlib.h>

struct config_entry *config_entries_add(struct config_entries *entries, struct span key)
{
    char *copy = strndup(key.data, key.size);
    if (!copy || !array_reserve(&entries->items, &entries->capacity, entries->count + 1,
                                sizeof *entries->items)) {
        free(copy);
        return NULL;
    }
    struct config_entry *entry = &entries->items[entries->count++];
    *entry = (struct config_entry){.key = copy, .line = entries->line};
    return entry;
}

void config_entries_free(struct config_entries *entries)
{
    for (size_t i = 0; i < entries->count; i++) {
        free(entries->items[i].key);
        text_list_free(&entries->items[i].values);
    }
    free(entries->items);
    *entries = (struct config_entries){0};
}
