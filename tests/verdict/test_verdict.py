"""The verdict blames the generator when it is short of CPU, and only then. Needs a quiet machine."""

import os
import sys

import pytest

CORES = sorted(os.sched_getaffinity(0))
pytestmark = pytest.mark.skipif(len(CORES) < 2, reason="needs two cores")


def on_core(core):
    return {"preexec_fn": lambda: os.sched_setaffinity(0, {core})}


def run_apart(lab, engine, flags, crowded_core=None):
    """The worker has one core, and all else the other. Three hogs may share either."""
    sim = lab.sim(engine, **on_core(CORES[0]))
    master = lab.master(sim.url, f"{flags} -t 4s --stop-timeout 0", **on_core(CORES[0]))
    for _ in range(0 if crowded_core is None else 3):
        lab.start(sys.executable, "-c", "while True: pass", **on_core(crowded_core))
    lab.worker(master.master_port(), **on_core(CORES[-1]))
    return master.result()


@pytest.mark.parametrize("load", ["-u 64", "--qps 200000 -u 256"])
def test_a_starved_worker_is_named(lab, load):
    result = run_apart(lab, "--ttft 0 --itl 0", f"{load} -o 1 -p 2000", CORES[-1])
    [worker] = result["workers"]
    assert worker["cpu_percent"] < 50 and not result["verdict"]["valid"]
    assert f"Worker {worker['name']} was short of CPU" in " ".join(result["verdict"]["reasons"])


@pytest.mark.parametrize("load", ["-u 1000", "--qps 300"])
def test_an_overloaded_server_is_not_the_generators_fault(lab, load):
    # Four slots and five steps of 40 ms serve 20 requests a second.
    engine = "--slots 4 --step-time 40ms --step-time-per-request 0 --prefill-time-per-token 0"
    result = run_apart(lab, engine, f"{load} -o 5")
    whole = result["whole_run"]
    assert whole["requests"]["cut_off"] > 900 and whole["metrics"]["ttft_ms"]["max"] > 2000
    assert result["verdict"] == {"valid": True, "reasons": []}


def test_nor_is_a_server_that_has_run_out_of_cpu(lab):
    result = run_apart(lab, "--ttft 0 --itl 0", "-u 64 -o 1", CORES[0])
    assert result["verdict"] == {"valid": True, "reasons": []}
