"""Whole searches against the simulator."""

from harness import strict_json

PATIENCE_S = 200


def test_a_search_lands_on_the_simulators_capacity(lab):
    # Four slots, and ten steps of 20 ms for each reply: 20 a second.
    sim = lab.sim("--slots 4 --step-time 20ms --step-time-per-request 0 --prefill-time-per-token 0")
    flags = "-p 8 -o 10 -t 8s --stop-timeout 2s --threshold e2e_ms.p99<600"
    search = lab.load("search", sim.url, flags).wait(0, PATIENCE_S)
    study = strict_json(search.result_path.read_text())
    found = study["search"]
    assert (found["conclusion"], found["confirmed"]) == ("found", True)
    assert 19 <= found["highest_passing"]["qps"] <= 21
    assert found["lowest_failing"]["qps"] <= 1.0401 * found["highest_passing"]["qps"]
    # A busy machine may spoil a probe, which is not the search's fault.
    spoilt = sum(point["outcome"] == "invalid" for point in study["points"])
    assert len(study["points"]) <= 10 + 3 * spoilt


def test_a_generator_without_descriptors_is_not_taken_for_the_server(lab):
    flags = "-p 8 -o 2 -t 2s --start-load 200 --min-load 200 --threshold ttft_ms.p50<5s"
    search = lab.load("search", lab.sim("--ttft 1s").url, flags, shell="ulimit -n 100").wait(4)
    study = strict_json(search.result_path.read_text())
    assert study["search"]["conclusion"] == "generator_limit"
    errors = study["points"][-1]["result"]["whole_run"]["errors"]
    assert {error["kind"] for error in errors} == {"client_limit"}
    assert "saturated the generator" in search.stdout
