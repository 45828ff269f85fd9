"""Measures Throng beside every peer on PATH, and prints the tables of docs/performance.md.

Exits 0 if Throng is ahead of every peer that has a figure, 1 if not, and 2 if it could not measure.
"""

import argparse
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from clients import Client, Floor, Throng
from findings import Failure, Findings, Outcome, held, load_saved, save, search_capacity
from loads import HUNDRED, TEN_THOUSAND, THOUSAND, THOUSAND_SLOW, Streams
from peer_tables import markdown
from peers import PEERS
from rig import Rig, TrialError, conclude, make_rig
from stream_trial import ServerLimit, StreamTrial, try_streams
from trial import try_plain, try_start

OURS: list[Client] = [
    Floor(),
    Throng(),
    Throng("libcurl", "Throng, `--libcurl`", flags=("--libcurl",)),
    Throng("tls", "Throng, TLS", uses_tls=True),
]
CLIENTS = {client.key: client for client in [*OURS, *PEERS]}
LOADS = {"100": HUNDRED, "1000-slow": THOUSAND_SLOW, "1000": THOUSAND, "10000": TEN_THOUSAND}
MEASURES = ("start", *LOADS, "capacity", "plain")


@dataclass
class Comparison:
    rig: Rig
    file: Path
    everyone: dict[str, Findings]
    resumes: bool
    done: set[tuple[str, str]] = field(default_factory=set)

    def outcome(self, client: Client, name: str, trial: Callable[[], Outcome]) -> Outcome:
        outcomes = self.everyone[client.key].outcomes
        if name in outcomes and (self.resumes or (client.key, name) in self.done):
            return outcomes[name]
        print(f"{time.strftime('%X')} {client.key}: {name}", file=sys.stderr)
        try:
            outcomes[name] = trial()
        except TrialError as error:
            outcomes[name] = Failure(str(error), isinstance(error, ServerLimit))
        print(f"         {brief(outcomes[name])}", file=sys.stderr)
        self.done.add((client.key, name))
        save(self.file, self.everyone)
        return outcomes[name]

    def at(self, client: Client, load: Streams) -> Outcome:
        def trial() -> Outcome:
            fewer = self.everyone[client.key].at(THOUSAND)
            if load == TEN_THOUSAND and fewer and not held(fewer):
                return Failure("not tried: this rate was not held with 1,000 streams")
            return try_streams(self.rig, client, load)

        return self.outcome(client, str(load), trial)

    def measure(self, client: Client, measure: str) -> None:
        if measure == "start" and client.sends_streams:
            self.outcome(client, measure, lambda: try_start(self.rig, client))
        elif measure in LOADS and client.sends_streams:
            self.at(client, LOADS[measure])
        elif measure == "capacity" and client.has_capacity:
            search_capacity(lambda load: self.at(client, load))
        elif measure == "plain" and client.sends_plain:
            self.outcome(client, measure, lambda: try_plain(self.rig, client))


def brief(outcome: Outcome) -> str:
    return ", ".join(
        f"{name} {value:.5g}" if isinstance(value, float) else f"{name} {value}"
        for name, value in vars(outcome).items()
        if value is not None
    )


def find_clients(comparison: Comparison, keys: list[str]) -> list[Client]:
    """Forgets the figures of any other version."""
    found = []
    for key in keys:
        try:
            version = CLIENTS[key].version(comparison.rig)
        except TrialError as error:
            print(f"{key}: {error}", file=sys.stderr)
            continue
        if key not in comparison.everyone or comparison.everyone[key].version != version:
            comparison.everyone[key] = Findings(version)
        found.append(CLIENTS[key])
    return found


def absence(rig: Rig, client: Client) -> str:
    try:
        client.version(rig)
    except TrialError as error:
        return str(error)
    return "not measured"


def is_ahead(everyone: dict[str, Findings], load: Streams, key: str, name: str) -> bool | None:
    def figure(client_key: str) -> float | None:
        trial = everyone[client_key].at(load) if client_key in everyone else None
        # A client that fell behind still reported a TTFT, but its cost is not known.
        if not isinstance(trial, StreamTrial) or (trial.shortfall and key == "cpu_us_per_event"):
            return None
        return float(abs(getattr(trial, key)))

    theirs = {peer.key: value for peer in PEERS if (value := figure(peer.key)) is not None}
    ours = figure("throng")
    if ours is None and "throng" in everyone and everyone["throng"].at(load):
        print(f"{name} at {load}: Throng did not hold the load: MISSED")
        return False
    if ours is None or not theirs:
        print(f"{name} at {load}: nothing to compare")
        return None
    best = min(theirs, key=theirs.__getitem__)
    met = ours < theirs[best]
    print(
        f"{name} at {load}: Throng {ours:.2f}, "
        f"{best} {theirs[best]:.2f}, the best of {len(theirs)}: {'met' if met else 'MISSED'}"
    )
    return met


def compare(arguments: argparse.Namespace) -> bool | None:
    rig = make_rig(TEN_THOUSAND.streams, arguments.tokenizer)
    file = arguments.file or rig.build / "bench/peers.json"
    everyone = load_saved(file)
    if not arguments.print:
        comparison = Comparison(rig, file, everyone, arguments.resume)
        clients = find_clients(comparison, arguments.clients)
        # Clients take turns at each measure, so that they meet the machine in the same mood.
        for measure in (measure for measure in MEASURES if measure in arguments.measures):
            for client in clients:
                comparison.measure(client, measure)
    if not any(findings.outcomes for findings in everyone.values()):
        raise TrialError(f"{file} holds no trial")
    entries = [(client, everyone[key]) for key, client in CLIENTS.items() if key in everyone]
    absent = [(one, absence(rig, one)) for key, one in CLIENTS.items() if key not in everyone]
    print(f"\n{markdown(entries, absent)}\n")
    verdicts = [
        is_ahead(everyone, load, "cpu_us_per_event", "CPU per event")
        for load in (THOUSAND_SLOW, THOUSAND, TEN_THOUSAND)
    ]
    verdicts.append(is_ahead(everyone, THOUSAND, "ttft_error_ms", "TTFT error"))
    judged = [verdict for verdict in verdicts if verdict is not None]
    return all(judged) if judged else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", nargs="+", choices=CLIENTS, default=list(CLIENTS))
    parser.add_argument("--measures", nargs="+", choices=MEASURES, default=MEASURES)
    parser.add_argument("--tokenizer", type=Path, help="a folder (default: GPT-2's, downloaded)")
    parser.add_argument("--file", type=Path, help="of trials (default: build/bench/peers.json)")
    parser.add_argument("--resume", action="store_true", help="skip the trials that it holds")
    parser.add_argument("--print", action="store_true", help="only print what it holds")
    arguments = parser.parse_args()
    return conclude(lambda: compare(arguments))


if __name__ == "__main__":
    sys.exit(main())
