#include "cli/compat/compat.h"

#include "cli/commands.h"
#include "cli/compat/native_flags.h"
#include "cli/compat/own_options.h"
#include "cli/options/spelling.h"
#include "common/base/console.h"
#include "master/report/publish.h"

static const struct dialect *const dialects[] = {
    &vllm_dialect,
    &gke_dialect,
    &locust_dialect,
    &openvino_dialect,
};

const struct dialect *compat_dialect_at(size_t index)
{
    return index < COUNT_OF(dialects) ? dialects[index] : NULL;
}

const struct dialect *compat_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        if (strcmp(name, dialects[i]->name) == 0) {
            return dialects[i];
        }
    }
    bool is_word = name[0] != '-' && spelling_is_plain_word(name);
    console_error("`throng " COMPAT_NAME "` needs locust, vllm, gke or openvino first%s%s%s",
                  is_word ? ", not \"" : "", is_word ? name : "", is_word ? "\"" : "");
    return NULL;
}

void compat_write_overview(struct buffer *out)
{
    buffer_append_text(out, "Usage: throng " COMPAT_NAME
                            " PROGRAM [its arguments]\n\n" COMPAT_SUMMARY ".\n\nPrograms:\n");
    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        buffer_printf(out, "  %-9s %s\n", dialects[i]->name, dialects[i]->program);
    }
    buffer_append_text(out, "\n`throng " COMPAT_NAME " PROGRAM --help` lists its options.\n");
}

static enum exit_code fail(enum exit_code code, const struct error *error)
{
    console_error("%s", error->message);
    return code;
}

static enum exit_code run_test(const struct dialect *dialect, const struct options *arguments,
                               struct options *native)
{
    struct error error;
    struct screen screen = {0};
    struct load_settings *settings = options_settings(native);
    if (publish_takes_standard_output(&settings->master.outputs)) {
        console_error("standard output is for the program's own lines; give --json a file");
        return EXIT_CODE_USAGE;
    }
    settings->plan.lists_requests = settings->plan.lists_details = true;
    settings->master.is_headless = settings->master.outputs.omits_summary = true;
    struct stand_in stand_in = {arguments, settings, &screen};
    settings->master.audience = dialect->open(&stand_in, &error);
    enum exit_code code = EXIT_CODE_USAGE;
    if (settings->master.audience) {
        struct error failure = {0};
        settings->master.failure = &failure;
        code = master_command(native);
        settings->master.failure = NULL;
        native_flags_explain(failure.message, arguments, native);
        dialect->close(settings->master.audience);
    } else {
        console_error("%s", error.message);
    }
    if (!screen_close(&screen, &error)) {
        bool is_graver = code == EXIT_CODE_USAGE || code == EXIT_CODE_COULD_NOT_START;
        return fail(is_graver ? code : EXIT_CODE_INCOMPLETE, &error);
    }
    return code;
}

static enum exit_code carry_out(const struct dialect *dialect, struct translation *translation)
{
    struct error error;
    struct options *native = translation_make_options(translation, &error);
    enum exit_code code = EXIT_CODE_USAGE;
    if (native && options_given(translation->arguments, "print-native")) {
        code = translation_print(translation, native, &error) ? EXIT_CODE_DONE
                                                              : fail(EXIT_CODE_INCOMPLETE, &error);
    } else if (!native || !options_finish(native, &error)) {
        console_error("%s", error.message);
    } else if (translation->command == &worker_syntax) {
        code = worker_command(native);
    } else {
        code = run_test(dialect, translation->arguments, native);
    }
    options_destroy(&native);
    return code;
}

enum exit_code compat_run(const struct dialect *dialect, char **words)
{
    for (const char *const *word = dialect->leading_words; *word; word++) {
        words += *words && strcmp(*words, *word) == 0;
    }
    struct error error;
    struct options *arguments = options_read(dialect->syntax, NULL, words, &error);
    if (!arguments) {
        return fail(EXIT_CODE_USAGE, &error);
    }
    struct translation translation = translation_start(arguments);
    enum exit_code code;
    if (own_options_choose_command(&translation, &error) &&
        dialect->translate(&translation, &error)) {
        own_options_pass_on(&translation);
        translation_note_unused(&translation);
        code = carry_out(dialect, &translation);
    } else {
        code = fail(translation.failure_code, &error);
    }
    translation_free(&translation);
    options_destroy(&arguments);
    return code;
}
