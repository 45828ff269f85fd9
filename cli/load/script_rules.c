/* Reads a script or a body, and checks them against the other options. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/load/load_options.h"
#include "common/base/console.h"
#include "common/base/small_file.h"
#include "master/analysis/findings.h"
#include "master/dataset/encoding.h"
#include "worker/providers/provider.h"
#include "worker/script/script.h"
#include "worker/users/user_mix.h"

#define MAX_BODY_BYTES (64 * 1024 * 1024)

/* As editors save it: with a byte order mark, in UTF-16, or with a first line for a shell. */
static bool decode_source(struct buffer *source, struct error *error)
{
    struct buffer saved = *source;
    struct buffer converted = {0};
    struct span text = encoding_as_utf8(buffer_span(&saved), &converted);
    *source = (struct buffer){.failed = saved.failed || converted.failed};
    buffer_append(source, text.data, text.size);
    buffer_free(&converted);
    buffer_free(&saved);
    if (span_starts_with(buffer_span(source), "#!")) {
        memset(source->data, '-', 2);
    }
    return (!source->failed || error_out_of_memory(error)) &&
           (strlen(buffer_text(source)) == source->size ||
            error_set(error, "it is not text; give the Lua source"));
}

static bool read_script(struct options *options, struct load_settings *settings,
                        struct error *error)
{
    struct named_text *file = &settings->script.script;
    const char *slash = strrchr(file->given, '/');
    const char *origin = options_origin(options, "script");
    if (span_ends_with(span_of(file->given), ".py")) {
        return error_set(error, "%s: scripts are in Lua; docs/scripting.md translates a locustfile",
                         origin);
    }
    if (!small_file_read(file->given, SCRIPT_MAX_BYTES, &file->text, error)) {
        return error_set(error, "%s: %s", origin, error->message);
    }
    if (!decode_source(&file->text, error)) {
        return error_set(error, "%s: %.200s: %s", origin, file->given, error->message);
    }
    settings->plan.script = (char *)buffer_text(&file->text);
    settings->plan.script_name = slash ? (char *)slash + 1 : file->given;
    /* No call to a model can do without this word, and a plain service has no list of models. */
    bool is_plain = !strstr(settings->plan.script, "llm") && settings->plan.models.count == 0;
    return !is_plain || options_imply(options, "provider", PROVIDER_PLAIN_HTTP, error);
}

static bool read_body(const struct options *options, struct load_settings *settings,
                      struct error *error)
{
    struct named_text *body = &settings->script.body;
    bool is_file = body->given[0] == '@';
    if (is_file && !small_file_read(body->given + 1, MAX_BODY_BYTES, &body->text, error)) {
        return options_blame(options, "body", error);
    }
    settings->plan.body = is_file ? (char *)buffer_text(&body->text) : body->given;
    return !is_file || strlen(settings->plan.body) == body->text.size ||
           error_set(error, "%s: %.200s holds a NUL; a script can send such a body",
                     options_origin(options, "body"), body->given + 1);
}

bool script_options_read(struct options *options, struct error *error)
{
    struct load_settings *settings = options_settings(options);
    return (!settings->script.script.given || read_script(options, settings, error)) &&
           (!settings->script.body.given || read_body(options, settings, error));
}

static bool check_company(const struct options *options, const struct plan *plan,
                          struct error *error)
{
    bool is_plain = plan->work == WORK_HTTP && !plan->script;
    const char *script = "needs a script (-f)";
    const char *plain = "needs --provider http, and no script";
    const char *own = "does not go with a script, which makes its own requests";
    const struct {
        const char *option;
        bool is_idle;
        const char *why;
    } rules[] = {
        {"set", plan->script_params.count > 0 && !plan->script, script},
        {"tags", plan->tags.count > 0 && !plan->script, script},
        {"exclude-tags", plan->excluded_tags.count > 0 && !plan->script, script},
        {"method", plan->method && !is_plain, plain},
        {"body", plan->body && !is_plain, plain},
        {"body", plan->body && plan->method && strcmp(plan->method, "HEAD") == 0,
         "does not go with HEAD"},
        {"turns", plan->script && plan->turns > 1, own},
        {"batch-size", plan->script && plan->batch_size > 1, own},
        {"num-inputs", plan->script && plan->num_inputs > 0, own},
        {"token-ids", plan->script && plan->token_ids, own},
        {"task", plan->script && plan->work > WORK_EMBEDDINGS && plan->work != WORK_HTTP, own},
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        if (rules[i].is_idle) {
            return error_set(error, "%s %s; remove it", options_origin(options, rules[i].option),
                             rules[i].why);
        }
    }
    return true;
}

static bool warn_of_absent(const struct script *script, const struct user_kind *kinds,
                           struct load_settings *settings, struct error *error)
{
    struct findings warnings = {.list = &settings->workload.source.warnings};
    struct user_mix mix;
    int64_t users = plan_concurrency(&settings->plan);
    bool ok = user_mix_init(&mix, kinds, script_class_count(script), users);
    for (size_t i = 0; ok && i < mix.kind_count; i++) {
        if (mix.counts[i] == 0) {
            findings_add(&warnings, "None of the %" PRId64 " users is a %s, by its weight.", users,
                         script_class_at(script, i)->name);
            ok = !warnings.failed;
            console_note("Warning: %s", ok ? warnings.list->items[warnings.list->count - 1] : "");
        }
    }
    user_mix_free(&mix);
    settings->master.workload.warnings = *warnings.list;
    return ok || error_out_of_memory(error);
}

static bool fit_users(struct options *options, const struct script *script, struct error *error)
{
    struct load_settings *settings = options_settings(options);
    struct plan *plan = &settings->plan;
    struct user_kind kinds[USER_MAX_KINDS];
    int64_t fixed = 0;
    int64_t weighted = 0;
    for (size_t i = 0; i < script_class_count(script); i++) {
        const struct script_class *class = script_class_at(script, i);
        kinds[i] = (struct user_kind){class->weight, class->fixed_count};
        fixed += class->fixed_count;
        weighted += class->fixed_count == 0;
    }
    if (plan_has_rate(plan) && fixed > 0) {
        return error_set(error,
                         "%s has a class with a fixed_count, but at a set rate classes share the "
                         "tasks by weight; give it a weight, or use -u without a rate",
                         plan->script_name);
    }
    if (plan_is_paced(plan)) {
        return true;
    }
    char least[24];
    snprintf(least, sizeof least, "%" PRId64, fixed + weighted);
    if (plan->users == 0 && !plan_has_rate(plan) &&
        !options_imply(options, "users", least, error)) {
        return false;
    }
    int64_t users = plan_concurrency(plan);
    if (users < fixed || (users > fixed && weighted == 0)) {
        return error_set(error,
                         "%s asks for %" PRId64
                         " users, but the fixed counts of %s add up to %" PRId64 "; change one",
                         options_origin(options, plan->stages.count > 0 ? "stages" : "users"),
                         users, plan->script_name, fixed);
    }
    settings->master.fixed_users = fixed;
    settings->master.has_only_fixed_users = weighted == 0;
    return warn_of_absent(script, kinds, settings, error);
}

/* A misspelt key would leave the script's default in force, unseen. */
static void warn_of_unread_params(const struct plan *plan)
{
    if (strstr(plan->script, "params[") || strstr(plan->script, "(params)")) {
        return;
    }
    for (size_t i = 0; i < plan->script_params.count; i++) {
        const char *param = plan->script_params.items[i];
        size_t size = strcspn(param, "=");
        if (!memmem(plan->script, strlen(plan->script), param, size)) {
            console_note("Warning: --set gives \"%.*s\", which %s never names.", (int)size, param,
                         plan->script_name);
        }
    }
}

bool script_options_check(struct options *options, struct error *error)
{
    const struct plan *plan = &((struct load_settings *)options_settings(options))->plan;
    if (!check_company(options, plan, error)) {
        return false;
    }
    struct script *script = plan->script ? script_load(plan, console_passage, error) : NULL;
    bool ok = !plan->script || (script && fit_users(options, script, error));
    if (ok && plan->script) {
        warn_of_unread_params(plan);
    }
    script_destroy(&script);
    return ok;
}
