#include "worker/preparation/probe.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "worker/providers/address.h"
#include "worker/providers/detection.h"
#include "worker/providers/server_message.h"

void probe_stop(struct probe *probe)
{
    inquiry_free(&probe->inquiry);
    loop_cancel(probe->loop, &probe->next_try);
}

void probe_free(struct probe *probe)
{
    probe_stop(probe);
    buffer_free(&probe->server_info);
}

static void conclude(struct probe *probe, enum exit_code code, const struct error *error)
{
    probe_stop(probe);
    probe->on_done(probe, code, error);
}

static void conclude_out_of_memory(struct probe *probe)
{
    struct error error;
    error_out_of_memory(&error);
    conclude(probe, EXIT_CODE_COULD_NOT_START, &error);
}

static void ask_after(struct probe *probe, size_t path, int64_t delay_ns)
{
    probe->path = path;
    loop_arm(probe->loop, &probe->next_try, loop_now_ns(probe->loop) + delay_ns);
}

static void wait_or_give_up(struct probe *probe, const char *cause, const char *advice)
{
    if (loop_now_ns(probe->loop) < probe->give_up_ns) {
        ask_after(probe, 0, PROBE_RETRY_NS);
        probe->on_waiting(probe, cause);
        return;
    }
    struct error error;
    if (probe->plan->ready_timeout_ns > 0) {
        error_set(&error, "%s. That was still so after %g s (%s).", cause,
                  ns_to_s(probe->plan->ready_timeout_ns),
                  probe->plan->waits_for_drain ? "--drain-timeout" : "--ready-check-timeout");
    } else {
        error_set(&error, "%s. %s", cause, advice);
    }
    conclude(probe, EXIT_CODE_COULD_NOT_START, &error);
}

static const char *base_url(const struct probe *probe)
{
    return probe->plan->urls.items[probe->target];
}

static void describe(const struct probe *probe, const char *lead, const char *detail,
                     struct error *out)
{
    char *shown = url_redacted(base_url(probe));
    error_set(out, "%s %.200s%s", lead, shown ? shown : "its URL", detail);
    free(shown);
}

static void take_silence(struct probe *probe, enum transfer_end end, const char *cause)
{
    struct error text;
    describe(probe, "cannot reach the server at", ": ", &text);
    error_set(&text, "%s%s", text.message, cause);
    if (end == TRANSFER_TLS_FAILED) {
        error_set(&text, "%s. Check the scheme in -H, and --cacert, --cert and --key.",
                  text.message);
        conclude(probe, EXIT_CODE_COULD_NOT_START, &text);
        return;
    }
    wait_or_give_up(probe, text.message,
                    "Check that it is running, and the scheme, host and port in -H; "
                    "--ready-check-timeout waits for it.");
}

static const struct provider *asked_provider(const struct probe *probe)
{
    return probe->plan->provider ? provider_find(probe->plan->provider) : provider_at(0);
}

/* A server that is known to be plain OpenAI has no list elsewhere. */
static const char *path_at(const struct probe *probe, size_t path)
{
    bool exists = path == 0 || (path < PROVIDER_MAX_INFO_PATHS && !probe->plan->provider);
    return exists ? asked_provider(probe)->info_paths[path] : NULL;
}

static void note_answer(struct probe *probe)
{
    struct buffer said = {0};
    struct buffer hidden = {0};
    char quoted[200];
    server_message_extract(buffer_span(&probe->inquiry.answer), &said);
    credentials_hide(probe->credentials, buffer_span(&said), &hidden);
    text_sanitize(quoted, sizeof quoted, buffer_span(&hidden));
    buffer_free(&said);
    buffer_free(&hidden);
    error_set(&probe->first_answer, " (status %d%s%s)", probe->inquiry.status,
              quoted[0] ? ": " : "", quoted);
}

bool probe_assume_model(struct plan *plan)
{
    if (plan->models.count > 0 || !plan->provider) {
        return true;
    }
    struct url_place place;
    if (!url_locate(plan->urls.items[0], &place)) {
        return false;
    }
    const char *usual = provider_find(plan->provider)->default_model;
    struct span model = detection_model_in_path(&place);
    model = model.size > 0 || !usual ? model : span_of(usual);
    return model.size == 0 || text_list_add(&plan->models, model);
}

/* Another kind of server may have something else at a fallback's path. */
static bool is_at_home(const struct probe *probe, const struct provider *provider)
{
    return probe->path == 0 ||
           (provider && strcmp(provider->info_paths[0], path_at(probe, probe->path)) == 0);
}

/* Sets *is_found if the answer was a list that can be trusted. False if memory runs out. */
static bool learn_from_list(struct probe *probe, bool *is_found)
{
    struct plan *plan = probe->plan;
    struct url_place place;
    struct listed_model listed = {0};
    struct span list =
        probe->inquiry.status == 200 ? buffer_span(&probe->inquiry.answer) : span_of("");
    bool ok = url_locate(base_url(probe), &place) &&
              detection_by_list(list, plan->models.count > 0 ? plan_served_name(plan, 0) : NULL,
                                &place, &listed);
    *is_found = ok && listed.name && is_at_home(probe, listed.provider);
    if (*is_found && plan->models.count == 0) {
        ok = text_list_add(&plan->models, span_of(listed.name));
    }
    if (ok && !plan->provider && (*is_found || (listed.provider && probe->path == 0))) {
        ok = text_replace(&plan->provider,
                          (listed.provider ? listed.provider : provider_at(0))->name);
    }
    free(listed.name);
    return ok;
}

static void take_missing_model(struct probe *probe, int status)
{
    struct error text;
    describe(probe, "the server names no model at", "", &text);
    error_set(&text, "%s%s%s", text.message, path_at(probe, 0), probe->first_answer.message);
    if (status == 401 || status == 403) {
        error_set(&text, "%s. Check the API key (-k).", text.message);
        conclude(probe, EXIT_CODE_COULD_NOT_START, &text);
    } else if (status == 200 && probe->plan->ready_timeout_ns > 0) {
        wait_or_give_up(probe, text.message, "");
    } else {
        error_set(&text, "%s. Check the URL in -H, or name the model with -m%s.", text.message,
                  probe->plan->provider ? "" : " and the kind of server with --provider");
        conclude(probe, EXIT_CODE_USAGE, &text);
    }
}

static void go_to_next_target(struct probe *probe)
{
    if (++probe->target < probe->plan->urls.count) {
        ask_after(probe, 0, 0);
    } else {
        conclude(probe, EXIT_CODE_DONE, NULL);
    }
}

/* The figures are of all servers together, and all get the same requests. */
static void compare_with_first(struct probe *probe, int status)
{
    struct url_place place;
    struct listed_model listed = {0};
    struct error text;
    if (!url_locate(base_url(probe), &place) ||
        !detection_by_list(buffer_span(&probe->inquiry.answer), NULL, &place, &listed)) {
        conclude_out_of_memory(probe);
        return;
    }
    free(listed.name);
    if ((status == 401 || status == 403) && probe->server_info.size > 0) {
        describe(probe, "the server at", " refuses the API key (-k) that the first one took.",
                 &text);
        conclude(probe, EXIT_CODE_COULD_NOT_START, &text);
    } else if (probe->detects_provider && listed.provider &&
               listed.provider != asked_provider(probe)) {
        describe(probe, "the server at", "", &text);
        error_set(&text, "%s is %s, but the first is %s. Test them apart, or give --provider.",
                  text.message, listed.provider->name, probe->plan->provider);
        conclude(probe, EXIT_CODE_USAGE, &text);
    } else {
        go_to_next_target(probe);
    }
}

/* Gateways often serve completions and a broken list, or none. So with a model named, an error
 * holds things up only if it says "not yet", and would leave the kind of server to a guess. */
static bool is_still_loading(const struct probe *probe, int status)
{
    const struct plan *plan = probe->plan;
    if (plan->work == WORK_HTTP) {
        return plan->ready_timeout_ns > 0 && status >= 502 && status <= 504;
    }
    if (plan->models.count == 0) {
        return status == 429 || (status >= 500 && status != 501);
    }
    bool says_not_yet = status == 502 || status == 503 || status == 504;
    return says_not_yet && (!plan->provider || plan->ready_timeout_ns > 0);
}

static void take_answer(struct probe *probe)
{
    struct plan *plan = probe->plan;
    int status = probe->inquiry.status;
    bool is_found = false;
    if (probe->path == 0) {
        note_answer(probe);
    }
    if (probe->path == 0 && is_still_loading(probe, status)) {
        struct error text;
        describe(probe, "the server at", " is not ready", &text);
        error_set(&text, "%s%s", text.message, probe->first_answer.message);
        wait_or_give_up(probe, text.message, "Wait until it is, or add --ready-check-timeout.");
        return;
    }
    if (plan->work == WORK_HTTP) {
        go_to_next_target(probe);
        return;
    }
    if (probe->target > 0) {
        compare_with_first(probe, status);
        return;
    }
    if (!learn_from_list(probe, &is_found) || !probe_assume_model(plan)) {
        conclude_out_of_memory(probe);
        return;
    }
    bool is_absent = probe->path > 0 || status == 400 || status == 404 || status == 405;
    if (!is_found && is_absent && path_at(probe, probe->path + 1)) {
        ask_after(probe, probe->path + 1, 0);
    } else if (plan->models.count == 0) {
        take_missing_model(probe, probe->path > 0 ? 404 : status);
    } else if (!plan->provider && !text_replace(&plan->provider, provider_at(0)->name)) {
        conclude_out_of_memory(probe);
    } else {
        if (status == 200) {
            probe->server_info = probe->inquiry.answer;
            probe->inquiry.answer = (struct buffer){0};
        }
        go_to_next_target(probe);
    }
}

static void on_end(struct inquiry *inquiry, enum transfer_end end, const char *cause)
{
    struct probe *probe = CONTAINER_OF(inquiry, struct probe, inquiry);
    /* The server has answered already, so a fallback that fails is only one that is not there. */
    if (end == TRANSFER_COMPLETE || inquiry->status != 0 || probe->path > 0) {
        take_answer(probe);
    } else {
        take_silence(probe, end, cause);
    }
}

static void ask(struct timer *timer)
{
    struct probe *probe = CONTAINER_OF(timer, struct probe, next_try);
    struct plan *plan = probe->plan;
    const char *path = path_at(probe, probe->path);
    bool is_plain = plan->work == WORK_HTTP;
    if ((is_plain || strstr(path, PROVIDER_MODEL_MARK)) && !probe_assume_model(plan)) {
        conclude_out_of_memory(probe);
        return;
    }
    struct inquiry_terms terms = {
        .loop = probe->loop,
        .transport = probe->transport,
        .url = address_of(asked_provider(probe), base_url(probe), path, false,
                          plan->models.count > 0 ? plan_served_name(plan, 0) : ""),
        .request = {.method = is_plain ? "HEAD" : NULL, .headers = &probe->credentials->headers},
        .deadline_ns = loop_now_ns(probe->loop) + PROBE_PATIENCE_S * NS_PER_S,
        .late_cause = "no answer within " TEXT_OF(PROBE_PATIENCE_S) " s",
        .on_end = on_end,
    };
    inquiry_start(&probe->inquiry, &terms);
}

void probe_start(struct probe *probe)
{
    probe_free(probe);
    probe->next_try.on_due = ask;
    probe->give_up_ns = loop_now_ns(probe->loop) + probe->plan->ready_timeout_ns;
    probe->target = 0;
    probe->detects_provider = !probe->plan->provider;
    ask_after(probe, 0, 0);
}
