"""`throng compat openvino`, flag by flag and against a simulated Model Server."""

import ctypes
import re

import pytest
from flag_walk import Case, assert_covered, check, compat, native_plan
from harness import strict_json
from sharegpt import save_sharegpt, save_word_tokenizer

BASE = "openvino -H http://127.0.0.1:9"
ENGINE = {
    "max_batch_size": "256",
    "dynamic_split_fuse": "true",
    "cache_size": "16",
    "use_cache_eviction": "false",
    "device": "CPU",
    "device_config": '{"PERF_COUNT":true}',
    "draft_model": "",
}


def recorded(**changes):
    return {"metadata": [f"{key}={value}" for key, value in (ENGINE | changes).items()]}


CASES = [
    Case("--host http://127.0.0.1:7", sets={"host": ["http://127.0.0.1:9", "http://127.0.0.1:7"]}),
    Case("--served_model_name qwen", sets={"model": "qwen"}),
    Case("--api_key 12345678", sets={"api_key": "***"}),
    Case("--num_prompts 11", sets={"num_requests": 11, "dataset_size": 13}),
    Case("--num-prompts=11", sets={"num_requests": 11}),
    Case("-n 11", sets={"num_requests": 11}),
    Case("--request_rate 2.5", sets={"qps": 2.5, "qps_distribution": "exponential"}),
    Case("--request_rate 0", "--request_rate 1", sets={"qps": "inf", "qps_distribution": None}),
    Case("--model models/qwen", sets={"tokenizer": "models/qwen"}),
    Case("-m models/qwen", sets={"tokenizer": "models/qwen"}),
    Case("--dataset talk.json", sets={"dataset_path": "talk.json"}),
    Case("--max_input_len 77", sets={"max_input_tokens": 77}),
    Case("--max_output_len 78", sets={"max_tokens_cap": 78}),
    Case("--num_assistant_tokens 3", "--draft_model small", sets={"num_assistant_tokens": 3}),
    Case("--num_assistant_tokens 3", note="needs --draft_model"),
    Case("--draft_model small", sets=recorded(draft_model="small") | {"num_assistant_tokens": 5}),
    Case("--max_batch_size 64", sets=recorded(max_batch_size="64")),
    Case("-b 64", sets=recorded(max_batch_size="64")),
    Case("--dynamic_split_fuse=false", sets=recorded(dynamic_split_fuse="false")),
    Case("--cache_size 4", sets=recorded(cache_size="4")),
    Case("--use_cache_eviction", sets=recorded(use_cache_eviction="true")),
    Case("--device GPU.1", sets=recorded(device="GPU.1")),
    Case("""--device_config '{"A":"b"}'""", sets=recorded(device_config='{"A":"b"}')),
    Case("""--device_config '{"A":[]}'""", refusal="--device_config must be a JSON object"),
    Case("--num 5", refusal="unknown flag --num"),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_flag(lab, case):
    check(lab, BASE, case, globals())


def test_every_flag_has_a_case(lab):
    assert_covered(lab, "openvino", CASES)


def test_its_defaults_hold(lab):
    plan = native_plan(compat(lab, f"{BASE} --print-native"))
    assert plan["dataset_path"] == "./ShareGPT_V3_unfiltered_cleaned_split.json"
    assert (plan["num_requests"], plan["qps"], plan["temperature"]) == (1000, "inf", 0)
    assert (plan["max_input_tokens"], plan["max_tokens_cap"]) == (1024, 2048)


def bench(lab, sim, words, lengths=((10, 10),)):
    save_word_tokenizer(lab.folder / "qwen")
    save_sharegpt(lab.folder / "talk.json", lengths)
    return compat(lab, f"openvino -H {sim.url} -m qwen/ --dataset talk.json {words}")


def figures(process):
    lines = re.findall(r"^(\w[\w ]+): (\d+)(?: s| tokens / s| ms)?$", process.stdout, re.MULTILINE)
    return {name: int(value) for name, value in lines}


def test_it_sends_the_requests_of_the_original(lab):
    sim = lab.sim("--provider ovms --ttft 1ms --itl 0.1ms --eos-after 2 --log-prompts")
    lengths = [(3, 9), (9, 3), (51, 9), (40, 2009), *((10 + i, 20 + i) for i in range(30))]
    process = bench(lab, sim, "-n 10 --max_input_len 50 --max_output_len 25 --workers 2", lengths)
    libc = ctypes.CDLL(None)
    libc.srand(42)
    rows = [4 + libc.rand() % 12 for _ in range(10)]
    expected = [(f"row{row}", lengths[row][0], min(lengths[row][1], 25)) for row in rows]
    shown = figures(process.wait())
    seen = [
        (sent["first_word"], sent["prompt_tokens"], sent["max_tokens"]) for sent in sim.requests()
    ]
    assert sorted(seen) == sorted(expected)
    assert {sent["body"]["temperature"] for sent in sim.requests()} == {0}
    assert shown["Total number of input tokens"] == sum(row[1] for row in expected)
    assert shown["Total number of output tokens"] == sum(row[2] for row in expected)


def test_a_run_of_under_a_second_has_its_true_throughput(lab):
    sim = lab.sim("--provider ovms --ttft 200ms --itl 20ms")
    process = bench(lab, sim, "-n 4 --json out.json", [(100, 11)]).wait()
    shown = figures(process)
    duration_s = strict_json((lab.folder / "out.json").read_text())["whole_run"]["duration_s"]
    assert list(shown) == [
        "Benchmark duration",
        "Total number of input tokens",
        "Total number of output tokens",
        "Input throughput",
        "Output throughput",
        "Mean TTFT",
        "Mean TPOT",
    ]
    assert shown["Benchmark duration"] == round(duration_s)
    assert shown["Input throughput"] == pytest.approx(400 / duration_s, rel=0.2)
    assert shown["Output throughput"] == pytest.approx(44 / duration_s, rel=0.2)
    assert 200 <= shown["Mean TTFT"] < 400 and 5 <= shown["Mean TPOT"] < 40


def test_the_engine_is_printed_and_recorded(lab):
    sim = lab.sim("--provider ovms --ttft 1ms --itl 0.1ms")
    flags = "-n 1 -b 64 --dynamic_split_fuse=false --use_cache_eviction --draft_model 'sm\"all'"
    process = bench(lab, sim, f"{flags} --json out.json").wait()
    for line in (
        "max_num_batched_tokens: 64",
        "dynamic_split_fuse: false",
        r'plugin_config: "{\"PERF_COUNT\":true}"',
        r'draft_models_path: "sm\"all"',
        "cache_eviction_config: {start_size: 32",
        "\tMax number of batched sequences: 256",
    ):
        assert line in process.stdout
    plan = strict_json((lab.folder / "out.json").read_text())["plan"]
    assert "max_batch_size=64" in plan["metadata"]


def test_of_several_models_it_takes_the_one_named_like_the_folder(lab):
    sim = lab.sim("--provider ovms --ttft 1ms --itl 0.1ms --model other --model org/qwen")
    bench(lab, sim, "-n 1").wait()
    assert [sent["model"] for sent in sim.requests()] == ["org/qwen"]
    save_word_tokenizer(lab.folder / "third")
    assert "--served_model_name" in bench(lab, sim, "-m third").wait(2).stderr


def test_an_empty_selection_and_a_dropped_request_end_the_run(lab):
    sim = lab.sim("--provider ovms --ttft 1ms --itl 0.1ms --fault drop")
    assert "talk.json" in bench(lab, sim, "--max_input_len 5").wait(2).stderr
    process = bench(lab, sim, "-n 2").wait(1)
    assert "no request succeeded" in process.stderr and "Mean TTFT" not in process.stdout
