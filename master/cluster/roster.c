#include "master/cluster/roster.h"

#include <stdlib.h>

#include "master/master_config.h"

static void member_destroy(struct member *member)
{
    buffer_free(&member->peer);
    channel_free(&member->channel);
    share_list_free(&member->shares);
    free(member);
}

void roster_free(struct roster *roster)
{
    for (size_t i = 0; i < roster->count; i++) {
        member_destroy(roster->members[i]);
    }
    free(roster->members);
    *roster = (struct roster){0};
}

struct member *roster_find(const struct roster *roster, struct span peer)
{
    for (size_t i = 0; i < roster->count; i++) {
        if (span_equals(buffer_span(&roster->members[i]->peer), peer)) {
            return roster->members[i];
        }
    }
    return NULL;
}

struct member *roster_find_by_name(const struct roster *roster, const char *name)
{
    for (size_t i = 0; i < roster->count; i++) {
        if (strcmp(roster->members[i]->heartbeat.name, name) == 0) {
            return roster->members[i];
        }
    }
    return NULL;
}

struct member *roster_add(struct roster *roster, struct span peer)
{
    bool has_room = roster->count < MASTER_MAX_WORKERS &&
                    array_reserve(&roster->members, &roster->capacity, roster->count + 1,
                                  sizeof(struct member *));
    struct member *member = has_room ? calloc(1, sizeof *member) : NULL;
    if (!member) {
        return NULL;
    }
    buffer_append(&member->peer, peer.data, peer.size);
    if (member->peer.failed) {
        member_destroy(member);
        return NULL;
    }
    member->record.warm_ns = NEVER_NS;
    roster->members[roster->count++] = member;
    return member;
}

bool member_is_available(const struct member *member, enum member_state state)
{
    return member->state == state && member->contact == CONTACT_GOOD && !member->heartbeat.leaving;
}

int64_t roster_count_available(const struct roster *roster, enum member_state state)
{
    int64_t count = 0;
    for (size_t i = 0; i < roster->count; i++) {
        count += member_is_available(roster->members[i], state);
    }
    return count;
}

int64_t roster_count_hosts(const struct roster *roster, enum member_state from,
                           enum member_state to)
{
    double hosts = 1e-9; /* so that three thirds make one */
    for (size_t i = 0; i < roster->count; i++) {
        const struct member *member = roster->members[i];
        if (member->state >= from && member->state <= to &&
            member_is_available(member, member->state)) {
            hosts += 1 / (double)max_i64(member->heartbeat.processes, 1);
        }
    }
    return (int64_t)hosts;
}

bool member_took_part(const struct member *member)
{
    return member->shares.count > 0;
}

int64_t member_users(const struct member *member, int64_t users)
{
    for (size_t i = member->shares.count; i > 0; i--) {
        if (member->shares.items[i - 1].workers > 0) {
            return share_of_run_users(member->shares.items[i - 1], users);
        }
    }
    return 0;
}
