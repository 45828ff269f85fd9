#include "common/tokenizer/tokenizer.h"

#include <stdlib.h>

#include "common/json/scanner.h"
#include "common/tokenizer/added_tokens.h"
#include "common/tokenizer/decoder.h"
#include "common/tokenizer/splitter.h"
#include "common/tokenizer/template.h"
#include "common/tokenizer/utf8.h"

struct tokenizer {
    struct added_tokens added;
    struct normalizer normalizer;
    struct splitter splitter;
    struct model model;
    struct token_template form;
    struct decoder decoder;
    struct buffer repaired;
};

/* In the order of reading: the model comes first, as the likeliest thing to be refused. */
enum part {
    PART_MODEL,
    PART_VERSION,
    PART_NORMALIZER,
    PART_PRE_TOKENIZER,
    PART_POST_PROCESSOR,
    PART_DECODER,
    PART_ADDED_TOKENS,
    PART_COUNT,
};

static const char *const part_names[PART_COUNT] = {
    "model", "version", "normalizer", "pre_tokenizer", "post_processor", "decoder", "added_tokens",
};

static size_t line_of(struct span text, const char *at)
{
    size_t line = 1;
    for (const char *byte = text.data; byte < at; byte++) {
        line += *byte == '\n';
    }
    return line;
}

static bool find_parts(struct span json, struct span parts[PART_COUNT], struct loading *loading)
{
    if (json.size > TOKENIZER_MAX_FILE_BYTES) {
        return loading_unsupported(loading, "a size of more than %zu MiB",
                                   TOKENIZER_MAX_FILE_BYTES >> 20);
    }
    if (span_starts_with(json, "\xFF\xFE") || span_starts_with(json, "\xFE\xFF")) {
        return loading_malformed(loading, "it is UTF-16; save it as UTF-8");
    }
    if (span_starts_with(json, "version https://git-lfs")) {
        return loading_malformed(loading, "it is a Git LFS pointer; run `git lfs pull`");
    }
    json = span_without_byte_order_mark(json);
    struct scanner scanner = scanner_start(json);
    if (json.size == 0 || scanner_peek(&scanner) != SCANNER_OBJECT) {
        return loading_malformed(loading, "it is not a JSON object; is this a tokenizer.json?");
    }
    for (size_t i = 0; i < PART_COUNT; i++) {
        parts[i] = span_of("");
    }
    scanner_enter_object(&scanner);
    for (struct span key; scanner_next_member(&scanner, &key);) {
        struct span value = scanner_skip(&scanner);
        for (size_t i = 0; i < PART_COUNT; i++) {
            parts[i] = loading_key_is(key, part_names[i]) ? value : parts[i];
        }
    }
    return scanner_finish(&scanner) ||
           loading_malformed(loading, "its JSON is broken or cut short at line %zu",
                             line_of(json, scanner.at));
}

static bool load_tree(struct tokenizer *tokenizer, enum part part, const json_t *tree,
                      struct loading *loading)
{
    switch (part) {
    case PART_NORMALIZER:
        return normalizer_load(&tokenizer->normalizer, tree, loading);
    case PART_PRE_TOKENIZER:
        return splitter_load(&tokenizer->splitter, tree, loading);
    case PART_POST_PROCESSOR:
        return template_load(&tokenizer->form, tree, loading);
    case PART_DECODER:
        return decoder_load(&tokenizer->decoder, tree, loading);
    default:
        return json_is_null(tree) ||
               (json_is_string(tree) && strcmp(json_string_value(tree), "1.0") == 0) ||
               loading_unsupported(loading, "any but 1.0");
    }
}

static bool load_part(struct tokenizer *tokenizer, enum part part, struct span text,
                      struct loading *loading)
{
    loading->part = part_names[part];
    if (part == PART_MODEL) {
        return model_load(&tokenizer->model, text, loading);
    }
    if (part == PART_ADDED_TOKENS) {
        return added_tokens_load(&tokenizer->added, text, &tokenizer->model.vocabulary,
                                 &tokenizer->normalizer, loading);
    }
    json_t *tree = loading_parse(loading, text);
    bool ok = tree && load_tree(tokenizer, part, tree, loading);
    json_decref(tree);
    return ok;
}

/* The library calls a word first if it came from the input's first character. We do not trace
 * characters through a normalizer, so we refuse where that could differ from being in front. */
static bool check_first_word(const struct tokenizer *tokenizer, struct loading *loading)
{
    loading->part = part_names[PART_PRE_TOKENIZER];
    bool is_in_doubt = tokenizer->normalizer.can_drop_start || tokenizer->added.has_normalized ||
                       tokenizer->splitter.marks_first_later;
    return !tokenizer->splitter.marks_first || tokenizer->normalizer.step_count == 0 ||
           !is_in_doubt ||
           loading_unsupported(loading, "prepend_scheme first with this normalizer");
}

struct tokenizer *tokenizer_load(struct span json, enum tokenizer_fault *fault, struct error *error)
{
    struct loading loading = {.part = "the file", .error = error};
    struct span parts[PART_COUNT] = {{0}};
    struct tokenizer *tokenizer = calloc(1, sizeof *tokenizer);
    if (!tokenizer) {
        *fault = TOKENIZER_OUT_OF_MEMORY;
        error_out_of_memory(error);
        return NULL;
    }
    bool ok = find_parts(json, parts, &loading);
    for (enum part part = 0; ok && part < PART_COUNT; part++) {
        ok = load_part(tokenizer, part, parts[part], &loading);
    }
    if (!ok || !check_first_word(tokenizer, &loading)) {
        *fault = loading.fault;
        tokenizer_destroy(&tokenizer);
        return NULL;
    }
    tokenizer->model.spells_bytes = tokenizer->splitter.leaves_bytes;
    return tokenizer;
}

void tokenizer_destroy(struct tokenizer **tokenizer)
{
    struct tokenizer *self = *tokenizer;
    if (!self) {
        return;
    }
    added_tokens_free(&self->added);
    normalizer_free(&self->normalizer);
    splitter_free(&self->splitter);
    model_free(&self->model);
    template_free(&self->form);
    decoder_free(&self->decoder);
    buffer_free(&self->repaired);
    free(self);
    *tokenizer = NULL;
}

/* Added tokens cut the raw text. What lies between them is normalized and cut again. */
static bool encode_stretches(struct tokenizer *tokenizer, struct span text, bool is_normalized,
                             bool is_first, struct token_ids *ids)
{
    struct added_search search = {.text = text, .is_normalized = is_normalized};
    struct span plain;
    uint32_t id;
    while (added_tokens_next(&tokenizer->added, &search, &plain, &id)) {
        bool opens = is_first && plain.data == text.data;
        bool ok = is_normalized
                      ? splitter_encode(&tokenizer->splitter, plain, opens, &tokenizer->model, ids)
                      : normalizer_apply(&tokenizer->normalizer, &plain) &&
                            encode_stretches(tokenizer, plain, true, opens, ids);
        if (!ok || (id != NO_TOKEN && !token_ids_add(ids, id))) {
            return false;
        }
    }
    return true;
}

static bool add_all(struct token_ids *ids, const struct token_ids *more)
{
    for (size_t i = 0; i < more->count; i++) {
        if (!token_ids_add(ids, more->items[i])) {
            return false;
        }
    }
    return true;
}

bool tokenizer_encode(struct tokenizer *tokenizer, struct span text, bool adds_special,
                      struct token_ids *ids)
{
    ids->count = 0;
    if (utf8_sound_size(text) < text.size) {
        buffer_clear(&tokenizer->repaired);
        utf8_repair(text, UTF8_EACH_BYTE, &tokenizer->repaired);
        if (tokenizer->repaired.failed) {
            return false;
        }
        text = buffer_span(&tokenizer->repaired);
    }
    return (!adds_special || add_all(ids, &tokenizer->form.before)) &&
           (text.size == 0 || encode_stretches(tokenizer, text, false, true, ids)) &&
           (!adds_special || add_all(ids, &tokenizer->form.after));
}

void tokenizer_decode(struct tokenizer *tokenizer, const uint32_t *ids, size_t count,
                      bool skips_special, struct buffer *out)
{
    for (size_t i = 0; i < count; i++) {
        struct span token = vocabulary_text(&tokenizer->added.texts, ids[i]);
        if (!token.data) {
            token = vocabulary_text(&tokenizer->model.vocabulary, ids[i]);
        }
        if (token.data && !(skips_special && added_tokens_is_special(&tokenizer->added, token))) {
            decoder_add(&tokenizer->decoder, token);
        }
    }
    decoder_finish(&tokenizer->decoder, out);
}

size_t tokenizer_size(const struct tokenizer *tokenizer)
{
    int64_t known = max_i64((int64_t)tokenizer->model.vocabulary.id_end,
                            (int64_t)tokenizer->added.texts.id_end);
    return (size_t)max_i64(known, (int64_t)tokenizer->form.id_end);
}
