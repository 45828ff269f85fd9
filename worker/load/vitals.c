#include "worker/load/vitals.h"

#define PULSE_NS (25 * NS_PER_MS)
/* Over less, as when a few requests all go at once, CPU use would be that of the sends alone. */
#define SHORTEST_CPU_SPAN_NS NS_PER_S

static void note_stall(struct vitals *vitals, int64_t due_ns, int64_t now_ns)
{
    if (now_ns - due_ns <= SERIES_LATE_MS * NS_PER_MS) {
        return;
    }
    /* Each interval gets its own part, so that no window escapes a stall that began before it. */
    struct recorder *recorder = vitals->recorder;
    while (due_ns < now_ns) {
        int64_t interval = recorder_interval(recorder, due_ns);
        int64_t until_ns = min_i64(now_ns, recorder->start_ns + (interval + 1) * INTERVAL_NS);
        recorder_add(recorder, interval, SERIES_STALLED_MS, ns_to_ms(until_ns - due_ns));
        due_ns = until_ns;
    }
}

static int64_t cpu_wait_ns(const struct vitals *vitals)
{
    return vitals->read_cpu_wait_ns ? vitals->read_cpu_wait_ns() : 0;
}

static void on_pulse(struct timer *timer)
{
    struct vitals *vitals = CONTAINER_OF(timer, struct vitals, pulse);
    int64_t now_ns = loop_now_ns(vitals->loop);
    note_stall(vitals, timer->due_ns, now_ns);
    loop_arm(vitals->loop, timer, now_ns + PULSE_NS);
    if (vitals->draining && now_ns - vitals->since_ns >= SHORTEST_CPU_SPAN_NS) {
        vitals_cpu_percent(vitals);
        vitals->cpu_is_final = true;
    }
}

void vitals_start(struct vitals *vitals, int64_t due_ns)
{
    if (!vitals->pulse.on_due) {
        vitals->pulse.on_due = on_pulse;
        vitals->since_ns = loop_now_ns(vitals->loop);
        vitals->since_cpu_ns = vitals->read_cpu_ns();
        vitals->since_cpu_wait_ns = cpu_wait_ns(vitals);
        note_stall(vitals, due_ns, vitals->since_ns);
        loop_arm(vitals->loop, &vitals->pulse, vitals->since_ns + PULSE_NS);
    }
}

void vitals_stop(struct vitals *vitals)
{
    if (vitals->pulse.armed) {
        note_stall(vitals, vitals->pulse.due_ns, loop_now_ns(vitals->loop));
        vitals_cpu_percent(vitals);
        loop_cancel(vitals->loop, &vitals->pulse);
    }
}

double vitals_cpu_percent(struct vitals *vitals)
{
    int64_t elapsed_ns = loop_now_ns(vitals->loop) - vitals->since_ns;
    if (vitals->pulse.armed && !vitals->cpu_is_final && elapsed_ns > 0) {
        int64_t used_ns = vitals->read_cpu_ns() - vitals->since_cpu_ns;
        vitals->cpu_percent = 100 * (double)used_ns / (double)elapsed_ns;
        int64_t waited_ns = max_i64(cpu_wait_ns(vitals) - vitals->since_cpu_wait_ns, 0);
        vitals->cpu_wait_percent = 100 * (double)waited_ns / (double)elapsed_ns;
    }
    return vitals->cpu_percent;
}
