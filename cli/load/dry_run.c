#include "cli/load/dry_run.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/load/rehearsal.h"
#include "common/base/console.h"
#include "common/url.h"
#include "master/report/output_file.h"

#define SHOWN_DATA_BYTES 48

/* People write a command before its server is up. */
static enum exit_code do_without_server(struct rehearsal *rehearsal)
{
    struct plan *plan = &rehearsal->preparation.plan;
    bool guesses_provider = !plan->provider;
    if (!probe_assume_model(plan) ||
        (guesses_provider && !text_replace(&plan->provider, provider_at(0)->name))) {
        error_out_of_memory(&rehearsal->error);
        return EXIT_CODE_COULD_NOT_START;
    }
    if (plan->models.count == 0) {
        error_set(&rehearsal->error, "%s With -m, a dry run needs no server.",
                  rehearsal->error.message);
        return EXIT_CODE_COULD_NOT_START;
    }
    console_note("Warning: %s%s", rehearsal->error.message,
                 guesses_provider ? " The provider below is a guess." : "");
    return preparation_complete(&rehearsal->preparation, &rehearsal->error);
}

static void write_plan(const struct plan *plan, json_t *settings, struct buffer *out)
{
    if (plan->models.count == 1 && plan->work != WORK_HTTP) {
        out->failed |=
            json_object_set_new(settings, "model", json_string(plan->models.items[0])) != 0;
    }
    out->failed |= json_object_set_new(settings, "provider", json_string(plan->provider)) != 0;
    buffer_append_text(out, "# The plan, as a file for --config\n");
    const char *key;
    json_t *value;
    json_object_foreach (settings, key, value) {
        char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
        out->failed |= !text;
        if (text && !json_is_null(value)) {
            buffer_printf(out, "%s: %s\n", key, text);
        }
        free(text);
    }
}

static void write_headers(const struct http_request *request, struct buffer *out)
{
    for (size_t i = 0; i < request->headers->count; i++) {
        const char *header = request->headers->items[i];
        bool is_public = span_starts_in_any_case(span_of(header), "Content-Type:");
        buffer_printf(out, "%.*s%s\n", (int)(is_public ? strlen(header) : strcspn(header, ":")),
                      header, is_public ? "" : ": ***");
    }
    if (request->own_headers.size > 0) {
        buffer_printf(out, "%s\n", request->own_headers.data);
    }
}

/* Data would fill the screen, and a link may be signed. */
static void shorten(struct medium *medium, struct buffer *shown)
{
    size_t size = medium->url[0].size + medium->url[1].size;
    struct error unused;
    buffer_append(shown, medium->url[0].data, medium->url[0].size);
    char *redacted =
        url_check(buffer_text(shown), &unused) ? url_redacted(buffer_text(shown)) : NULL;
    if (redacted) {
        buffer_clear(shown);
        buffer_append_text(shown, redacted);
    } else if (shown->size > SHOWN_DATA_BYTES) {
        shown->size = SHOWN_DATA_BYTES;
        buffer_printf(shown, "...(%zu characters)", size);
    }
    *medium = (struct medium){medium->kind, {buffer_span(shown), span_of("")}};
    free(redacted);
}

static void write_content(const struct request_maker *maker, const struct request_content *content,
                          struct buffer *out)
{
    struct medium media[CONTENT_MAX_MEDIA];
    struct buffer urls[CONTENT_MAX_MEDIA] = {0};
    char sound[48];
    snprintf(sound, sizeof sound, "(%zu bytes of sound)", content->sound.size);
    for (size_t i = 0; i < content->media_count; i++) {
        media[i] = content->media[i];
        shorten(&media[i], &urls[i]);
    }
    struct request_content shown = *content;
    shown.media = media;
    shown.sound = span_of(sound);
    struct request_storage storage = {0};
    struct http_request request;
    char *url = request_make(maker, &shown, &storage, &request) ? url_redacted(request.url) : NULL;
    out->failed |= !url;
    if (url) {
        buffer_printf(out, "\n# The first request\n%s %s\n", http_request_method(&request), url);
        write_headers(&request, out);
        buffer_printf(out, "\n%s\n", buffer_text(&storage.body));
    }
    free(url);
    request_storage_free(&storage);
    for (size_t i = 0; i < content->media_count; i++) {
        buffer_free(&urls[i]);
    }
}

static void write_request(struct preparation *preparation, struct buffer *out)
{
    struct request_content content;
    if (workload_task(&preparation->workload, 0, 0, 0, &content)) {
        write_content(&preparation->maker, &content, out);
    } else {
        out->failed = true;
    }
}

static void write_classes(const struct script *script, struct buffer *out)
{
    buffer_append_text(out, "\n# The script's classes of user\n");
    for (size_t i = 0; i < script_class_count(script); i++) {
        const struct script_class *class = script_class_at(script, i);
        bool is_fixed = class->fixed_count > 0;
        buffer_printf(out, "# %s, %s %" PRId64 "\n", class->name,
                      is_fixed ? "fixed count" : "weight",
                      is_fixed ? class->fixed_count : class->weight);
    }
}

static enum exit_code show(struct rehearsal *rehearsal, json_t *settings)
{
    struct buffer text = {0};
    write_plan(&rehearsal->preparation.plan, settings, &text);
    if (rehearsal->preparation.script) {
        write_classes(rehearsal->preparation.script, &text);
    } else {
        write_request(&rehearsal->preparation, &text);
    }
    bool ok = text.failed ? error_out_of_memory(&rehearsal->error)
                          : output_file_write("-", buffer_span(&text), &rehearsal->error);
    buffer_free(&text);
    return ok ? EXIT_CODE_DONE : EXIT_CODE_INCOMPLETE;
}

enum exit_code dry_run(const struct plan *plan, json_t *settings)
{
    struct rehearsal rehearsal;
    struct plan harmless = *plan;
    harmless.ready_timeout_ns = 0;
    harmless.calibration = min_i64(plan->calibration, CALIBRATION_BY_TOKENIZE);
    enum exit_code code = rehearsal_open(&rehearsal, &harmless, &rehearsal.error);
    if (code == EXIT_CODE_COULD_NOT_START && rehearsal.was_asked) {
        code = do_without_server(&rehearsal);
    }
    code = code == EXIT_CODE_DONE ? show(&rehearsal, settings) : code;
    if (code != EXIT_CODE_DONE) {
        console_error("%s", rehearsal.error.message);
    }
    rehearsal_close(&rehearsal);
    return code;
}
