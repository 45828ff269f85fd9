"""Throng against a real llama-server, whose own counters are the reference."""

import json
import re
import shutil
import urllib.error

import pytest
from harness import ROOT, get, outcomes, wait_until
from tiny_gguf import write_model

MODEL = "tiny-model"
SLOTS = 8
TOKENS_PER_SLOT = 1024
# Usage counts a whole prompt, but /metrics only the tokens that were not found in the cache. So the
# two can be compared exactly only with the cache off.
NO_CACHE = "--no-cache-prompt --cache-ram 0"
# One compute thread leaves a core for the generator. An open connection holds an HTTP thread.
CHEAP = "-t 1 --threads-http 64 -fa off"
# A loaded machine may serve less than 20 a second. The queue must then drain, not be cut off.
HEADLINE = "--chat --qps 20 -t 15s -p 256 -o 64 --stop-timeout 4m"


class Llama:
    def __init__(self, lab, model, flags=NO_CACHE):
        program = shutil.which("llama-server")
        assert program, "llama-server is not on PATH; `make test-llama` finds or installs it"
        flags += f" {CHEAP} -np {SLOTS} -c {SLOTS * TOKENS_PER_SLOT} --alias {MODEL} --metrics"
        process = lab.start(
            program, "-m", model, "--host", "127.0.0.1", "--port", 0, *flags.split()
        )
        self.url = process.expect(r"listening on (http://127\.0\.0\.1:\d+)\s")[1]
        wait_until(self.is_healthy, "llama-server to load its model")

    def is_healthy(self):
        try:
            return "ok" in get(f"{self.url}/health")
        except urllib.error.HTTPError:
            return False

    def tokens(self):
        """Of prompts and of output, since the start."""
        metrics = dict(
            re.findall(r"^llamacpp:(\w+) (\S+)$", get(f"{self.url}/metrics"), re.MULTILINE)
        )
        return float(metrics["prompt_tokens_total"]), float(metrics["tokens_predicted_total"])

    def assert_totals(self, result, requests):
        whole = result["whole_run"]
        assert whole["errors"] == []
        assert whole["requests"] == outcomes(ok=requests)
        assert (whole["input_tokens"], whole["output_tokens"]) == self.tokens()
        assert not whole["input_tokens_estimated"] and not whole["output_tokens_estimated"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "tiny.gguf"
    write_model(path)
    return path


@pytest.fixture
def llama(lab, model):
    return Llama(lab, model)


@pytest.mark.parametrize("stream", ["--stream", "--no-stream"])
@pytest.mark.parametrize("api", ["--chat", "--no-chat"])
def test_totals_equal_the_servers(lab, llama, api, stream):
    lengths = "-p 64 -o 24 --max-tokens-distribution uniform --max-tokens-range 0.5"
    result = lab.run(llama.url, f"{api} {stream} -u 6 --num-requests 40 {lengths}").result()
    llama.assert_totals(result, 40)
    whole = result["whole_run"]
    metrics = whole["metrics"]
    assert 12 <= metrics["output_tokens"]["min"] < metrics["output_tokens"]["max"] <= 36
    streamed = stream == "--stream"
    assert metrics["ttft_ms"]["count"] == metrics["tpot_ms"]["count"] == (40 if streamed else 0)
    # Each token of this model is whole text, so each has an event of its own.
    assert metrics["itl_ms"]["count"] == (whole["output_tokens"] - 40 if streamed else 0)


def test_cached_prompt_tokens_still_count_as_input(lab, model):
    llama = Llama(lab, model, flags="")
    flags = "--seed 1 --num-requests 1 -p 64 -o 4"
    first = lab.run(llama.url, flags).result()
    llama.assert_totals(first, 1)
    again = lab.run(llama.url, flags).result()
    prompt_tokens = first["whole_run"]["input_tokens"]
    assert again["whole_run"]["input_tokens"] == prompt_tokens
    # The server evaluates the last token of a cached prompt again, to get its logits.
    assert llama.tokens() == (prompt_tokens + 1, 8)


@pytest.mark.parametrize("api", ["--chat", "--no-chat"])
def test_output_length_is_forced(lab, api):
    write_model(lab.folder / "terse.gguf", ends_at_once=True)
    llama = Llama(lab, lab.folder / "terse.gguf")
    flags = f"{api} -u 2 --num-requests 4 -p 32 -o 100"
    forced = lab.run(llama.url, flags).result()
    llama.assert_totals(forced, 4)
    assert forced["whole_run"]["output_tokens"] == 400
    free = lab.run(llama.url, f"{flags} --no-ignore-eos").result(code=1)
    assert free["whole_run"]["errors"] == [
        {"kind": "bad_response", "message": "a reply without any text", "count": 4}
    ]


def test_model_and_provider_are_detected(lab, llama):
    run = lab.run(f"{llama.url}/v1", "--num-requests 1 -p 32 -o 4")
    plan = run.result()["plan"]
    assert (plan["model"], plan["provider"]) == (MODEL, "llamacpp")
    assert f"model {MODEL} (llamacpp)" in run.output


def assert_headline(llama, result):
    llama.assert_totals(result, 300)
    assert result["whole_run"]["output_tokens"] == 300 * 64
    assert [worker["sent"] for worker in result["workers"]] == [100, 100, 100]
    assert (result["schedule"]["due"], result["schedule"]["missed"]) == (300, 0)
    assert result["schedule"]["achieved_per_s"] == pytest.approx(20, rel=0.1)


def test_twenty_chats_a_second_on_three_local_workers(lab, llama):
    run = lab.run(llama.url, f"{HEADLINE} --workers 3")
    assert_headline(llama, run.wait(patience_s=300).result())


def test_the_same_with_separate_workers(lab, llama):
    master = lab.master(llama.url, f"{HEADLINE} --expect-workers 3")
    workers = [lab.worker(master.master_port()) for _ in range(3)]
    assert_headline(llama, master.wait(patience_s=300).result())
    for worker in workers:
        worker.wait()


@pytest.mark.parametrize("flags", ["--chat --stream", "--no-chat --no-stream"])
def test_overlong_prompt_fails_with_the_servers_message(lab, llama, flags):
    run = lab.run(llama.url, f"{flags} --num-requests 1 -p {2 * TOKENS_PER_SLOT}")
    whole = run.result(code=1)["whole_run"]
    assert whole["requests"] == outcomes(failed=1)
    [error] = whole["errors"]
    assert error["kind"] == "http_status"
    assert re.match(r"400: .*exceeds the available context size", error["message"])
    assert "exceeds the available context size" in run.output
    assert (whole["input_tokens"], whole["output_tokens"]) == llama.tokens() == (0, 0)


@pytest.mark.parametrize("stream", ["--stream", "--no-stream"])
@pytest.mark.parametrize("api", ["--chat", "--no-chat"])
def test_several_choices_are_all_counted(lab, llama, api, stream):
    sampling = "--temperature 1 --top-k 20 --min-p 0.01 --repetition-penalty 1.1"
    run = lab.run(llama.url, f"{api} {stream} {sampling} --n 2 --num-requests 4 -p 32 -o 10")
    whole = run.result()["whole_run"]
    assert whole["requests"] == outcomes(ok=4)
    assert whole["output_tokens"] == llama.tokens()[1] == 80


def test_warm_ups_reach_the_server_and_not_the_result(lab, llama):
    flags = "--ready-check-timeout 1m --num-warmups 3 --logprobs 2 --num-requests 4 -p 32 -o 10"
    assert lab.run(llama.url, flags).result()["whole_run"]["output_tokens"] == 40
    assert llama.tokens()[1] == 8 + 30 + 40


def test_embeddings_count_the_servers_tokens(lab, model):
    llama = Llama(lab, model, f"{NO_CACHE} --embeddings --pooling mean")
    flags = "--task embeddings --batch-size 3 --num-requests 1 -p 32 --seed 1"
    shown = lab.run(llama.url, f"{flags} --dry-run").wait().stdout
    counted = 0
    for text in json.loads(shown.splitlines()[-1])["input"]:
        body = json.dumps({"content": text, "add_special": True}).encode()
        counted += len(json.loads(get(f"{llama.url}/tokenize", body))["tokens"])
    assert lab.run(llama.url, flags).result()["whole_run"]["input_tokens"] == counted


def test_calibration_fits_prompts_to_a_vocabulary_of_small_pieces(lab, llama):
    counts = {}
    for flag in ("", "--no-calibrate"):
        result = lab.run(llama.url, f"{flag} --num-requests 20 -p 200 -o 1").result()
        counts[flag] = result["whole_run"]["metrics"]["input_tokens"]["mean"]
    assert counts[""] == pytest.approx(200, abs=8)
    assert counts["--no-calibrate"] > 220


def test_the_chat_script_counts_the_servers_tokens(lab, llama):
    flags = "-u 3 --num-requests 18 --set think=0.05 --set turns=3 --set max_tokens=16"
    result = lab.run(llama.url, flags, "-f", ROOT / "config/chat.lua").result()
    llama.assert_totals(result, 18)
    whole = result["whole_run"]
    assert whole["output_tokens"] == 18 * 16
    # Each prompt holds the replies before it.
    prompts = [whole["names"][f"turn {n}"]["metrics"]["input_tokens"]["mean"] for n in (1, 2, 3)]
    assert prompts[0] + 16 < prompts[1] < prompts[2] - 16


def test_its_own_metrics_agree_with_ours(lab, llama):
    predicted, users = "llamacpp:tokens_predicted_total", SLOTS + 4
    flags = f"-u {users} -t 6s --steady-state 2s -p 32 -o 400 --stop-timeout 4m --num-warmups 2"
    scrape = f"--server-metric {predicted} --server-metrics-interval 250ms"
    result = lab.run(llama.url, f"{flags} {scrape}").result()
    whole, steady = result["whole_run"], result["steady_state"]["server_metrics"]
    assert whole["server_metrics"]["named"][predicted]["total"] == whole["output_tokens"]
    assert llama.tokens()[1] == whole["output_tokens"] + 2 * 400
    assert steady["running_requests"]["max"] == SLOTS
    assert steady["queued_requests"]["max"] == users - SLOTS
    assert steady["speculation"] is None


@pytest.mark.parametrize("erases", [True, False])
def test_a_sweep_erases_the_slots_or_says_why_not(lab, model, erases):
    flags = "--cache-ram 0" + (f" --slot-save-path {lab.folder}" if erases else "")
    sweep = lab.load(
        "sweep",
        Llama(lab, model, flags).url,
        "-u 1 --num-requests 1 --sweep-max-tokens 4,5 --no-prompt-randomize --reset-prefix-cache",
        *("--prompt-text", "the same words again " * 10),
    ).wait()
    second = json.loads(sweep.result_path.read_text())["points"][1]
    cached = second["result"]["whole_run"]["metrics"]["cached_tokens"]["max"]
    assert (cached == 0) == erases
    assert any("--slot-save-path" in warning for warning in second["warnings"]) != erases
