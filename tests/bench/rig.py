"""The machine that the benchmarks run on, and what they share as programs."""

import os
import resource
import signal
import sys
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
SPARE_DESCRIPTORS = 1_000
TOKENIZER = "openai-community/gpt2"
TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json", "config.json")


class TrialError(Exception):
    """The load was not the one asked for, so the trial has no figures."""


@dataclass(frozen=True)
class Rig:
    build: Path
    server_core: int
    client_core: int
    spare_core: int  # the server's, if there are only two
    given_tokenizer: Path | None

    def tokenizer(self) -> Path:
        """A folder. Unless one was given, it is downloaded once."""
        if self.given_tokenizer:
            return self.given_tokenizer.resolve()
        folder = self.build / "bench/tokenizer"
        folder.mkdir(parents=True, exist_ok=True)
        hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co")
        for name in TOKENIZER_FILES:
            if not (folder / name).exists():
                url = f"{hub}/{TOKENIZER}/resolve/main/{name}"
                try:
                    with urllib.request.urlopen(url, timeout=60) as reply:
                        (folder / name).write_bytes(reply.read())
                except OSError as error:
                    raise TrialError(f"no {url} ({error}); give --tokenizer FOLDER") from None
        return folder


def make_rig(streams: int, tokenizer: Path | None = None) -> Rig:
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        raise TrialError("the server and the client need a core each")
    descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if descriptors < streams + SPARE_DESCRIPTORS:
        raise TrialError(f"raise `ulimit -Hn` to at least {streams + SPARE_DESCRIPTORS}")
    if tokenizer and not (tokenizer / "tokenizer.json").is_file():
        raise TrialError(f"--tokenizer {tokenizer} is not a folder with a tokenizer.json")
    # Not every peer raises its own.
    resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors))
    build = Path(os.environ.get("THRONG_TEST_BUILD", HERE.parents[1] / "build")).resolve()
    spare_cores = cores[:-2] or [cores[-2]]
    # This driver stays off the client's core.
    os.sched_setaffinity(0, spare_cores)
    return Rig(build, cores[-2], cores[-1], spare_cores[-1], tokenizer)


@dataclass(frozen=True)
class Row:
    """A figure of each round. Their median is what counts."""

    name: str
    values: list[float]
    limit: float | None = None
    is_least: bool = False

    @property
    def missed(self) -> bool:
        if self.limit is None:
            return False
        figure = abs(median(self.values))
        return not (figure >= self.limit if self.is_least else figure <= self.limit)

    def __str__(self) -> str:
        figures = (median(self.values), min(self.values), max(self.values))
        line = f"{self.name:<46}" + "".join(f"{figure:>11,.2f}" for figure in figures)
        if self.limit is None:
            return line
        return f"{line}{self.limit:>8}  {'MISSED' if self.missed else 'met'}"


def show(title: str, rows: list[Row]) -> bool:
    """Returns whether every target was met."""
    print(f"\n{title:<46}{'median':>11}{'least':>11}{'most':>11}{'limit':>8}")
    print(*rows, "", sep="\n", flush=True)
    return not any(row.missed for row in rows)


def conclude(meets_targets: Callable[[], bool | None]) -> int:
    """Runs a benchmark, which gives None if it judged nothing. Returns the exit status."""
    # Its processes are in sessions of their own, so only unwinding ends them.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        met = meets_targets()
    except (TrialError, OSError) as error:
        print(f"Could not measure: {error}", file=sys.stderr)
        return 2
    if met is None:
        print("Nothing was judged.")
        return 0
    print("Every target was met." if met else "A target was missed.")
    return int(not met)
