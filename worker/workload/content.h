#ifndef CONTENT_H
#define CONTENT_H

#include "common/corpus.h"

/* What one request asks of which model and server, in no provider's words. All is borrowed. */

struct medium {
    enum attachment_kind kind;
    struct span url[2]; /* in two parts, escaped for JSON */
};

/* Those of the options, the synthetic ones and a sample's own. */
#define CONTENT_MAX_MEDIA (3 * CORPUS_MAX_ATTACHMENTS)

struct request_content {
    int64_t index;
    int64_t turn;  /* from 0 */
    int64_t turns; /* that its task has */
    bool is_uncounted;
    size_t model;
    size_t target;
    struct span prompt;     /* also a rerank's query; or a JSON array of token ids */
    struct span system;     /* text */
    struct span messages;   /* JSON without the brackets; if there is any, it replaces those two and
                               the media */
    struct span inputs;     /* a batch of texts, each ended by a NUL */
    int64_t lacking_inputs; /* by which that is short of the plan's */
    const struct medium *media;
    size_t media_count;
    struct span sound;
    int64_t sound_ns;      /* 0 if only the server can tell */
    int64_t prompt_tokens; /* as planned, of all of those; 0 if only the server can tell */
    bool is_exact;         /* that is what the server will count */
    int64_t max_tokens;    /* for each choice; 0 if there is no cap */
};

#endif
