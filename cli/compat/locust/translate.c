#include <inttypes.h>
#include <math.h>

#include "cli/compat/dialect.h"
#include "cli/compat/locust/arguments.h"
#include "cli/compat/locust/report.h"
#include "cli/compat/locust/roles.h"
#include "cli/compat/locust/server.h"
#include "cli/options/slots.h"
#include "common/base/console.h"

static void set_prompts(struct translation *translation, const struct locust_arguments *arguments)
{
    translation_copy(translation, "prompt-randomize", "prompt-randomize");
    translation_copy(translation, "tokenizer", "tokenizer");
    if (arguments->prompt_text && *arguments->prompt_text) {
        struct span text = span_of(arguments->prompt_text);
        translation_copy(translation, "prompt-text", "prompt-text");
        if (span_starts_with(text, "@") && span_ends_in_any_case(text, ".jsonl")) {
            translation_set(translation, "draw", "prompt-text", "random");
        }
        translation_pass_over(translation, "prompt-tokens", "--prompt-text gives the prompt");
        translation_pass_over(translation, "prompt-chars", "--prompt-text gives the prompt");
        return;
    }
    translation_set(translation, "dataset", NULL, "padded");
    if (arguments->prompt_chars > 0) {
        translation_copy(translation, "prompt-chars", "prompt-chars");
        translation_pass_over(translation, "prompt-tokens", "--prompt-chars gives the length");
    } else {
        translation_copy(translation, "prompt-tokens", "prompt-tokens");
    }
}

static void set_replies(struct translation *translation, const struct locust_arguments *arguments)
{
    static const char *const alike[] = {
        "chat", "stream",     "temperature",    "logprobs",
        "n",    "max-tokens", "max-tokens-cap", "max-tokens-distribution"};
    for (size_t i = 0; i < COUNT_OF(alike); i++) {
        translation_copy(translation, alike[i], alike[i]);
    }
    struct span distribution = span_of(arguments->length_distribution);
    if (span_is(distribution, "uniform") || span_is(distribution, "normal")) {
        translation_copy(translation, "max-tokens-range", "max-tokens-range");
    } else {
        translation_pass_over(translation, "max-tokens-range",
                              "it needs --max-tokens-distribution uniform or normal");
    }
    if (!span_is(distribution, "constant")) {
        translation_set(translation, "length-rounding", NULL, "down");
    }
}

static void set_load(struct translation *translation, const struct locust_arguments *arguments)
{
    translation_copy(translation, "users", "users");
    translation_copy(translation, "spawn-rate", "spawn-rate");
    translation_set(translation, "spawn-batch", "spawn-rate", "%.0f",
                    fmax(1, floor(arguments->spawn_rate_per_s)));
    bool is_paced = translation_use(translation, "qps");
    if (is_paced) {
        translation_copy(translation, "qps", "qps");
        translation_copy(translation, "qps-distribution", "qps-distribution");
        translation_set(translation, "first-gap", NULL, "on");
    } else {
        translation_pass_over(translation, "qps-distribution", "it needs --qps");
    }
    if (is_paced && !options_given(translation->arguments, "users")) {
        console_note(
            "Note: without -u, only one request is in flight at a time, whatever the rate.");
    }
    if (arguments->burst_ns > 0) {
        translation_copy(translation, "burst", "burst");
    } else if (!is_paced) {
        translation_set(translation, "spawn-jitter", NULL, "1s");
    }
    if (translation_use(translation, "run-time") && arguments->run_time_ns > 0) {
        translation_copy(translation, "run-time", "run-time");
    }
    translation_copy(translation, "stop-timeout", "stop-timeout");
    translation_set(translation, "request-timeout", NULL, "24h");
    translation_set(translation, "steady-state", NULL, "first-response");
}

static void set_html(struct translation *translation, const struct locust_arguments *arguments)
{
    struct buffer path = {0};
    for (struct span rest = span_of(arguments->html_path); rest.size > 0;) {
        double value = span_starts_with(rest, "{u}")   ? (double)arguments->users
                       : span_starts_with(rest, "{r}") ? arguments->spawn_rate_per_s
                       : span_starts_with(rest, "{t}") ? ns_to_s(arguments->run_time_ns)
                                                       : 0;
        if (value > 0) {
            buffer_printf(&path, "%.15g", value);
        } else {
            buffer_append(&path, rest.data, 1);
        }
        rest = span_after(rest, value > 0 ? strlen("{u}") : 1);
    }
    translation_set(translation, "html", "html", "%s", buffer_text(&path));
    translation->failed |= path.failed;
    buffer_free(&path);
}

static void set_outputs(struct translation *translation, const struct locust_arguments *arguments)
{
    static const char *const reported[] = {"headless",         "reset-stats",       "csv",
                                           "csv-full-history", "only-summary",      "show-response",
                                           "summary-file",     "exit-code-on-error"};
    for (size_t i = 0; i < COUNT_OF(reported); i++) {
        translation_use(translation, reported[i]);
    }
    if (arguments->html_path) {
        set_html(translation, arguments);
    }
    if (arguments->profile) {
        translation_set(translation, "metadata", "profile", "profile=%s", arguments->profile);
    }
    if (!arguments->is_headless && !arguments->own.prints_native) {
        console_note("Note: Throng has no web interface, so the run starts as with --headless.");
    }
}

static void leave_to_master(struct translation *translation, const struct option_section *section)
{
    for (size_t i = 0; i < section->count; i++) {
        const struct option *row = &section->options[i];
        if (!command_option_named(translation->command, row->name)) {
            translation_pass_over(translation, row->name, "the master decides the test");
        }
    }
}

static bool translate(struct translation *translation, struct error *error)
{
    const struct locust_arguments *arguments = options_settings(translation->arguments);
    if (!locust_translate_role(translation, error)) {
        return false;
    }
    if (arguments->api_key) {
        translation_set(translation, "api-key", "api-key", "%s", arguments->api_key);
    }
    translation_set_each(translation, "header", "header", &arguments->headers);
    if (arguments->is_worker) {
        leave_to_master(translation, &locust_run_section);
        leave_to_master(translation, &locust_script_section);
        return true;
    }
    set_prompts(translation, arguments);
    set_replies(translation, arguments);
    set_load(translation, arguments);
    set_outputs(translation, arguments);
    return locust_translate_server(translation, error);
}

const struct dialect locust_dialect = {
    .name = "locust",
    .program = "Locust with the Fireworks script",
    .syntax = &locust_syntax,
    .translate = translate,
    .open = locust_report_open,
    .close = locust_report_close,
};
