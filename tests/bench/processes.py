"""Starts pinned processes and reads what they have used from /proc."""

import os
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

Process = subprocess.Popen[bytes]


@dataclass(frozen=True)
class CoreTimes:
    running_s: float  # in user and kernel mode
    waiting_s: float  # ready to run, while something else had the core

    def __sub__(self, earlier: "CoreTimes") -> "CoreTimes":
        return CoreTimes(self.running_s - earlier.running_s, self.waiting_s - earlier.waiting_s)


def stop(process: Process) -> None:
    """Throng drains at the first signal, and stops and tidies up at the second."""
    family = family_of(process.pid) if process.poll() is None else []
    for patience_s in (0.2, 2):
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(patience_s)
    # The group holds orphans, and the family those that made a group of their own.
    for target in (-process.pid, *family[1:]):
        with suppress(ProcessLookupError):
            os.kill(target, signal.SIGKILL)


@contextmanager
def pinned(
    command: Sequence[object], core: int, log: Path, variables: Mapping[str, str] | None = None
) -> Iterator[Process]:
    """Runs a command, and all that it starts, on one core; ends it on the way out.

    Its home is the folder of its log, so it finds no cache, key or setting of the user's.
    """
    environment = {"PATH": os.environ["PATH"], "HOME": str(log.parent), "LANG": "C.UTF-8"}
    with (
        log.open("wb") as output,
        subprocess.Popen(
            ["taskset", "--cpu-list", str(core), *map(str, command)],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=log.parent,
            env={**environment, "TMPDIR": str(log.parent), **(variables or {})},
            start_new_session=True,
        ) as process,
    ):
        try:
            yield process
        finally:
            stop(process)


def read_fields(path: str | Path) -> list[bytes]:
    """Of a file in /proc, after the name if it has one. None if the process has ended."""
    try:
        return Path(path).read_bytes().rpartition(b")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return []


def family_of(pid: int) -> list[int]:
    """The process and all its descendants."""
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        if fields := read_fields(f"/proc/{name}/stat"):
            children.setdefault(int(fields[1]), []).append(int(name))
    family = [pid]
    for member in family:
        family.extend(children.get(member, []))
    return family


def running_s(pid: int) -> float:
    """With the threads and the children that have ended."""
    reaped_ticks = sum(map(int, read_fields(f"/proc/{pid}/stat")[13:15]))
    try:
        # What clock_getcpuclockid gives, which Python lacks.
        return time.clock_gettime(~pid << 3 | 2) + reaped_ticks / os.sysconf("SC_CLK_TCK")
    except OSError:
        return 0


def waiting_s(pid: int) -> float:
    try:
        threads = os.listdir(f"/proc/{pid}/task")
    except (FileNotFoundError, ProcessLookupError):
        return 0
    rows = [read_fields(f"/proc/{pid}/task/{thread}/schedstat") for thread in threads]
    return sum(int(row[1]) for row in rows if row) / 1e9


def core_times(pids: Sequence[int]) -> CoreTimes:
    """Summed over all their threads."""
    return CoreTimes(sum(map(running_s, pids)), sum(map(waiting_s, pids)))


def resident_bytes(pids: Sequence[int]) -> int:
    rows = [read_fields(f"/proc/{pid}/statm") for pid in pids]
    return sum(int(row[1]) for row in rows if row) * os.sysconf("SC_PAGE_SIZE")
