"""Holds scripted users to their targets, beside the built-in user and beside Locust from PATH.

Exits 0 if every target is met, 1 if one is missed, and 2 if it could not measure.
"""

import argparse
import sys

from clients import Throng
from loads import TEN_THOUSAND, THOUSAND, Streams
from peers import Locust
from rig import HERE, Rig, Row, conclude, make_rig, show
from stream_trial import hold_streams, kb_per_stream
from trial import try_plain, try_start

MOST_KB_PER_USER = 40.0
MOST_CPU_RATIO = 1.15
LEAST_TIMES_LOCUST = 3.0

BUILT_IN = Throng(as_users=True)
STREAMING = Throng(title="Scripted", flags=("-f", HERE / "streaming.lua"), as_users=True)
POSTING = Throng(title="Scripted", flags=("-f", HERE / "plain.lua"))


def compare_streaming(rig: Rig, load: Streams, rounds: int) -> list[Row]:
    start = try_start(rig, STREAMING)
    pairs = [
        (hold_streams(rig, BUILT_IN, load), hold_streams(rig, STREAMING, load))
        for _ in range(rounds)
    ]
    ratios = [ours.cpu_us_per_event / built_in.cpu_us_per_event for built_in, ours in pairs]
    kb = [kb_per_stream(ours, start, load) for _, ours in pairs]
    return [
        Row("Built in: CPU per token, us", [built_in.cpu_us_per_event for built_in, _ in pairs]),
        Row("Scripted: CPU per token, us", [ours.cpu_us_per_event for _, ours in pairs]),
        Row("Scripted over built in", ratios, MOST_CPU_RATIO),
        Row("Memory per scripted user, KB", kb, MOST_KB_PER_USER),
    ]


def compare_plain(rig: Rig, rounds: int) -> list[Row]:
    pairs = [(try_plain(rig, Locust()), try_plain(rig, POSTING)) for _ in range(rounds)]
    ratios = [throng.requests_per_cpu_s / peer.requests_per_cpu_s for peer, throng in pairs]
    return [
        Row("Locust: requests a second", [peer.requests_per_s for peer, _ in pairs]),
        Row("Locust: per second of CPU", [peer.requests_per_cpu_s for peer, _ in pairs]),
        Row("Throng: requests a second", [throng.requests_per_s for _, throng in pairs]),
        Row("Throng: per second of CPU", [throng.requests_per_cpu_s for _, throng in pairs]),
        Row("Throng over Locust, per core", ratios, LEAST_TIMES_LOCUST, is_least=True),
    ]


def compare(only: str | None, rounds: int) -> bool:
    rig = make_rig(TEN_THOUSAND.streams)
    met = True
    for load in [] if only == "plain" else [THOUSAND, TEN_THOUSAND]:
        met &= show(f"{load.streams:,} users, streaming", compare_streaming(rig, load, rounds))
    if only != "streams":
        met &= show("Plain HTTP", compare_plain(rig, rounds))
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="for each part (default: 3)")
    parser.add_argument("--only", choices=("streams", "plain"), help="measure only this part")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return conclude(lambda: compare(arguments.only, arguments.rounds))


if __name__ == "__main__":
    sys.exit(main())
