#ifndef WORD_TOKENIZER_H
#define WORD_TOKENIZER_H

#include "common/base/buffer.h"
#include "tests/unit/support/memory_file.h"
#include "worker/workload/words.h"

/* A tokenizer.json in which each word is a token. Id 0 is special, and goes at both ends. */
static inline struct memory_file word_tokenizer_file(void)
{
    struct buffer json = {0};
    buffer_append_text(
        &json, "{\"pre_tokenizer\": {\"type\": \"BertPreTokenizer\"},"
               " \"decoder\": {\"type\": \"WordPiece\", \"prefix\": \"##\", \"cleanup\": true},"
               " \"added_tokens\": [{\"id\": 0, \"content\": \"<s>\", \"special\": true, "
               "\"normalized\": false,"
               " \"single_word\": false, \"lstrip\": false, \"rstrip\": false}],"
               " \"post_processor\": {\"type\": \"BertProcessing\", \"cls\": [\"<s>\", 0], "
               "\"sep\": [\"<s>\", 0]},"
               " \"model\": {\"unk_token\": \"?\", \"continuing_subword_prefix\": \"##\","
               " \"max_input_chars_per_word\": 100, \"vocab\": {\"<s>\": 0, \"?\": 1");
    for (int i = 0; i < COMMON_WORD_COUNT; i++) {
        buffer_printf(&json, ", \"%s\": %d", common_words[i], i + 2);
    }
    buffer_append_text(&json, "}}}");
    struct memory_file file = memory_file_of(buffer_span(&json));
    buffer_free(&json);
    return file;
}

#endif
