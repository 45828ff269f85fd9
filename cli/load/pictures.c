#include "cli/load/pictures.h"

#include <inttypes.h>
#include <math.h>

static bool check_needs(const struct options *options, struct error *error)
{
    static const char *const names[] = {"synthetic-images-range", "synthetic-images-cap",
                                        "image-size-weights"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (options_given(options, names[i]) &&
            options_source(options, "synthetic-images") == OPTION_UNSET) {
            return error_set(error, "%s would do nothing here: it needs --synthetic-images",
                             options_origin(options, names[i]));
        }
    }
    return true;
}

static bool settle_count(const struct options *options, const struct attachments *attachments,
                         struct plan *plan, struct error *error)
{
    const char *range = options_origin(options, "synthetic-images-range");
    double mean = (double)attachments->synthetic_images;
    int64_t fewest = (int64_t)floor(mean * (1 - attachments->synthetic_images_range));
    int64_t most = (int64_t)ceil(mean * (1 + attachments->synthetic_images_range));
    if (options_given(options, "synthetic-images-cap")) {
        most = min_i64(most, attachments->synthetic_images_cap);
    }
    if (most < fewest) {
        return error_set(error,
                         "%s is %" PRId64 ", but every request has at least %" PRId64
                         " (--synthetic-images); raise it",
                         options_origin(options, "synthetic-images-cap"), most, fewest);
    }
    if (most > CORPUS_MAX_ATTACHMENTS) {
        return error_set(
            error, "%s gives up to %" PRId64 " images; lower it, or add --synthetic-images-cap %d",
            range, most, CORPUS_MAX_ATTACHMENTS);
    }
    /* There the images are the inputs, whose number is --batch-size. */
    if (fewest < most && plan->work != WORK_GENERATE && !plan->chat && !plan->script) {
        return error_set(error, "%s goes with --task %s only in a chat; add --chat, or remove it",
                         range, plan_work_name((size_t)plan->work));
    }
    plan->synthetic_images = most;
    plan->optional_images = most - fewest;
    return true;
}

static bool settle_weights(const struct options *options, struct attachments *attachments,
                           struct plan *plan, struct error *error)
{
    const struct size_weights *weights = &attachments->image_weights;
    const char *origin = options_origin(options, "image-size-weights");
    if (weights->count == 0) {
        return true;
    }
    if (weights->count != plan->image_sides.count / 2) {
        return error_set(error, "%s has %zu, but --image-size has %zu; give one for each size",
                         origin, weights->count, plan->image_sides.count / 2);
    }
    double largest = 0;
    for (size_t i = 0; i < weights->count; i++) {
        largest = fmax(largest, weights->items[i]);
    }
    if (largest == 0) {
        return error_set(error, "%s are all 0; give some size a weight", origin);
    }
    for (size_t i = 0; i < weights->count; i++) {
        attachments->whole_image_weights[i] =
            llround(weights->items[i] / largest * PLAN_MAX_WEIGHT);
    }
    plan->image_weights = (plan_integers){attachments->whole_image_weights, weights->count};
    return true;
}

bool pictures_settle(struct options *options, struct attachments *attachments, struct plan *plan,
                     struct error *error)
{
    if (options_given(options, "image-size") &&
        !options_imply(options, "synthetic-images", "1", error)) {
        return false;
    }
    if (attachments->synthetic_images > 0 &&
        !options_imply(options, "image-size", "512x512", error)) {
        return false;
    }
    plan->image_sides = attachments->image_sides;
    if (!check_needs(options, error) || !settle_count(options, attachments, plan, error) ||
        !settle_weights(options, attachments, plan, error)) {
        return false;
    }
    plan->images =
        plan->synthetic_images + (int64_t)attachments->files[ATTACHMENT_IMAGE].sources.count;
    plan->attached_kinds |= (int64_t)(plan->images > 0) << ATTACHMENT_IMAGE;
    return true;
}
