/* The rows that say where workers come from, and how long they are waited for. */

#include "cli/host_type.h"
#include "cli/load/list_types.h"
#include "cli/load/load_options.h"
#include "cli/process_count.h"

static const struct option local_options[] = {
    {
        .name = "workers",
        .type = &process_count_type,
        .offset = offsetof(struct load_settings, workers),
        .fallback = "1",
        .min = "1",
        .max = OPTION_LITERAL(MASTER_MAX_WORKERS),
        .help = "Worker processes to start, each of which can use one core; auto is one for each "
                "core that the affinity and the CPU quota allow",
    },
    {
        .name = "ssh",
        .type = &ssh_host_list_type,
        .offset = offsetof(struct load_settings, master.ssh.hosts),
        .unrecorded = true,
        .help = "Start --workers on each of these hosts instead, as in gpu1,me@gpu2. They need "
                "Throng, and a login without a question",
    },
    {
        .name = "ssh-command",
        .type = &option_text,
        .offset = offsetof(struct load_settings, master.ssh.command),
        .placeholder = "COMMAND",
        .fallback = "ssh",
        .unrecorded = true,
        .help = "How to call ssh, as in 'ssh -i key -p 2222'; not from a config file",
    },
    {
        .name = "ssh-throng",
        .type = &option_text,
        .offset = offsetof(struct load_settings, master.ssh.throng),
        .placeholder = "COMMAND",
        .fallback = "throng",
        .unrecorded = true,
        .help = "How to call Throng on those hosts; not from a config file",
    },
};

const struct option_section local_section = OPTION_SECTION("Workers", local_options);

static const struct option cluster_options[] = {
    {
        .name = "expect-workers",
        .type = &option_integer,
        .offset = offsetof(struct master_config, expect_workers),
        .fallback = "1",
        .min = "1",
        .max = OPTION_LITERAL(MASTER_MAX_WORKERS),
        .help = "Start when this many workers are ready",
    },
    {
        .name = "expect-hosts",
        .type = &option_integer,
        .offset = offsetof(struct master_config, expect_hosts),
        .min = "1",
        .max = OPTION_LITERAL(MASTER_MAX_WORKERS),
        .help = "Start when this many `throng worker` commands have all their --processes ready",
    },
    {
        .name = "master-bind-host",
        .type = &host_type,
        .offset = offsetof(struct master_config, bind_host),
        .fallback = "127.0.0.1",
        .unrecorded = true,
        .help = "Address to listen on for workers; * is every one. Beyond loopback the link is "
                "encrypted",
    },
    {
        .name = "master-bind-port",
        .type = &option_port,
        .offset = offsetof(struct master_config, bind_port),
        .fallback = "5557",
        .unrecorded = true,
        .help = "Port to listen on for workers; 0 takes any free one",
    },
};

const struct option_section cluster_section = OPTION_SECTION("Cluster", cluster_options);

static const struct option deadline_options[] = {
    {
        .name = "expect-workers-max-wait",
        .type = &option_duration,
        .offset = offsetof(struct load_settings, master.expect_workers_max_wait_ns),
        .fallback = "60s",
        .unrecorded = true,
        .help = "Give up if workers are still missing after this long; 0 waits for ever",
    },
    {
        .name = "lease",
        .type = &option_duration,
        .offset = offsetof(struct load_settings, plan.lease_ns),
        .fallback = "3s",
        .min = "1s",
        .help = "A worker starts no request when it has not heard the master for this long",
    },
    {
        .name = "worker-timeout",
        .type = &option_duration,
        .offset = offsetof(struct load_settings, master.worker_timeout_ns),
        .fallback = "10s",
        .help = "Count a worker as lost when it has been silent for this long; longer than --lease",
    },
};

const struct option_section deadline_section = OPTION_SECTION("Worker deadlines", deadline_options);

/* A plan or a result may come from anyone, so it must not be able to run a command. */
static bool check_ssh_command(const struct options *options, const char *name, struct error *error)
{
    const char *origin = options_origin(options, name);
    if (options_source(options, name) == OPTION_FROM_FILE) {
        return error_set(
            error, "%s: a config file may not name a command to run; give --%s, or its variable",
            origin, name);
    }
    return options_source(options, name) != OPTION_FROM_FLAG || options_given(options, "ssh") ||
           error_set(error, "%s needs --ssh; add the hosts, or remove it", origin);
}

bool own_workers_finish(struct options *options, struct error *error)
{
    struct load_settings *settings = options_settings(options);
    struct master_config *master = &settings->master;
    int64_t hosts = (int64_t)master->ssh.hosts.count;
    master->expect_hosts = hosts;
    master->ssh.processes = settings->workers;
    master->local_workers = hosts > 0 ? 0 : process_count_resolve(settings->workers);
    master->expect_workers = max_i64(master->local_workers, 1);
    if (hosts * settings->workers > MASTER_MAX_WORKERS) {
        return error_set(error, "%s on each host of --ssh makes more than %d workers; use fewer",
                         options_origin(options, "workers"), MASTER_MAX_WORKERS);
    }
    return check_ssh_command(options, "ssh-command", error) &&
           check_ssh_command(options, "ssh-throng", error);
}

bool other_workers_finish(struct options *options, struct error *error)
{
    struct load_settings *settings = options_settings(options);
    bool ok = secret_finish(options, &settings->secret, error);
    settings->master.secret = settings->secret.text;
    settings->master.allows_plaintext = settings->secret.allows_plaintext;
    return ok;
}
