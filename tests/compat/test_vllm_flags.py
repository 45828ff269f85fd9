"""`throng compat vllm`, flag by flag."""

import pytest
import test_vllm
import test_vllm_datasets
from flag_walk import Case, assert_covered, check, compat, native_plan

BASE = "vllm bench serve"
CHAT = "--backend openai-chat"
EMBED = "--backend openai-embeddings"
RERANK = "--backend vllm-rerank --dataset-name random-rerank"
IMAGES = f"{CHAT} --dataset-name random-mm"
PREFIXES = "--dataset-name prefix_repetition"
RAMP = "--ramp-up-strategy linear --ramp-up-start-rps 1 --ramp-up-end-rps 9"
MT_BENCH = "--dataset-name hf --dataset-path philschmid/mt-bench"
SAVE = "--save-result"
FORCED = {"ignore_eos": True}
CUT = {"truncate_prompt_tokens": -1}


def file(kind):
    return f"--dataset-name {kind} --dataset-path rows"


def backend(name, **sets):
    return Case(f"--backend {name}", "--backend vllm-pooling" if name == "vllm" else "", sets=sets)


SERVER = [
    backend("vllm", provider="openai", task="generate", chat=False, extra_body=FORCED),
    backend("openai-chat", chat=True, repetition_penalty=None),
    backend("openai-audio", task="transcription", stream=True),
    backend("openai-embeddings", task="embeddings", chat=False, extra_body=CUT),
    backend("openai-embeddings-chat", task="embeddings", chat=True),
    backend("openai-embeddings-clip", task="embeddings", chat=True),
    backend("openai-embeddings-vlm2vec", task="embeddings", chat=True),
    backend("infinity-embeddings", provider="infinity", task="embeddings", extra_body=None),
    backend("infinity-embeddings-clip", provider="infinity", task="embeddings"),
    backend("vllm-pooling", task="pooling"),
    Case("--backend vllm-rerank", "--dataset-name random-rerank", sets={"task": "rerank"}),
    Case("--backend vllm-rerank", refusal="add --dataset-name random-rerank"),
    Case("--backend openai-responses", refusal="the nearest is --backend openai-chat"),
    Case("--backend vllm-systemone", refusal="the nearest is `throng run --provider http"),
    Case("--backend openai-decisions", refusal="the nearest is `throng run --provider http"),
    Case("--base-url https://a.test/x", sets={"host": "https://a.test/x"}),
    Case("--base_url=https://a.test", sets={"host": "https://a.test"}),
    Case("--host a.test", sets={"host": "http://a.test:8000"}),
    Case("--host ::1", sets={"host": "http://[::1]:8000"}),
    Case("--host https://a.test", sets={"host": "https://a.test"}),
    Case("--host a.test", "--base-url http://b.test", note="does not apply"),
    Case("--port 81", sets={"host": "http://127.0.0.1:81"}),
    Case("--port 81", "--host https://a.test", sets={"host": "https://a.test:81"}),
    Case("--port 81", "--host https://a.test:82", note="does not apply"),
    Case("--endpoint v2/completions", sets={"endpoint": "/v2/completions"}),
    Case("--endpoint /v1/chat/completions", refusal="add --backend openai-chat"),
    Case("--endpoint /v1/completions", EMBED, refusal="must end in embeddings"),
    Case("--header a=b c:d", sets={"header": ["a: ***", "c: ***"]}),
    Case("", env={"OPENAI_API_KEY": "12345678"}, sets={"api_key": "***"}),
    Case("--insecure", sets={"insecure": True}),
    Case("--model org/m", sets={"model": "org/m", "tokenizer": "org/m"}),
    Case("--served-model-name s", "--model m", sets={"model": "m", "served_model_name": "s"}),
    Case("--lora-modules a b", "--model m", sets={"model": ["a", "b"], "tokenizer": "m"}),
    Case("--lora-assignment round-robin", "--lora-modules a b", note="every adapter once"),
    Case("--tokenizer t", "--model m", sets={"tokenizer": "t"}),
    Case("--skip-tokenizer-init", "--model m", sets={"tokenizer": None}),
    *(
        Case(f"--tokenizer-mode {mode}", note="reads tokenizer.json")
        for mode in ("auto", "hf", "slow", "mistral", "deepseek_v32")
    ),
    Case("--trust-remote-code", note="runs no code"),
    Case("--num 5", refusal="unknown flag --num"),
]

REQUESTS = [
    Case("--temperature 0", sets={"temperature": 0}),
    Case("--temperature 0", EMBED, note="does not apply"),
    Case("--top-p 0.9", sets={"top_p": 0.9}),
    Case("--top-k -1", sets={"top_k": -1}),
    Case("--min-p 0.1", sets={"min_p": 0.1}),
    Case("--frequency-penalty -0.5", sets={"frequency_penalty": -0.5}),
    Case("--presence-penalty 0.5", sets={"presence_penalty": 0.5}),
    Case("--repetition-penalty 1.1", sets={"repetition_penalty": 1.1}),
    Case("--logprobs 2", sets={"logprobs": 2}),
    Case("--logprobs 2", CHAT, note="does not apply"),
    Case("--ignore-eos", file("sharegpt"), sets={"extra_body": FORCED}),
    Case("""--extra-body '{"seed": 1}'""", sets={"extra_body": FORCED | {"seed": 1}}),
    Case("""--extra-body '{"ignore_eos": false}'""", sets={"extra_body": {"ignore_eos": False}}),
    Case(
        """--extra-body '{"max_tokens": 7, "n": 2, "stream": true}'""",
        sets={"max_tokens": 7, "n": 2, "extra_body": FORCED},
    ),
    Case("""--extra-body '{"model": "s"}'""", "--model m", sets={"served_model_name": "s"}),
    Case("--extra-body [1]", refusal="--extra-body must be a JSON object"),
    Case("--request-id-prefix run7-", sets={"request_id_prefix": "run7-"}),
    Case("--use-beam-search", note="sends nothing"),
]

LOAD = [
    Case("--num-prompts 11", sets={"num_requests": 11}),
    Case("--num-prompts 0", file("custom"), sets={"num_requests": None, "oversample": False}),
    Case("--num-prompts 0", refusal="at least 1"),
    Case(
        "--request-rate 2.5",
        sets={"qps": 2.5, "burstiness": 1, "first_gap": True, "fit_gaps": True},
    ),
    Case("--request-rate 0", refusal="--request-rate"),
    Case("--request-rate 5", RAMP, refusal="keep one"),
    Case("--burstiness 0.5", "--request-rate 1", sets={"burstiness": 0.5}),
    Case("--burstiness inf", "--request-rate 1", sets={"burstiness": None, "qps": 1}),
    Case("--burstiness 0.5", note="needs a finite --request-rate"),
    Case("--max-concurrency 4", sets={"users": 4, "qps": "inf"}),
    Case(
        "--ramp-up-strategy exponential",
        RAMP,
        sets={"ramp_shape": "exponential", "ramp_over": "requests", "fit_gaps": None},
    ),
    Case("--ramp-up-strategy linear", refusal="needs --ramp-up-start-rps and"),
    Case("--ramp-up-start-rps 3", RAMP, sets={"qps": 3}),
    Case("--ramp-up-start-rps 3", note="does not apply"),
    Case("--ramp-up-start-rps 10", RAMP, refusal="is above --ramp-up-end-rps"),
    Case("--ramp-up-start-rps 0", f"{RAMP} --ramp-up-strategy exponential", refusal="from 0"),
    Case("--ramp-up-end-rps 30", RAMP, sets={"ramp_to": 30}),
    Case("--self-timed", f"{file('timed_trace')} --no-self-timed", sets={"qps": None}),
    Case("--no-self-timed", file("timed_trace"), sets={"qps": "inf", "trace_speed": None}),
    Case("--self-timed", refusal="only with --dataset-name timed_trace"),
    Case("--probe-request-rate 1", refusal="the nearest is a `throng run"),
    Case("--num-warmups 3", sets={"num_warmups": 3}),
    Case("--ready-check-timeout-sec 90", sets={"ready_check_timeout": "1m30s"}),
    Case("--profile", sets={"profile": True}),
]

LAYOUT = "test_the_layout_is_the_real_programs"
FILES = "test_results_are_named_and_appended"
RESULTS = [
    Case("--percentile-metrics e2el", shown_by=LAYOUT),
    Case("--metric-percentiles 50,99.9", shown_by=LAYOUT),
    Case("--metric-percentiles 101", refusal="from 0 to 100"),
    Case("--goodput ttft:200 e2el:900", sets={"goodput": ["ttft:200", "e2e:900"]}),
    Case("--goodput tpot:0", shown_by="test_goodput_counts_requests_within_every_limit"),
    Case("--goodput itl:5", refusal="ttft, tpot and e2el"),
    Case("--goodput ttft:-1", refusal="ttft, tpot and e2el"),
    Case("--goodput e2el:5", EMBED, note="does not apply"),
    Case("--disable-tqdm", sets={"quiet": True}),
    Case(SAVE, shown_by=FILES),
    Case("--append-result", shown_by=FILES),
    Case("--save-detailed", SAVE, shown_by="test_failures_are_listed_and_exit_1"),
    Case("--result-dir a", SAVE, shown_by=FILES),
    Case("--result-filename a.json", SAVE, shown_by=FILES),
    Case("--label a", SAVE, shown_by=FILES),
    *(
        Case(words, note="needs --save-result")
        for words in ("--save-detailed", "--result-dir a", "--result-filename a", "--label a")
    ),
    Case("--metadata a=1 b=2", sets={"metadata": ["a=1", "b=2"]}),
    Case("--metadata a", refusal="KEY=VALUE"),
    Case("", SAVE, env={"SAVE_TO_PYTORCH_BENCHMARK_FORMAT": "1"}, shown_by=LAYOUT),
    Case("--plot-timeline", note="--native html=FILE"),
    Case("--timeline-itl-thresholds 1,2", note="--native html=FILE"),
    Case("--plot-dataset-stats", note="--native html=FILE"),
]


def kind(name, beside="--dataset-path rows", **sets):
    return Case(f"--dataset-name {name}", beside, sets=sets)


DATASETS = [
    kind("sharegpt", dataset="sharegpt", ignore_speakers=True, max_tokens=None, extra_body=None),
    kind("sonnet", dataset="sonnet", prompt_tokens=550, max_tokens=150, prefix_tokens=200),
    kind("custom", dataset="custom", max_tokens=256),
    kind("custom_image", dataset="custom"),
    kind("custom_audio", dataset="custom"),
    kind("spec_bench", dataset="spec-bench", max_tokens=256),
    kind("burstgpt", dataset="burstgpt", dataset_category="GPT-4", draw="distinct", qps="inf"),
    kind("timed_trace", dataset="mooncake", trace_speed=0.001, token_ids=True, extra_body=FORCED),
    kind("prefix_repetition", "", prefix_tokens=256, prompt_tokens=256, num_prefixes=10),
    kind("random-mm", CHAT, image_size="256x256,1280x720", synthetic_images=1),
    Case("--dataset-name random-mm", refusal="needs --backend openai-chat"),
    Case("--dataset-name random-rerank", refusal="needs --backend vllm-rerank"),
    Case("--dataset-name sharegpt", refusal="give it with --dataset-path"),
    Case("--dataset-name speed_bench", refusal="the nearest is custom"),
    Case("--dataset-name hf", "--dataset-path openai/gsm8k", refusal="--dataset-name custom"),
    Case("--dataset-path more", file("custom"), sets={"dataset_path": "more"}),
    Case("--dataset-path rows", refusal="take no --dataset-path"),
    Case(
        "--dataset-path likaixin/InstructCoder",
        MT_BENCH,
        sets={"dataset_path": "likaixin/InstructCoder/train.json", "max_tokens": 200},
    ),
    Case(
        "--dataset-path Aeala/ShareGPT_Vicuna_unfiltered",
        MT_BENCH,
        sets={"dataset": "sharegpt", "max_tokens": None},
    ),
    Case("--seed 7", sets={"seed": 7}),
    Case("--input-len 70", sets={"prompt_tokens": 70}),
    Case("--input-len 700", file("sonnet"), sets={"prompt_tokens": 700}),
    Case("--input-len 70", file("sharegpt"), note="does not apply"),
    *(
        Case("--output-len 71", beside, sets={"max_tokens": 71})
        for beside in ("", PREFIXES, MT_BENCH, *map(file, ("sonnet", "sharegpt", "custom")))
    ),
    Case("--output-len 0", sets={"max_tokens": 1}),
    Case("--output-len -1", refusal="at least 1"),
    Case("--output-len 0", file("sharegpt"), refusal="at least 1"),
    Case("--output-len 71", file("burstgpt"), note="does not apply"),
    Case("--disable-shuffle", file("sharegpt"), sets={"shuffle": False}),
    Case("--no-oversample", file("spec_bench"), sets={"oversample": False}),
    Case("--skip-chat-template", file("custom"), shown_by="test_a_missing_template_is_told"),
    Case("--chat-template-kwargs {}", note="renders no template"),
    Case("--enable-multimodal-chat", note="always has its images"),
    Case("--no-stream", note="always downloaded first"),
]

NO_RECIPE = "has no recipe for"
EACH_DATASET = [
    Case("--random-input-len 70", sets={"prompt_tokens": 70}),
    Case("--random-input-len 70", "--input-len 80", note="does not apply"),
    Case("--random-input-len 100", RERANK, sets={"prompt_tokens": 100, "query_tokens": 49}),
    Case("--random-output-len 71", sets={"max_tokens": 71}),
    Case(
        "--random-range-ratio 0.5",
        sets={"prompt_tokens_range": 0.5, "max_tokens_range": 0.5, "length_rounding": "outward"},
    ),
    Case(
        """--random-range-ratio '{"input": 0, "output": 0.25}'""",
        sets={"prompt_tokens_distribution": None, "max_tokens_range": 0.25},
    ),
    Case("--random-range-ratio 1", refusal="from 0 to below 1"),
    Case("--random-prefix-len 9", sets={"prefix_tokens": 9}),
    Case("--random-batch-size 8", EMBED, sets={"batch_size": 8, "num_inputs": 1000}),
    Case("--random-batch-size 8", RERANK, sets={"batch_size": 8, "num_inputs": 1000}),
    Case("--random-batch-size 8", note="does not apply"),
    Case(
        "--no-reranker",
        f"{RERANK} --random-batch-size 4",
        sets={"query_tokens": 1024, "batch_size": 3, "num_inputs": 999},
    ),
    Case("--no-reranker", RERANK, refusal="raise --random-batch-size"),
    Case("--random-mm-base-items-per-request 3", IMAGES, sets={"synthetic_images": 3}),
    Case("--random-mm-num-mm-items-range-ratio 1", IMAGES, sets={"synthetic_images_range": 1}),
    Case(
        """--random-mm-limit-mm-per-prompt '{"image": 2}'""",
        IMAGES,
        sets={"synthetic_images_cap": 2},
    ),
    Case("--random-mm-limit-mm-per-prompt 2", IMAGES, refusal="whole numbers in JSON"),
    Case(
        "--random-mm-bucket-config '{(32, 64, 1): 0.7, (8, 8, 1): 0, (9, 9, 1): 0.3}'",
        IMAGES,
        sets={"image_size": "64x32,9x9", "image_size_weights": [0.7, 0.3]},
    ),
    Case("--random-mm-bucket-config '{(8, 8, 4): 1}'", IMAGES, refusal="--native video=FILE"),
    Case("--random-mm-video-encode-fps 2", IMAGES, note="makes no video"),
    Case("--prefix-repetition-prefix-len 9", PREFIXES, sets={"prefix_tokens": 9}),
    Case("--prefix-repetition-suffix-len 9", PREFIXES, sets={"prompt_tokens": 9}),
    Case(
        "--prefix-repetition-num-prefixes 3",
        PREFIXES,
        sets={"num_prefixes": 3, "num_requests": 999},
    ),
    Case("--prefix-repetition-num-prefixes 1001", PREFIXES, refusal="--num-prompts is below"),
    Case("--prefix-repetition-output-len 9", PREFIXES, sets={"max_tokens": 9}),
    Case("--sonnet-input-len 900", file("sonnet"), sets={"prompt_tokens": 900}),
    Case("--sonnet-output-len 9", file("sonnet"), sets={"max_tokens": 9}),
    Case("--sonnet-prefix-len 9", file("sonnet"), sets={"prefix_tokens": 9}),
    Case("--sonnet-prefix-len 9", note="does not apply"),
    Case("--sharegpt-output-len 9", file("sharegpt"), sets={"max_tokens": 9}),
    Case("--custom-output-len 9", file("custom"), sets={"max_tokens": 9}),
    Case("--custom-output-len -1", file("custom"), sets={"max_tokens": None}),
    Case("--custom-ensure-client-side-data", note="always sent as data"),
    Case("--spec-bench-output-len 9", file("spec_bench"), sets={"max_tokens": 9}),
    Case("--spec-bench-category qa", file("spec_bench"), sets={"dataset_category": "qa"}),
    Case("--timed-trace-chunk-hash-size 8", file("timed_trace"), sets={"trace_block_tokens": 8}),
    Case("--timed-trace-sec-multiplier 0.001", file("timed_trace"), sets={"trace_speed": 1}),
    *(
        Case(f"--timed-trace-label-{key} other", file("timed_trace"), refusal="rename it")
        for key in ("timestamp", "input-length", "output-length", "hash-ids")
    ),
    Case(
        "--hf-name philschmid/mt-bench",
        "--dataset-name hf --dataset-path copy",
        sets={"dataset": "spec-bench", "dataset_path": "copy/question.jsonl", "max_tokens": 256},
    ),
    Case("--hf-split test", MT_BENCH, sets={"dataset_path": "philschmid/mt-bench/test.jsonl"}),
    Case(
        "--hf-split validation",
        "--dataset-name hf --dataset-path likaixin/InstructCoder",
        sets={"dataset_path": "likaixin/InstructCoder/valid.json"},
    ),
    Case("--hf-output-len 9", MT_BENCH, sets={"max_tokens": 9}),
    Case("--hf-subset main", MT_BENCH, note=NO_RECIPE),
    Case("--blazedit-min-distance 0.1", note=NO_RECIPE),
    Case("--blazedit-max-distance 0.9", note=NO_RECIPE),
    Case("--asr-min-audio-len-sec 1", note=NO_RECIPE),
    Case("--asr-max-audio-len-sec 9", note=NO_RECIPE),
    Case("--bfcl-categories simple", note=NO_RECIPE),
    Case("--speed-bench-dataset-subset throughput_1k", note=NO_RECIPE),
    Case("--speed-bench-output-len 9", note=NO_RECIPE),
    Case("--speed-bench-category qa", note=NO_RECIPE),
]

CASES = SERVER + REQUESTS + LOAD + RESULTS + DATASETS + EACH_DATASET


@pytest.mark.parametrize("case", CASES, ids=str)
def test_flag(lab, case):
    check(lab, BASE, case, vars(test_vllm) | vars(test_vllm_datasets))


def test_every_flag_has_a_case(lab):
    assert_covered(lab, "vllm", CASES)


def test_its_defaults_hold(lab):
    process = compat(lab, "vllm --print-native")
    plan = native_plan(process)
    assert (plan["host"], plan["qps"], plan["num_requests"]) == (
        "http://127.0.0.1:8000",
        "inf",
        1000,
    )
    assert (plan["prompt_tokens"], plan["max_tokens"], plan["seed"]) == (1024, 128, 0)
    assert (plan["request_timeout"], plan.get("temperature"), process.stderr) == ("6h", None, "")


def test_an_idle_metric_is_told(lab):
    told = compat(lab, "vllm --print-native --percentile-metrics e2e,client_queue_time").wait()
    assert '"e2e" in vain: there is no such metric' in told.stderr
    assert '"client_queue_time" in vain: it needs --max-concurrency' in told.stderr
