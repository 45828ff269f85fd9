#ifndef DATASET_H
#define DATASET_H

#include "common/base/error.h"
#include "common/corpus.h"
#include "common/plan.h"

/* Reads a user's file into a corpus: only the samples that a run needs, in bounded memory. */

/* The tokenizer, the server or a guess. It may be slow, so only what is needed is counted. */
struct token_counter {
    /* Without special tokens. */
    bool (*count)(struct token_counter *counter, struct span text, int64_t *tokens,
                  struct error *error);
    int64_t special_tokens; /* that the server adds to a prompt */
};

#define DATASET_NO_LIMIT (-1)

/* Inclusive, and with special tokens, as the programs that we replace have them. */
struct length_filter {
    int64_t min_input, max_input, min_output, max_output, max_total;
};

/* Each text names its option, for messages. One that is not given is NULL, 0 or false. */
struct dataset_request {
    const char *path;
    const char *shown_name; /* for messages; a download's is not its path */
    enum dataset_kind kind; /* --dataset */
    struct token_counter *counter;
    int64_t seed;
    bool shuffles;         /* --shuffle: sample from the whole file. Never for a sonnet */
    bool disregards_times; /* of a trace, which only then can be shuffled */
    bool ignores_speakers; /* --ignore-speakers */
    int64_t wanted;        /* the most samples to take, or 0 for all */
    bool may_take_fewer;   /* than `wanted`, where they would not fit in CORPUS_MAX_BYTES / 3 */
    bool refuses_bad_rows; /* --strict-dataset */
    /* --min-input-tokens, --max-input-tokens, --min-output-tokens, --max-output-tokens and
     * --max-total-tokens. DATASET_NO_LIMIT leaves each to the kind of file. */
    struct length_filter filter;
    int64_t output_tokens;     /* -o, which replaces a row's own */
    int64_t most_turns;        /* --turns; above 1, rows with several turns become conversations */
    const char *category;      /* --dataset-category: Spec-Bench's category, or BurstGPT's model */
    const char *prompt_column; /* --prompt-column */
    const char *output_column; /* --output-column: a length, or a reply whose tokens are counted */
    bool transcribes;          /* a row's audio is then an ATTACHMENT_SOUND, and needs no prompt */
    double trace_speed;        /* --trace-speed; arrivals are divided by it */
    int64_t block_tokens;      /* --trace-block-tokens, to check a row's ids against its length */
    int64_t until_ns;          /* -t: later arrivals are left out */
    int64_t
        most_line_tokens; /* a sonnet's lines are split to fit this, as well as a limit in bytes */
};

struct dataset {
    enum dataset_kind kind;
    struct buffer samples; /* tables, as in corpus.h. A sonnet's samples are its lines, in order */
    struct buffer files;
    int64_t sample_count;      /* at least 1 */
    plan_integers arrivals_ns; /* of a trace: one for each sample, rising from 0 */
    bool goes_on; /* beyond `until_ns`; one more arrival, just after that, then stands for the rest
                   */
    plan_integers ranks; /* after a shuffle, each sample's; see draws.h */
    int64_t most_turns;
    bool has_messages;
    bool has_system_text;
    bool has_attachment[ATTACHMENT_KIND_COUNT];
    char *sound_name;          /* the file name of the first ATTACHMENT_SOUND */
    int64_t bad_rows;          /* skipped, of those that were looked at */
    int64_t filtered_rows;     /* likewise */
    struct text_list warnings; /* whole sentences; they give the lines of the first bad rows */
};

/* The error names the file, and the line, keys or filter. Free the dataset either way. */
bool dataset_load(const struct dataset_request *request, struct dataset *dataset,
                  struct error *error);
void dataset_free(struct dataset *dataset);

/* Appends a whole text file as UTF-8 with LF, whichever BOM, encoding and line ends it has. */
bool dataset_read_text(const char *path, size_t max_bytes, struct buffer *text,
                       struct error *error);

/* Appends the URL to send for a file or a URL, escaped as inside a JSON string. A file becomes a
 * data: URL of the type that its first bytes show. `kind` is not ATTACHMENT_SOUND. */
bool dataset_attachment_url(enum attachment_kind kind, const char *source, struct buffer *url,
                            struct error *error);

#endif
