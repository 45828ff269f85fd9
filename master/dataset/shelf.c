#include "master/dataset/shelf.h"

#include <stdlib.h>

#include "master/dataset/hash.h"
#include "master/dataset/media.h"

/* More than an entry's head. */
#define ENTRY_BYTES 8

void shelf_free(struct shelf *shelf)
{
    buffer_free(&shelf->drafts);
    free(shelf->files);
    *shelf = (struct shelf){0};
}

static uint64_t hash_of_file(const struct draft_attachment *attachment)
{
    return hash_of(attachment->source) | UINT64_C(1) << 63;
}

/* The file's slot, or the free one where it belongs. */
static struct shelved_file *find_file(const struct shelf *shelf, uint64_t hash,
                                      enum attachment_kind kind, const char *source)
{
    for (size_t at = hash % shelf->file_slots;; at = (at + 1) % shelf->file_slots) {
        struct shelved_file *file = &shelf->files[at];
        if (file->hash == 0 || (file->hash == hash && file->kind == kind &&
                                strcmp(shelf->drafts.data + file->source_at, source) == 0)) {
            return file;
        }
    }
}

static bool make_room_for_file(struct shelf *shelf)
{
    if (shelf->file_count * 2 < shelf->file_slots) {
        return true;
    }
    struct shelved_file *old = shelf->files;
    size_t old_slots = shelf->file_slots;
    struct shelved_file *grown = calloc(old_slots * 2 + 64, sizeof *grown);
    if (!grown) {
        return false;
    }
    shelf->files = grown;
    shelf->file_slots = old_slots * 2 + 64;
    for (size_t i = 0; i < old_slots; i++) {
        if (old[i].hash != 0) {
            const char *source = shelf->drafts.data + old[i].source_at;
            *find_file(shelf, old[i].hash, old[i].kind, source) = old[i];
        }
    }
    free(old);
    return true;
}

/* `turns` lies in the shelf's drafts. Only a first turn has attachments. */
static bool note_files(struct shelf *shelf, struct span turns)
{
    struct corpus_turn turn;
    struct draft_attachment attachment;
    corpus_next_turn(&turns, &turn);
    while (turn.attachments.size > 0 && draft_next_attachment(&turn.attachments, &attachment)) {
        if (!make_room_for_file(shelf)) {
            return false;
        }
        uint64_t hash = hash_of_file(&attachment);
        struct shelved_file *file = find_file(shelf, hash, attachment.kind, attachment.source.data);
        if (file->hash == 0) {
            size_t source_at = (size_t)(attachment.source.data - shelf->drafts.data);
            *file = (struct shelved_file){hash, attachment.kind, source_at,
                                          (int64_t)shelf->file_count++};
            /* The source was counted with its sample, and a data: URL is long. */
            shelf->bytes += attachment.size - (size_t)min_i64((int64_t)attachment.size,
                                                              (int64_t)attachment.source.size);
        }
    }
    return true;
}

bool shelf_add(struct shelf *shelf, struct reading *reading, int64_t rank, struct span turns)
{
    size_t size_before = shelf->drafts.size;
    corpus_add_number(&shelf->drafts, rank);
    corpus_add_entry(&shelf->drafts, turns);
    shelf->bytes += turns.size + ENTRY_BYTES;
    if (shelf->drafts.failed ||
        !note_files(shelf, (struct span){shelf->drafts.data + shelf->drafts.size - turns.size,
                                         turns.size})) {
        return reading_out_of_memory(reading);
    }
    if (shelf->bytes > (shelf->count == 0 ? CORPUS_MAX_BYTES : reading_room(reading))) {
        shelf->drafts.size = size_before;
        return false;
    }
    shelf->count++;
    return true;
}

struct packing {
    const struct shelf *shelf;
    struct reading *reading;
    struct dataset *dataset;
    int64_t file_count;
    struct buffer sample, numbers, file;
};

static bool pack_file(struct packing *packing, const struct draft_attachment *attachment)
{
    struct dataset *dataset = packing->dataset;
    const char *source = attachment->source.data;
    struct error cause;
    buffer_clear(&packing->file);
    if (!media_append(attachment->kind, source, &packing->file, &cause)) {
        return reading_fail(packing->reading, "%s", cause.message);
    }
    if (packing->file.size > attachment->size) {
        return reading_fail(packing->reading, "%.300s grew while it was read; try again", source);
    }
    corpus_add_entry(&dataset->files, buffer_span(&packing->file));
    packing->file_count++;
    dataset->has_attachment[attachment->kind] = true;
    const char *slash = strrchr(source, '/');
    return attachment->kind != ATTACHMENT_SOUND || dataset->sound_name ||
           text_replace(&dataset->sound_name, slash ? slash + 1 : source) ||
           reading_out_of_memory(packing->reading);
}

static bool pack_turn(struct packing *packing, struct corpus_turn *turn)
{
    struct draft_attachment attachment;
    buffer_clear(&packing->numbers);
    while (turn->attachments.size > 0 && draft_next_attachment(&turn->attachments, &attachment)) {
        int64_t entry = find_file(packing->shelf, hash_of_file(&attachment), attachment.kind,
                                  attachment.source.data)
                            ->entry;
        if (entry == packing->file_count && !pack_file(packing, &attachment)) {
            return false;
        }
        corpus_add_number(&packing->numbers, attachment.kind);
        corpus_add_number(&packing->numbers, entry);
    }
    turn->attachments = buffer_span(&packing->numbers);
    corpus_add_turn(&packing->sample, turn);
    packing->dataset->has_messages |= turn->form == TURN_MESSAGES;
    packing->dataset->has_system_text |= turn->system.size > 0;
    return !(packing->numbers.failed || packing->sample.failed) ||
           reading_out_of_memory(packing->reading);
}

bool shelf_pack(const struct shelf *shelf, struct reading *reading, struct dataset *dataset)
{
    struct packing packing = {.shelf = shelf, .reading = reading, .dataset = dataset};
    struct span rest = buffer_span(&shelf->drafts);
    struct span turns;
    dataset->ranks.items = calloc((size_t)shelf->count + 1, sizeof *dataset->ranks.items);
    if (!dataset->ranks.items) {
        return reading_out_of_memory(reading);
    }
    bool ok = true;
    for (int64_t rank;
         ok && corpus_next_number(&rest, &rank) && corpus_next_entry(&rest, &turns);) {
        int64_t count = 0;
        buffer_clear(&packing.sample);
        for (struct corpus_turn turn; ok && corpus_next_turn(&turns, &turn); count++) {
            ok = pack_turn(&packing, &turn);
        }
        corpus_add_entry(&dataset->samples, buffer_span(&packing.sample));
        dataset->ranks.items[dataset->ranks.count++] = rank;
        dataset->sample_count++;
        dataset->most_turns = max_i64(dataset->most_turns, count);
    }
    buffer_free(&packing.sample);
    buffer_free(&packing.numbers);
    buffer_free(&packing.file);
    return ok;
}
