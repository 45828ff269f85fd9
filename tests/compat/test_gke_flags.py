"""`throng compat gke`, flag by flag: in the plan, and in what each backend is sent."""

import time
from pathlib import Path

import pytest
from flag_walk import Case, assert_covered, check, compat, native_plan
from gke_bench import bench, fence_in, saved
from sharegpt import save_sharegpt

BASE = "gke --host 127.0.0.1 --models sim --tokenizer words --dataset talk.json"
SAVES = "--save-json-results"
UPLOADS = f"{SAVES} --output-bucket ours"
SCRAPES = "--scrape-server-metrics"
METADATA = "--additional-metadata-metrics-to-save"
QUERY_PATH = "v1/projects/p-1/location/global/prometheus"
TRITON = "--backend tensorrt_llm_triton"

CASES = [
    Case("--backend tgi", sets={"provider": "tgi", "endpoint": "/generate"}),
    Case("--backend naive_transformers", sets={"provider": "naive-transformers", "top_k": 32000}),
    Case(TRITON, sets={"provider": "triton-generate"}),
    Case("--backend sax", sets={"provider": "sax", "top_k": 50}),
    Case("--backend jetstream", sets={"provider": "jetstream", "temperature": None}),
    Case("--backend vllm", "--backend tgi", sets={"provider": "vllm", "endpoint": None}),
    Case("--backend openai", refusal="vllm, tgi, naive_transformers"),
    Case("--host llm.test", sets={"host": "http://llm.test:7080"}),
    Case("--host ::1", sets={"host": "http://[::1]:7080"}),
    Case("--host https://me:secret@llm.test", sets={"host": "https://***@llm.test"}),
    Case("--host llm.test:80", refusal="--host: .* may not have a port"),
    Case("--port 9", sets={"host": "http://127.0.0.1:9"}),
    Case("--port 9", "--host http://llm.test", note="whole URL"),
    Case("--endpoint a/b", "--backend tgi", sets={"endpoint": "/a/b"}),
    Case("--endpoint /a/b", "--backend tgi", sets={"endpoint": "/a/b"}),
    Case("--endpoint a/b", note="always has v1/completions"),
    Case("--models a,b", sets={"model": ["sim", "a", "b"], "num_requests": 3000}),
    Case("--models a,a", refusal="names a twice"),
    Case("--model a", refusal="unknown flag --model"),
    Case("--sax_model /sax/c/m", "--backend sax", sets={"served_model_name": "/sax/c/m"}),
    Case("--sax_model /sax/c/m", note="needs --backend sax"),
    Case("--tokenizer org/other", sets={"tokenizer": "org/other"}),
    Case("--trust-remote-code", note="runs no code"),
    Case("--dataset other.json", sets={"dataset_path": "other.json"}),
    Case("--dataset other.json", "--use-dummy-text", note="takes its place"),
    Case("--max-input-length 77", sets={"max_input_tokens": 77}),
    Case("--max-output-length 78", sets={"max_output_tokens": 78, "max_tokens_cap": None}),
    Case("--use-dummy-text", sets={"pad_token_id": 0, "prompt_tokens": 1024, "max_tokens": 1024}),
    Case("--num-prompts 11", sets={"num_requests": 11}),
    Case("--num_prompts=11", sets={"num_requests": 11}),
    Case("--request-rate 2.5", sets={"qps": 2.5, "qps_distribution": "exponential"}),
    Case("--request-rate 0", refusal="--request-rate"),
    Case("--seed 7", sets={"seed": 7}),
    Case("--stream-request", sets={"stream": True, "ignore_eos": True}),
    Case("--stream-request", "--backend jetstream", sets={"stream": True, "ignore_eos": False}),
    Case("--stream-request", "--backend tgi", note="only vllm and jetstream"),
    Case("--request-timeout 1.5", sets={"request_timeout": "1.5s"}),
    Case("--request-timeout 0", sets={"request_timeout": "8760h"}),
    Case("--best-of 3", sets={"extra_body": {"best_of": 3, "use_beam_search": False}}),
    Case("--best-of 3", f"{TRITON} --use-beam-search", sets={"n": 3, "use_beam_search": True}),
    Case("--best-of 3", TRITON, note="number of beams"),
    Case("--best-of 3", "--backend jetstream", note="one sequence"),
    Case("--use-beam-search", sets={"temperature": 0}),
    Case("--use-beam-search", "--backend tgi", note="no beam search"),
    Case("--use-beam-search", "--backend naive_transformers", note="no beam search"),
    Case("--top-k 5", "--backend naive_transformers", sets={"top_k": 5}),
    Case("--top-k 5", note="only naive_transformers"),
    Case("--machine-cost 2.5", sets={"machine_cost": 2.5}),
    Case(SAVES, shown_by="test_lines_and_files_have_the_layout_of_the_original"),
    Case("--file-prefix x", SAVES, shown_by="test_files_are_named_and_dated"),
    Case("--file-prefix x", note=SAVES),
    Case("--save-aggregated-result", shown_by="test_models_are_reported_apart_and_together"),
    Case(f"{METADATA} {{}}", SAVES, shown_by="test_files_are_named_and_dated"),
    Case(f"{METADATA} {{}}", note=SAVES),
    Case(f"{METADATA} [1]", SAVES, refusal="must be a JSON object"),
    Case("--output-bucket ours", SAVES, shown_by="test_files_reach_the_bucket"),
    Case("--output-bucket ours", note=SAVES),
    Case("--output-bucket-filepath a", UPLOADS, shown_by="test_files_reach_the_bucket"),
    Case("--output-bucket-filepath a", SAVES, note="needs --output-bucket"),
    Case(
        "--output-bucket-endpoint https://a.test", UPLOADS, shown_by="test_files_reach_the_bucket"
    ),
    Case(
        SCRAPES,
        sets={
            "server_metrics_prometheus": f"https://monitoring.googleapis.com/{QUERY_PATH}",
            "server_metrics_selector": 'job="vllm-podmonitoring"',
        },
    ),
    Case(SCRAPES, "--backend tgi", note="only vllm and jetstream"),
    Case(
        "--monitoring-endpoint https://a.test/",
        SCRAPES,
        sets={"server_metrics_prometheus": f"https://a.test/{QUERY_PATH}"},
    ),
    Case("--monitoring-endpoint http://a.test", SCRAPES, refusal="gets a token"),
    Case("--monitoring-endpoint https://a.test", note=SCRAPES),
    Case("--prometheus-port 9", sets={"prometheus_port": 9}),
    Case("--prometheus-host 127.0.0.1", sets={"prometheus_host": "127.0.0.1"}),
]


@pytest.fixture(autouse=True)
def fence(lab, monkeypatch):
    fence_in(lab, monkeypatch)
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "p-1")


@pytest.mark.parametrize("case", CASES, ids=str)
def test_flag(lab, case):
    sources = "".join(path.read_text() for path in Path(__file__).parent.glob("test_gke*.py"))
    check(lab, BASE, case, [case.shown_by] if f"def {case.shown_by}(" in sources else [])


def test_every_flag_has_a_case(lab):
    assert_covered(lab, "gke", CASES)


def test_its_defaults_hold(lab):
    words = "gke benchmark_serving.py --models a --tokenizer words --dataset d --print-native"
    plan = native_plan(compat(lab, words))
    expected = {
        "host": "http://localhost:7080",
        "provider": "vllm",
        "num_requests": 1000,
        "qps": "inf",
        "request_timeout": "3h",
        "max_input_tokens": 1024,
        "max_output_tokens": 1024,
        "keep_alive": False,
        "prometheus_host": "*",
        "prometheus_port": 9090,
    }
    assert {key: plan[key] for key in expected} == expected
    assert plan["seed"] == pytest.approx(time.time(), abs=60)


@pytest.mark.parametrize("flag", ["--models sim", "--tokenizer words", "--dataset talk.json"])
def test_what_is_required_is_named(lab, flag):
    process = compat(lab, f"{BASE.replace(flag, '')} --print-native")
    assert flag.split()[0] in process.wait(2).stderr


PROMPT = "row0" + " word" * 9
SAMPLING = {"temperature": 1, "top_p": 1, "best_of": 1, "use_beam_search": False}
BEAMS = SAMPLING | {"temperature": 0, "best_of": 3, "use_beam_search": True}
VLLM = {"model": "sim", "prompt": PROMPT, "max_tokens": 6, "stream": False}
TGI = {"max_new_tokens": 6, "details": True, "best_of": 2, "do_sample": True}
ENSEMBLE = f"{TRITON} --endpoint v2/models/ensemble/generate"


@pytest.mark.parametrize(
    ("provider", "words", "path", "fields"),
    [
        ("vllm", "", "/v1/completions", VLLM | SAMPLING | {"ignore_eos": None}),
        ("vllm", "--stream-request", "/v1/completions", {"stream": True, "ignore_eos": True}),
        ("vllm", "--use-beam-search --best-of 3", "/v1/completions", VLLM | BEAMS),
        ("tgi", "--backend tgi --best-of 2", "/generate", {"inputs": PROMPT, "parameters": TGI}),
        (
            "naive-transformers",
            "--backend naive_transformers --endpoint predictions/m --top-k 7",
            "/predictions/m",
            {"instances": [{"prompt": PROMPT, "max_length": 16, "max_tokens": 6, "top_k": 7}]},
        ),
        (
            "triton-generate",
            ENSEMBLE,
            "/v2/models/ensemble/generate",
            {"text_input": PROMPT, "max_tokens": 6, "temperature": 1, "min_tokens": None},
        ),
        (
            "sax",
            "--backend sax --sax_model /sax/c/m --use-beam-search --best-of 3",
            "/generate",
            VLLM | BEAMS | {"model": "/sax/c/m", "top_k": 50},
        ),
        ("sax", "--backend sax", "/generate", VLLM | SAMPLING),
        ("jetstream", "--backend jetstream", "/generate", {"prompt": PROMPT, "stream": False}),
        ("jetstream", "--backend jetstream --stream-request", "/generate", {"stream": True}),
    ],
)
def test_each_backend_is_sent_its_fields_and_only_new_text_counts(
    lab, provider, words, path, fields
):
    sim = lab.sim(f"--provider {provider} --ttft 2ms --itl 1ms --log-prompts")
    bench(lab, sim.url, words).wait()
    sent = [(one["path"], {key: one["body"].get(key) for key in fields}) for one in sim.requests()]
    assert sent == [(path, fields)] * 2
    metrics = saved(lab)["metrics"]
    assert (metrics["total_input_tokens"], metrics["total_output_token"]) == (20, 12)
    assert ("avg_TTFT" in metrics) == ("--stream-request" in words)


@pytest.mark.parametrize(
    ("provider", "words"),
    [("tgi", "--backend tgi"), ("jetstream", "--backend jetstream"), ("triton-generate", ENSEMBLE)],
)
def test_models_only_label_the_load_where_requests_name_none(lab, provider, words):
    sim = lab.sim(f"--provider {provider} --ttft 2ms --itl 1ms")
    bench(lab, sim.url, f"{words} --models a,b").wait()
    assert [saved(lab, model)["metrics"]["total_output_token"] for model in "ab"] == [12, 12]


def test_it_draws_with_replacement_from_the_rows_within_its_limits(lab):
    kept = [(4, 4), (1500, 4), (4, 900), (1500, 900)]
    save_sharegpt(lab.folder / "talk.json", [(3, 9), (9, 3), (1501, 9), (9, 901), *kept])
    sim = lab.sim("--ttft 1ms --itl 0.01ms")
    limits = "--max-input-length 1500 --max-output-length 900"
    bench(lab, sim.url, f"{limits} --num-prompts 40 --seed 1").wait()
    sent = [(one["prompt_tokens"], one["max_tokens"]) for one in sim.requests()]
    assert len(sent) == 40 and set(sent) == set(kept)
    assert sim.stats()["connections"] > 40


def test_dummy_text_repeats_token_0_and_warns_if_that_is_not_its_length(lab):
    sim = lab.sim("--ttft 1ms --itl 0.1ms --log-prompts")
    words = "--use-dummy-text --max-input-length 40 --max-output-length 7"
    assert "dummy prompt" not in bench(lab, sim.url, words).wait().stderr
    assert {(one["body"]["prompt"], one["max_tokens"]) for one in sim.requests()} == {
        (" ".join(["[UNK]"] * 40), 7)
    }
    assert saved(lab)["metrics"]["avg_input_len"] == 40
    model = '{"type": "BPE", "vocab": {"!": 0, "!!": 1}, "merges": ["! !"]}'
    (lab.folder / "joins.json").write_text(f'{{"model": {model}, "decoder": {{"type": "Fuse"}}}}')
    process = bench(lab, sim.url, f"{words} --tokenizer joins.json").wait()
    assert "reported as 40 tokens" in process.stderr and "makes 20 of it" in process.stderr
