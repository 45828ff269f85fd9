"""What `throng compat gke` reports, and that it has none of the original's bugs."""

import calendar
import itertools
import os
import re
import signal
import time

import pytest
from gke_bench import bench, fence_in, saved
from harness import ROOT, get, strict_json, wait_until
from mock_server import DONE, MockServer, Reply, document, event
from scraping import metrics_url
from tokenizers import Tokenizer, processors

FIXTURES = ROOT / "tests/fixtures/compat"
ERRORS = "ClientConnectorError TimeoutError ContentTypeError ClientOSError"
ERRORS += " ServerDisconnectedError unknown_error"


@pytest.fixture(autouse=True)
def fence(lab, monkeypatch):
    fence_in(lab, monkeypatch)


def layout(value, path=""):
    if isinstance(value, dict) and value:
        return [row for key in value for row in layout(value[key], f"{path}.{key}".lstrip("."))]
    if isinstance(value, list) and value:
        return layout(value[0], f"{path}[]")
    return [f"{path} {type(value).__name__}"]


def shown(process, label):
    return re.findall(rf"^{re.escape(label)}: (\S+)", process.stdout, re.MULTILINE)


def errors(metrics):
    return {name: metrics[name] for name in ERRORS.split() if metrics[name]}


def completion(text, tokens):
    choice = {"index": 0, "text": text, "finish_reason": "length"}
    return document(
        {"choices": [choice], "usage": {"prompt_tokens": 77, "completion_tokens": tokens}}
    )


@pytest.mark.parametrize("streams", [True, False])
def test_lines_and_files_have_the_layout_of_the_original(lab, streams):
    words = f"--request-rate 50 --machine-cost 2 {'--stream-request' * streams}"
    lines = bench(lab, lab.sim().url, words).wait().stdout.splitlines()
    assert lines[:2] == ["Models to benchmark: ['sim']", "Starting Prometheus Server on port 0"]
    text = "\n".join(lines[2:]).replace("sim=", "MODEL=")
    for pattern, mark in (r"\d+\.\d{3,}", "REAL"), (r"\d+\.\d\d", "N.NN"), (r"\b\d+\b", "N"):
        text = re.sub(pattern, mark, text)
    for found, name in (text.splitlines(), "gke-console.txt"), (layout(saved(lab)), "gke-json.txt"):
        rows = (FIXTURES / name).read_text().splitlines()
        assert found == [row for row in rows if streams or not re.search("TTFT|First Token", row)]


def test_files_are_named_and_dated(lab):
    (lab.folder / "out").mkdir()
    extra = """--additional-metadata-metrics-to-save '{"gpu": "L4", "backend": "ours", "n": 2}'"""
    words = f"--models org/m --file-prefix out/run {extra}"
    bench(lab, lab.sim().url, words, env={"TZ": "EAST-9"}).wait()
    [path] = (lab.folder / "out").iterdir()
    result = strict_json(path.read_text())
    stamp, start = result["dimensions"]["date"], result["config"]["start_time"]
    assert path.name == f"run-vllm-infqps-{stamp}-org-m.json"
    assert start["seconds"] == pytest.approx(time.time(), abs=120)
    assert calendar.timegm(time.strptime(stamp, "%Y%m%d-%H%M%S")) == start["seconds"] + 9 * 3600
    assert list(result["dimensions"].items())[1:] == [
        ("backend", "ours"),
        ("model_id", "org/m"),
        ("tokenizer_id", "words"),
        ("gpu", "L4"),
        ("n", 2),
    ]
    assert result["metrics"]["request_rate"] == "inf"


def test_models_are_reported_apart_and_together(lab):
    sim = lab.sim("--ttft 100ms --itl 20ms --model a --model b")
    words = "--models a,b --num-prompts 40 --request-rate 40 --seed 3 --stream-request --workers 2"
    process = bench(lab, sim.url, f"{words} --save-aggregated-result --machine-cost 9").wait()
    assert re.findall("Model: (.+?)=", process.stdout) == ["a", "b", "ALL-2-MODELS"]
    for model in "a", "b", "ALL-2-MODELS":
        arrivals = [
            one["arrival_s"] for one in sim.requests() if model in (one["model"], "ALL-2-MODELS")
        ]
        count, result = len(arrivals), saved(lab, model)
        metrics = result["metrics"]
        assert count == (40 if len(model) == 1 else 80) == metrics["num_prompts_attempted"]
        assert metrics["benchmark_time"] == pytest.approx(
            max(arrivals) - min(arrivals) + 0.2, abs=0.2
        )
        assert metrics["throughput_rps"] == pytest.approx(count / metrics["benchmark_time"])
        assert metrics["throughput"] == pytest.approx(6 * metrics["throughput_rps"])
        assert 0.1 <= metrics["median_TTFT"] < 0.19 and 200 <= metrics["median_latency"] < 350
        assert result["config"]["num_models"] == 2
    cost = 9 / 3600 / metrics["throughput"] * 1000
    assert list(map(float, shown(process, "Cost $/1k tokens"))) == pytest.approx([cost] * 3)


def test_the_rate_does_not_drift_and_no_gap_follows_the_last_request(lab):
    sim = lab.sim("--ttft 1ms --itl 0.01ms")
    bench(lab, sim.url, "--num-prompts 1000 --request-rate 1000 --native requests=r.jsonl").wait()
    rows = [strict_json(row) for row in (lab.folder / "r.jsonl").read_text().splitlines()]
    due_s = sorted(row["due_s"] for row in rows)
    assert due_s[0] == 0 and due_s[-1] == pytest.approx(1, rel=0.2)
    bench(lab, sim.url, "--models slow --num-prompts 1 --request-rate 0.001").wait()
    assert saved(lab, "slow")["metrics"]["benchmark_time"] < 5


def test_output_is_the_text_counted_anew_and_only_input_has_a_start_token(lab):
    path = str(lab.folder / "words/tokenizer.json")
    tokenizer = Tokenizer.from_file(path)
    tokenizer.add_special_tokens(["<s>"])
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 2)])
    tokenizer.save(path)
    server = lab.enter_context(MockServer(completion("one twö\n three", 50)))
    bench(lab, server.url, "--models a,b").wait()
    assert [request.body["max_tokens"] for request in server.posts] == [7] * 4
    for model in "ab":
        metrics = saved(lab, model)["metrics"]
        assert (metrics["avg_input_len"], metrics["avg_output_len"]) == (11, 3)


def test_a_burst_of_more_replies_than_a_worker_would_count_is_all_counted(lab):
    sim = lab.sim("--ttft 1ms --itl 0.01ms --omit-usage")
    process = bench(lab, sim.url, "--num-prompts 5000 --native users=200").wait()
    assert saved(lab)["metrics"]["total_output_token"] == 30000
    assert "did not count" not in process.stderr


def test_a_tokenizer_that_cannot_be_read_leaves_the_count_to_the_server(lab):
    path = lab.folder / "words/tokenizer.json"
    path.write_text(path.read_text().replace("WhitespaceSplit", "Unheard"))
    process = bench(lab, lab.sim("--provider vllm --ttft 1ms --itl 1ms").url).wait()
    assert "the tokenizer did not count 2 replies" in process.stderr
    assert saved(lab)["metrics"]["total_output_token"] == 12


def test_events_need_not_match_chunks_and_the_first_ends_ttft(lab):
    opening, *tokens = (event(choices=[{"index": 0, "text": text}]) for text in ("", "a ", "b c"))
    rest = b"".join(tokens) + event(choices=[{"index": 0, "text": "", "finish_reason": "length"}])
    writes = [(50, opening), (600, rest[:9]), (620, rest[9:]), (900, DONE)]
    bench(lab, lab.enter_context(MockServer(Reply(writes))).url, "--stream-request").wait()
    metrics = saved(lab)["metrics"]
    assert metrics["avg_output_len"] == 3
    assert 0.05 <= metrics["avg_TTFT"] < 0.6 and metrics["min_latency"] >= 900


def test_a_reply_of_no_tokens_has_no_time_per_token(lab):
    replies = itertools.cycle([completion(" ", 1), completion("a b", 2)])
    bench(lab, lab.enter_context(MockServer(lambda _: next(replies))).url).wait()
    metrics = saved(lab)["metrics"]
    assert (metrics["min_output_len"], metrics["max_output_len"]) == (0, 2)
    assert metrics["min_per_output_token_latency"] == metrics["max_per_output_token_latency"] > 0


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        ("error-event", "unknown_error"),
        ("status", "unknown_error"),
        ("drop", "ServerDisconnectedError"),
        ("hang", "TimeoutError"),
    ],
)
def test_a_failure_is_sent_once_and_is_in_no_rate(lab, fault, error):
    sim = lab.sim(f"--ttft 1ms --itl 1ms --fault {fault}:every=2")
    process = bench(lab, sim.url, "--num-prompts 4 --request-timeout 2").wait(1)
    metrics = saved(lab)["metrics"]
    assert sim.stats()["requests"] == 4 and errors(metrics) == {error: 2}
    assert shown(process, "Successful/total requests") == ["2/4"]
    assert metrics["throughput_rps"] == pytest.approx(2 / metrics["benchmark_time"])
    assert shown(process, "Requests/min") == [f"{60 * metrics['throughput_rps']:.2f}"]
    assert f"'{error}': 2" in process.stdout


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        (Reply([(0, b"<html>\x1b[2J</html>")], 200, "text/html"), "ContentTypeError"),
        (document({"surprise": 1}), "ContentTypeError"),
        (Reply(completion("a b", 2).writes, 500, "application/json"), "unknown_error"),
    ],
)
def test_a_run_without_a_success_exits_1_and_has_no_cost(lab, reply, error):
    process = bench(lab, lab.enter_context(MockServer(reply)).url, "--machine-cost 2").wait(1)
    metrics = saved(lab)["metrics"]
    assert errors(metrics) == {error: 2} and metrics["throughput"] == metrics["p99_latency"] == 0
    assert "Cost" not in process.stdout and "\x1b" not in process.stdout


def test_prometheus_has_the_finished_requests_and_only_open_streams_are_active(lab):
    token = event(choices=[{"index": 0, "text": "a b c", "finish_reason": "length"}])
    whole, endless = Reply([(0, token + DONE)]), Reply([(0, b": wait\n\n"), (600_000, DONE)])
    replies = iter([whole, document({}, 500), endless, whole, endless])
    server = lab.enter_context(MockServer(lambda _: next(replies)))
    process = bench(lab, server.url, "--stream-request --num-prompts 5 --native stop-timeout=0")
    url = metrics_url(process)

    def read():
        rows = re.findall(r"^LatencyProfileGenerator:(\S+) (\S+)$", get(url), re.MULTILINE)
        page = {name: float(value) for name, value in rows}
        return page if page["active_requests"] == page["prompt_length_count"] == 2 else None

    page = wait_until(read, "two finished requests and two open ones")
    assert (page['prompt_length_bucket{le="8.0"}'], page['prompt_length_bucket{le="16.0"}']) == (
        0,
        2,
    )
    assert (page["prompt_length_sum"], page["response_length_sum"]) == (20, 6)
    for name in "request_latency_per_output_token", "time_per_output_token", "time_to_first_token":
        assert page[f'{name}_bucket{{le="10.0"}}'] == page[f"{name}_count"] == 2
    process.signal(signal.SIGINT)
    assert shown(process.wait(1), "Successful/total requests") == ["2/5"]
    assert errors(saved(lab)["metrics"]) == {"unknown_error": 1}


def test_the_requests_of_a_lost_worker_count_as_attempted(lab):
    sim = lab.sim("--fault hang")
    process = bench(lab, sim.url, "--models a,b --native worker-timeout=4s --native lease=1s")
    process.expect("4 in flight")
    for pid in process.descendants():
        os.kill(pid, signal.SIGKILL)
    assert shown(process.wait(4), "Successful/total requests") == ["0/2", "0/2"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--file-prefix missing/run", "--file-prefix: cannot write missing/run-vllm"),
        ("--models a/b,a-b", "a/b and a-b would share one file"),
        ("--max-input-length 5", "talk.json"),
    ],
)
def test_bad_input_sends_nothing(lab, words, message):
    sim = lab.sim()
    assert message in bench(lab, sim.url, words).wait(2).stderr
    assert sim.requests() == []


def test_a_file_that_cannot_be_written_is_shown_instead(lab):
    (lab.folder / "out").mkdir()

    def reply(_):
        (lab.folder / "out").rmdir()
        return completion("a b", 2)

    server = lab.enter_context(MockServer(reply))
    process = bench(lab, server.url, "--file-prefix out/run --num-prompts 1").wait(4)
    assert strict_json(process.stdout.splitlines()[-1])["metrics"]["total_output_token"] == 2
