#include "worker/workload/workload.h"

#include "common/base/random.h"
#include "common/padded.h"
#include "worker/workload/lengths.h"
#include "worker/workload/sonnet.h"

/* Beyond what any run reaches, and short of where prompts begin to repeat. */
#define FIRST_UNCOUNTED_PROMPT INT64_C(200000000000)
#define LONGEST_QUERY_TOKENS 32

bool workload_init(struct workload *workload, const struct plan *plan)
{
    *workload = (struct workload){.plan = plan, .mix = model_mix_of(plan)};
    return prompter_init(&workload->prompter, plan) &&
           entry_index_init(&workload->samples, buffer_span(&plan->samples)) &&
           media_store_init(&workload->media, plan);
}

void workload_free(struct workload *workload)
{
    prompter_free(&workload->prompter);
    entry_index_free(&workload->samples);
    media_store_free(&workload->media);
    buffer_free(&workload->prompt);
    buffer_free(&workload->inputs);
}

int64_t workload_request_number(const struct plan *plan, const struct request_content *content)
{
    return content->is_uncounted ? FIRST_UNCOUNTED_PROMPT + content->index
                                 : content->index * max_i64(plan->turns, 1) + content->turn;
}

/* One of a request's texts. */
struct piece {
    int64_t number;          /* unique among all texts of the run */
    int64_t sample;          /* counts on past the last one */
    int64_t tokens;          /* for a synthetic one */
    struct corpus_turn turn; /* what its sample says */
};

/* Each prefix comes once in each round, in a new order. */
static int64_t prefix_of(const struct plan *plan, const struct request_content *content)
{
    int64_t count = max_i64(plan->num_prefixes, 1);
    struct random random = random_for(plan->seed, RANDOM_PREFIX_ORDER, content->index / count);
    return content->turn > 0
               ? -1
               : (content->index + (int64_t)random_below(&random, (uint64_t)count)) % count;
}

/* In turn, the file's samples come in their order and are then drawn; but a trace starts over. */
static int64_t sample_at(const struct plan *plan, int64_t place, int64_t count)
{
    if ((size_t)place < plan->drawn_samples.count) {
        return plan->drawn_samples.items[place];
    }
    struct random random = random_for(plan->seed, RANDOM_REPEATS, place);
    bool goes_in_order = plan->draw == DRAW_IN_TURN ? place < count || plan_is_trace(plan)
                                                    : plan->draw == DRAW_DISTINCT;
    return goes_in_order ? place % count : (int64_t)random_below(&random, (uint64_t)count);
}

static bool read_sample(const struct workload *workload, struct piece *piece,
                        struct request_content *content)
{
    int64_t count = (int64_t)workload->samples.count;
    struct span rest =
        entry_index_at(&workload->samples, sample_at(workload->plan, piece->sample, count));
    struct corpus_turn turn;
    for (content->turns = 0; rest.size > 0 && corpus_next_turn(&rest, &turn); content->turns++) {
        piece->turn = content->turns == content->turn ? turn : piece->turn;
    }
    return content->turn < content->turns;
}

static int64_t write_supplied(const struct workload *workload, const struct piece *piece,
                              bool needs_opening, struct buffer *out)
{
    const struct corpus_turn *turn = &piece->turn;
    size_t lead = turn->form == TURN_MESSAGES ? (size_t)turn->opening_at : 0;
    int64_t tokens = turn->input_tokens + workload->plan->scale.special_tokens;
    buffer_append(out, turn->text.data, lead);
    if (needs_opening && (turn->form == TURN_TEXT || lead > 0)) {
        tokens += prompt_write_opening(&workload->prompter, piece->number, out);
    }
    buffer_append(out, turn->text.data + lead, turn->text.size - lead);
    return tokens;
}

/* Adds to the content's tokens, and clears its exactness where they are only near. */
static bool write_piece(struct workload *workload, struct piece *piece,
                        struct request_content *content, struct buffer *out)
{
    const struct plan *plan = workload->plan;
    const struct prompter *prompter = &workload->prompter;
    bool needs_opening = (plan->randomize || content->is_uncounted) && content->turn == 0;
    bool has_sample = workload->samples.count > 0 && plan->dataset != DATASET_SONNET;
    if (has_sample && !read_sample(workload, piece, content)) {
        return false;
    }
    int64_t tokens = piece->turn.input_tokens;
    bool is_exact = plan->scale.sizing == SIZING_EXACT;
    if (has_sample && piece->turn.form != TURN_LENGTHS) {
        tokens = write_supplied(workload, piece, needs_opening, out);
        is_exact = plan->counting != COUNTING_BY_GUESS && !needs_opening;
    } else if (has_sample && piece->turn.text.size > 0 && !content->is_uncounted) {
        int64_t pass = plan->randomize ? piece->sample / (int64_t)workload->samples.count : 0;
        tokens = prompt_write_blocks(prompter, piece->turn.text, pass, tokens, out);
    } else if (has_sample) {
        tokens = prompt_write(prompter, piece->number, tokens, -1, out);
    } else if (workload->samples.count > 0) {
        bool is_first = content->turn == 0;
        tokens =
            plan->randomize && is_first ? prompt_write_opening(prompter, piece->number, out) : 0;
        tokens += sonnet_write(plan, &workload->samples, piece->number, piece->tokens - tokens,
                               is_first, out);
        is_exact = false;
    } else if (plan->dataset == DATASET_PADDED) {
        bool has_letters = plan->randomize && plan->pad_token.count == 0;
        tokens =
            needs_opening && !has_letters ? prompt_write_opening(prompter, piece->number, out) : 0;
        tokens += padded_length(plan);
        padded_write(plan, piece->number, out);
        is_exact = padded_is_exact(plan) && !needs_opening;
    } else if (plan->prompt_chars > 0) {
        tokens = prompt_write_characters(prompter, piece->number, plan->prompt_chars, out);
        is_exact = false;
    } else {
        tokens =
            prompt_write(prompter, piece->number, piece->tokens, prefix_of(plan, content), out);
    }
    content->prompt_tokens += tokens;
    content->is_exact &= is_exact;
    return !out->failed;
}

static int64_t inputs_of(const struct plan *plan, const struct request_content *content)
{
    return plan_inputs(plan) - content->lacking_inputs;
}

static bool write_batch(struct workload *workload, struct piece piece,
                        struct request_content *content)
{
    const struct plan *plan = workload->plan;
    bool ok = true;
    for (int64_t i = 0; ok && i < inputs_of(plan, content); i++, piece.number++, piece.sample++) {
        if (plan->query_tokens > 0) {
            piece.tokens = document_length_for(plan, piece.number);
        } else if (plan->length_rounding == ROUNDING_OUTWARD && plan->work != WORK_RERANK) {
            piece.tokens = input_length_for(plan, piece.number);
        }
        size_t start = workload->inputs.size;
        ok = write_piece(workload, &piece, content, &workload->inputs);
        for (size_t at = start; ok && at < workload->inputs.size; at++) {
            if (workload->inputs.data[at] == '\0') {
                workload->inputs.data[at] = ' ';
            }
        }
        buffer_append(&workload->inputs, "", 1);
    }
    return ok && !workload->inputs.failed;
}

/* The model reads the query with each document, and -p is the length of such a pair. */
static bool write_rerank(struct workload *workload, struct piece *piece,
                         struct request_content *content)
{
    const struct plan *plan = workload->plan;
    struct piece documents = {.number = piece->number + 1, .sample = piece->sample + 1};
    int64_t query_tokens = min_i64(piece->tokens / 4, LONGEST_QUERY_TOKENS);
    documents.tokens = piece->tokens - query_tokens;
    piece->tokens = plan->query_tokens > 0 ? plan->query_tokens : query_tokens;
    piece->number = plan->same_query && !content->is_uncounted ? 0 : piece->number;
    bool ok = write_piece(workload, piece, content, &workload->prompt);
    if (plan->query_tokens > 0) {
        /* A pair has the special tokens once, but each of its texts is counted with them. */
        content->prompt_tokens += LENGTHS_SEPARATOR_TOKENS - plan->scale.special_tokens;
    }
    content->prompt_tokens *= inputs_of(plan, content);
    content->is_exact = false;
    return ok && write_batch(workload, documents, content);
}

static int64_t output_tokens_for(const struct plan *plan, int64_t number, int64_t stated)
{
    if (plan->max_tokens > 0) {
        return output_length_for(plan, number);
    }
    int64_t tokens = stated > 0 ? stated : LENGTHS_UNSTATED_OUTPUT_TOKENS;
    return plan->max_tokens_cap > 0 ? min_i64(tokens, plan->max_tokens_cap) : tokens;
}

static bool fill(struct workload *workload, struct request_content *content)
{
    const struct plan *plan = workload->plan;
    if (plan->work == WORK_HTTP && !plan->script) {
        content->turns = 1;
        return true;
    }
    int64_t number = workload_request_number(plan, content);
    int64_t base = content->is_uncounted ? FIRST_UNCOUNTED_PROMPT : 0;
    int64_t texts = plan_texts_per_request(plan);
    struct piece piece = {
        .number = base + (number - base) * texts,
        .sample = content->index * texts,
        .tokens = input_length_for(plan, number),
    };
    buffer_clear(&workload->prompt);
    buffer_clear(&workload->inputs);
    content->turns = max_i64(plan->turns, 1);
    content->is_exact = !plan->chat && content->model == 0; /* others may tokenize otherwise */
    bool ok = plan->work == WORK_TRANSCRIPTION
                  ? workload->samples.count == 0 || read_sample(workload, &piece, content)
              : plan->work == WORK_RERANK ? write_rerank(workload, &piece, content)
              : texts > 1                 ? write_batch(workload, piece, content)
                          : write_piece(workload, &piece, content, &workload->prompt);
    *(piece.turn.form == TURN_MESSAGES ? &content->messages : &content->prompt) =
        buffer_span(&workload->prompt);
    content->system = piece.turn.system;
    content->inputs = buffer_span(&workload->inputs);
    ok = ok && media_attach(&workload->media, piece.turn.attachments, number, content);
    content->is_exact &= content->media_count == 0;
    if (plan->work == WORK_GENERATE || plan->work == WORK_HTTP) {
        content->max_tokens = output_tokens_for(plan, number, piece.turn.output_tokens);
    } else if (content->media_count > 0) {
        content->prompt_tokens = 0;
    }
    return ok;
}

size_t workload_model(const struct workload *workload, int64_t index, int64_t lane)
{
    return plan_lanes(workload->plan) > 1 ? (size_t)lane : model_mix_pick(&workload->mix, index);
}

/* Lanes at a constant rate take turns, and each must still go round all servers. */
size_t workload_target(const struct plan *plan, int64_t index)
{
    int64_t lanes = plan_lanes(plan);
    return (size_t)(index / lanes + index % lanes) % plan->urls.count;
}

bool workload_task(struct workload *workload, int64_t index, int64_t lane, int64_t turn,
                   struct request_content *content)
{
    *content = (struct request_content){
        .index = index,
        .turn = turn,
        .lacking_inputs = plan_inputs(workload->plan) - plan_inputs_at(workload->plan, index),
        .model = workload_model(workload, index, lane),
        .target = workload_target(workload->plan, index),
    };
    return fill(workload, content);
}

bool workload_uncounted(struct workload *workload, int64_t number, struct request_content *content)
{
    const struct plan *plan = workload->plan;
    *content = (struct request_content){
        .index = number,
        .is_uncounted = true,
        .model = (size_t)number % plan->models.count,
        .target = (size_t)number / plan->models.count % plan->urls.count,
    };
    return fill(workload, content);
}
