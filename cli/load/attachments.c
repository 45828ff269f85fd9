#include "cli/load/attachments.h"

#include <stdlib.h>

#include "cli/load/extra_body.h"
#include "cli/load/pictures.h"
#include "common/base/small_file.h"
#include "common/url.h"
#include "master/dataset/dataset.h"
#include "worker/workload/sound.h"

/* Every request in flight holds a copy. */
#define MAX_ATTACHED_MB 100

static const char *const option_names[ATTACHMENT_SOUND] = {
    [ATTACHMENT_IMAGE] = "image", [ATTACHMENT_AUDIO] = "audio", [ATTACHMENT_VIDEO] = "video"};

static bool is_link(const char *source)
{
    struct error unused;
    return url_check(source, &unused);
}

static bool parse_source(const struct option *option, const char *text, void *field,
                         struct error *error)
{
    struct text_list *sources = &((struct attached_files *)field)->sources;
    if (sources->count == CORPUS_MAX_ATTACHMENTS) {
        return error_set(error, "more than %d; remove some", CORPUS_MAX_ATTACHMENTS);
    }
    if (is_link(text) &&
        (strstr(text, "//" OPTION_REDACTED "@") || strstr(text, "?" OPTION_REDACTED))) {
        return error_set(error, OPTION_LEFT_OUT "; give the whole URL with --%s", option->name);
    }
    return option_check_line(text, error) &&
           (text_list_add(sources, span_of(text)) || error_out_of_memory(error));
}

/* A link may be signed. */
static json_t *record_source(const char *source)
{
    return is_link(source) ? list_record_url(source) : json_string(source);
}

static json_t *record_sources(const struct option *option, const void *field)
{
    (void)option;
    return list_record_each(&((const struct attached_files *)field)->sources, record_source);
}

static void release_sources(void *field)
{
    struct attached_files *files = field;
    text_list_free(&files->sources);
    buffer_free(&files->bytes);
}

static void conceal_source(char *text)
{
    if (is_link(text)) {
        url_list_type.conceal(text);
    }
}

static const struct option_type source_type = {
    .placeholder = "FILE|URL",
    .parse = parse_source,
    .record = record_sources,
    .release = release_sources,
    .conceal = conceal_source,
    .repeats = true,
};

static const struct option attachment_options[] = {
    {
        .name = "image",
        .type = &source_type,
        .offset = offsetof(struct attachments, files[ATTACHMENT_IMAGE]),
        .help = "Add this image to every request; may be repeated",
    },
    {
        .name = "synthetic-images",
        .type = &option_integer,
        .offset = offsetof(struct attachments, synthetic_images),
        .max = OPTION_LITERAL(CORPUS_MAX_ATTACHMENTS),
        .help = "Add this many images of noise, which differ in every request",
    },
    {
        .name = "synthetic-images-range",
        .type = &option_real,
        .offset = offsetof(struct attachments, synthetic_images_range),
        .max = "1",
        .help = "Vary their number evenly by this share of it, rounded outward",
    },
    {
        .name = "synthetic-images-cap",
        .type = &option_integer,
        .offset = offsetof(struct attachments, synthetic_images_cap),
        .max = "1000000000",
        .help = "End that range at this many",
    },
    {
        .name = "image-size",
        .type = &size_list_type,
        .offset = offsetof(struct attachments, image_sides),
        .help = "Their width and height, 512x512 if not given; of several, each image draws one",
    },
    {
        .name = "image-size-weights",
        .type = &size_weights_type,
        .offset = offsetof(struct attachments, image_weights),
        .max = "1e9",
        .help = "How often each of those sizes is drawn, as in 0.7,0.3; equally if not given",
    },
    {
        .name = "video",
        .type = &source_type,
        .offset = offsetof(struct attachments, files[ATTACHMENT_VIDEO]),
        .help = "Add this video to every request; may be repeated, and implies --chat",
    },
    {
        .name = "audio",
        .type = &source_type,
        .offset = offsetof(struct attachments, files[ATTACHMENT_AUDIO]),
        .help = "The sound to transcribe; or with --chat, one to add to every request",
    },
    {
        .name = "audio-length",
        .type = &option_duration,
        .offset = offsetof(struct attachments, synthetic_sound_ns),
        .min = "100ms",
        .max = OPTION_LITERAL(PLAN_MAX_AUDIO_S) "s",
        .help = "Without --audio, transcribe synthetic sound of this length; 10s if not given",
    },
    {
        .name = "extra-body",
        .type = &extra_body_type,
        .offset = offsetof(struct attachments, extra_body),
        .help = "Merge this JSON object, or that in @FILE, into every request; null removes a "
                "field. The result records it",
    },
};

const struct option_section attachment_section =
    OPTION_SECTION("Additions to every request", attachment_options);

static bool attach(enum attachment_kind kind, const char *source, struct buffer *table,
                   struct error *error)
{
    struct buffer entry = {0};
    buffer_append(&entry, &(char){(char)kind}, 1);
    bool ok = dataset_attachment_url(kind, source, &entry, error);
    corpus_add_entry(table, buffer_span(&entry));
    ok = ok && ((!entry.failed && !table->failed) || error_out_of_memory(error));
    buffer_free(&entry);
    return ok &&
           (table->size >> 20 < MAX_ATTACHED_MB ||
            error_set(error, "the attachments come to more than %d MB; use fewer or smaller ones",
                      MAX_ATTACHED_MB));
}

static bool attach_files(struct options *options, struct attachments *attachments,
                         struct plan *plan, struct error *error)
{
    struct buffer *table = &attachments->files[ATTACHMENT_IMAGE].bytes;
    for (enum attachment_kind kind = 0; kind < ATTACHMENT_SOUND; kind++) {
        const struct text_list *sources = &attachments->files[kind].sources;
        if (sources->count == 0 || (kind == ATTACHMENT_AUDIO && plan->work == WORK_TRANSCRIPTION)) {
            continue;
        }
        for (size_t i = 0; i < sources->count; i++) {
            if (!attach(kind, sources->items[i], table, error)) {
                return options_blame(options, option_names[kind], error);
            }
        }
        if (kind != ATTACHMENT_IMAGE &&
            !(options_imply(options, "chat", "on", error) && plan->chat)) {
            return error_set(error, "%s goes only into a chat; remove --no-chat",
                             options_origin(options, option_names[kind]));
        }
        plan->attached_kinds |= 1 << kind;
    }
    plan->attachments = *table;
    return true;
}

static bool load_sound(struct attached_files *audio, struct plan *plan, struct error *error)
{
    char *path = audio->sources.items[0];
    if (audio->sources.count > 1 || is_link(path)) {
        return error_set(error, "a transcription takes one file on disk; for several, list them "
                                "under \"audio\" in a JSONL file for --dataset-path");
    }
    if (!small_file_read(path, (size_t)MAX_ATTACHED_MB << 20, &audio->bytes, error)) {
        return false;
    }
    char *slash = strrchr(path, '/');
    plan->audio = audio->bytes;
    plan->audio_name = slash ? slash + 1 : path;
    plan->audio_ns = sound_duration_ns(buffer_span(&audio->bytes));
    return audio->bytes.size > 0 || error_set(error, "%.300s is empty; give a sound file", path);
}

static bool settle_sound(struct options *options, struct attachments *attachments,
                         struct plan *plan, struct error *error)
{
    const char *length = options_origin(options, "audio-length");
    const char *other = options_given(options, "audio")          ? "audio"
                        : options_given(options, "dataset-path") ? "dataset-path"
                                                                 : NULL;
    bool has_length = options_given(options, "audio-length");
    if (plan->work != WORK_TRANSCRIPTION) {
        return !has_length ||
               error_set(error, "%s goes only with --task transcription; change one", length);
    }
    if (other && has_length) {
        return error_set(error, "%s is for synthetic sound, but %s gives files; keep one", length,
                         options_origin(options, other));
    }
    if (options_given(options, "audio")) {
        return load_sound(&attachments->files[ATTACHMENT_AUDIO], plan, error) ||
               options_blame(options, "audio", error);
    }
    bool ok = other || options_imply(options, "audio-length", "10s", error);
    plan->audio_ns = attachments->synthetic_sound_ns;
    return ok;
}

bool attachments_finish(struct options *options, struct attachments *attachments, struct plan *plan,
                        struct error *error)
{
    bool ok = attach_files(options, attachments, plan, error) &&
              pictures_settle(options, attachments, plan, error) &&
              (extra_body_load(&attachments->extra_body, plan->work == WORK_TRANSCRIPTION, error) ||
               options_blame(options, "extra-body", error)) &&
              settle_sound(options, attachments, plan, error);
    plan->extra_body = attachments->extra_body.text;
    return ok;
}
