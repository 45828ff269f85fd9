#include "common/base/loop.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "common/base/clock.h"

/* Small batches keep reads from holding up sends, and sends from holding up reads. */
#define EVENTS_PER_TURN 64
#define TIMERS_PER_TURN 64

struct loop {
    int epoll_fd;  /* -1 in a manual loop */
    int urgent_fd; /* has the urgent watches a second time */
    struct watch alarm;
    int64_t alarm_ns;
    struct timer *earliest; /* root of a pairing heap */
    int64_t turn_ns;
    bool stopping;
    int ready_count;
    struct epoll_event ready[EVENTS_PER_TURN];
};

static struct timer *heap_join(struct timer *a, struct timer *b)
{
    if (!a || !b) {
        return a ? a : b;
    }
    struct timer *parent = b->due_ns < a->due_ns ? b : a;
    struct timer *child = parent == a ? b : a;
    child->next = parent->child;
    child->previous = parent;
    if (parent->child) {
        parent->child->previous = child;
    }
    parent->child = child;
    return parent;
}

static struct timer *take_sibling(struct timer **siblings)
{
    struct timer *first = *siblings;
    if (first) {
        *siblings = first->next;
        first->next = first->previous = NULL;
    }
    return first;
}

static struct timer *heap_join_siblings(struct timer *siblings)
{
    struct timer *pairs = NULL;
    while (siblings) {
        struct timer *first = take_sibling(&siblings);
        struct timer *pair = heap_join(first, take_sibling(&siblings));
        pair->next = pairs;
        pairs = pair;
    }
    struct timer *root = NULL;
    while (pairs) {
        root = heap_join(root, take_sibling(&pairs));
    }
    return root;
}

void loop_cancel(struct loop *loop, struct timer *timer)
{
    if (!timer->armed) {
        return;
    }
    if (timer == loop->earliest) {
        loop->earliest = NULL;
    } else if (timer->previous->child == timer) {
        timer->previous->child = timer->next;
    } else {
        timer->previous->next = timer->next;
    }
    if (timer->next) {
        timer->next->previous = timer->previous;
    }
    loop->earliest = heap_join(loop->earliest, heap_join_siblings(timer->child));
    timer->child = timer->next = timer->previous = NULL;
    timer->armed = false;
}

void loop_arm(struct loop *loop, struct timer *timer, int64_t due_ns)
{
    loop_cancel(loop, timer);
    /* Half, so that NEVER_NS still means never after a clock offset was taken from it. */
    if (due_ns < NEVER_NS / 2) {
        timer->due_ns = max_i64(due_ns, loop->turn_ns + 1);
        timer->armed = true;
        loop->earliest = heap_join(loop->earliest, timer);
    }
}

static bool fire_one_timer(struct loop *loop)
{
    struct timer *timer = loop->earliest;
    if (!timer || timer->due_ns > loop->turn_ns) {
        return false;
    }
    loop_cancel(loop, timer);
    timer->on_due(timer);
    return true;
}

/* The alarm is edge-triggered, so it needs no read: waking the loop was its whole job. */
static void on_alarm(struct watch *watch, uint32_t epoll_events)
{
    (void)epoll_events;
    CONTAINER_OF(watch, struct loop, alarm)->alarm_ns = NEVER_NS;
}

struct loop *loop_new_manual(int64_t now_ns)
{
    struct loop *loop = calloc(1, sizeof *loop);
    if (loop) {
        loop->epoll_fd = loop->urgent_fd = -1;
        loop->alarm = (struct watch){.fd = -1, .on_ready = on_alarm};
        loop->alarm_ns = NEVER_NS;
        loop->turn_ns = now_ns;
    }
    return loop;
}

struct loop *loop_new(struct error *error)
{
    struct loop *loop = loop_new_manual(clock_monotonic_ns());
    if (!loop) {
        error_out_of_memory(error);
        return NULL;
    }
    loop->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    loop->urgent_fd = epoll_create1(EPOLL_CLOEXEC);
    loop->alarm.fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (loop->epoll_fd < 0 || loop->urgent_fd < 0 || loop->alarm.fd < 0 ||
        !loop_watch(loop, &loop->alarm, EPOLLIN | EPOLLET)) {
        error_from_errno(error, "cannot make an event loop");
        loop_destroy(&loop);
    }
    return loop;
}

void loop_destroy(struct loop **loop)
{
    if (!*loop) {
        return;
    }
    int fds[] = {(*loop)->alarm.fd, (*loop)->urgent_fd, (*loop)->epoll_fd};
    for (size_t i = 0; i < COUNT_OF(fds); i++) {
        if (fds[i] >= 0) {
            close(fds[i]);
        }
    }
    free(*loop);
    *loop = NULL;
}

int64_t loop_now_ns(const struct loop *loop)
{
    return loop->epoll_fd < 0 ? loop->turn_ns : clock_monotonic_ns();
}

int64_t loop_next_due_ns(const struct loop *loop)
{
    return loop->earliest ? loop->earliest->due_ns : NEVER_NS;
}

void loop_skip(struct loop *loop, int64_t until_ns)
{
    loop->turn_ns = max_i64(loop->turn_ns, until_ns);
}

void loop_advance(struct loop *loop, int64_t until_ns)
{
    while (loop->earliest && loop->earliest->due_ns <= until_ns) {
        loop_skip(loop, loop->earliest->due_ns);
        fire_one_timer(loop);
    }
    loop_skip(loop, until_ns);
}

bool loop_watch(struct loop *loop, struct watch *watch, uint32_t epoll_events)
{
    struct epoll_event event = {.events = epoll_events, .data.ptr = watch};
    int operation = watch->registered ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
    if (epoll_ctl(loop->epoll_fd, operation, watch->fd, &event) != 0 ||
        (watch->urgent && epoll_ctl(loop->urgent_fd, operation, watch->fd, &event) != 0)) {
        return false;
    }
    watch->registered = true;
    watch->epoll_events = epoll_events;
    return true;
}

void loop_set_urgent(struct loop *loop, struct watch *watch, bool urgent)
{
    if (watch->registered && urgent != watch->urgent) {
        struct epoll_event event = {.events = watch->epoll_events, .data.ptr = watch};
        int operation = urgent ? EPOLL_CTL_ADD : EPOLL_CTL_DEL;
        watch->urgent = epoll_ctl(loop->urgent_fd, operation, watch->fd, &event) == 0 && urgent;
    }
}

void loop_unwatch(struct loop *loop, struct watch *watch)
{
    if (!watch->registered) {
        return;
    }
    loop_set_urgent(loop, watch, false);
    /* Fails only if the descriptor is closed already, which has removed it. */
    (void)epoll_ctl(loop->epoll_fd, EPOLL_CTL_DEL, watch->fd, NULL);
    watch->registered = false;
    for (int i = 0; i < loop->ready_count; i++) {
        if (loop->ready[i].data.ptr == watch) {
            loop->ready[i].data.ptr = NULL;
        }
    }
}

static bool wait_for_events(struct loop *loop, int64_t now_ns)
{
    int64_t due_ns = loop_next_due_ns(loop);
    bool overdue = due_ns <= now_ns;
    /* An alarm that is set too early is left alone: a spare wake-up is cheaper than resetting it
     * whenever a timer moves. */
    if (!overdue && due_ns < loop->alarm_ns) {
        struct itimerspec at = {.it_value = {due_ns / NS_PER_S, due_ns % NS_PER_S}};
        if (timerfd_settime(loop->alarm.fd, TFD_TIMER_ABSTIME, &at, NULL) != 0) {
            return false;
        }
        loop->alarm_ns = due_ns;
    }
    int count = epoll_wait(loop->epoll_fd, loop->ready, EVENTS_PER_TURN, overdue ? 0 : -1);
    loop->ready_count = count > 0 ? count : 0;
    return count >= 0 || errno == EINTR;
}

static void call_ready_watches(struct loop *loop)
{
    for (int i = 0; i < loop->ready_count; i++) {
        struct watch *watch = loop->ready[i].data.ptr;
        if (watch) {
            watch->on_ready(watch, loop->ready[i].events);
        }
    }
    loop->ready_count = 0;
}

bool loop_run(struct loop *loop, struct error *error)
{
    for (int64_t now_ns = clock_monotonic_ns(); !loop->stopping;) {
        if (!wait_for_events(loop, now_ns)) {
            return error_from_errno(error, "cannot wait for events");
        }
        bool is_behind = loop->ready_count == EVENTS_PER_TURN;
        call_ready_watches(loop);
        if (is_behind) {
            /* On failure they still get their ordinary turn. */
            loop->ready_count = epoll_wait(loop->urgent_fd, loop->ready, EVENTS_PER_TURN, 0);
            call_ready_watches(loop);
        }
        loop->turn_ns = clock_monotonic_ns();
        int fired = 0;
        while (fired < TIMERS_PER_TURN && fire_one_timer(loop)) {
            fired++;
        }
        now_ns = fired > 0 ? clock_monotonic_ns() : loop->turn_ns;
    }
    loop->stopping = false;
    return true;
}

void loop_stop(struct loop *loop)
{
    loop->stopping = true;
}
