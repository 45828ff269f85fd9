#include "worker/workload/media.h"

#include "common/base/random.h"
#include "worker/workload/picture.h"
#include "worker/workload/sound.h"

static struct picture_size size_at(const struct plan *plan, size_t size)
{
    return (struct picture_size){plan->image_sides.items[2 * size],
                                 plan->image_sides.items[2 * size + 1]};
}

static int64_t weight_at(const struct plan *plan, size_t size)
{
    return size < plan->image_weights.count ? plan->image_weights.items[size] : 1;
}

static size_t draw_size(const struct plan *plan, struct random random)
{
    size_t sizes = plan->image_sides.count / 2;
    int64_t total = 0;
    for (size_t size = 0; size < sizes; size++) {
        total += weight_at(plan, size);
    }
    int64_t point = (int64_t)random_below(&random, (uint64_t)max_i64(total, 1));
    size_t size = 0;
    for (; size + 1 < sizes && point >= weight_at(plan, size); size++) {
        point -= weight_at(plan, size);
    }
    return size;
}

bool media_store_init(struct media_store *store, const struct plan *plan)
{
    *store = (struct media_store){.plan = plan};
    bool ok = entry_index_init(&store->files, buffer_span(&plan->files));
    for (size_t size = 0; plan->synthetic_images > 0 && size < plan->image_sides.count / 2;
         size++) {
        if (weight_at(plan, size) > 0) {
            picture_write_tail(size_at(plan, size), plan->seed, &store->picture_tails[size]);
        }
        ok &= !store->picture_tails[size].failed;
    }
    if (plan->work == WORK_TRANSCRIPTION && plan->audio.size == 0) {
        sound_write(plan->seed, plan->audio_ns, &store->sound);
    }
    return ok && !store->sound.failed;
}

void media_store_free(struct media_store *store)
{
    entry_index_free(&store->files);
    for (size_t size = 0; size < PLAN_MAX_IMAGE_SIZES; size++) {
        buffer_free(&store->picture_tails[size]);
    }
    buffer_free(&store->picture_heads);
    buffer_free(&store->sound);
}

static void add(struct media_store *store, int64_t kind, struct span head, struct span tail,
                struct request_content *content)
{
    if (kind == ATTACHMENT_SOUND) {
        content->sound = head;
        content->sound_ns = sound_duration_ns(head);
    } else if (kind < ATTACHMENT_SOUND && content->media_count < COUNT_OF(store->media)) {
        store->media[content->media_count++] =
            (struct medium){(enum attachment_kind)kind, {head, tail}};
    }
}

static bool add_pictures(struct media_store *store, int64_t number, struct request_content *content)
{
    const struct plan *plan = store->plan;
    struct buffer *heads = &store->picture_heads;
    buffer_clear(heads);
    /* All at once, so that they do not move. */
    bool ok = plan->synthetic_images == 0 ||
              buffer_reserve(heads, (size_t)plan->synthetic_images * PICTURE_HEAD_BYTES + 1);
    struct random random = random_for(plan->seed, RANDOM_PICTURE_COUNT, number);
    int64_t count = plan->synthetic_images -
                    (int64_t)random_below(&random, (uint64_t)plan->optional_images + 1);
    for (int64_t i = 0; ok && i < count; i++) {
        int64_t picture = number * CORPUS_MAX_ATTACHMENTS + i;
        size_t size = draw_size(plan, random_for(plan->seed, RANDOM_PICTURE, -2 - picture));
        size_t start = heads->size;
        picture_write_head(size_at(plan, size), plan->seed, picture, heads);
        ok = !heads->failed;
        add(store, ATTACHMENT_IMAGE, (struct span){heads->data + start, heads->size - start},
            buffer_span(&store->picture_tails[size]), content);
    }
    return ok;
}

bool media_attach(struct media_store *store, struct span own, int64_t number,
                  struct request_content *content)
{
    const struct plan *plan = store->plan;
    content->media = store->media;
    for (int64_t kind, file;
         own.size > 0 && corpus_next_number(&own, &kind) && corpus_next_number(&own, &file);) {
        add(store, kind, entry_index_at(&store->files, file), span_of(""), content);
    }
    if (plan->work == WORK_TRANSCRIPTION && content->sound.size == 0) {
        if (plan->audio.size == 0) {
            sound_mark(&store->sound, number);
        }
        content->sound = buffer_span(plan->audio.size > 0 ? &plan->audio : &store->sound);
        content->sound_ns = plan->audio_ns;
    }
    if (content->turn > 0) {
        return true;
    }
    struct span rest = buffer_span(&plan->attachments);
    for (struct span entry; rest.size > 0 && corpus_next_entry(&rest, &entry) && entry.size > 0;) {
        add(store, (unsigned char)entry.data[0], (struct span){entry.data + 1, entry.size - 1},
            span_of(""), content);
    }
    return add_pictures(store, number, content);
}
