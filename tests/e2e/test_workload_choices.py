"""Padded prompts, draws and short batches, through whole runs."""

import collections
import ctypes
import json

import pytest

LOGGING = "--ttft 2ms --itl 0.2ms --log-prompts"


def bodies(sim):
    return [request["body"] for request in sim.requests()]


def test_a_padded_prompt_is_the_same_in_every_chat(lab):
    sim = lab.sim(LOGGING)
    run = lab.run(sim.url, "--dataset padded --prompt-chars 301 --chat -o 1 --num-requests 3")
    run.result()
    (prompt,) = {body["messages"][0]["content"] for body in bodies(sim)}
    assert len(prompt) == 301
    assert "3 prompts were sent, of which 1 differed" in " ".join(run.output.split())


def test_two_workers_send_what_the_c_library_draws(lab):
    rows = [json.dumps({"prompt": f"row {n}"}) for n in range(40)]
    (lab.folder / "rows.jsonl").write_text("\n".join(rows))
    sim = lab.sim(LOGGING)
    draw = "--draw c-rand --no-shuffle --dataset-size 24 --seed 42 --num-requests 20"
    run = lab.run(sim.url, f"--dataset-path rows.jsonl {draw} -o 1 --qps 200 --workers 2")
    assert run.result()["plan"]["draw"] == "c-rand"
    libc = ctypes.CDLL(None)
    libc.srand(42)
    expected = collections.Counter(f"row {libc.rand() % 24}" for _ in range(20))
    assert collections.Counter(body["prompt"] for body in bodies(sim)) == expected
    assert "20 samples were drawn with replacement" in " ".join(run.output.split())


@pytest.mark.parametrize(("task", "key"), [("embeddings", "input"), ("rerank", "documents")])
def test_a_short_last_batch_counts_for_what_it_holds(lab, task, key):
    sim = lab.sim(LOGGING)
    run = lab.run(sim.url, f"--task {task} -p 40 --batch-size 4 --num-inputs 9 --qps inf")
    whole = run.result()["whole_run"]
    assert sorted(len(body[key]) for body in bodies(sim)) == [1, 4, 4]
    assert whole["requests"]["ok"] == 3
    assert whole["inputs_per_s"] == pytest.approx(3 * whole["requests_per_s"], rel=1e-4)
