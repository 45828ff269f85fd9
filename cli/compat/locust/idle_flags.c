/* Locust's flags that get a note, or a refusal. */

#include "cli/compat/argument_types.h"
#include "cli/compat/locust/arguments.h"

#define FIELD(name) offsetof(struct locust_arguments, name)

#define NO_WEB "Throng has no web interface"
#define ONE_TASK "the script has one user class, with one task"
#define NO_LOG "Throng's messages all go to standard error"

/* Any stray word ends up here, and may be part of a secret. */
static bool parse_user_class(const struct option *option, const char *text, void *field,
                             struct error *error)
{
    return strcmp(text, "LLMUser") == 0
               ? option_switch.parse(option, "on", field, error)
               : error_set(error, "a word without a flag can only be LLMUser, the script's class; "
                                  "a switch takes no value, and a value with spaces needs quotes");
}

static const struct option_type user_class_type = {.placeholder = "LLMUser",
                                                   .parse = parse_user_class};

static const struct option idle_options[] = {
    {
        .name = "locustfile",
        .letter = 'f',
        .variable = "LOCUST_LOCUSTFILE",
        .type = &any_text_type,
        .offset = FIELD(idle_text),
        .placeholder = "FILE",
        .help = NO_EFFECT "the Fireworks script is built in, and changes to your copy do not apply",
    },
    {
        .name = "user-class",
        .type = &user_class_type,
        .offset = FIELD(idle_switch),
        .help = NO_EFFECT ONE_TASK,
    },
    {
        .name = "equal-weights",
        .type = &option_switch,
        .offset = FIELD(idle_switch),
        .help = NO_EFFECT ONE_TASK,
    },
    {
        .name = "enable-rebalancing",
        .type = &option_switch,
        .offset = FIELD(idle_switch),
        .help = NO_EFFECT "Throng always divides the load anew when workers come or go",
    },
    {
        .name = "print-stats",
        .variable = "LOCUST_PRINT_STATS",
        .type = &option_switch,
        .offset = FIELD(idle_switch),
        .help = NO_EFFECT "the table is printed unless --only-summary is given",
    },
    {
        .name = "autostart",
        .variable = "LOCUST_AUTOSTART",
        .type = &option_switch,
        .offset = FIELD(idle_switch),
        .help = NO_EFFECT NO_WEB,
    },
    {
        .name = "autoquit",
        .variable = "LOCUST_AUTOQUIT",
        .type = &any_text_type,
        .offset = FIELD(idle_text),
        .placeholder = "SECONDS",
        .help = NO_EFFECT NO_WEB,
    },
    {
        .name = "web-host",
        .variable = "LOCUST_WEB_HOST",
        .type = &any_text_type,
        .offset = FIELD(idle_text),
        .placeholder = "HOST",
        .help = NO_EFFECT NO_WEB,
    },
    {
        .name = "web-port",
        .letter = 'P',
        .variable = "LOCUST_WEB_PORT",
        .type = &any_text_type,
        .offset = FIELD(idle_text),
        .placeholder = "PORT",
        .help = NO_EFFECT NO_WEB,
    },
    {
        .name = "loglevel",
        .letter = 'L',
        .variable = "LOCUST_LOGLEVEL",
        .type = &any_text_type,
        .offset = FIELD(idle_text),
        .placeholder = "LEVEL",
        .help = NO_EFFECT NO_LOG,
    },
    {
        .name = "logfile",
        .variable = "LOCUST_LOGFILE",
        .type = &any_text_type,
        .offset = FIELD(idle_text),
        .placeholder = "FILE",
        .help = NO_EFFECT NO_LOG,
    },
    {
        .name = "skip-log-setup",
        .variable = "LOCUST_SKIP_LOG_SETUP",
        .type = &option_switch,
        .offset = FIELD(idle_switch),
        .help = NO_EFFECT NO_LOG,
    },
};

const struct option_section locust_idle_section =
    OPTION_SECTION("Accepted with a note", idle_options);

#define FOR_WEB NO_WEB "; `throng run` has a live view in the terminal, and --html writes a report"
#define FOR_TASKS ONE_TASK "; for users of your own, see `throng run --script`"

const struct refused_option locust_refusals[] = {
    {"list", FOR_TASKS},
    {"l", FOR_TASKS},
    {"tags", FOR_TASKS},
    {"T", FOR_TASKS},
    {"exclude-tags", FOR_TASKS},
    {"E", FOR_TASKS},
    {"config-users", FOR_TASKS},
    {"show-task-ratio", FOR_TASKS},
    {"show-task-ratio-json", FOR_TASKS},
    {"headful", FOR_WEB},
    {"class-picker", FOR_WEB},
    {"web-login", FOR_WEB},
    {"web-auth", FOR_WEB},
    {"web-base-path", FOR_WEB},
    {"web-host-display-name", FOR_WEB},
    {"tls-cert", FOR_WEB},
    {"tls-key", FOR_WEB},
    {"build-path", FOR_WEB},
    {"legacy-ui", FOR_WEB},
    {"json-file", "--json FILE writes Throng's own result, and --csv has Locust's statistics"},
    {"otel", "for live figures, give --native prometheus-port=PORT"},
    {"slave", "it is now --worker"},
    {"expect-slaves", "it is now --expect-workers"},
    {"V", "run `throng --version`"},
    {NULL, NULL},
};
