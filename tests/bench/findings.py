"""What was found of each client, kept in a file so that a comparison can be continued."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from loads import HUNDRED, THOUSAND, Streams, at_usual_pace
from rig import TrialError
from stream_trial import StreamTrial
from trial import Start, Window

MOST_TTFT_ERROR_MS = 1.0
# In streams. Two of the rungs are measured anyway, and leave at most three trials.
LADDER = [10, 20, 50, 100, 150, 200, 300, 400, 500, 600, 800]
LADDER += [1_000, 1_200, 1_400, 1_600, 2_000, 2_400, 3_000, 4_000]


@dataclass(frozen=True)
class Failure:
    reason: str
    is_servers: bool = False


Outcome = Start | Window | StreamTrial | Failure
KINDS = {kind.__name__: kind for kind in (Start, Window, StreamTrial, Failure)}


@dataclass
class Findings:
    version: str
    outcomes: dict[str, Outcome] = field(default_factory=dict)  # "start", "plain", or by load

    def at(self, load: Streams) -> Outcome | None:
        return self.outcomes.get(str(load))


def save(file: Path, everyone: dict[str, Findings]) -> None:
    def plain(findings: Findings) -> Any:
        outcomes = findings.outcomes.items()
        trials = {name: {"kind": type(found).__name__, **asdict(found)} for name, found in outcomes}
        return {"version": findings.version, "trials": trials}

    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_name(f"{file.name}.partial")
    partial.write_text(json.dumps({key: plain(one) for key, one in everyone.items()}, indent=1))
    partial.replace(file)


def load_saved(file: Path) -> dict[str, Findings]:
    def typed(saved: Any) -> Findings:
        trials = saved["trials"].items()
        return Findings(saved["version"], {name: KINDS[t.pop("kind")](**t) for name, t in trials})

    if not file.exists():
        return {}
    try:
        return {key: typed(saved) for key, saved in json.loads(file.read_text()).items()}
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise TrialError(f"{file} is not this benchmark's ({error!r}); choose another") from None


def held(outcome: Outcome | None) -> StreamTrial | None:
    return outcome if isinstance(outcome, StreamTrial) and not outcome.shortfall else None


def is_accurate(outcome: Outcome) -> bool:
    trial = held(outcome)
    error_ms = trial.ttft_error_ms if trial else None
    return error_ms is not None and abs(error_ms) <= MOST_TTFT_ERROR_MS


def search_capacity(
    outcome_at: Callable[[Streams], Outcome | None],
) -> tuple[Streams | None, Streams | None] | None:
    """The highest rung with an accurate TTFT, and the next. None if an outcome is missing."""
    rungs = [at_usual_pace(streams) for streams in LADDER]
    good, bad = -1, len(rungs)
    while bad - good > 1:
        between = rungs[good + 1 : bad]
        known = [load for load in (HUNDRED, THOUSAND) if load in between]
        load = known[0] if known else between[len(between) // 2]
        if (outcome := outcome_at(load)) is None:
            return None
        good, bad = (rungs.index(load), bad) if is_accurate(outcome) else (good, rungs.index(load))
    return rungs[good] if good >= 0 else None, rungs[bad] if bad < len(rungs) else None
