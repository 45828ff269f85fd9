"""The benchmarks' own arithmetic, and what they make of a client that fails."""

import os
import sys
from dataclasses import fields, replace
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[1] / "bench"))

from findings import Failure, Findings, load_saved, save, search_capacity
from harness import THRONG, wait_until
from loads import TEN_THOUSAND, THOUSAND
from peer_bench import is_ahead
from peer_tables import markdown
from peers import Locust
from processes import read_fields
from rig import Rig, TrialError
from stream_trial import StreamTrial, crowding, schedule_error_p99_ms
from trial import try_start

BLANK = StreamTrial(**{field.name: 0 for field in fields(StreamTrial)} | {"shortfall": None})


def trial(**figures):
    return replace(BLANK, events_per_s=50_000, **figures)


def test_schedule_error_counts_drift_but_not_a_late_start():
    even = [7 + index / 100 for index in range(101)]
    assert schedule_error_p99_ms(even, 100) == pytest.approx(0, abs=1e-6)
    assert schedule_error_p99_ms([index / 50 for index in range(101)], 100) == pytest.approx(990)


@pytest.mark.parametrize("load", [THOUSAND, TEN_THOUSAND])
def test_a_constant_rate_spreads_the_streams(load):
    assert crowding([i / load.requests_per_s for i in range(load.requests)], load) < 1.05
    assert crowding([5.0] * load.requests, load) == 20


@pytest.mark.parametrize(
    "limit, found", [(0, (None, 500)), (22_000, (20_000, 25_000)), (1e9, (200_000, None))]
)
def test_finds_the_highest_accurate_rate(limit, found):
    rungs = search_capacity(lambda at: trial(ttft_error_ms=-0.9 if at.events_per_s < limit else -2))
    assert tuple(rung and rung.events_per_s for rung in rungs) == found


def test_a_client_that_fell_behind_has_no_cost_and_does_not_win(tmp_path):
    behind = trial(busy_share=0.385, ttft_error_ms=900, shortfall="read 900 ms behind")
    everyone = {
        "throng": Findings("1", {str(THOUSAND): trial(busy_share=0.5)}),
        "locust": Findings("2", {str(THOUSAND): behind, "plain": Failure("a|b")}),
    }
    save(tmp_path / "trials.json", everyone)
    assert load_saved(tmp_path / "trials.json") == everyone
    tables = markdown([(Locust(), everyone["locust"])], [])
    assert "| Locust |  | 900.00 |" in tables and "900 ms behind" in tables and "a\\|b" in tables
    assert is_ahead(everyone, THOUSAND, "cpu_us_per_event", "CPU") is None
    everyone["locust"].outcomes[str(THOUSAND)] = replace(behind, shortfall=None)
    assert is_ahead(everyone, THOUSAND, "cpu_us_per_event", "CPU") is False


def test_names_a_peers_error_and_ends_what_it_left(tmp_path, monkeypatch):
    program = tmp_path / "locust"
    program.write_text(f"#!/bin/sh\nsleep 60 &\necho $! >{tmp_path}/pid\necho Error: no\nexit 3\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    core = min(os.sched_getaffinity(0))
    with pytest.raises(TrialError, match="before its first request with status 3: Error: no"):
        try_start(Rig(THRONG.parent, core, core, core, None), Locust())
    stat = f"/proc/{int((tmp_path / 'pid').read_text())}/stat"
    wait_until(lambda: read_fields(stat)[:1] in ([], [b"Z"]), "the orphan to end")
