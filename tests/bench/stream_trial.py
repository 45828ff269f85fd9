"""A trial of streams: whether the client held the load, and how true its figures are."""

import sys
import time
from collections import Counter
from dataclasses import dataclass, replace

from clients import Client
from loads import SETTLE_S, Streams
from rig import Rig, TrialError
from trial import BUSY_SERVER, Run, Start, Window, attempt, started

OVERTIME_S = 15
REPORTING_S = 60
RATE_TOLERANCE = 0.02
HOPELESS_SHARE = 0.6  # of the rate
PHASE_SLICES = 20
MOST_CROWDING = 3.0
# A busy server that is this many token gaps late is what limits the load.
MOST_SERVER_LATENESS = 0.25


@dataclass(frozen=True)
class StreamTrial(Window):
    """Errors are the client's figure minus the simulator's, over the same requests."""

    # Events that come in bunches are cheaper to read. This is the fullest phase over the mean.
    crowding: float
    schedule_error_p99_ms: float | None
    mean_prompt_tokens: float
    ttft_error_ms: float | None = None
    itl_error_ms: float | None = None
    itl_p99_error_ms: float | None = None
    send_lag_p99_ms: float | None = None
    # Why the window was not of the load asked for, so that its CPU and memory mean nothing.
    shortfall: str | None = None


class ServerLimit(TrialError):
    """No fault of the client's."""


def crowding(arrivals_s: list[float], load: Streams) -> float:
    phases = [arrival_s / load.gap_s % 1 for arrival_s in arrivals_s[-load.slots :]]
    slices = Counter(int(phase * PHASE_SLICES) for phase in phases)
    return max(slices.values()) * PHASE_SLICES / len(phases)


def schedule_error_p99_ms(arrivals_s: list[float], requests_per_s: float) -> float:
    """Lateness against the even schedule that the most punctual request was on."""
    offsets_s = sorted(at_s - index / requests_per_s for index, at_s in enumerate(arrivals_s))
    return 1000 * (offsets_s[(len(offsets_s) - 1) * 99 // 100] - offsets_s[0])


def check_server(run: Run, window: Window, load: Streams) -> None:
    late_ms = (run.server.stats()["ttft_ms"]["mean"] or 0) - 1000 * load.gap_s
    is_late = late_ms > MOST_SERVER_LATENESS * 1000 * load.gap_s
    if is_late and window.server_busy_share + window.server_waiting_share > BUSY_SERVER:
        raise ServerLimit(
            f"the server could not keep up ({window.server_busy_share:.0%} of its core, "
            f"first tokens {late_ms:.0f} ms late)"
        )


def rate_shortfall(
    client: Client, load: Streams, window: Window, arrivals_s: list[float]
) -> str | None:
    span_s = arrivals_s[-1] - arrivals_s[0]
    if span_s > (1 + RATE_TOLERANCE) * len(arrivals_s) / load.requests_per_s:
        return f"sent {len(arrivals_s) / span_s:,.1f} of {load.requests_per_s:,g} requests/s"
    # Random gaps leave the number of open streams to chance.
    chance = 0 if client.has_even_gaps else 3 / load.streams**0.5
    chance += client.unstreamed_share * 2
    if abs(window.events_per_s / load.events_per_s - 1) > RATE_TOLERANCE + chance:
        return f"got {window.events_per_s:,.0f} of {load.events_per_s:,} events/s"
    return None


def await_end(run: Run, load: Streams, first_arrival_s: float) -> None:
    limit_s = load.sending_s + load.request_s + OVERTIME_S
    left_s = first_arrival_s + limit_s - time.monotonic()
    served = run.wait(left_s, lambda: run.server.stats()["completed"] >= load.requests)
    if not served and run.process.poll() is None:
        done = run.server.stats()["completed"]
        raise TrialError(f"timed out: {done:,} of {load.requests:,} requests in {limit_s:.0f} s")
    if not run.wait(REPORTING_S, lambda: run.process.poll() is not None):
        raise TrialError(f"timed out: no result {REPORTING_S} s after the last reply")
    if run.process.returncode != 0 or not served:
        raise run.ended(f"after {run.server.stats()['completed']:,} requests")


def with_errors(trial: StreamTrial, run: Run, client: Client, load: Streams) -> StreamTrial:
    def minus(reported: float | None, true: float | None) -> float | None:
        return None if reported is None or true is None else reported - true

    try:
        report = client.report(run.server.folder)
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise TrialError(f"its result cannot be read ({error!r}): {run.last_words()}") from None
    truth = run.server.stats()
    if (report.ok, report.output_tokens) != (truth["requests"], truth["output_tokens"]):
        raise TrialError(
            f"counted {report.ok:,} requests and {report.output_tokens:,} tokens, "
            f"the simulator {truth['requests']:,} and {truth['output_tokens']:,}"
        )
    ttft_error_ms = report.ttft_mean_ms - truth["ttft_ms"]["mean"]
    itl_error_ms = minus(report.itl_mean_ms, truth["itl_ms"]["mean"])
    # The simulator counts events as it writes them, which is no count of those read this late.
    behind_ms = ttft_error_ms + max(0, (load.output_tokens - 1) * (itl_error_ms or 0))
    is_behind = behind_ms > RATE_TOLERANCE * 1000 * load.window_s
    return replace(
        trial,
        ttft_error_ms=ttft_error_ms,
        itl_error_ms=itl_error_ms,
        itl_p99_error_ms=minus(report.itl_p99_ms, truth["itl_ms"]["p99"]),
        send_lag_p99_ms=report.send_lag_p99_ms,
        shortfall=trial.shortfall or (f"read {behind_ms:,.0f} ms behind" if is_behind else None),
    )


def try_streams(rig: Rig, client: Client, load: Streams) -> StreamTrial:
    with started(rig, client, load, load.gap_s) as run:
        first_s = run.server.arrivals_s()[0]
        run.keep_going(first_s + load.request_s + SETTLE_S - time.monotonic())
        window = run.measure(load.window_s)
        check_server(run, window, load)
        if client.has_even_gaps and window.events_per_s < HOPELESS_SHARE * load.events_per_s:
            raise TrialError(f"got {window.events_per_s:,.0f} of {load.events_per_s:,} events/s")
        if client.reports:
            await_end(run, load, first_s)
        arrivals_s, truth = run.server.arrivals_s(), run.server.stats()
        error_ms = schedule_error_p99_ms(arrivals_s, load.requests_per_s)
        trial = StreamTrial(
            **vars(window),
            crowding=crowding(arrivals_s, load),
            schedule_error_p99_ms=error_ms if client.has_even_gaps else None,
            mean_prompt_tokens=truth["prompt_tokens"] / truth["requests"],
            shortfall=rate_shortfall(client, load, window, arrivals_s),
        )
        return with_errors(trial, run, client, load) if client.reports else trial


def hold_streams(rig: Rig, client: Client, load: Streams) -> StreamTrial:
    """For our own checks, which count only a trial of exactly the load asked for."""

    def strictly() -> StreamTrial:
        trial = try_streams(rig, client, load)
        if trial.shortfall:
            raise TrialError(f"{client.title} {trial.shortfall}")
        # Replies of one token have no phase to keep, and their bunches show as send lag.
        if load.output_tokens > 1 and trial.crowding > MOST_CROWDING:
            raise TrialError(f"streams were bunched: a phase had {trial.crowding:.1f} shares")
        return trial

    print(f"{client.title}: {load}", file=sys.stderr)
    return attempt(strictly)


def kb_per_stream(trial: Window, start: Start, load: Streams) -> float:
    return (trial.resident_bytes - start.resident_bytes) / load.streams / 1000
