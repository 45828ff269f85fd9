#include "worker/users/llm_user.h"

#include <stdlib.h>

#include "worker/request/llm_call.h"
#include "worker/users/conversation.h"
#include "worker/workload/lengths.h"

struct llm_user {
    struct user base;
    struct llm_user_class *class;
    struct llm_call call;
    enum failure_kind last_failure;

    struct task task;
    int64_t turn; /* the next to be sent */
    int64_t turns;
    struct conversation conversation;
    struct timer thinking;
};

static void send_turn(struct llm_user *user)
{
    struct request_content content;
    bool ok = workload_task(user->class->workload, user->task.index, user->task.lane, user->turn,
                            &content);
    user->turns = content.turns;
    if (user->turns > 1) {
        conversation_say(&user->conversation, &content);
    }
    user->class->client->recorder->failed |= !ok || user->conversation.messages.failed;
    bool is_first = user->turn++ == 0;
    llm_call_start(&user->call, &content, is_first ? user->task.due_ns : NEVER_NS,
                   is_first ? user->task.released_ns : NEVER_NS);
}

static void skip_the_rest(struct llm_user *user)
{
    struct llm_client *client = user->class->client;
    for (; user->turn < user->turns; user->turn++) {
        struct booking booking = llm_client_booking(client, user->call.model, user->turn);
        booking_add(&booking, recorder_interval(client->recorder, loop_now_ns(client->loop)),
                    SERIES_SKIPPED_TURNS, 1);
    }
    loop_cancel(client->loop, &user->thinking);
    conversation_free(&user->conversation);
}

static void finish_task(struct llm_user *user)
{
    skip_the_rest(user);
    user_finish_task(&user->base);
}

static bool may_go_on(const struct llm_user *user)
{
    return user->turn < user->turns && user->last_failure == FAILURE_NONE &&
           user_may_go_on(&user->base);
}

static void on_thought(struct timer *timer)
{
    struct llm_user *user = CONTAINER_OF(timer, struct llm_user, thinking);
    if (may_go_on(user)) {
        send_turn(user);
    } else {
        finish_task(user);
    }
}

static void on_output(struct llm_call *call, const struct output *output)
{
    struct llm_user *user = CONTAINER_OF(call, struct llm_user, call);
    if (user->turn < user->turns) {
        conversation_hear(&user->conversation, output);
    }
}

static void on_call_done(struct llm_call *call, enum failure_kind failure)
{
    struct llm_user *user = CONTAINER_OF(call, struct llm_user, call);
    const struct plan *plan = user->class->workload->plan;
    struct loop *loop = user->class->client->loop;
    user->last_failure = failure;
    if (failure == FAILURE_NONE) {
        user_succeed(&user->base);
    }
    if (may_go_on(user)) {
        int64_t next = workload_request_number(
            plan, &(struct request_content){.index = user->task.index, .turn = user->turn});
        loop_arm(loop, &user->thinking, loop_now_ns(loop) + think_time_for(plan, next));
    } else {
        finish_task(user);
    }
}

static struct user *start(struct user_class *base, size_t kind)
{
    (void)kind;
    struct llm_user *user = calloc(1, sizeof *user);
    if (!user) {
        return NULL;
    }
    user->class = CONTAINER_OF(base, struct llm_user_class, base);
    user->thinking.on_due = on_thought;
    llm_call_init(&user->call, user->class->client, on_call_done);
    user->call.on_output = on_output;
    return &user->base;
}

static void do_task(struct user *base, const struct task *task)
{
    struct llm_user *user = CONTAINER_OF(base, struct llm_user, base);
    user->task = *task;
    user->turn = 0;
    send_turn(user);
}

static void wake(struct user *base)
{
    struct llm_user *user = CONTAINER_OF(base, struct llm_user, base);
    if (user->thinking.armed) {
        loop_arm(user->class->client->loop, &user->thinking, 0);
    }
}

static int64_t wait_ns(struct user *base)
{
    return failure_rest_ns(CONTAINER_OF(base, struct llm_user, base)->last_failure);
}

static void stop(struct user *base)
{
    struct llm_user *user = CONTAINER_OF(base, struct llm_user, base);
    llm_call_free(&user->call);
    skip_the_rest(user);
    free(user);
}

void llm_user_class_init(struct llm_user_class *class, struct llm_client *client,
                         struct workload *workload)
{
    static const struct user_kind only_kind = {.weight = 1};
    *class = (struct llm_user_class){
        .base = {.kinds = &only_kind,
                 .kind_count = 1,
                 .start = start,
                 .task = do_task,
                 .wake = wake,
                 .wait_ns = wait_ns,
                 .stop = stop},
        .client = client,
        .workload = workload,
    };
}
