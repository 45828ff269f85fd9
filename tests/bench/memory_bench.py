"""Checks that Throng is no larger after ten minutes of load than after one.

Exits 0 if the target is met, 1 if it is missed, and 2 if it could not measure.
"""

import argparse
import sys
from dataclasses import replace

from clients import Throng
from loads import THOUSAND
from rig import Row, TrialError, conclude, make_rig, show
from stream_trial import RATE_TOLERANCE
from trial import started

MOST_GROWTH_PERCENT = 5.0


def is_flat(minutes: int) -> bool:
    load = replace(THOUSAND, window_s=60 * minutes + 10)
    sizes_mb = []
    # The default, for which the master keeps the latest seconds apart.
    client = Throng(steady_state="auto")
    with started(make_rig(load.streams), client, load, load.gap_s, keeps_log=False) as run:
        for minute in range(1, minutes + 1):
            window = run.measure(60)
            if abs(window.requests_per_s / load.requests_per_s - 1) > RATE_TOLERANCE:
                raise TrialError(f"the rate was {window.requests_per_s:.0f} requests a second")
            sizes_mb.append(window.resident_bytes / 1e6)
            print(f"After {minute} min: {sizes_mb[-1]:.2f} MB", flush=True)
    growth_percent = 100 * (max(sizes_mb) / sizes_mb[0] - 1)
    name = f"Growth from minute 1 to {minutes}, %"
    return show(str(load), [Row(name, [growth_percent], MOST_GROWTH_PERCENT)])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=10, help="(default: 10)")
    arguments = parser.parse_args()
    if arguments.minutes < 2:
        parser.error("--minutes must be at least 2")
    return conclude(lambda: is_flat(arguments.minutes))


if __name__ == "__main__":
    sys.exit(main())
