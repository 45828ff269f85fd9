"""Shapes of load and metadata, from the flags to the reports. Unit tests check their timing."""

import pytest
from harness import strict_json
from report_page import HOSTILE, HTML, assert_same_plan, page_of, repeat

FITTED = "--qps-distribution exponential --first-gap --fit-gaps --num-requests 8"


def due_times(path):
    return sorted(strict_json(line)["due_s"] for line in path.read_text().splitlines())


@pytest.mark.parametrize(
    ("flags", "last_due_s"),
    [
        (f"--qps 40 {FITTED} -u 4 -r 40 --spawn-batch 2", 0.2),
        ("--qps 0 --ramp-to 40 --ramp-over requests --num-requests 3", 1 / 20 + 1 / 40),
    ],
)
def test_a_schedule_reaches_the_workers_and_its_command_repeats_it(lab, flags, last_due_s):
    sim = lab.sim("--ttft 1ms --itl 0")
    result = lab.run(sim.url, f"{HTML} {flags} --workers 2 --requests r.jsonl").result()
    assert due_times(lab.folder / "r.jsonl")[-1] == pytest.approx(last_due_s, abs=0.002)
    repeat(lab, page_of(lab).ids["command"].text + " --requests r.jsonl").wait()
    assert_same_plan(lab, result)


def test_each_point_of_a_sweep_fits_its_own_gaps_and_shows_the_metadata(lab):
    sim = lab.sim("--ttft 1ms --itl 0")
    flags = f"--sweep-qps 80 {FITTED} --record s.cbor --record-requests --metadata gpu=H100"
    lab.load("sweep", sim.url, f"{flags} --html s.html --markdown s.md").wait()
    lab.throng("report", "s-1.cbor", "--requests", "swept.jsonl").wait()
    point = strict_json(lab.throng("report", "s-1.cbor", "--json", "-").wait().stdout)
    lab.run(sim.url, f"--qps 80 {FITTED} --seed {point['seed']} --requests r.jsonl").wait()
    alone = due_times(lab.folder / "r.jsonl")
    assert due_times(lab.folder / "swept.jsonl") == pytest.approx(alone, abs=0.002)
    assert "| `gpu` | `H100` |" in (lab.folder / "s.md").read_text()
    assert ">H100<" in (lab.folder / "s.html").read_text()


def test_metadata_is_kept_and_shown_as_text(lab):
    pairs = ["empty=", f"<b>={HOSTILE}", 'json={"a": "b=c|***"}']
    flags = f"{HTML} --num-requests 1 -o 1 --record r.cbor --metadata"
    result = lab.run(lab.sim("--ttft 1ms").url, flags, *pairs).result()
    assert result["plan"]["metadata"] == pairs
    page = page_of(lab)
    assert all(pair.partition("=")[2] in page.ids["metadata"].text for pair in pairs)
    assert "<b>" in page.ids["metadata"].text
    assert "Secrets" not in page.ids["command-notes"].text
    markdown = lab.throng("report", "r.cbor", "--markdown", "-").wait().stdout
    assert '| `json` | `{"a": "b=c\\|***"}` |' in markdown
    repeat(lab, page.ids["command"].text + " --record r.cbor").wait()
    assert_same_plan(lab, result)
