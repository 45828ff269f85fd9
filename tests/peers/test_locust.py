"""`throng compat locust` beside the real Locust, at light load on the simulator.

Locust comes from PATH. FIREWORKS_SCRIPT may name a copy of that script, which then runs too."""

import os
import shlex
from pathlib import Path

import pytest
from flag_walk import compat
from locust_outputs import RESPONSE, assert_layouts, read_csv, read_file, read_stats, summary_block

OUR_SCRIPT = Path(__file__).with_name("metrics_locustfile.py")
ATTEMPTS = 4
FLAGS = (
    "--headless --provider fireworks -m sim -o 11 --prompt-text 'tell me a story' -s 5"
    " --csv SIDE --csv-full-history"
)
# Locust's clock for -t starts while it loads, so the last request is due well before the end.
AT_A_RATE = "-u 3 -r 3 --qps 0.6 -t 8"
IN_BURSTS = "-u 3 -r 2 --burst 4.2 -t 12"
# The extremes of so few requests show only the worst hiccup of the machine.
TIMES = ["Average Response Time", "Median Response Time", "50%"]


def is_close(ours, theirs):
    return float(ours) == pytest.approx(float(theirs), rel=0.02, abs=2)


def matches(column, ours, theirs):
    if column == "Qps":  # It rests on two instants, five seconds apart.
        return float(ours) == pytest.approx(float(theirs), rel=0.05)
    return is_close(ours, theirs) if "Latency" in column or "Time" in column else ours == theirs


def run_both(lab, script, flags):
    # So slow that 2% covers a busy machine, and far from a tie in Locust's rounding.
    sim = lab.sim("--provider fireworks --ttft 2s --itl 100ms")
    words = f"-f {shlex.quote(str(script))} -H {sim.url} {FLAGS} {flags}"
    real = lab.start("locust", *shlex.split(words.replace("SIDE", "real")))
    ours = compat(lab, f"locust {words.replace('SIDE', 'ours')}").wait()
    assert_layouts(lab.folder / "real", real.wait().stderr)
    assert_layouts(lab.folder / "ours", ours.stderr)
    return real, ours


def compare_stats(lab, extra_posts=0):
    """Yields what differs. `Aggregated` does on purpose."""
    real, ours = read_stats(lab.folder / "real"), read_stats(lab.folder / "ours")
    for name in list(real)[:-1]:
        theirs, mine = real[name], ours[name]
        counts = int(mine["Request Count"]), int(theirs["Request Count"])
        means = float(mine["Average Response Time"]), float(theirs["Average Response Time"])
        print(f"{name:26} Throng, Locust: {counts} samples, means {means[0]:.2f}, {means[1]:.2f}")
        is_post = mine["Type"] == "POST"
        if counts[0] + is_post * extra_posts != counts[1] or counts[0] < 3:
            yield name, "Request Count"
        # The headers come at once, so Locust's figure there is only Python's own delay.
        if is_post and means[0] > means[1] + 2:
            yield name, means
        columns = [] if is_post else TIMES
        yield from ((name, key) for key in columns if not is_close(mine[key], theirs[key]))
        if mine["Average Content Size"] != theirs["Average Content Size"]:
            yield name, "Average Content Size"
    rates = [stats["total_latency"]["Requests/s"] for stats in (ours, real)]
    if not matches("Qps", *rates):
        yield "Requests/s", rates
    histories = [read_file(lab.folder / side, "stats_history") for side in ("ours", "real")]
    keys = [
        (max(row["User Count"] for row in rows), [row["Name"] for row in rows[-9:]])
        for rows in histories
    ]
    if keys[0] != keys[1]:
        yield "history", keys


def agree(differences):
    """A busy machine can delay either program, so one clean attempt is enough."""
    for _ in range(ATTEMPTS):
        if not (found := list(differences())):
            return
        print("Differs:", found)
    pytest.fail(f"{ATTEMPTS} attempts differed, the last in {found}")


@pytest.mark.parametrize("load", [AT_A_RATE, IN_BURSTS])
def test_the_statistics_are_those_of_locust(lab, load):
    def differences():
        run_both(lab, OUR_SCRIPT, load)
        yield from compare_stats(lab)

    agree(differences)


@pytest.mark.skipif("FIREWORKS_SCRIPT" not in os.environ, reason="FIREWORKS_SCRIPT is not set")
def test_the_summary_is_that_of_the_fireworks_script(lab):
    script = Path(os.environ["FIREWORKS_SCRIPT"]).resolve()

    def differences():
        real, ours = run_both(lab, script, f"{AT_A_RATE} --summary-file SIDE.csv")
        # The script resets before Locust has booked the POST that set it off.
        yield from compare_stats(lab, extra_posts=1)
        sizes = [[line[2:] for line in RESPONSE.findall(side.stdout)] for side in (ours, real)]
        if sizes[0] != sizes[1]:
            yield "responses", sizes
        blocks = summary_block(real.stdout), summary_block(ours.stdout)
        rows = [read_csv(lab.folder / f"{side}.csv", "summary")[-1] for side in ("real", "ours")]
        for theirs, mine in (blocks, rows):
            yield from (key for key in mine if not matches(key, mine[key], theirs[key]))
        print(*(f"{key:26} {blocks[1][key]:22} {blocks[0][key]}" for key in blocks[0]), sep="\n")

    agree(differences)
