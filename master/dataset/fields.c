#include "master/dataset/fields.h"

#include "common/json/scanner.h"
#include "master/dataset/encoding.h"

static const char *const names[] = {
#define X(id, name) name,
    DATASET_FIELDS(X)
#undef X
};

static const struct {
    const char *name;
    enum field field;
} aliases[] = {
    {"conversation", FIELD_CONVERSATIONS},
    {"system_prompt", FIELD_SYSTEM},
    {"image_url", FIELD_IMAGE},
    {"image_urls", FIELD_IMAGES},
    {"image_files", FIELD_IMAGES},
    {"audios", FIELD_AUDIO},
    {"audio_url", FIELD_AUDIO},
    {"videos", FIELD_VIDEO},
    {"video_url", FIELD_VIDEO},
};

/* The next byte that counts, in lower case, or -1. */
static int take_letter(struct span *key)
{
    while (key->size > 0) {
        int byte = (unsigned char)key->data[0];
        size_t size = byte == 0xC2 && span_starts_with(*key, "\xC2\xA0") ? 2 : 1;
        *key = (struct span){key->data + size, key->size - size};
        if (size == 1 && byte > ' ' && byte != '_' && byte != '-') {
            return byte >= 'A' && byte <= 'Z' ? byte + ('a' - 'A') : byte;
        }
    }
    return -1;
}

bool fields_same_key(struct span key, const char *name)
{
    struct span other = span_of(name);
    int letter;
    do {
        letter = take_letter(&key);
        if (letter != take_letter(&other)) {
            return false;
        }
    } while (letter >= 0);
    return true;
}

enum field fields_named(struct span key)
{
    struct span rest = key;
    int first = take_letter(&rest);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if ((names[i][0] | 0x20) == first && fields_same_key(key, names[i])) {
            return (enum field)i;
        }
    }
    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        if (aliases[i].name[0] == first && fields_same_key(key, aliases[i].name)) {
            return aliases[i].field;
        }
    }
    return FIELD_UNKNOWN;
}

const char *fields_name(enum field field, const struct dataset_request *request)
{
    return field < COUNT_OF(names)        ? names[field]
           : field == FIELD_PROMPT_COLUMN ? request->prompt_column
                                          : request->output_column;
}

struct field_slots fields_slots(struct span key, const struct dataset_request *request)
{
    return (struct field_slots){
        fields_named(key),
        request && request->prompt_column && fields_same_key(key, request->prompt_column),
        request && request->output_column && fields_same_key(key, request->output_column),
    };
}

void fields_clear(struct fields *fields)
{
    memset(fields->forms, VALUE_ABSENT, sizeof fields->forms);
    fields->key_count = 0;
}

static void put(struct fields *fields, enum field field, enum value_form form, struct span value)
{
    if (!fields_has(fields, field)) {
        fields->forms[field] = (unsigned char)form;
        fields->values[field] = value;
    } else if (form != VALUE_EMPTY && !span_equals(value, fields->values[field])) {
        fields->forms[field] = VALUE_TWICE;
    }
}

void fields_put(struct fields *fields, struct field_slots slots, enum value_form form,
                struct span value)
{
    fields->key_count++;
    if (slots.field != FIELD_UNKNOWN) {
        put(fields, slots.field, form, value);
    }
    if (slots.is_prompt_column) {
        put(fields, FIELD_PROMPT_COLUMN, form, value);
    }
    if (slots.is_output_column) {
        put(fields, FIELD_OUTPUT_COLUMN, form, value);
    }
}

static struct field_slots slots_of_raw_key(struct span raw, const struct dataset_request *request)
{
    if (!memchr(raw.data, '\\', raw.size)) {
        return fields_slots(raw, request);
    }
    char key[256];
    size_t size = 0;
    while (raw.size > 0 && size + 4 <= sizeof key) {
        size += scanner_take_character(&raw, key + size);
    }
    return fields_slots((struct span){key, size}, request);
}

bool fields_from_json(struct fields *fields, struct span text,
                      const struct dataset_request *request)
{
    fields_clear(fields);
    struct scanner scanner = scanner_start(text);
    if (!scanner_enter_object(&scanner)) {
        return false;
    }
    for (struct span key; scanner_next_member(&scanner, &key);) {
        enum scanner_type type = scanner_peek(&scanner);
        struct span value = scanner_skip(&scanner);
        fields_put(fields, slots_of_raw_key(key, request),
                   type == SCANNER_NULL ? VALUE_EMPTY : VALUE_JSON, value);
    }
    return scanner_finish(&scanner);
}

bool fields_has_list(const struct fields *fields, enum field field)
{
    if (!fields_has(fields, field)) {
        return false;
    }
    struct span value = encoding_trim(fields->values[field]);
    return span_starts_with(value, "[") ||
           (fields->forms[field] == VALUE_JSON && span_starts_with(value, "\"["));
}
