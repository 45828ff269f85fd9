"""Holds Throng's CPU, memory and accuracy to their targets, with no peer but wrk.

Exits 0 if every target is met, 1 if one is missed, and 2 if it could not measure.
"""

import argparse
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from clients import Floor, Throng
from loads import PROMPT_TOKENS, TEN_THOUSAND, THOUSAND, Streams
from peers import Wrk
from rig import HERE, Rig, Row, TrialError, conclude, make_rig, show
from stream_trial import StreamTrial, hold_streams, kb_per_stream
from trial import FULL_CORE, Window, attempt, try_plain, try_start

MOST_CPU_RATIO = 1.4
MOST_TTFT_ERROR_MS = 0.25
MOST_SEND_LAG_MS = 1.0
LEAST_SHARE_OF_WRK = 0.5
MOST_KB_PER_STREAM = 20.0
MOST_FIRST_REQUEST_MS = 100.0
MOST_TTFT_ERROR_BESIDE_LONG_MS = 1.0

FAST_REQUESTS = Streams(streams=100, events_per_s=5_000, output_tokens=1)
LONG_PROMPT_TOKENS = 100_000
LONG_PROMPT_SHARE = 1 / 25  # as in long_prompts.lua


def row(name: str, trials: Sequence[Window], key: str, limit: float | None = None) -> Row:
    scale = 100 if key.endswith("_share") else 1
    return Row(name, [scale * getattr(trial, key) for trial in trials], limit)


def core_rows(client: str, trials: Sequence[Window], limit: float | None = None) -> list[Row]:
    return [
        row(f"{client}: simulator's core, % busy", trials, "server_busy_share"),
        row(f"{client}: waiting for a core, %", trials, "kept_waiting_share"),
        row(f"{client}: its own core, % busy", trials, "busy_share", limit),
    ]


def check_streams(load: Streams, rig: Rig, rounds: int) -> bool:
    start = try_start(rig, Throng())
    floors, ours = [], []
    for _ in range(rounds):
        floors.append(hold_streams(rig, Floor(), load))
        ours.append(hold_streams(rig, Throng(), load))
    ratios = [t.cpu_us_per_event / f.cpu_us_per_event for t, f in zip(ours, floors, strict=True)]
    kb = [kb_per_stream(trial, start, load) for trial in ours]
    ttft_limit_ms = MOST_TTFT_ERROR_MS if load == THOUSAND else None
    rows = [
        *core_rows("Floor", floors),
        # A full core cannot spend more on an event, so the ratio would hide any cost beyond.
        *core_rows("Throng", ours, 100 * FULL_CORE),
        row("Floor: CPU per event, us", floors, "cpu_us_per_event"),
        row("Throng: CPU per event, us", ours, "cpu_us_per_event"),
        Row("CPU per event, Throng over floor", ratios, MOST_CPU_RATIO),
        Row("Memory per stream, KB", kb, MOST_KB_PER_STREAM),
        row("Mean TTFT minus the simulator's, ms", ours, "ttft_error_ms", ttft_limit_ms),
        row("p99 ITL minus the simulator's, ms", ours, "itl_p99_error_ms"),
    ]
    return show(str(load), rows)


def lag_rows(trials: Sequence[Window], limit: float | None = None) -> list[Row]:
    return [
        row("p99 send lag, ms", trials, "send_lag_p99_ms", limit),
        row("p99 schedule error at the simulator, ms", trials, "schedule_error_p99_ms"),
    ]


def check_lag(rig: Rig, rounds: int) -> bool:
    trials = [hold_streams(rig, Throng(), FAST_REQUESTS) for _ in range(rounds)]
    rows = [*core_rows("Throng", trials), *lag_rows(trials, MOST_SEND_LAG_MS)]
    return show(f"{FAST_REQUESTS.requests_per_s:,.0f} requests a second", rows)


def check_plain(rig: Rig, rounds: int) -> bool:
    wrks, ours = [], []
    for _ in range(rounds):
        wrks.append(attempt(lambda: try_plain(rig, Wrk())))
        ours.append(attempt(lambda: try_plain(rig, Throng())))
    rows = [*core_rows("wrk", wrks), *core_rows("Throng", ours)]
    for name, key in (("a second", "requests_per_s"), ("per CPU second", "requests_per_cpu_s")):
        shares = [getattr(t, key) / getattr(w, key) for t, w in zip(ours, wrks, strict=True)]
        rows += [row(f"wrk: requests {name}", wrks, key), row("Throng: the same", ours, key)]
        rows += [Row(f"Throng over wrk, {name}", shares, LEAST_SHARE_OF_WRK, is_least=True)]
    met = show("One-token requests", rows)
    for name, trials in (("wrk", wrks), ("Throng", ours)):
        if any(trial.is_server_bound for trial in trials):
            print(f"The simulator limited {name}, so go by requests per CPU second.\n")
    return met


def check_start(rig: Rig, rounds: int) -> bool:
    times_ms = [try_start(rig, Throng()).first_request_ms for _ in range(rounds)]
    return show("One user", [Row("Time to the first request, ms", times_ms, MOST_FIRST_REQUEST_MS)])


def try_long_prompts(rig: Rig, flags: tuple[object, ...]) -> StreamTrial:
    client = Throng(
        flags=("-f", HERE / "long_prompts.lua", *flags),
        prompt_tokens=LONG_PROMPT_TOKENS,
        unstreamed_share=LONG_PROMPT_SHARE,
    )
    trial = hold_streams(rig, client, THOUSAND)
    if trial.mean_prompt_tokens < PROMPT_TOKENS + LONG_PROMPT_SHARE * LONG_PROMPT_TOKENS / 2:
        raise TrialError(f"prompts had only {trial.mean_prompt_tokens:.0f} tokens on average")
    return trial


def check_long_prompts(rig: Rig, rounds: int) -> bool:
    met = True
    for name, flags in (("no", ()), ("a", ("--tokenizer", rig.tokenizer()))):
        trials = [try_long_prompts(rig, flags) for _ in range(rounds)]
        limit_ms = MOST_TTFT_ERROR_BESIDE_LONG_MS
        rows = [
            *core_rows("Throng", trials),
            *lag_rows(trials),
            row("Other streams' mean TTFT error, ms", trials, "ttft_error_ms", limit_ms),
        ]
        met &= show(f"Prompts of {LONG_PROMPT_TOKENS:,} tokens, {name} tokenizer", rows)
    return met


CHECKS: dict[str, Callable[[Rig, int], bool]] = {
    "1000": partial(check_streams, THOUSAND),
    "10000": partial(check_streams, TEN_THOUSAND),
    "lag": check_lag,
    "plain": check_plain,
    "start": check_start,
    "long": check_long_prompts,
}


def run_checks(arguments: argparse.Namespace) -> bool:
    streams = (TEN_THOUSAND if "10000" in arguments.only else THOUSAND).streams
    rig = make_rig(streams, arguments.tokenizer)
    met, failures = True, []
    for name in arguments.only:
        try:
            met &= CHECKS[name](rig, arguments.rounds)
        except TrialError as error:
            print(f"{name}: {error}", file=sys.stderr)
            failures.append(f"{name} ({error})")
    if failures:
        raise TrialError(", ".join(failures))
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="for each check (default: 3)")
    parser.add_argument("--only", nargs="+", choices=CHECKS, default=list(CHECKS))
    parser.add_argument("--tokenizer", type=Path, help="a folder (default: GPT-2's, downloaded)")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return conclude(lambda: run_checks(arguments))


if __name__ == "__main__":
    sys.exit(main())
