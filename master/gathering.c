/* The wait for the workers, or the hosts, that a run expects. */
#include <inttypes.h>
#include <stdio.h>

#include "master/coordinator_inside.h"

struct attendance {
    int64_t present;
    int64_t expected;
    const char *of;
};

/* Of those that have got as far as `least`: the hosts if any are missing, else the workers. */
static struct attendance count(const struct coordinator *coordinator, enum member_state least)
{
    const struct master_config *config = coordinator->setup.config;
    const struct roster *roster = &coordinator->roster;
    struct attendance hosts = {roster_count_hosts(roster, least, MEMBER_READY),
                               config->expect_hosts, "hosts"};
    struct attendance workers = {0, config->expect_workers, "workers"};
    for (enum member_state state = least; state <= MEMBER_READY; state++) {
        workers.present += roster_count_available(roster, state);
    }
    return hosts.present < hosts.expected || hosts.expected >= workers.expected ? hosts : workers;
}

static void fail_for_missing(struct coordinator *coordinator, struct attendance ready)
{
    const struct master_config *config = coordinator->setup.config;
    char straggler[WORKER_NAME_CAPACITY + 48] = "";
    for (size_t i = 0; i < coordinator->roster.count; i++) {
        const struct member *member = coordinator->roster.members[i];
        if (!member_is_available(member, MEMBER_READY)) {
            snprintf(straggler, sizeof straggler, " (%s joined but %s)", member->heartbeat.name,
                     member->state == MEMBER_GONE      ? "left"
                     : member->contact == CONTACT_GOOD ? "is still preparing"
                                                       : "went silent");
        }
    }
    if (straggler[0] == '\0' && config->expect_hosts > 0 &&
        (int64_t)coordinator->roster.count > ready.present) {
        snprintf(straggler, sizeof straggler,
                 " (%zu joined, and a host counts once all its --processes have)",
                 coordinator->roster.count);
    }
    const char *advice = config->local_workers > 0 ? "Use fewer, or"
                         : config->ssh.hosts.count > 0
                             ? "Check that ssh reaches each without a question, or"
                             : "Start the others with `throng worker`, check their --master-host, "
                               "--master-port and secret, or";
    error_set(&coordinator->error,
              "only %" PRId64 " of %" PRId64
              " %s were ready after %g s%s. %s raise --expect-workers-max-wait.",
              ready.present, ready.expected, ready.of, ns_to_s(config->expect_workers_max_wait_ns),
              straggler, advice);
    coordinator_fail(coordinator, EXIT_CODE_COULD_NOT_START);
}

bool gathering_is_complete(struct coordinator *coordinator)
{
    struct attendance ready = count(coordinator, MEMBER_READY);
    if (ready.present >= ready.expected) {
        coordinator->gathering_since_awake_ns = coordinator->awake_ns;
        return true;
    }
    /* Workers that wait for the server are not missing. */
    struct attendance joined = count(coordinator, MEMBER_PREPARING);
    int64_t extra_ns = joined.present >= joined.expected ? coordinator->plan.ready_timeout_ns : 0;
    int64_t patience_ns = coordinator->setup.config->expect_workers_max_wait_ns;
    if (patience_ns > 0 &&
        coordinator->awake_ns - coordinator->gathering_since_awake_ns >= patience_ns + extra_ns) {
        fail_for_missing(coordinator, ready);
    }
    return false;
}

void gathering_note_ready(struct coordinator *coordinator, const struct member *member)
{
    if (coordinator->setup.config->local_workers == 0 && coordinator->start_ns == NEVER_NS &&
        !coordinator_is_sequel(coordinator)) {
        struct attendance ready = count(coordinator, MEMBER_READY);
        coordinator_note(coordinator, "Worker %s is ready (%" PRId64 " of %" PRId64 " %s).",
                         member->heartbeat.name, ready.present, ready.expected, ready.of);
    }
}

int64_t coordinator_worker_count(const struct coordinator *coordinator)
{
    int64_t workers = 0;
    for (size_t i = 0; coordinator && i < coordinator->roster.count; i++) {
        workers += coordinator->roster.members[i]->state != MEMBER_GONE;
    }
    return workers;
}
