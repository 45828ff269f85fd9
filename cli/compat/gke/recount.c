#include "cli/compat/gke/recount.h"

#include <stdlib.h>

#include "worker/counting/text_counter.h"

/* The counter answers through a loop. This one is its own, since the master's has stopped by the
 * time that the last counts are awaited. */
struct gke_recount {
    struct loop *loop;
    struct timer end_of_turn;
    struct text_counter *counter;
    int64_t awaited;
    gke_recount_hook *on_sample;
    void *context;
};

struct reply_job {
    struct count_job job;
    struct gke_recount *recount;
    size_t model;
    struct gke_sample sample;
};

static void on_end_of_turn(struct timer *timer)
{
    loop_stop(CONTAINER_OF(timer, struct gke_recount, end_of_turn)->loop);
}

static void on_counted(struct count_job *job)
{
    struct reply_job *reply = CONTAINER_OF(job, struct reply_job, job);
    struct gke_recount *recount = reply->recount;
    if (job->tokens >= 0) {
        reply->sample.output_tokens = (double)job->tokens;
    }
    recount->on_sample(recount->context, reply->model, &reply->sample, job->tokens >= 0);
    buffer_free(&job->texts);
    free(reply);
    if (--recount->awaited == 0) {
        loop_stop(recount->loop);
    }
}

struct gke_recount *gke_recount_new(const struct plan *plan, gke_recount_hook *on_sample,
                                    void *context, struct error *error)
{
    struct gke_recount *recount = malloc(sizeof *recount);
    if (!recount) {
        error_out_of_memory(error);
        return NULL;
    }
    *recount = (struct gke_recount){.loop = loop_new(error),
                                    .end_of_turn.on_due = on_end_of_turn,
                                    .on_sample = on_sample,
                                    .context = context};
    if (recount->loop && !(recount->counter = thread_counter_new(recount->loop, plan))) {
        error_from_errno(error, "cannot prepare to count replies");
    }
    if (!recount->counter) {
        gke_recount_destroy(&recount);
    }
    return recount;
}

/* What still waits is handed over uncounted. */
static void stop_counting(struct gke_recount *recount)
{
    if (recount->counter) {
        recount->counter->destroy(recount->counter);
        recount->counter = NULL;
    }
}

void gke_recount_destroy(struct gke_recount **recount)
{
    if (*recount) {
        stop_counting(*recount);
        loop_destroy(&(*recount)->loop);
        free(*recount);
        *recount = NULL;
    }
}

bool gke_recount_submit(struct gke_recount *recount, size_t model, const struct gke_sample *sample,
                        struct span text)
{
    struct buffer copy = {0};
    buffer_append(&copy, text.data, text.size);
    struct reply_job *reply = copy.failed ? NULL : malloc(sizeof *reply);
    if (!reply) {
        buffer_free(&copy);
        return false;
    }
    *reply = (struct reply_job){{.texts = copy, .on_counted = on_counted}, recount, model, *sample};
    recount->awaited++;
    recount->counter->submit(recount->counter, &reply->job);
    return true;
}

void gke_recount_collect(struct gke_recount *recount)
{
    struct error unused;
    loop_arm(recount->loop, &recount->end_of_turn, 0);
    (void)loop_run(recount->loop, &unused); /* What it misses comes at the end. */
    loop_cancel(recount->loop, &recount->end_of_turn);
}

void gke_recount_finish(struct gke_recount *recount)
{
    struct error unused;
    if (recount->awaited > 0) {
        (void)loop_run(recount->loop, &unused); /* A failure shows as uncounted samples. */
    }
    stop_counting(recount);
}
