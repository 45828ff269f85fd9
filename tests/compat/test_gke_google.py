"""`throng compat gke` with Google's storage, monitoring, metadata server and gcloud, all mocked."""

import json
import time
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
from gke_bench import bench, fence_in, saved
from small_server import serve

TOKEN = "ya29.Tk-0123456789"
WITH_TOKEN = {"CLOUDSDK_AUTH_ACCESS_TOKEN": TOKEN, "GOOGLE_CLOUD_PROJECT": "p-1"}
SLOTS, BACKLOG = "jetstream_slots_used_percentage", "jetstream_prefill_backlog_size"


@pytest.fixture(autouse=True)
def fence(lab, monkeypatch):
    fence_in(lab, monkeypatch)


def mock(lab, answer):
    """`answer` takes a call, and gives a status and a body."""
    calls = []

    def behave(handler):
        url = urlsplit(handler.path)
        query = {key: values[0] for key, values in parse_qs(url.query).items()}
        call = SimpleNamespace(path=url.path, query=query, headers=handler.headers)
        calls.append(call)
        status, body = answer(call)
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        handler.send_response(status)
        handler.send_header("Content-Length", len(data))
        handler.end_headers()
        handler.wfile.write(data)

    server = lab.enter_context(serve(behave))
    server.calls = calls
    return server


def google(lab, values=lambda query: ["1"], status=200):
    """Takes uploads, and answers each of the original's queries with a series for each value."""

    def answer(call):
        query = call.query.get("query")
        if query == "time()":
            result = {"resultType": "scalar", "result": [time.time(), "0"]}
        elif "time" in call.query:
            series = [{"metric": {}, "value": [0, value]} for value in values(query)]
            result = {"resultType": "vector", "result": series}
        else:
            result = {"resultType": "matrix", "result": []}
        return status, {"status": "success", "data": result}

    return mock(lab, answer)


def metadata(lab):
    def answer(call):
        pages = {
            "/computeMetadata/v1/instance/service-accounts/default/token": {
                "access_token": "of-node"
            },
            "/computeMetadata/v1/project/project-id": "node-project",
        }
        return (200, pages[call.path]) if call.headers["Metadata-Flavor"] == "Google" else (403, "")

    return mock(lab, answer)


def fake_gcloud(lab, answers):
    cases = "".join(f'"{words}") echo {answer} ;;\n' for words, answer in answers.items())
    (lab.folder / "bin/gcloud").write_text(f'#!/bin/sh\ncase "$*" in\n{cases}*) exit 1 ;;\nesac\n')
    (lab.folder / "bin/gcloud").chmod(0o755)


def uploads(server):
    return f"--output-bucket ours --output-bucket-endpoint {server.url}"


def scrapes(server):
    return f"--scrape-server-metrics --monitoring-endpoint {server.url}"


def jetstream(lab, words, env):
    sim = lab.sim("--provider jetstream --ttft 1ms --itl 1ms")
    return sim, bench(lab, sim.url, f"--backend jetstream {words}", env)


@pytest.mark.parametrize(("words", "folder"), [("", ""), ("--output-bucket-filepath a/b/", "a/b/")])
def test_files_reach_the_bucket(lab, words, folder):
    server = google(lab)
    words = f"{uploads(server)} {words} --save-aggregated-result"
    process = bench(lab, lab.sim().url, words, WITH_TOKEN).wait()
    files = {path.name: path.read_bytes() for path in lab.folder.glob("benchmark-*")}
    assert len(files) == 2
    assert {
        call.query["name"]: body
        for call, (_, body) in zip(server.calls, server.requests, strict=True)
    } == {folder + name: body for name, body in files.items()}
    assert {call.path for call in server.calls} == {"/upload/storage/v1/b/ours/o"}
    for name in files:
        assert f"File {name} uploaded to gs://ours/{folder.rstrip('/')}\n" in process.stdout


def test_a_refused_upload_exits_4_and_keeps_the_file(lab):
    process = bench(lab, lab.sim().url, uploads(google(lab, status=404)), WITH_TOKEN).wait(4)
    assert "uploaded" not in process.stdout and saved(lab)["metrics"]["num_prompts_succeeded"] == 2


def test_an_emulator_needs_no_token(lab):
    server = google(lab)
    bench(lab, lab.sim().url, "--output-bucket ours", {"STORAGE_EMULATOR_HOST": server.url}).wait()
    assert [call.headers["Authorization"] for call in server.calls] == [None]


LOGIN = {"auth print-access-token": "of-login", "config get-value project": "a.test:mine"}
DEFAULT_LOGIN = LOGIN | {"auth application-default print-access-token": "of-default"}
OURS = {"THRONG_OUTPUT_BUCKET_TOKEN": "of-ours", "THRONG_SERVER_METRICS_TOKEN": "of-ours"}


@pytest.mark.parametrize(
    ("env", "gcloud", "token", "project"),
    [
        (WITH_TOKEN | OURS, DEFAULT_LOGIN, "of-ours", "p-1"),
        (WITH_TOKEN, DEFAULT_LOGIN, TOKEN, "p-1"),
        ({"GOOGLE_OAUTH_ACCESS_TOKEN": TOKEN, "CLOUDSDK_CORE_PROJECT": "p-2"}, None, TOKEN, "p-2"),
        ({}, DEFAULT_LOGIN, "of-default", "a.test:mine"),
        ({"GOOGLE_CLOUD_PROJECT": ""}, LOGIN, "of-login", "a.test:mine"),
        ({}, {"config get-value project": "'(unset)'"}, "of-node", "node-project"),
        ({}, None, "of-node", "node-project"),
    ],
)
def test_credentials_come_from_variables_then_gcloud_then_the_node(
    lab, env, gcloud, token, project
):
    server, node = google(lab), metadata(lab)
    if gcloud:
        fake_gcloud(lab, gcloud)
    env = env | {"GCE_METADATA_HOST": urlsplit(node.url).netloc}
    words = f"{uploads(server)} {scrapes(server)} --json out.json --record run.throng"
    jetstream(lab, words, env)[1].wait()
    assert {call.headers["Authorization"] for call in server.calls} == {f"Bearer {token}"}
    assert {call.path for call in server.calls} == {
        "/upload/storage/v1/b/ours/o",
        f"/v1/projects/{project}/location/global/prometheus/api/v1/query",
    }
    assert bool(node.calls) == (token == "of-node")
    for path in lab.folder.iterdir():
        assert not path.is_file() or token.encode() not in path.read_bytes(), path


@pytest.mark.parametrize(
    ("use", "env", "message"),
    [
        (uploads, {}, "set CLOUDSDK_AUTH_ACCESS_TOKEN"),
        (scrapes, {"GOOGLE_CLOUD_PROJECT": "p-1"}, "set CLOUDSDK_AUTH_ACCESS_TOKEN"),
        (scrapes, {}, "set GOOGLE_CLOUD_PROJECT"),
        (scrapes, {"GOOGLE_CLOUD_PROJECT": "../p?"}, "must be a project's id"),
        (uploads, {"CLOUDSDK_AUTH_ACCESS_TOKEN": "a\r\nB: c"}, "an access token and nothing else"),
        (uploads, {"GOOGLE_APPLICATION_CREDENTIALS": "key.json"}, "gcloud made no token of it"),
    ],
)
def test_without_credentials_nothing_is_sent(lab, use, env, message):
    server = google(lab)
    sim, process = jetstream(lab, use(server), env)
    assert message in process.wait(2).stderr
    assert sim.requests() == server.calls == []


def test_server_metrics_are_the_queries_of_the_original(lab):
    span = '{job="vllm-podmonitoring"}[2s]'
    gauge, histogram = "vllm:num_requests_waiting", "vllm:request_prompt_tokens"
    buckets = f"sum(rate({histogram}_bucket{span})) by (le)"
    answers = {
        f"avg_over_time({gauge}{span})": "1.5",
        f"quantile_over_time(0.5, {gauge}{span})": "2",
        f"stddev_over_time({gauge}{span})": "3",
        f"min_over_time({gauge}{span})": "4",
        f"max_over_time({gauge}{span})": "5",
        f"quantile_over_time(0.9, {gauge}{span})": "6",
        f"quantile_over_time(0.99, {gauge}{span})": "7",
        f"sum(rate({histogram}_sum{span})) / sum(rate({histogram}_count{span}))": "8",
        f"histogram_quantile(0.5, {buckets})": "9",
        f"histogram_quantile(0, {buckets})": "10",
        f"histogram_quantile(1, {buckets})": "11",
        f"histogram_quantile(0.9, {buckets})": "12",
        f"histogram_quantile(0.99, {buckets})": "1.3e1",
    }
    server = google(lab, lambda query: [answers.get(query, "NaN")])
    process = bench(lab, lab.sim("--ttft 1.6s --itl 1ms").url, scrapes(server), WITH_TOKEN).wait()
    result = saved(lab)
    expected = {
        gauge: {"Mean": 1.5, "Median": 2, "Sd": 3, "Min": 4, "Max": 5, "P90": 6, "P99": 7},
        histogram: {"Mean": 8, "Median": 9, "Min": 10, "Max": 11, "P90": 12, "P99": 13},
    }
    assert result["metrics"]["server_metrics"] == expected
    listed = result["summary_stats"]["stats"][0]["model_server_metrics"]
    assert listed == [{"Name": name} | figures for name, figures in expected.items()]
    assert f"Metric Name: {gauge}\nMean: 1.5\nMedian: 2.0\n" in process.stdout
    assert (
        "too few samples of vllm:gpu_cache_usage_perc, vllm:num_requests_running" in process.stderr
    )
    start = result["config"]["start_time"]
    end_s = start["seconds"] + start["nanos"] / 1e9 + result["metrics"]["benchmark_time"]
    times = [float(call.query["time"]) for call in server.calls if "time" in call.query]
    assert times == pytest.approx([end_s] * (4 * 7 + 7 * 6), abs=0.5)


def test_of_several_replicas_a_gauge_is_the_first_and_says_so(lab):
    server = google(lab, lambda query: ["0.25", "0.75"] if SLOTS in query else [])
    process = jetstream(lab, scrapes(server), WITH_TOKEN)[1].wait()
    figures = saved(lab)["metrics"]["server_metrics"]
    assert list(figures) == [SLOTS] and set(figures[SLOTS].values()) == {0.25}
    assert "several series" in process.stderr and f"samples of {BACKLOG}." in process.stderr


def test_a_refused_query_costs_only_the_server_metrics(lab):
    process = jetstream(lab, scrapes(google(lab, status=403)), WITH_TOKEN)[1].wait()
    assert "a query failed: status 403" in process.stderr
    assert saved(lab)["metrics"]["server_metrics"] == {}
