#include "cli/compat/locust/roles.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/compat/locust/arguments.h"
#include "common/base/console.h"
#include "common/base/variable.h"
#include "common/url.h"

#define EVERY_ADDRESS "*"

/* As long as Locust's workers keep trying. */
#define MASTER_WAIT "5m"

static void set_processes(struct translation *translation, const char *native, int64_t count)
{
    translation_use(translation, "processes");
    if (count < 0) {
        translation_set(translation, native, "processes", "auto");
    } else if (count > 0) {
        translation_set(translation, native, "processes", "%" PRId64, count);
    }
}

static bool would_be_plaintext(const struct own_arguments *own, const char *host)
{
    return !own->secret_path && !variable_text("THRONG_SECRET") && !url_host_is_loopback(host);
}

static void allow_plaintext(struct translation *translation, const struct own_arguments *own)
{
    if (!own->allows_plaintext) {
        translation_set(translation, "plaintext", NULL, "on");
        console_note(
            "Warning: as in Locust, anyone on the network can read and join the link "
            "between master and workers. To encrypt it, give both the same --secret-file.");
    }
}

static bool check_nothing_secret(const struct options *options, struct error *error)
{
    const struct locust_arguments *arguments = options_settings(options);
    struct text_list in_url = {0};
    bool is_listed = url_list_secrets(locust_url(arguments), &in_url);
    const char *flag = arguments->api_key             ? "api-key"
                       : arguments->headers.count > 0 ? "header"
                       : in_url.count > 0             ? "host"
                                                      : NULL;
    text_list_free(&in_url);
    if (!is_listed) {
        return error_out_of_memory(error);
    }
    return !flag || error_set(error,
                              "%s holds a secret, which would go to the workers unencrypted. Give "
                              "the master and each worker the same --secret-file, or give -k and "
                              "--header only to the workers.",
                              options_origin(options, flag));
}

static bool set_master(struct translation *translation, const struct locust_arguments *arguments,
                       struct error *error)
{
    const struct own_arguments *own = &arguments->own;
    const char *host = own->bind_host ? own->bind_host : EVERY_ADDRESS;
    translation->command = &master_syntax;
    translation_copy(translation, "expect-workers", "expect-workers");
    translation_copy(translation, "expect-workers-max-wait", "expect-workers-max-wait");
    translation_copy(translation, "master-bind-port", "master-bind-port");
    if (!arguments->is_master) { /* --expect-workers alone is Throng's, with its safer defaults. */
        translation_copy(translation, "master-bind-host", "master-bind-host");
        return true;
    }
    translation_set(translation, "master-bind-host", "master-bind-host", "%s", host);
    if (!would_be_plaintext(own, host)) {
        return true;
    }
    if (!check_nothing_secret(translation->arguments, error)) {
        return false;
    }
    allow_plaintext(translation, own);
    return true;
}

static void set_worker(struct translation *translation, const struct locust_arguments *arguments)
{
    translation->command = &worker_syntax;
    translation_copy(translation, "master-host", "master-host");
    translation_copy(translation, "master-port", "master-port");
    translation_copy(translation, "processes", "workers");
    set_processes(translation, "processes", arguments->processes);
    translation_set(translation, "master-wait", NULL, MASTER_WAIT);
    if (would_be_plaintext(&arguments->own, arguments->master_host)) {
        allow_plaintext(translation, &arguments->own);
    }
}

bool locust_translate_role(struct translation *translation, struct error *error)
{
    const struct locust_arguments *arguments = options_settings(translation->arguments);
    translation_use(translation, "master");
    translation_use(translation, "worker");
    if (arguments->is_worker) {
        set_worker(translation, arguments);
        return true;
    }
    /* A shared locust.conf often has the count, and Locust then runs alone. */
    bool expects = options_source(translation->arguments, "expect-workers") == OPTION_FROM_FLAG;
    if (arguments->is_master || (expects && arguments->processes == 0)) {
        return set_master(translation, arguments, error);
    }
    translation->command = &run_syntax;
    set_processes(translation, "workers", arguments->processes);
    return true;
}
