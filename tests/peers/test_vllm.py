"""`throng compat vllm` beside the real `vllm bench serve`, at light load on the simulator.

With VLLM_WRITE_FIXTURE=1, the real program's layouts replace those of the fixture.
"""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from flag_walk import OFFLINE, compat
from vllm_runs import FIXTURE, PYTORCH, RUNS, layout_of, save_inputs, saved_in

ATTEMPTS = 5
EQUAL = (
    r"endpoint_type|backend|label|model_id|tokenizer_id|num_prompts|gpu|request_rate|burstiness"
    r"|max_concurrency|ramp_up_.*|completed|failed|total_(input|output)_(tokens|sequences)"
    r"|(input|output)_lens|generated_texts|errors|spec_decode_.*"
)
# Without a queue, all of the time in it but its median is each client's own noise.
CLOSE = r"(mean|median|p[\d.]+)_(ttft|tpot|itl|e2el\w*)_ms|median_client_queue_time_ms"


def real_command() -> list[object]:
    if python := os.environ.get("VLLM_PYTHON"):
        return [python, Path(__file__).with_name("vllm_bench.py")]
    assert shutil.which("vllm"), "there is no vllm on PATH; `make test-vllm` installs one"
    return ["vllm", "bench", "serve"]


def wire_of(requests):
    """All but the prompts' words, which each program draws in its own way."""
    prompts = ("prompt", "messages", "input", "query", "documents")
    return sorted(
        json.dumps(
            [sent[key] for key in ("path", "prompt_tokens", "inputs")]
            + [{k: v for k, v in sent["body"].items() if k not in prompts and v is not None}],
            sort_keys=True,
        ).replace("1.0", "1")
        for sent in requests
    )


def run_both(lab, name, attempt):
    """Returns the real program's figures and ours, once all but their times agree."""
    run = RUNS[name]
    sim = lab.sim(f"--ttft 1500ms --itl 600ms --log-prompts {run['sim']}")
    words = f"--base-url {sim.url} {run['words']}"
    env = OFFLINE | {"VLLM_NO_USAGE_STATS": "1"} | (PYTORCH if run["pytorch"] else {})
    folders = lab.folder / f"real-{attempt}", lab.folder / f"ours-{attempt}"

    real = lab.start(*real_command(), *words.split(), "--result-dir", folders[0], env=env)
    layout = layout_of(real.wait(patience_s=300).stdout, folders[0])
    if os.environ.get("VLLM_WRITE_FIXTURE"):
        run["layout"] = layout
        FIXTURE.write_text(json.dumps(RUNS, indent=1) + "\n")
    assert layout == run["layout"]
    real_requests = sim.requests()

    ours = compat(lab, f"vllm bench serve {words}", "--result-dir", folders[1], env=env)
    assert layout_of(ours.wait().stdout, folders[1]) == layout
    assert wire_of(sim.requests()[len(real_requests) :]) == wire_of(real_requests)
    figures = [saved_in(folder) for folder in folders]
    equal = [key for key in figures[0] if re.fullmatch(EQUAL, key)]
    assert {key: figures[1][key] for key in equal} == {key: figures[0][key] for key in equal}
    assert figures[0]["completed"] == len(real_requests) > 0
    return figures


@pytest.mark.parametrize("name", RUNS)
def test_both_send_and_report_the_same(lab, name):
    """A busy machine moves some latencies in each attempt, but another formula would in all."""
    save_inputs(lab)
    apart = None
    for attempt in range(ATTEMPTS):
        real, ours = run_both(lab, name, attempt)
        latencies = {key: (real[key], ours[key]) for key in real if re.fullmatch(CLOSE, key)}
        assert len(latencies) >= 3
        apart = [
            key
            for key in apart or latencies
            if ours[key] != pytest.approx(real[key], rel=0.02, abs=2)
        ]
        print(f"attempt {attempt + 1}: apart in {apart}; real and ours: {latencies}")
        if not apart:
            return
    pytest.fail(f"never within 2% or 2 ms: {apart}")
