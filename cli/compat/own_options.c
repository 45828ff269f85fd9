#include "cli/compat/own_options.h"

#include "cli/commands.h"
#include "cli/compat/argument_types.h"
#include "cli/host_type.h"
#include "cli/options/slots.h"
#include "cli/process_count.h"
#include "master/master_config.h"

#define FIELD(name) offsetof(struct own_arguments, name)

static const struct option own_options[] = {
    {
        .name = "workers",
        .type = &process_count_type,
        .offset = FIELD(workers),
        .min = "1",
        .max = OPTION_LITERAL(MASTER_MAX_WORKERS),
        .help = "Worker processes to start; auto is one for each core",
    },
    {
        .name = "json",
        .type = &option_path,
        .offset = FIELD(json_path),
        .help = "Also write Throng's own result to this file",
    },
    {
        .name = "record",
        .type = &option_path,
        .offset = FIELD(record_path),
        .help = "Keep the run in this file, for `throng report`",
    },
    {
        .name = "max-error-rate",
        .type = &option_fraction,
        .offset = FIELD(max_error_rate),
        .help = "Exit with 1 only if more than this share of requests fails, as in 5%",
    },
    {
        .name = "secret-file",
        .type = &option_path,
        .offset = FIELD(secret_path),
        .help = "The secret that a master and its workers share, in place of THRONG_SECRET",
    },
    {
        .name = "plaintext",
        .type = &option_switch,
        .offset = FIELD(allows_plaintext),
        .help = "Do without that secret beyond loopback",
    },
    {
        .name = "print-native",
        .type = &option_switch,
        .offset = FIELD(prints_native),
        .help = "Print the same test as a config file for Throng, and run nothing",
    },
    {
        .name = "native",
        .type = &secret_pair_type,
        .offset = FIELD(overrides),
        .help = "Set an option of `throng run`, as in cacert=ca.pem; may be repeated",
    },
};

const struct option_section own_section = OPTION_SECTION("Throng's own", own_options);

static const struct option cluster_options[] = {
    {
        .name = "expect-workers",
        .type = &option_integer,
        .offset = FIELD(expect_workers),
        .min = "1",
        .max = OPTION_LITERAL(MASTER_MAX_WORKERS),
        .help = "Start no workers, and wait for this many of `throng worker`",
    },
    {
        .name = "master-bind-host",
        .type = &host_type,
        .offset = FIELD(bind_host),
        .help = "Listen for them on this address instead of 127.0.0.1; * is every one",
    },
    {
        .name = "master-bind-port",
        .type = &option_port,
        .offset = FIELD(bind_port),
        .help = "Listen on this port instead of 5557",
    },
};

const struct option_section own_cluster_section =
    OPTION_SECTION("Workers on other machines", cluster_options);

bool own_options_choose_command(struct translation *translation, struct error *error)
{
    const struct options *arguments = translation->arguments;
    const struct own_arguments *own = options_settings(arguments);
    translation_use(translation, "print-native");
    for (size_t i = 0; i < own->overrides.count; i++) {
        char name[OPTION_NAME_CAPACITY];
        const char *pair = own->overrides.items[i];
        size_t size = strcspn(pair, "=");
        option_normalize_name((struct span){pair, size}, name);
        translation_override(translation, name, "native", pair + size + 1);
    }
    if (!options_given(arguments, "expect-workers")) {
        return true;
    }
    translation->command = &master_syntax;
    return !options_given(arguments, "workers") ||
           error_set(error, "--workers starts workers here, and %s waits for others; keep one",
                     options_origin(arguments, "expect-workers"));
}

static void pass_on(struct translation *translation, const struct option_section *section)
{
    for (const struct option *row = section->options; row < section->options + section->count;
         row++) {
        if (command_option_named(translation->command, row->name) &&
            command_option_named(translation->arguments->command, row->name) == row) {
            translation_copy(translation, row->name, row->name);
        }
    }
}

void own_options_pass_on(struct translation *translation)
{
    pass_on(translation, &own_section);
    pass_on(translation, &own_cluster_section);
}
