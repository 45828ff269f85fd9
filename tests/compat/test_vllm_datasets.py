"""What the datasets and backends of `throng compat vllm` send."""

import base64
import io
import json
import wave
from collections import Counter

import pytest
from flag_walk import compat
from vllm_runs import save_inputs, saved_in

CUSTOM = "--dataset-name custom --dataset-path rows.jsonl"
PNG = b"\x89PNG\r\n\x1a\n" + bytes(24)


class Bench:
    def __init__(self, lab, provider=""):
        save_inputs(lab)
        self.lab = lab
        self.sim = lab.sim(f"--ttft 1ms --itl 0.01ms --log-prompts {provider}")

    def rows(self, rows):
        (self.lab.folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))

    def run(self, words):
        """Returns its requests, in the order of the schedule."""
        before = len(self.sim.requests())
        base = f"vllm --base-url {self.sim.url} --model sim --tokenizer words"
        self.process = compat(self.lab, f"{base} --request-id-prefix 0 {words}").wait()
        return sorted(self.sim.requests()[before:], key=lambda sent: int(sent["request_id"]))


@pytest.fixture
def bench(lab):
    return Bench(lab)


def column(requests, key):
    return [sent[key] for sent in requests]


def test_random_lengths_reach_outward_and_follow_one_prefix(bench):
    lengths = "--input-len 15 --output-len 5 --random-range-ratio 0.1 --random-prefix-len 6"
    sent = bench.run(f"{lengths} --num-prompts 100")
    assert set(column(sent, "prompt_tokens")) == {6 + length for length in range(13, 18)}
    assert set(column(sent, "max_tokens")) == {4, 5, 6}
    assert len({tuple(each["body"]["prompt"].split()[:6]) for each in sent}) == 1
    assert len(set(column(sent, "body_hash"))) == 100


def test_sampling_is_sent_under_the_extra_body(bench):
    extra = """--extra-body '{"top_k": 3, "seed": 1}'"""
    (sent,) = bench.run(f"--num-prompts 1 --top-k 9 --top-p 0.5 --logprobs 1 {extra}")
    assert {key: sent["body"][key] for key in sent["body"].keys() - {"prompt"}} == {
        "model": "sim",
        "max_tokens": 128,
        "stream": True,
        "stream_options": {"include_usage": True},
        "repetition_penalty": 1,
        "ignore_eos": True,
        "logprobs": 1,
        "top_k": 3,
        "top_p": 0.5,
        "seed": 1,
    }


def test_adapters_take_the_place_of_the_model(bench):
    sent = bench.run("--num-prompts 6 --lora-modules a b")
    assert Counter(column(sent, "model")) == {"a": 3, "b": 3}


def test_random_images_keep_to_their_range_and_cap(bench):
    images = "--random-mm-base-items-per-request 2 --random-mm-num-mm-items-range-ratio 1"
    sizes = "--random-mm-bucket-config '{(8, 16, 1): 1, (8, 8, 4): 1}'"
    caps = """--random-mm-limit-mm-per-prompt '{"image": 3, "video": 0}'"""
    base = "--backend openai-chat --dataset-name random-mm --input-len 20 --num-prompts 60"
    assert set(column(bench.run(f"{base} {images} {sizes} {caps}"), "images")) == {0, 1, 2, 3}
    assert set(column(bench.run(f"{base} --random-mm-base-items-per-request 0"), "images")) == {0}


@pytest.mark.parametrize(
    ("words", "inputs", "tokens"),
    [
        ("--backend openai-embeddings", [3, 3, 1], [60, 60, 20]),
        ("--backend vllm-pooling", [3, 3, 1], [60, 60, 20]),
        ("--backend openai-embeddings-chat", [1] * 7, [20] * 7),
        ("--backend vllm-rerank --dataset-name random-rerank", [3, 3, 1], [57, 57, 19]),
        ("--backend vllm-rerank --dataset-name random-rerank --no-reranker", [2] * 3, [80] * 3),
        ("--backend openai-embeddings --dataset-name random-rerank", [4, 4, 2], [40, 40, 20]),
        (
            "--backend openai-embeddings --dataset-name random-rerank --no-reranker",
            [3] * 3,
            [60] * 3,
        ),
    ],
)
def test_pooling_batches_hold_the_prompts(bench, words, inputs, tokens):
    sent = bench.run(f"{words} --input-len 20 --num-prompts 7 --random-batch-size 3")
    assert (column(sent, "inputs"), column(sent, "prompt_tokens")) == (inputs, tokens)
    assert len({each["body"].get("query") for each in sent}) == 1


def test_prefixes_may_be_empty(bench):
    words = "--prefix-repetition-prefix-len 0 --prefix-repetition-suffix-len 9 --num-prompts 10"
    assert (
        column(bench.run(f"--dataset-name prefix_repetition {words}"), "prompt_tokens") == [9] * 10
    )


def test_sharegpt_is_filtered_and_filled_up(bench):
    words = "--dataset-name sharegpt --dataset-path talk.json --num-prompts 15 --disable-shuffle"
    usable = [f"row{row}" for row in range(4, 16)]
    sent = column(bench.run(words), "first_word")
    assert (sent[:12], len(sent), set(sent)) == (usable, 15, set(usable))
    assert column(bench.run(f"{words} --no-oversample"), "first_word") == usable
    sent = bench.run(f"{words} --no-oversample --sharegpt-output-len 2")
    assert column(sent, "first_word") == ["row1", "row3", *usable]
    assert set(column(sent, "max_tokens")) == {2}


@pytest.mark.parametrize("kind", ["custom", "spec_bench"])
def test_the_seed_shuffles_a_file(bench, kind):
    bench.rows({"prompt": f"p{i}"} if kind == "custom" else {"turns": [f"p{i}"]} for i in range(30))
    words = f"--dataset-name {kind} --dataset-path rows.jsonl --num-prompts 0 --output-len 1"
    first, again, other = (
        column(bench.run(f"{words} --seed {n}"), "first_word") for n in (1, 1, 2)
    )
    assert first == again != other and sorted(first) == sorted(other) and len(set(first)) == 30


def test_a_missing_template_is_told(bench):
    bench.rows([{"prompt": "plain text", "output_tokens": 3}])
    (sent,) = bench.run(f"{CUSTOM} --num-prompts 1 --custom-output-len -1")
    assert (sent["body"]["prompt"], sent["max_tokens"]) == ("plain text", 3)
    assert "Throng sends the plain text" in bench.process.stderr
    for words in ("--skip-chat-template", "--backend openai-chat"):
        bench.run(f"{CUSTOM} --num-prompts 1 {words}")
        assert "Note" not in bench.process.stderr


def test_a_sonnet_shares_its_opening(bench, lab):
    (lab.folder / "poem.txt").write_text("".join(f"line{i}{' word' * 19}\n" for i in range(200)))
    sent = bench.run("--dataset-name sonnet --dataset-path poem.txt --num-prompts 5")
    assert column(sent, "prompt_tokens") == pytest.approx([550] * 5, rel=0.1)
    assert len({tuple(each["body"]["prompt"].split()[:160]) for each in sent}) == 1
    assert len(set(column(sent, "body_hash"))) == 5


def test_a_copy_of_a_hub_dataset_is_read(bench):
    bench.rows([{"turns": ["first turn", "second"], "category": "x"}])
    words = "--dataset-name hf --hf-name philschmid/mt-bench --dataset-path rows.jsonl"
    (sent,) = bench.run(f"{words} --num-prompts 1")
    assert (sent["body"]["prompt"], sent["max_tokens"]) == ("first turn", 256)


def test_burstgpt_takes_the_lengths_of_gpt_4(bench, lab):
    (lab.folder / "trace.csv").write_text(
        "Timestamp,Model,Request tokens,Response tokens,Total tokens,Log Type\n"
        "5,GPT-4,20,3,23,API log\n900,ChatGPT,21,4,25,API log\n"
        "1800,GPT-4,22,0,22,API log\n2700,GPT-4,23,5,28,API log\n"
    )
    sent = bench.run("--dataset-name burstgpt --dataset-path trace.csv --num-prompts 2")
    assert sorted((each["prompt_tokens"], each["max_tokens"]) for each in sent) == [
        (20, 3),
        (23, 5),
    ]


def test_a_timed_trace_keeps_its_seconds(bench, lab):
    row = {"input_length": 20, "output_length": 2, "hash_ids": [1, 2]}
    bench.rows(row | {"timestamp": at_s} for at_s in (0, 0.5))
    words = "--dataset-name timed_trace --dataset-path rows.jsonl --save-result --result-dir out"
    first, second = bench.run(words)
    assert first["body"]["prompt"] == second["body"]["prompt"]
    assert len(first["body"]["prompt"]) == 20 and saved_in(lab.folder / "out")["duration"] > 0.5
    assert len(bench.run(f"{words} --no-self-timed")) == 2


@pytest.mark.parametrize(
    ("backend", "provider", "key"),
    [
        ("openai-chat", "", "messages"),
        ("openai-embeddings-clip", "", "messages"),
        ("openai-embeddings-vlm2vec", "", "messages"),
        ("infinity-embeddings-clip", "--provider infinity", "input"),
    ],
)
def test_images_of_a_file_are_attached(lab, backend, provider, key):
    bench = Bench(lab, provider)
    (lab.folder / "a.png").write_bytes(PNG)
    bench.rows([{"prompt": "what is it", "image_files": ["a.png"]}])
    words = "--dataset-name custom_image --dataset-path rows.jsonl --num-prompts 1"
    (sent,) = bench.run(f"--backend {backend} {words}")
    assert base64.b64encode(PNG).decode() in json.dumps(sent["body"][key])
    assert ("with its row's text" in bench.process.stderr) == ("openai-embeddings" in backend)


def test_sound_is_transcribed_as_a_stream(bench, lab):
    sound = io.BytesIO()
    with wave.open(sound, "wb") as writer:
        writer.setparams((1, 2, 16000, 0, "NONE", ""))
        writer.writeframes(bytes(2 * 16000 * 3))
    (lab.folder / "a.wav").write_bytes(sound.getvalue())
    bench.rows([{"prompt": "", "audio": "a.wav"}])
    words = "--dataset-name custom_audio --dataset-path rows.jsonl --save-result --result-dir out"
    words += " --save-detailed"
    sent = bench.run(f"--backend openai-audio {words} --num-prompts 2")
    saved = saved_in(lab.folder / "out")
    assert column(sent, "path") == ["/v1/audio/transcriptions"] * 2
    assert saved["rtfx"] == pytest.approx(6 / saved["duration"])
    assert [len(gaps) for gaps in saved["itls"]] == [15, 15]
    assert saved["total_output_tokens"] == 32 and "RTFx" in bench.process.stdout
    assert 'name="max_completion_tokens"\r\n\r\n256\r\n' in sent[0]["body"]
    (sent,) = bench.run("--backend openai-audio --num-prompts 1 --output-len 20")
    assert 'name="max_completion_tokens"\r\n\r\n20\r\n' in sent["body"]
    assert "the sound is synthetic" in bench.process.stderr
