#ifndef ATTACHMENTS_H
#define ATTACHMENTS_H

#include "cli/load/list_types.h"
#include "cli/options/options.h"
#include "common/plan.h"

/* What users add to every request: images, audio, video and JSON of their own. Files are read here,
 * and travel to the workers in the plan. */

struct attachments {
    struct attached_files {
        struct text_list sources;
        struct buffer
            bytes; /* the images' is the plan's table, and the audio's the sound to transcribe */
    } files[ATTACHMENT_SOUND];
    int64_t synthetic_images;
    double synthetic_images_range;
    int64_t synthetic_images_cap;
    plan_integers image_sides;
    struct size_weights image_weights;
    int64_t whole_image_weights[PLAN_MAX_IMAGE_SIZES]; /* for the plan */
    int64_t synthetic_sound_ns;
    struct attached_json {
        char *path; /* NULL if the text was given */
        char *text;
    } extra_body;
};

/* Rows of a struct attachments. */
extern const struct option_section attachment_section;

/* Reads the files. The plan borrows from the attachments, which options_destroy frees. */
bool attachments_finish(struct options *options, struct attachments *attachments, struct plan *plan,
                        struct error *error);

#endif
