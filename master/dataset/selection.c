/* A shuffle gives each row a random rank, and takes the usable rows of lowest rank. To learn
 * whether a row is usable costs a parse and a count, so rows wait unread for as long as memory
 * allows. When it runs out there are two ways on:
 *
 * - Gamble: forget the highest ranks. If too few of the rest prove usable, read the file again.
 * - Settle: try the waiting rows in order of rank. Once enough are usable, the last one's rank
 *   bounds those that are still worth keeping. This needs no second reading, but counts more. */
#include "master/dataset/selection.h"

#include <stdlib.h>

#include "master/dataset/draws.h"
#include "master/dataset/prompts.h"
#include "master/dataset/prose.h"
#include "master/dataset/shelf.h"

#define RANK_LIMIT (INT64_C(1) << DRAWS_RANK_BITS)

struct candidate {
    int64_t rank;
    struct row_place place;
    size_t text_at, text_size;
};

struct selection {
    struct reading *reading;
    int64_t wanted;
    struct draft draft;
    struct shelf shelf;
    bool is_full;
    bool lacks_room;        /* which is why it is full */
    int64_t floor, ceiling; /* ranks from the one and below the other are of interest */
    size_t waiting_bytes;
    struct candidate *waiting; /* in the file's order */
    size_t waiting_count, waiting_capacity;
    struct buffer waiting_text;
};

static void keep(struct selection *selection, int64_t rank, struct span turns)
{
    bool fits = shelf_add(&selection->shelf, selection->reading, rank, turns);
    if (!fits || selection->shelf.count == selection->wanted) {
        selection->is_full = true;
        selection->lacks_room = !fits;
        selection->ceiling = rank + fits;
    }
}

static void try_row(struct selection *selection, int64_t rank, const struct row *row)
{
    if (selection->reading->kind == DATASET_SONNET) {
        for (struct span rest = row->text;
             rest.size > 0 && !selection->is_full && prose_draft(&selection->draft, row, &rest);) {
            keep(selection, rank, buffer_span(&selection->draft.turns));
        }
    } else if (prompts_draft(&selection->draft, row)) {
        keep(selection, rank, buffer_span(&selection->draft.turns));
    }
}

static int compare_ranks(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

/* Merges the waiting rows with those on the shelf, by rank, until it is full again. */
static void settle(struct selection *selection)
{
    if (selection->waiting_count == 0) {
        return;
    }
    qsort(selection->waiting, selection->waiting_count, sizeof *selection->waiting, compare_ranks);
    struct shelf old = selection->shelf;
    struct span rest = buffer_span(&old.drafts);
    int64_t old_rank;
    bool has_old = corpus_next_number(&rest, &old_rank);
    selection->shelf = (struct shelf){0};
    selection->is_full = false;
    size_t next = 0;
    while (!selection->is_full && !reading_failed(selection->reading)) {
        const struct candidate *candidate =
            next < selection->waiting_count ? &selection->waiting[next] : NULL;
        if (has_old && (!candidate || old_rank <= candidate->rank)) {
            struct span turns = {0};
            corpus_next_entry(&rest, &turns);
            keep(selection, old_rank, turns);
            has_old = corpus_next_number(&rest, &old_rank);
        } else if (candidate) {
            struct row row = {
                .text = {selection->waiting_text.data + candidate->text_at, candidate->text_size},
                .place = candidate->place,
            };
            try_row(selection, candidate->rank, &row);
            next++;
        } else {
            break;
        }
    }
    selection->is_full |= selection->lacks_room;
    shelf_free(&old);
    selection->waiting_count = 0;
    buffer_clear(&selection->waiting_text);
}

static void forget_highest_ranks(struct selection *selection)
{
    struct buffer *text = &selection->waiting_text;
    size_t kept = 0;
    selection->ceiling -= selection->ceiling / 4;
    text->size = 0;
    for (size_t i = 0; i < selection->waiting_count; i++) {
        struct candidate candidate = selection->waiting[i];
        if (candidate.rank < selection->ceiling) {
            memmove(text->data + text->size, text->data + candidate.text_at, candidate.text_size);
            candidate.text_at = text->size;
            text->size += candidate.text_size;
            selection->waiting[kept++] = candidate;
        }
    }
    selection->waiting_count = kept;
}

static bool hold(struct selection *selection, int64_t rank, const struct row *row)
{
    struct buffer *text = &selection->waiting_text;
    struct candidate candidate = {rank, row->place, text->size, row->text.size};
    buffer_append(text, row->text.data, row->text.size);
    if (text->failed || !array_reserve(&selection->waiting, &selection->waiting_capacity,
                                       selection->waiting_count + 1, sizeof candidate)) {
        return reading_out_of_memory(selection->reading);
    }
    selection->waiting[selection->waiting_count++] = candidate;
    return true;
}

static bool is_crowded(const struct selection *selection)
{
    /* The array doubles as it grows, and sorting copies it. */
    return selection->waiting_text.size + 3 * selection->waiting_count * sizeof(struct candidate) >
           selection->waiting_bytes;
}

static void shuffle_pass(struct selection *selection, bool is_first)
{
    struct reading *reading = selection->reading;
    struct random ranks = draws_ranks(reading->request->seed);
    bool gambles = is_first && reading->rows.source.is_regular;
    for (struct row row; rows_next(&reading->rows, &row);) {
        if (row.fault) {
            reading->place = row.place;
            if (is_first) {
                reading_bad_row(reading, "%s", row.fault);
            }
            continue;
        }
        int64_t rank = draws_next_rank(&ranks);
        if (rank < selection->floor || rank >= selection->ceiling || !hold(selection, rank, &row) ||
            !is_crowded(selection)) {
            continue;
        }
        /* A gamble is lost from the start if fewer rows can wait than are wanted. */
        gambles = gambles && (int64_t)selection->waiting_count / 2 > selection->wanted;
        if (gambles) {
            forget_highest_ranks(selection);
        } else {
            settle(selection);
        }
    }
    settle(selection);
}

static void shuffle(struct selection *selection)
{
    struct reading *reading = selection->reading;
    shuffle_pass(selection, true);
    if (selection->is_full || selection->ceiling == RANK_LIMIT || reading_failed(reading)) {
        return;
    }
    selection->floor = selection->ceiling;
    selection->ceiling = RANK_LIMIT;
    struct error *error = reading->rows.source.error;
    rows_close(&reading->rows);
    if (rows_open(&reading->rows, reading->request, error)) {
        shuffle_pass(selection, false);
    }
}

bool selection_load(struct reading *reading, size_t waiting_bytes, struct dataset *dataset)
{
    const struct dataset_request *request = reading->request;
    struct selection selection = {
        .reading = reading,
        .wanted = request->wanted > 0 ? request->wanted : INT64_MAX,
        .draft.reading = reading,
        .ceiling = RANK_LIMIT,
        .waiting_bytes = waiting_bytes,
    };
    if (reading->kind == DATASET_SONNET) {
        selection.wanted = min_i64(selection.wanted, SELECTION_MAX_SONNET_LINES);
    }
    if (request->shuffles && reading->kind != DATASET_SONNET) {
        shuffle(&selection);
    } else {
        for (struct row row; !selection.is_full && rows_next(&reading->rows, &row);) {
            try_row(&selection, 0, &row);
        }
    }
    free(selection.waiting);
    buffer_free(&selection.waiting_text);
    draft_free(&selection.draft);
    bool ok =
        !reading_failed(reading) &&
        (!selection.lacks_room || reading_note_no_room(reading, selection.shelf.count, dataset)) &&
        shelf_pack(&selection.shelf, reading, dataset);
    shelf_free(&selection.shelf);
    return ok;
}
