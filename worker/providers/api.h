#ifndef API_H
#define API_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/base/error.h"
#include "common/base/span.h"
#include "common/plan.h"

/* One shape of request and reply, which several providers may share. Hooks borrow their arguments
 * and do no I/O. */

/* What a run's requests have in common. */
struct body_recipe {
    const struct provider *provider;
    const struct plan *plan;
    struct span server_info; /* what one of the provider's info_paths gave; may be empty */
};

/* One choice's part in an event. Its texts are raw JSON strings. */
struct choice_event {
    int64_t index;
    struct span text;
    struct span reasoning;
    struct span tool_call;  /* its arguments; may be empty although there is one */
    struct span tool_calls; /* the whole JSON list that those are from */
    struct span finish_reason;
    const char *echo_ending; /* raw text that stands between the prompt and the output, if any */
    bool has_tool_call;
    bool has_content; /* these two of a message, even if they are empty */
    bool has_role;
    bool text_is_whole; /* so it repeats whatever came before */
    bool text_may_be_whole;
    bool finished;
    bool has_finish_reason;
    bool stopped_early; /* for another reason than the length */
    int64_t tokens;     /* in this event, if logprobs or ids list them */
};

#define COUNT_NOT_GIVEN (-1)

/* What one event of a stream, or a whole unstreamed body, says. */
struct reply_event {
    struct choice_event *choices; /* room for PLAN_MAX_CHOICES */
    size_t choice_count;
    struct choice_event outside_choices; /* for parsers: what is said of a choice elsewhere */
    bool ends_stream;
    bool is_whole_reply;      /* although a stream was asked for */
    int64_t input_tokens;     /* 0 if not given */
    int64_t output_tokens;    /* so far; likewise */
    int64_t total_tokens;     /* likewise */
    int64_t reasoning_tokens; /* these two start as COUNT_NOT_GIVEN */
    int64_t cached_tokens;
    int64_t first_choice_tokens; /* 0 if not given */
    int64_t results;             /* vectors or scores */
    double audio_s;
    struct span error;   /* the JSON that reports a failure; empty if none */
    struct span aborted; /* a finish reason that means a failure; empty if none */
};

enum stream_framing {
    FRAMING_EVENTS,
    FRAMING_JSON_OBJECTS,
};

/* What shows that a stream is whole. */
enum stream_ending {
    ENDING_FINISH_REASON, /* of every choice */
    ENDING_MARK,          /* that, or an event that ends the stream */
    ENDING_ONLY_MARK,     /* since more can follow a finish reason */
    ENDING_BODY,          /* the body ends between two events */
};

struct api {
    /* Once a run: the body, with the slots of body_template.h where requests differ. The caller
     * owns it. NULL, with the error, if memory runs out or the server's info rules the plan out. */
    json_t *(*build_body)(const struct body_recipe *recipe, struct error *error);
    /* Adds to a fresh event, whose spans then point into the payload. False if it is malformed. */
    bool (*parse_event)(struct span payload, struct reply_event *event);
    const char *input_tokens_header; /* both or neither */
    const char *output_tokens_header;
    enum stream_framing framing;
    enum stream_ending ending;
    bool is_form; /* multipart, with the sound as its file */
};

extern const struct api openai_api, together_legacy_api, tgi_api, triton_generate_api,
    triton_infer_api, jetstream_api, jetstream_native_api, sax_api, naive_transformers_api,
    encoding_api, transcription_api, plain_api;

#endif
