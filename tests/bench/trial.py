"""One client against a fresh simulator, measured from outside."""

import re
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from clients import Client
from loads import ONE_USER, PLAIN, SETTLE_S, Load, Streams
from processes import Process, core_times, family_of, pinned, resident_bytes
from rig import Rig, TrialError
from server import Server, behind_tls, simulator

START_UP_S = 120
OVERTIME_S = 15
REPORTING_S = 60
MOST_RESIDENT_BYTES = 8e9
ATTEMPTS = 3
RATE_TOLERANCE = 0.02
HOPELESS_SHARE = 0.6  # of the rate
# A server this busy, and this many token gaps late, is what limits the load.
BUSY_SERVER = 0.9
MOST_SERVER_LATENESS = 0.25
FULL_CORE = 0.98
PHASE_SLICES = 20
MOST_CROWDING = 3.0
PLAIN_WARM_UP_S = 2.0
PLAIN_WINDOW_S = 3.0

Result = TypeVar("Result")


@dataclass(frozen=True)
class Window:
    """By the simulator's counts, and over all of the client's processes."""

    requests_per_s: float
    events_per_s: float
    busy_share: float
    server_busy_share: float
    kept_waiting_share: float  # of the client or the server, whichever waited longer
    resident_bytes: int

    @property
    def cpu_us_per_event(self) -> float:
        return 1e6 * self.busy_share / self.events_per_s

    @property
    def requests_per_cpu_s(self) -> float:
        return self.requests_per_s / self.busy_share

    @property
    def is_server_bound(self) -> bool:
        """Of users who send as fast as they can."""
        return self.server_busy_share > min(self.busy_share, BUSY_SERVER)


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


@dataclass(frozen=True)
class Start:
    first_request_ms: float
    resident_bytes: int


class ServerLimit(TrialError):
    """No fault of the client's."""


@dataclass
class Run:
    server: Server
    process: Process
    began_s: float
    checked_s: float = field(default_factory=time.monotonic)

    def last_words(self) -> str:
        text = (self.server.folder / "client.log").read_text(errors="replace")
        lines = [" ".join(line.split()) for line in text.splitlines() if re.search(r"\w", line)]
        errors = [line for line in lines if re.search(r"Error|ERROR|error:|cannot", line)]
        return "".join(filter(str.isprintable, (errors or lines or ["no output"])[-1]))[:200]

    def ended(self, when: str) -> TrialError:
        status = self.process.returncode
        return TrialError(f"ended {when} with status {status}: {self.last_words()}")

    def check_memory(self) -> None:
        # Seldom, since it may take the server's core.
        if time.monotonic() - self.checked_s >= 1:
            self.checked_s = time.monotonic()
            if resident_bytes(family_of(self.process.pid)) > MOST_RESIDENT_BYTES:
                raise TrialError(f"took more than {MOST_RESIDENT_BYTES / 1e9:.0f} GB")

    def wait(self, limit_s: float, until: Callable[[], bool] = lambda: False) -> bool:
        """False at the limit, or if the client has ended."""
        deadline = time.monotonic() + limit_s
        while not until():
            if (left_s := deadline - time.monotonic()) <= 0:
                return False
            if self.process.poll() is not None:
                return until()
            self.check_memory()
            time.sleep(min(left_s, 0.1))
        return True

    def keep_going(self, duration_s: float) -> None:
        self.wait(duration_s)
        if self.process.poll() is not None:
            raise self.ended("early")

    def measure(self, window_s: float) -> Window:
        def sample() -> Any:
            pids = family_of(self.process.pid)
            return self.server.stats(), core_times(pids), core_times(self.server.pids)

        before, client_before, server_before = sample()
        self.keep_going(window_s)
        after, client_after, server_after = sample()
        if broken := after["requests"] - after["completed"] - after["in_flight"]:
            raise TrialError(f"the simulator saw {broken:,} requests fail: {self.last_words()}")
        client, server = client_after - client_before, server_after - server_before
        elapsed_s = after["now_s"] - before["now_s"]
        return Window(
            requests_per_s=(after["requests"] - before["requests"]) / elapsed_s,
            events_per_s=(after["token_events"] - before["token_events"]) / elapsed_s,
            busy_share=client.running_s / elapsed_s,
            server_busy_share=server.running_s / elapsed_s,
            kept_waiting_share=max(client.waiting_s, server.waiting_s) / elapsed_s,
            resident_bytes=resident_bytes(family_of(self.process.pid)),
        )


@contextmanager
def started(
    rig: Rig, client: Client, load: Load, gap_s: float, keeps_log: bool = True
) -> Iterator[Run]:
    """From the client's first request on."""
    with ExitStack() as stack:
        server = stack.enter_context(simulator(rig, gap_s, keeps_log))
        if client.uses_tls:
            server = stack.enter_context(behind_tls(rig, server))
        command, log = client.command(rig, server, load), server.folder / "client.log"
        began_s = time.monotonic()
        process = stack.enter_context(pinned(command, rig.client_core, log, client.variables()))
        run = Run(server, process, began_s)
        if not run.wait(START_UP_S, lambda: server.stats()["requests"] > 0):
            if process.poll() is not None:
                raise run.ended("before its first request")
            raise TrialError(f"sent no request in {START_UP_S} s")
        yield run


def try_start(rig: Rig, client: Client) -> Start:
    """Also gives the size of a client with a single stream."""
    with started(rig, client, ONE_USER, gap_s=0.02) as run:
        window = run.measure(1.5)
        return Start(1000 * (run.server.arrivals_s()[0] - run.began_s), window.resident_bytes)


def try_plain(rig: Rig, client: Client) -> Window:
    with started(rig, client, PLAIN, gap_s=0, keeps_log=False) as run:
        run.keep_going(PLAIN_WARM_UP_S)
        window = run.measure(PLAIN_WINDOW_S)
        # One that had run out of requests would seem slow.
        seen = run.server.stats()["requests"]
        if not run.wait(5, lambda: run.server.stats()["requests"] > seen):
            raise TrialError(f"stopped sending after {seen:,} requests")
        if window.requests_per_s == 0:
            raise TrialError(f"sent nothing for {PLAIN_WINDOW_S:.0f} s")
        return window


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
    if is_late and window.server_busy_share > BUSY_SERVER:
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
        return f"drew {window.events_per_s:,.0f} of {load.events_per_s:,} events/s"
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
            raise TrialError(f"drew {window.events_per_s:,.0f} of {load.events_per_s:,} events/s")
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


def attempt(trial: Callable[[], Result]) -> Result:
    """Repeats a trial whose load went wrong, as it can on a busy machine."""
    for _ in range(ATTEMPTS - 1):
        try:
            return trial()
        except TrialError as error:
            print(f"  {error}; trying again", file=sys.stderr)
    return trial()


def hold_streams(rig: Rig, client: Client, load: Streams) -> StreamTrial:
    """For our own checks, which count only a trial of exactly the load asked for."""

    def strictly() -> StreamTrial:
        trial = try_streams(rig, client, load)
        if trial.shortfall:
            raise TrialError(f"{client.title} {trial.shortfall}")
        if trial.crowding > MOST_CROWDING:
            raise TrialError(f"streams were bunched: a phase had {trial.crowding:.1f} shares")
        return trial

    print(f"{client.title}: {load}", file=sys.stderr)
    return attempt(strictly)


def kb_per_stream(trial: Window, start: Start, load: Streams) -> float:
    return (trial.resident_bytes - start.resident_bytes) / load.streams / 1000
