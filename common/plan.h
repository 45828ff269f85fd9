#ifndef PLAN_H
#define PLAN_H

#include <stdbool.h>
#include <stdint.h>

#include "common/base/buffer.h"
#include "common/base/text.h"
#include "common/corpus.h"

/* What a run sends, and when. The master hands it to every worker. */

enum arrival_distribution {
    ARRIVAL_CONSTANT,
    ARRIVAL_UNIFORM,
    ARRIVAL_EXPONENTIAL,
    ARRIVAL_GAMMA,
};

enum ramp_shape {
    RAMP_LINEAR,
    RAMP_EXPONENTIAL,
};

enum ramp_over {
    RAMP_OVER_TIME,
    RAMP_OVER_REQUESTS,
};

enum length_distribution {
    LENGTH_CONSTANT,
    LENGTH_UNIFORM,
    LENGTH_NORMAL,
    LENGTH_EXPONENTIAL,
};

/* How a draw becomes a whole length. */
enum length_rounding {
    ROUNDING_NEAREST,
    ROUNDING_DOWN,
    ROUNDING_OUTWARD,
};

/* Which of a file's samples each request takes. */
enum sample_draw {
    DRAW_IN_TURN,
    DRAW_DISTINCT,
    DRAW_RANDOM, /* with replacement from here on */
    DRAW_C_RAND,
};

/* What the server is asked to do. */
enum work_kind {
    WORK_GENERATE,
    WORK_EMBEDDINGS,
    WORK_POOLING,
    WORK_RERANK,
    WORK_TRANSCRIPTION,
    WORK_HTTP, /* any request, whose reply is not read */
    WORK_KIND_COUNT,
};

/* Where prompts come from. */
enum dataset_kind {
    DATASET_AUTO, /* only until the file has been read */
    DATASET_RANDOM,
    DATASET_PREFIX_REPETITION,
    DATASET_PADDED,
    DATASET_SONNET, /* from a file or a text from here on */
    DATASET_TEXT,
    DATASET_SHAREGPT,
    DATASET_CUSTOM,
    DATASET_SPEC_BENCH,
    DATASET_MOONCAKE, /* traces from here on */
    DATASET_BURSTGPT,
    DATASET_AZURE,
    DATASET_KIND_COUNT,
};

#define PLAN_MAX_USERS 10000000
#define PLAN_MAX_TOKENS 10000000
#define PLAN_MAX_QPS 1e7
#define PLAN_MIN_BURSTINESS 0.001
#define PLAN_MAX_TARGETS 256
#define PLAN_MAX_MODELS 256
#define PLAN_MAX_WEIGHT 1000000
#define PLAN_MAX_CHOICES 128
#define PLAN_MAX_BATCH 4096
#define PLAN_MAX_WARMUPS 1000000
#define PLAN_MAX_AUDIO_S 1800
#define PLAN_MAX_IMAGE_SIDE 8192
#define PLAN_MAX_IMAGE_SIZES 16
#define PLAN_MAX_WORD_BYTES 14
#define PLAN_MAX_WORD_TOKENS 8
#define PLAN_MAX_STAGES 100
#define PLAN_MAX_STAGE_NAME_BYTES 40
#define PLAN_MAX_STAGE_S 31536000

typedef char *plan_text; /* owned; NULL if not given */
typedef struct text_list plan_texts;
typedef struct buffer plan_bytes;
typedef bool plan_flag;
typedef int64_t plan_integer; /* also durations and the enums above */
typedef double plan_real;

typedef struct {
    int64_t *items; /* owned */
    size_t count;
} plan_integers;

struct stage {
    int64_t duration_ns; /* whole seconds, so that its window falls on the grid */
    double target;       /* users, or tasks a second */
    bool ramps;          /* to the target from the one before, or from 0 */
    char name[PLAN_MAX_STAGE_NAME_BYTES + 1];
};

/* With any, the plan's `qps` or `users` is their highest target. */
typedef struct {
    struct stage *items; /* owned */
    size_t count;
    bool set_rate;
} plan_stages;

/* Numbers that pass on to the server, and only if they are given. */
enum setting {
    SETTING_TEMPERATURE,
    SETTING_TOP_P,
    SETTING_MIN_P,
    SETTING_FREQUENCY_PENALTY,
    SETTING_PRESENCE_PENALTY,
    SETTING_REPETITION_PENALTY,
    SETTING_TOP_K, /* whole numbers from here on */
    SETTING_LOGPROBS,
    SETTING_ASSISTANT_TOKENS,
    SETTING_PROMPT_CACHE_MAX_LEN,
    SETTING_COUNT,
};

struct plan_setting {
    double value;
    bool given;
};

typedef struct plan_setting plan_settings[SETTING_COUNT];

/* How the length of a synthetic prompt is known. */
enum prompt_sizing {
    SIZING_NOMINAL,
    SIZING_CALIBRATED,
    SIZING_EXACT,
};

/* What the parts of a synthetic prompt come to, in tokens. Unused while the sizing is nominal. */
typedef struct {
    int64_t sizing;
    double word_tokens;
    double opening_tokens;
    double closing_tokens;  /* 0 leaves it out */
    int64_t special_tokens; /* that the server adds */
} plan_scale;

enum calibration {
    CALIBRATION_OFF,     /* or done */
    CALIBRATION_IF_FREE, /* by /tokenize, where the provider is known to have it */
    CALIBRATION_BY_TOKENIZE,
    CALIBRATION_BY_ANY_MEANS,
};

/* Who counts what nobody else has: the samples of a file, and replies without usage. */
enum counting {
    COUNTING_BY_GUESS,
    COUNTING_BY_SERVER,
    COUNTING_BY_TOKENIZER,
};

/* One list yields the struct, its wire form and its clean-up. A number that was not given is 0. */
#define PLAN_FIELDS(FIELD)                                                                       \
    FIELD(texts, urls) /* which take turns */                                                    \
    FIELD(text, endpoint)                                                                        \
    FIELD(texts, models)                                                                         \
    FIELD(texts, served_names)     /* none, or what each model is called in requests */          \
    FIELD(integers, model_weights) /* none, or one for each model */                             \
    FIELD(flag, rate_per_model)                                                                  \
    FIELD(text, provider)                                                                        \
    FIELD(text, api_key)                                                                         \
    FIELD(texts, headers) /* each "Name: value" */                                               \
    FIELD(text, request_id_prefix)                                                               \
    FIELD(text, ca_pem) /* the contents of these three files */                                  \
    FIELD(text, client_cert_pem)                                                                 \
    FIELD(text, client_key_pem)                                                                  \
    FIELD(flag, insecure)                                                                        \
    FIELD(flag, only_libcurl)                                                                    \
    FIELD(flag, http2)                                                                           \
    FIELD(text, proxy)                                                                           \
    FIELD(flag, keep_alive)                                                                      \
    FIELD(integer, ready_timeout_ns)                                                             \
    FIELD(flag, waits_for_drain)                                                                 \
    FIELD(integer, num_warmups)                                                                  \
    FIELD(integer, work)                                                                         \
    FIELD(text, method) /* these two for WORK_HTTP */                                            \
    FIELD(text, body)                                                                            \
    FIELD(text, script) /* its source */                                                         \
    FIELD(text, script_name)                                                                     \
    FIELD(texts, script_params) /* each "KEY=VALUE" */                                           \
    FIELD(texts, tags)                                                                           \
    FIELD(texts, excluded_tags)                                                                  \
    FIELD(integer, script_memory_mb)                                                             \
    FIELD(integer, script_slice_ns)                                                              \
    FIELD(integer, batch_size)                                                                   \
    FIELD(integer, num_inputs)                                                                   \
    FIELD(integer, query_tokens)                                                                 \
    FIELD(flag, same_query)                                                                      \
    FIELD(bytes,                                                                                 \
          attachments) /* a table, for every request: each a byte for its kind, and a URL */     \
    FIELD(integer, attached_kinds)   /* a bit for each kind that any request has */              \
    FIELD(integer, images)           /* in every request, the synthetic ones too */              \
    FIELD(integer, synthetic_images) /* the most that a request has */                           \
    FIELD(integer, optional_images)  /* how many fewer it may have */                            \
    FIELD(integers, image_sides)     /* widths and heights, in turn */                           \
    FIELD(integers, image_weights)   /* none, or one for each size */                            \
    FIELD(bytes, audio)              /* empty for synthetic sound */                             \
    FIELD(text, audio_name)                                                                      \
    FIELD(integer, audio_ns) /* 0 if only the server can tell */                                 \
    FIELD(flag, chat)                                                                            \
    FIELD(flag, stream)                                                                          \
    FIELD(flag, ignore_eos)                                                                      \
    FIELD(flag, insists_on_length) /* ignore_eos was asked for, not assumed */                   \
    FIELD(settings, settings)                                                                    \
    FIELD(integer, choices)                                                                      \
    FIELD(integer, best_of)                                                                      \
    FIELD(flag, beam_search)                                                                     \
    FIELD(text, extra_body) /* a JSON object */                                                  \
    FIELD(flag, lists_requests)                                                                  \
    FIELD(flag, lists_details) /* of each, as in request_details.h */                            \
    FIELD(flag, lists_events)                                                                    \
    FIELD(flag, lists_texts)                                                                     \
    FIELD(flag, show_response)                                                                   \
    FIELD(integer, dataset)                                                                      \
    FIELD(bytes, samples) /* these two are tables, as in corpus.h */                             \
    FIELD(bytes, files)                                                                          \
    FIELD(integer, draw)                                                                         \
    FIELD(integers, drawn_samples) /* for the first texts, if the master drew them */            \
    FIELD(integers,                                                                              \
          arrivals_ns) /* of a trace that is replayed; `qps` is their mean rate, if any */       \
    FIELD(integer, block_tokens)                                                                 \
    FIELD(integer, turns) /* the most that a task has */                                         \
    FIELD(integer, think_ns)                                                                     \
    FIELD(integer, think_distribution)                                                           \
    FIELD(integer, prompt_tokens)                                                                \
    FIELD(integer, prompt_tokens_distribution)                                                   \
    FIELD(real, prompt_tokens_range)                                                             \
    FIELD(integer, prompt_tokens_cap)                                                            \
    FIELD(integer, prompt_chars)                                                                 \
    FIELD(integer, length_rounding)                                                              \
    FIELD(flag, adds_special_tokens)         /* on top of prompt_tokens */                       \
    FIELD(integer, tokenizer_special_tokens) /* even where the server adds none */               \
    FIELD(texts, pad_token)                  /* none, or its text at the start and further on */ \
    FIELD(integer, padded_tokens)            /* the tokenizer's count of the padded prompt */    \
    FIELD(integer, padded_for_tokens)        /* the prompt_tokens at which it was counted */     \
    FIELD(integer, prefix_tokens)                                                                \
    FIELD(integer, num_prefixes)                                                                 \
    FIELD(flag, token_ids)                                                                       \
    FIELD(flag, randomize)                                                                       \
    FIELD(texts, words) /* none, or those that are one token for the user's tokenizer */         \
    FIELD(flag, starts_with_space) /* because they are one token only after a space */           \
    FIELD(scale, scale)                                                                          \
    FIELD(integer, calibration)                                                                  \
    FIELD(flag, names_tokenizer) /* whether or not it can be read */                             \
    FIELD(integer, counting)                                                                     \
    FIELD(bytes, tokenizer)         /* its file, deflated */                                     \
    FIELD(integer, tokenizer_bytes) /* before that */                                            \
    FIELD(integer, max_tokens)      /* 0: each sample's own */                                   \
    FIELD(integer, max_tokens_distribution)                                                      \
    FIELD(real, max_tokens_range)                                                                \
    FIELD(integer, max_tokens_cap)                                                               \
    FIELD(integer, users) /* with a rate, the cap on requests in flight */                       \
    FIELD(real, spawn_rate_per_s)                                                                \
    FIELD(integer, spawn_batch)                                                                  \
    FIELD(integer, spawn_jitter_ns)                                                              \
    FIELD(integer, burst_ns)                                                                     \
    FIELD(real, qps) /* may be infinite, or 0 at the foot of a linear ramp */                    \
    FIELD(integer, qps_distribution)                                                             \
    FIELD(real, burstiness)                                                                      \
    FIELD(flag, first_gap) /* the first task too waits for one */                                \
    FIELD(flag, fits_gaps)                                                                       \
    FIELD(real, gap_scale) /* by which they are fitted */                                        \
    FIELD(integer, ramp_over)                                                                    \
    FIELD(real, ramp_to_qps)                                                                     \
    FIELD(integer, ramp_shape)                                                                   \
    FIELD(integer, ramp_time_ns) /* 0: the run time, or all of num_requests */                   \
    FIELD(stages, stages)                                                                        \
    FIELD(real, goodput_ttft_ms) /* the most that a good request takes */                        \
    FIELD(real, goodput_tpot_ms)                                                                 \
    FIELD(real, goodput_e2e_ms)                                                                  \
    FIELD(integer, run_time_ns)                                                                  \
    FIELD(integer, num_requests)                                                                 \
    FIELD(integer, stop_timeout_ns)                                                              \
    FIELD(integer, request_timeout_ns)                                                           \
    FIELD(integer, lease_ns)                                                                     \
    FIELD(integer, seed)

#define PLAN_DECLARE_FIELD(type, name) plan_##type name;
struct plan { /* NOLINT(clang-analyzer-optin.performance.Padding): there is only one */
    PLAN_FIELDS(PLAN_DECLARE_FIELD)
};

/* Frees what the plan owns, and zeroes it. */
void plan_free(struct plan *plan);

/* Open loop: a rate was asked for, finite or not. */
bool plan_has_rate(const struct plan *plan);

/* A finite rate, so tasks follow the global schedule, and not the pace of their users. */
bool plan_is_paced(const struct plan *plan);

/* The most requests that can be in flight at once, over all workers; 0 if nothing limits them. */
int64_t plan_concurrency(const struct plan *plan);

/* The users, or with a rate the cap on them; 0 only for a rate without a cap. */
int64_t plan_users(const struct plan *plan);

/* How many schedules run side by side, each at the plan's rate: one, or one for each model. */
int64_t plan_lanes(const struct plan *plan);

/* Sequences that a request asks for, and inputs that it carries. Both are at least 1. */
int64_t plan_choices(const struct plan *plan);
int64_t plan_inputs(const struct plan *plan);

/* The inputs of request `index`: fewer in the last, if `num_inputs` does not fill it. */
int64_t plan_inputs_at(const struct plan *plan, int64_t index);

/* The texts that a request takes from the workload: its inputs, and a rerank's query. */
int64_t plan_texts_per_request(const struct plan *plan);

/* Whether any request has an attachment of this kind. */
bool plan_attaches(const struct plan *plan, enum attachment_kind kind);

/* Whether prompts are made of random words. A trace's are. */
bool plan_is_synthetic(const struct plan *plan);
bool plan_is_trace(const struct plan *plan);

/* Whether a task may send several requests, and so has no bound on its length. */
bool plan_has_long_tasks(const struct plan *plan);

/* "request", "conversation" or "task". */
const char *plan_task_name(const struct plan *plan);

/* When stage number `stage` begins; one past the last gives their end. */
int64_t plan_stage_start_ns(const struct plan *plan, size_t stage);

/* The target that a stage's ramp begins with. */
double plan_stage_origin(const struct plan *plan, size_t stage);

/* Whether the name in "KEY=VALUE" suggests a secret. */
bool plan_param_is_secret(const char *param);

bool plan_has_goodput(const struct plan *plan);

/* Whether replies are text. */
bool plan_yields_text(const struct plan *plan);

/* What model number `model` is called in requests. */
const char *plan_served_name(const struct plan *plan, size_t model);

/* As --task spells it; NULL past the last. */
const char *plan_work_name(size_t work);

/* As --dataset spells it; NULL past the last. */
const char *plan_dataset_name(size_t kind);

/* As results spell them; NULL past the last. */
const char *plan_sizing_name(size_t sizing);
const char *plan_counting_name(size_t counting);

/* Its flag, without the dashes. */
const char *plan_setting_name(enum setting setting);

/* Whether the numbers are within the limits above, and the lists match. */
bool plan_is_within_limits(const struct plan *plan);

#endif
