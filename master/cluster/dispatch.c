#include "master/cluster/dispatch.h"

#define LEAD_PER_LOCAL_WORKER_NS (25 * NS_PER_MS)

int64_t dispatch_first_lead_ns(const struct plan *plan, int64_t local_workers)
{
    /* Those two are loaded when the start is announced. */
    bool is_quick = local_workers > 0 && !plan->script && plan->tokenizer.size == 0;
    return is_quick ? min_i64(local_workers * LEAD_PER_LOCAL_WORKER_NS, DISPATCH_LEAD_NS)
                    : DISPATCH_LEAD_NS;
}

bool dispatch_is_stale(const struct roster *roster)
{
    for (size_t i = 0; i < roster->count; i++) {
        const struct member *member = roster->members[i];
        if (member->has_part != member_is_available(member, MEMBER_RUNNING)) {
            return true;
        }
    }
    return false;
}

int64_t dispatch_earliest_change_ns(const struct roster *roster, int64_t now_ns)
{
    int64_t earliest_ns = max_i64(now_ns + DISPATCH_LEAD_NS, 0);
    for (size_t i = 0; i < roster->count; i++) {
        earliest_ns = max_i64(earliest_ns, roster->members[i]->lease_until_ns);
    }
    return earliest_ns;
}

bool dispatch_divide(struct roster *roster, int64_t from_ns, struct pace pace)
{
    int64_t workers = roster_count_available(roster, MEMBER_RUNNING);
    int64_t rank = 0;
    for (size_t i = 0; i < roster->count; i++) {
        struct member *member = roster->members[i];
        bool had_part = member->has_part;
        member->has_part = member_is_available(member, MEMBER_RUNNING);
        struct share share = {.from_ns = from_ns, .pace = pace};
        if (member->has_part) {
            share = (struct share){from_ns, rank++, workers, pace};
        }
        /* One that may return must know every pace, or it would lose its place in the schedule. */
        bool lacks_pace = pace.from_ns == from_ns && member_took_part(member) &&
                          member->state == MEMBER_RUNNING && !member->heartbeat.leaving;
        if ((had_part || member->has_part || lacks_pace) &&
            !share_list_add(&member->shares, share)) {
            return false;
        }
    }
    return true;
}

void dispatch_review_ceilings(struct roster *roster, const struct ceiling_review *review)
{
    int64_t unclaimed = review->users;
    for (size_t i = 0; i < roster->count; i++) {
        struct member *member = roster->members[i];
        int64_t part = share_users(share_list_at(&member->shares, review->now_ns), review->users);
        bool is_there =
            member->state == MEMBER_RUNNING && member->heard_ns >= review->heard_since_ns;
        member->user_ceiling = min_i64(member->user_ceiling, part);
        unclaimed -= max_i64(member->user_ceiling, is_there ? member->heartbeat.claimed_users : 0);
    }
    for (size_t i = 0; i < roster->count; i++) {
        struct member *member = roster->members[i];
        int64_t part = share_users(share_list_at(&member->shares, review->now_ns), review->users);
        int64_t held = max_i64(member->user_ceiling, member->heartbeat.claimed_users);
        int64_t added = min_i64(max_i64(part - held, 0), max_i64(unclaimed, 0));
        int64_t ceiling = min_i64(held + added, part);
        unclaimed -= added;
        if (ceiling > member->user_ceiling) {
            member->user_ceiling = ceiling;
            review->on_raised(review->context, member);
        }
    }
}

void dispatch_write_orders(struct member *member, int64_t lease_until_ns, struct orders *orders)
{
    int64_t total = (int64_t)member->shares.count;
    orders->first_share = min_i64(member->heartbeat.shares_known, total);
    orders->share_count = min_i64(total - orders->first_share, ORDERS_MAX_SHARES);
    for (int64_t i = 0; i < orders->share_count; i++) {
        orders->shares[i] = member->shares.items[orders->first_share + i];
    }
    if (orders->first_share + orders->share_count == total) {
        /* Renewing for a silent worker would only delay the next division. */
        if (member->contact == CONTACT_GOOD) {
            member->lease_until_ns = max_i64(member->lease_until_ns, lease_until_ns);
        }
        orders->lease_until_ns = member->lease_until_ns;
    }
}

static int64_t part_end_ns(const struct member *member)
{
    const struct share_list *shares = &member->shares;
    int64_t end_ns = shares->count > 0 ? NEVER_NS : 0;
    for (size_t i = shares->count; i > 0 && shares->items[i - 1].workers == 0; i--) {
        end_ns = shares->items[i - 1].from_ns;
    }
    return end_ns;
}

int64_t dispatch_staffed_until_ns(const struct roster *roster)
{
    int64_t until_ns = 0;
    for (size_t i = 0; i < roster->count; i++) {
        until_ns = max_i64(until_ns, part_end_ns(roster->members[i]));
    }
    return until_ns;
}

static int64_t next_staffed_ns(const struct roster *roster, int64_t from_ns)
{
    int64_t next_ns = NEVER_NS;
    for (size_t i = 0; i < roster->count && next_ns > from_ns; i++) {
        const struct share_list *shares = &roster->members[i]->shares;
        bool has_part = share_list_at(shares, from_ns).workers > 0;
        next_ns = min_i64(next_ns, has_part ? from_ns : share_list_next_change_ns(shares, from_ns));
    }
    return next_ns;
}

int64_t dispatch_longest_vacancy_ns(const struct roster *roster, int64_t users, int64_t until_ns)
{
    int64_t longest_ns = 0;
    for (size_t i = 0; i < roster->count; i++) {
        const struct member *member = roster->members[i];
        if (member->state == MEMBER_FINISHED && (users == 0 || member_users(member, users) > 0)) {
            int64_t owed_until_ns = min_i64(part_end_ns(member), until_ns);
            longest_ns = max_i64(longest_ns, owed_until_ns - member->record.through_ns);
        }
        for (size_t j = 0; j < member->shares.count; j++) {
            struct share share = member->shares.items[j];
            if (share.workers == 0) {
                int64_t vacant_until_ns = min_i64(next_staffed_ns(roster, share.from_ns), until_ns);
                longest_ns = max_i64(longest_ns, vacant_until_ns - share.from_ns);
            }
        }
    }
    return longest_ns;
}
