#include <inttypes.h>
#include <stdio.h>

#include "master/cluster/dispatch.h"
#include "master/coordinator_inside.h"

/* A report cannot be from the future, but clocks may differ a little. */
#define MAX_CLOCK_LEAD_NS (60 * NS_PER_S)

static int64_t now_ns(const struct coordinator *coordinator)
{
    return loop_now_ns(coordinator->setup.loop);
}

static void send_message(struct coordinator *coordinator, struct span peer, struct message *message)
{
    if (message_write(message, &coordinator->scratch)) {
        coordinator->setup.send(coordinator->setup.context, peer,
                                buffer_span(&coordinator->scratch));
    }
}

static void refuse(struct coordinator *coordinator, struct span peer, int64_t run_id)
{
    struct message message = {.type = MESSAGE_REFUSAL, .run_id = run_id};
    send_message(coordinator, peer, &message);
}

static void send_chunks(struct coordinator *coordinator, struct member *member)
{
    struct message message = {.type = MESSAGE_CHUNK, .run_id = coordinator->setup.run_id};
    while (channel_next_chunk(&member->channel, now_ns(coordinator), &message.chunk)) {
        send_message(coordinator, buffer_span(&member->peer), &message);
    }
}

void inbox_send_orders(struct coordinator *coordinator, struct member *member)
{
    struct message message = {.type = MESSAGE_ORDERS, .run_id = coordinator->setup.run_id};
    message.orders = (struct orders){
        .echo_ns = member->heartbeat.sent_ns,
        .master_ns = now_ns(coordinator),
        .start_ns = member_took_part(member) ? coordinator->start_ns : NEVER_NS,
        .stop_ns = coordinator->stop_ns,
        .cutoff_ns = coordinator->cutoff_ns,
        .user_ceiling = coordinator_has_ceilings(coordinator) ? member->user_ceiling : NO_CEILING,
        .grant = member->indexes.grant,
        .indexes_scarce = coordinator->pool.scarce,
        .dismissed = coordinator->ended || member->state >= MEMBER_FINISHED,
        .sequel = coordinator->setup.interlude ? SEQUEL_FOLLOWS : SEQUEL_NONE,
    };
    if (member->state == MEMBER_RUNNING && member_took_part(member)) {
        int64_t until_ns = max_i64(coordinator_run_ns(coordinator), 0) + coordinator->plan.lease_ns;
        dispatch_write_orders(member, until_ns, &message.orders);
    }
    send_message(coordinator, buffer_span(&member->peer), &message);
}

void inbox_broadcast_orders(struct coordinator *coordinator)
{
    for (size_t i = 0; i < coordinator->roster.count; i++) {
        if (coordinator->roster.members[i]->state != MEMBER_GONE) {
            inbox_send_orders(coordinator, coordinator->roster.members[i]);
        }
    }
}

void inbox_post(struct coordinator *coordinator, struct member *member, struct parcel *parcel)
{
    if (parcel_write(parcel, coordinator->catalog, &coordinator->scratch)) {
        channel_post(&member->channel, buffer_span(&coordinator->scratch));
    } else {
        coordinator_fail_for_memory(coordinator);
    }
}

static void post_plan(struct coordinator *coordinator, struct member *member)
{
    const struct master_config *config = coordinator->setup.config;
    int64_t workers =
        max_i64(config->expect_workers, config->expect_hosts * member->heartbeat.processes);
    struct parcel parcel = {
        .type = PARCEL_PLAN,
        .assignment = {coordinator->plan, workers, config->local_workers},
    };
    inbox_post(coordinator, member, &parcel);
}

static void serve_indexes(struct coordinator *coordinator, struct member *asker)
{
    struct index_pool *pool = &coordinator->pool;
    if (asker->heartbeat.ask.number == asker->indexes.grant.number) {
        return;
    }
    bool was_scarce = pool->scarce;
    if (!index_pool_take_ask(pool, &asker->indexes, &asker->heartbeat.ask)) {
        coordinator_fail_for_memory(coordinator);
        return;
    }
    int64_t workers = roster_count_available(&coordinator->roster, MEMBER_RUNNING);
    index_pool_serve(pool, &asker->indexes, workers);
    /* Those kept waiting can be served from what has come back. */
    for (size_t i = 0; pool->scarce && pool->count > 0 && i < coordinator->roster.count; i++) {
        struct member *member = coordinator->roster.members[i];
        if (member_is_available(member, MEMBER_RUNNING) &&
            index_pool_serve(pool, &member->indexes, workers)) {
            inbox_send_orders(coordinator, member);
        }
    }
    if (pool->scarce != was_scarce) {
        inbox_broadcast_orders(coordinator);
    }
}

static void take_heartbeat(struct coordinator *coordinator, struct member *member,
                           const struct heartbeat *heartbeat)
{
    if (heartbeat->sent_ns < member->heartbeat.sent_ns) {
        return;
    }
    bool begins_to_leave = heartbeat->leaving && !member->heartbeat.leaving;
    bool ran_out = heartbeat->out_of_work && coordinator->plan.num_requests > 0 &&
                   (!member->heartbeat.out_of_work || coordinator->pool.count == 0);
    bool lets_users_go = heartbeat->claimed_users < member->heartbeat.claimed_users;
    member->heartbeat = *heartbeat;
    if (begins_to_leave && member->state == MEMBER_RUNNING) {
        coordinator_announce(coordinator, member, CHANGE_LEFT, "is leaving");
    } else if (begins_to_leave && member->state < MEMBER_RUNNING) {
        member->state = MEMBER_GONE;
        coordinator_note(coordinator, "Worker %s left.", heartbeat->name);
    }
    if (begins_to_leave || ran_out || lets_users_go) {
        coordinator_review_soon(coordinator);
    }
    if (member->state == MEMBER_RUNNING) {
        serve_indexes(coordinator, member);
    }
    inbox_send_orders(coordinator, member);
    send_chunks(coordinator, member);
}

static void take_failure(struct coordinator *coordinator, struct member *member,
                         enum exit_code code, const char *cause)
{
    const char *name = member->heartbeat.name;
    member->state = MEMBER_GONE;
    coordinator_review_soon(coordinator);
    if (coordinator->start_ns < NEVER_NS) {
        char how[sizeof(struct error) + 16];
        snprintf(how, sizeof how, "failed: %s", cause);
        coordinator_announce(coordinator, member, CHANGE_FAILED, how);
    } else if (coordinator->setup.config->local_workers > 0) {
        error_set(&coordinator->error, "%s", cause);
        coordinator_fail(coordinator, code);
    } else {
        error_set(&coordinator->error, "worker %s: %s", name, cause);
        coordinator_fail(coordinator, code);
    }
}

static bool is_same_scale(const plan_scale *a, const plan_scale *b)
{
    return a->sizing == b->sizing && a->word_tokens == b->word_tokens &&
           a->opening_tokens == b->opening_tokens && a->closing_tokens == b->closing_tokens &&
           a->special_tokens == b->special_tokens;
}

/* The first to be ready decides what the plan left open, so that all send the same requests. */
static void take_ready(struct coordinator *coordinator, struct member *member,
                       struct parcel *parcel)
{
    struct plan *plan = &coordinator->plan;
    const char *model = parcel->ready.model;
    const char *provider = parcel->ready.provider;
    if (plan->models.count == 0) {
        coordinator->found_model = parcel->ready.model;
        plan->models = (struct text_list){.items = &coordinator->found_model, .count = 1};
        parcel->ready.model = NULL;
    }
    if (!plan->provider) {
        plan->provider = coordinator->found_provider = parcel->ready.provider;
        parcel->ready.provider = NULL;
    }
    const plan_scale *scale = &parcel->ready.scale;
    if (plan->calibration != CALIBRATION_OFF) {
        coordinator->prelude.wanted_calibration = plan->calibration > CALIBRATION_IF_FREE;
        plan->calibration = CALIBRATION_OFF;
        plan->scale = *scale;
    }
    if (!is_same_scale(scale, &plan->scale) || strcmp(model, plan->models.items[0]) != 0 ||
        strcmp(provider, plan->provider) != 0) {
        post_plan(coordinator, member);
        return;
    }
    member->state = MEMBER_READY;
    member->quota = parcel->ready.quota;
    coordinator_review_soon(coordinator);
    gathering_note_ready(coordinator, member);
}

static bool is_plausible(const struct coordinator *coordinator, const struct member *member,
                         const struct report *report)
{
    const struct interval_list *intervals = &report->intervals;
    int64_t latest_ns = coordinator_run_ns(coordinator) + MAX_CLOCK_LEAD_NS;
    return report->sequence == member->record.reports && report->through_ns <= latest_ns &&
           report->last_send_ns <= latest_ns && report->last_end_ns <= latest_ns &&
           (intervals->count == 0 ||
            intervals->items[intervals->count - 1].number <= interval_of(latest_ns));
}

static bool take_parcel(struct coordinator *coordinator, struct member *member,
                        struct parcel *parcel)
{
    if (parcel->type == PARCEL_FAILURE) {
        take_failure(coordinator, member, (enum exit_code)parcel->failure.exit_code,
                     parcel->failure.error.message);
    } else if (parcel->type == PARCEL_READY && member->state == MEMBER_PREPARING) {
        take_ready(coordinator, member, parcel);
    } else if (parcel->type == PARCEL_WAITING) {
        prelude_take_waiting(coordinator, &parcel->news.cause);
    } else if (parcel->type == PARCEL_ERRAND_DONE && member->is_on_errand) {
        prelude_take_outcome(coordinator, member, &parcel->news);
    } else if (parcel->type == PARCEL_REPORT && member->state == MEMBER_RUNNING &&
               is_plausible(coordinator, member, &parcel->report)) {
        if (parcel->report.responses.count > 0 && coordinator->setup.on_responses) {
            coordinator->setup.on_responses(coordinator->setup.context, &parcel->report.responses,
                                            parcel->report.omitted_responses);
        }
        if (!tally_add_report(&coordinator->tally, member, &parcel->report)) {
            coordinator_fail_for_memory(coordinator);
            return true;
        }
        if (coordinator->setup.on_report) {
            coordinator->setup.on_report(coordinator->setup.context, member->heartbeat.name,
                                         &parcel->report);
        }
        if (parcel->report.final) {
            member->state = MEMBER_FINISHED;
            coordinator_review_soon(coordinator);
        }
    } else {
        return false;
    }
    return true;
}

static void take_chunk(struct coordinator *coordinator, struct member *member,
                       const struct chunk *chunk)
{
    channel_receive(&member->channel, chunk, now_ns(coordinator));
    struct span bytes;
    bool understood = true;
    while (understood && channel_next_parcel(&member->channel, &bytes)) {
        if (member->state < MEMBER_FINISHED && !coordinator->ended) {
            struct parcel parcel;
            understood = parcel_read(bytes, coordinator->catalog, &parcel) &&
                         take_parcel(coordinator, member, &parcel);
            parcel_free(&parcel);
        }
    }
    /* Its figures would have a hole from here on. */
    if ((!understood || member->channel.broken) && member->state < MEMBER_FINISHED) {
        coordinator->refused_messages++;
        take_failure(coordinator, member, EXIT_CODE_COULD_NOT_START,
                     "it sent something that the master cannot read; run the same release on both");
    }
    send_chunks(coordinator, member);
}

static void count_refused(struct coordinator *coordinator, struct span peer,
                          enum message_status status, int64_t version)
{
    if (status == MESSAGE_OTHER_VERSION) {
        refuse(coordinator, peer, 0);
    }
    if (coordinator->refused_messages++ > 0) {
        return;
    }
    if (status == MESSAGE_OTHER_VERSION) {
        coordinator_note(coordinator,
                         "Refused a worker of protocol version %" PRId64 "; this master speaks %d.",
                         version, PROTOCOL_VERSION);
    } else {
        coordinator_note(coordinator, "Refused a malformed message.");
    }
}

void coordinator_receive(struct coordinator *coordinator, struct span peer, struct span bytes)
{
    struct message message;
    enum message_status status = message_read(bytes, &message);
    if (status != MESSAGE_VALID ||
        (message.type != MESSAGE_HEARTBEAT && message.type != MESSAGE_CHUNK)) {
        count_refused(coordinator, peer, status, message.version);
        return;
    }
    if (message.type == MESSAGE_HEARTBEAT &&
        message.heartbeat.served_run_id == coordinator->setup.run_id) {
        return; /* It waits for the next master. */
    }
    bool is_ours = message.run_id == 0 || message.run_id == coordinator->setup.run_id;
    struct member *member = is_ours ? roster_find(&coordinator->roster, peer) : NULL;
    if (!member && is_ours && message.type == MESSAGE_HEARTBEAT && !coordinator->ended) {
        member = roster_add(&coordinator->roster, peer);
        if (member) {
            member->heartbeat.processes = message.heartbeat.processes;
            post_plan(coordinator, member);
        }
    }
    if (!member) {
        refuse(coordinator, peer, message.run_id);
        return;
    }
    member->heard_ns = coordinator_awake_ns(coordinator);
    if (member->contact != CONTACT_GOOD) {
        member->contact = CONTACT_GOOD;
        coordinator_review_soon(coordinator);
        if (member->state == MEMBER_RUNNING) {
            coordinator_announce(coordinator, member, CHANGE_RETURNED, "is back");
        }
    }
    if (message.type == MESSAGE_HEARTBEAT) {
        take_heartbeat(coordinator, member, &message.heartbeat);
    } else {
        take_chunk(coordinator, member, &message.chunk);
    }
}

void coordinator_worker_ended(struct coordinator *coordinator, const char *name, const char *how)
{
    struct member *member = roster_find_by_name(&coordinator->roster, name);
    if (coordinator->ended || (member && member->state == MEMBER_FINISHED)) {
        return;
    }
    if (coordinator->start_ns == NEVER_NS) {
        error_set(&coordinator->error, "worker %s %s before the start", name, how);
        coordinator_fail(coordinator, EXIT_CODE_COULD_NOT_START);
    } else if (member && member->state != MEMBER_GONE) {
        member->state = MEMBER_GONE;
        coordinator_announce(coordinator, member, CHANGE_FAILED, how);
        coordinator_review_soon(coordinator);
    }
}

void coordinator_host_failed(struct coordinator *coordinator, const struct error *cause)
{
    if (coordinator->ended) {
        return;
    }
    if (coordinator->start_ns == NEVER_NS) {
        coordinator->error = *cause;
        coordinator_fail(coordinator, EXIT_CODE_COULD_NOT_START);
    } else {
        coordinator_note(coordinator, "%s", cause->message);
    }
}
