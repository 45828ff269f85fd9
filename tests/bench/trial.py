"""One client against a fresh simulator, measured from outside."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from clients import Client
from loads import ONE_USER, PLAIN, Load
from processes import Process, core_times, family_of, pinned, resident_bytes
from rig import Rig, TrialError
from server import Server, behind_tls, simulator

START_UP_S = 120
MOST_RESIDENT_BYTES = 8e9
ATTEMPTS = 3
BUSY_SERVER = 0.9
FULL_CORE = 0.98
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
    server_waiting_share: float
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
class Start:
    first_request_ms: float
    resident_bytes: int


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
            server_waiting_share=server.waiting_s / elapsed_s,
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


def attempt(trial: Callable[[], Result]) -> Result:
    """Repeats a trial whose load went wrong, as it can on a busy machine."""
    for _ in range(ATTEMPTS - 1):
        try:
            return trial()
        except TrialError as error:
            print(f"  {error}; trying again", file=sys.stderr)
    return trial()
