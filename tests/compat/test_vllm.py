"""What `throng compat vllm` prints and saves, and the original's faults that it does not have."""

import itertools
import json
import re
import signal
import time
from datetime import datetime

import pytest
from flag_walk import compat
from harness import strict_json
from mock_server import DONE, FINISH, MockServer, Reply, delta, document, event
from vllm_runs import PYTORCH, RUNS, block_of, layout_of, save_inputs, saved_in

SMALL = "--model sim --tokenizer words --input-len 20 --output-len 4 --num-prompts 4"
SAVE = "--save-result --save-detailed --result-dir out"
CHAT = "--backend openai-chat --num-prompts 1"


def bench(lab, url, words, **options):
    save_inputs(lab)
    return compat(lab, f"vllm --base-url {url} {SMALL} {words}", **options)


def figures(lab, url, words, code=0):
    bench(lab, url, f"{SAVE} {words}").wait(code)
    return saved_in(lab.folder / "out")


def shown(process):
    return {line[:40].strip(": "): line[41:].strip() for line in block_of(process.stdout)}


@pytest.mark.parametrize("name", RUNS)
def test_the_layout_is_the_real_programs(lab, name):
    run = RUNS[name]
    sim = lab.sim(f"--ttft 10ms --itl 1ms {run['sim']}")
    save_inputs(lab)
    words = f"vllm bench serve --base-url {sim.url} {run['words']} --result-dir out"
    process = compat(lab, words, env=PYTORCH if run["pytorch"] else {}).wait()
    assert layout_of(process.stdout, lab.folder / "out") == run["layout"]
    assert "Note" not in process.stderr and "Warning" not in process.stderr


def test_the_totals_are_the_servers_with_two_workers(lab):
    sim = lab.sim("--ttft 30ms --itl 2ms")
    words = "--num-prompts 20 --random-range-ratio 0.5 --request-rate 40 --workers 2"
    process = bench(lab, sim.url, f"{SAVE} {words} --json own.json").wait()
    saved, block = saved_in(lab.folder / "out"), shown(process)
    sent = sorted(sim.requests(), key=lambda sent: int(sent["request_id"].split("-")[2]))
    assert all(re.fullmatch(r"bench-[0-9a-f]{8}-\d+", each["request_id"]) for each in sent)
    assert saved["input_lens"] == [each["prompt_tokens"] for each in sent]
    assert saved["output_lens"] == [each["max_tokens"] for each in sent]
    assert [len(gaps) + 1 for gaps in saved["itls"]] == saved["output_lens"]
    assert [len(text.split()) for text in saved["generated_texts"]] == saved["output_lens"]
    assert saved["start_times"] == pytest.approx([each["arrival_s"] for each in sent], abs=1)
    assert int(block["Total generated tokens"]) == sim.stats()["output_tokens"]
    assert saved["duration"] >= 20 / 40 + 0.03
    assert saved["output_throughput"] == pytest.approx(
        sum(saved["output_lens"]) / saved["duration"]
    )
    assert block["Mean TTFT (ms)"] == f"{saved['mean_ttft_ms']:.2f}"
    own = strict_json((lab.folder / "own.json").read_text())["whole_run"]["metrics"]
    assert saved["mean_ttft_ms"] == pytest.approx(own["ttft_ms"]["mean"], abs=0.01)


def test_results_are_named_and_appended(lab):
    sim = lab.sim()
    bench(lab, sim.url, "--save-result --request-rate 50 --max-concurrency 2").wait()
    (path,) = lab.folder.glob("openai-50.0qps-concurrency2-sim-*.json")
    assert path.name.endswith(f"-{strict_json(path.read_text())['date']}.json")
    for label in "ab":
        words = f"--append-result --result-dir x/y --result-filename all.json --label {label}"
        bench(lab, sim.url, f"{words} --metadata ' k = v=w'").wait()
    lines = [strict_json(line) for line in (lab.folder / "x/y/all.json").read_text().split("\n")]
    assert [(line["label"], line["k"]) for line in lines] == [("a", "v=w"), ("b", "v=w")]
    bench(lab, sim.url, "--save-result --result-filename x/y/all.json").wait()
    assert strict_json((lab.folder / "x/y/all.json").read_text())["request_rate"] == "inf"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--result-filename missing/a.json", "--result-filename: cannot write"),
        ("--result-dir talk.json/a", "--result-dir: cannot write"),
        ("--result-filename a.json --json ./a.json", "name the same file"),
    ],
)
def test_a_file_that_cannot_be_written_costs_no_run(lab, words, message):
    sim = lab.sim()
    assert message in bench(lab, sim.url, f"--save-result {words}").wait(2).stderr
    assert sim.requests() == []


@pytest.mark.parametrize("flag", ["--save-result", "--append-result"])
def test_a_full_disk_exits_4_after_the_block(lab, flag):
    process = bench(lab, lab.sim().url, f"{flag} --result-filename /dev/full").wait(4)
    assert shown(process)["Successful requests"] == "4" and "/dev/full" in process.stderr


def test_failures_are_listed_and_exit_1(lab):
    sim = lab.sim("--ttft 10ms --itl 1ms --fault status:every=2")
    saved = figures(lab, sim.url, "--max-concurrency 1", code=1)
    assert (saved["completed"], saved["failed"], saved["total_input_tokens"]) == (2, 2, 40)
    assert (saved["input_lens"], saved["output_lens"]) == ([20] * 4, [4, 0, 4, 0])
    assert [error[:3] for error in saved["errors"]] == ["", "500", "", "500"]
    assert saved["median_ttft_ms"] >= 10


def test_when_all_fail_the_exit_code_says_so(lab):
    process = bench(lab, lab.sim("--fault status").url, "--num-prompts 12").wait(1)
    assert (shown(process)["Failed requests"], shown(process)["Mean TTFT (ms)"]) == ("12", "0.00")
    assert re.findall(r"^Error (\d+): 500", process.stdout, re.MULTILINE) == list("0123456789")


def test_an_interrupted_run_counts_what_it_cut_off_as_failed(lab):
    sim = lab.sim("--ttft 10ms --itl 1ms --fault hang:every=2")
    process = bench(lab, sim.url, f"{SAVE} --native stop-timeout=200ms")
    sim.wait_for("requests", 4)
    sim.wait_for("completed", 2)
    process.signal(signal.SIGINT)
    process.wait()
    saved = saved_in(lab.folder / "out")
    assert (saved["completed"], saved["failed"], saved["errors"].count("cut_off")) == (2, 2, 2)


def test_peak_concurrency_stays_within_the_cap(lab):
    saved = figures(
        lab, lab.sim("--ttft 40ms --itl 1ms").url, "--num-prompts 12 --max-concurrency 3"
    )
    assert saved["max_concurrent_requests"] == 3
    assert saved["queue_times"][-1] > 0.12 and saved["queue_times"] == sorted(saved["queue_times"])


def test_peak_tokens_counts_tokens_and_not_events(lab):
    sim = lab.sim("--ttft 10ms --itl 1ms --tokens-per-event 4")
    saved = figures(lab, sim.url, "--num-prompts 1 --output-len 12")
    assert (saved["max_output_tokens_per_s"], len(saved["itls"][0])) == (12, 2)


def test_a_chat_is_timed_by_its_tokens_even_those_without_text(lab):
    writes = [
        (0, delta(role="assistant", content="")),
        (300, delta(content="")),
        (350, delta(content="a")),
        (400, delta(content="b")),
        (1400, FINISH + event(choices=[], usage={"completion_tokens": 3}) + DONE),
    ]
    with MockServer(Reply(writes)) as server:
        saved = figures(lab, server.url, CHAT)
    assert 0.3 <= saved["ttfts"][0] and 0.4 <= saved["latencies"][0] < 1.4 <= saved["duration"]
    assert (len(saved["itls"][0]), saved["generated_texts"]) == (2, ["ab"])


def test_an_empty_chat_stream_is_a_failure(lab):
    with MockServer(Reply([(0, DONE)])) as server:
        saved = figures(lab, server.url, CHAT, code=1)
    assert (saved["completed"], saved["failed"]) == (0, 1)


def test_a_reply_without_usage_is_counted_by_the_tokenizer(lab):
    sim = lab.sim("--ttft 10ms --itl 1ms --tokens-per-event 3 --omit-usage")
    saved = figures(lab, sim.url, "--output-len 9")
    assert (saved["input_lens"], saved["output_lens"]) == ([20] * 4, [9] * 4)


@pytest.mark.parametrize(
    ("words", "share"),
    [("ttft:60000 tpot:60000", 1), ("ttft:60000 e2el:5", 0), ("tpot:0 --output-len 1", 1)],
)
def test_goodput_counts_requests_within_every_limit(lab, words, share):
    saved = figures(lab, lab.sim().url, f"--goodput {words}")
    assert saved["request_goodput"] == share * saved["request_throughput"]


def test_a_linear_ramp_may_start_from_0(lab):
    ramp = "--ramp-up-strategy linear --ramp-up-start-rps 0 --ramp-up-end-rps 30 --burstiness inf"
    began = time.time()
    saved = figures(lab, lab.sim().url, ramp)
    changes = saved["rps_change_events"]
    times_s = [datetime.fromisoformat(change["timestamp"]).timestamp() for change in changes]
    assert [change["rps"] for change in changes] == list(range(31))
    due_s = list(itertools.accumulate([0, 1 / 10, 1 / 20, 1 / 30]))
    assert [at_s - times_s[0] for at_s in times_s[::10]] == pytest.approx(due_s, abs=1e-4)
    assert began < times_s[0] < time.time() and saved["burstiness"] == "inf"


def test_speculation_is_the_growth_over_the_run(lab):
    sim = lab.sim("--ttft 10ms --itl 1ms --draft-tokens 3")
    saved = figures(lab, sim.url, "--num-warmups 2 --ready-check-timeout-sec 30 --profile")
    assert (saved["completed"], len(sim.requests())) == (4, 7)
    assert (saved["spec_decode_num_drafts"], saved["spec_decode_draft_tokens"]) == (16, 48)
    assert saved["spec_decode_acceptance_rate"] == 100 * saved["spec_decode_accepted_tokens"] / 48
    assert saved["spec_decode_per_position_acceptance_rates"] == [0.75, 0.5, 0.25]


def test_diffusion_decoding_has_its_block(lab):
    def page(request):
        growth = {"denoising_steps": 10, "canvas_positions": 320, "committed_tokens": 64}
        lines = [
            f"vllm:diffusion_num_{k}_total {v * len(server.posts)}\n" for k, v in growth.items()
        ]
        return Reply([(0, "".join(lines).encode())], content_type="text/plain")

    with MockServer(models=page) as server:
        block = shown(bench(lab, server.url, CHAT).wait())
    assert (block["Denoising steps"], block["Denoising steps per canvas"]) == ("8", "4.00")
    assert block["Committed per denoising step"] == "8.00"


def test_a_server_without_metrics_gives_no_warning(lab):
    with MockServer(models=document({}, 404)) as server:
        process = bench(lab, server.url, CHAT).wait()
    assert "/metrics" in [request.path for request in server.gets]
    assert "metrics" not in process.stderr and "Speculative" not in process.stdout


def test_without_a_model_it_sends_the_id_and_reports_the_root(lab):
    save_inputs(lab)
    with MockServer(models=document({"data": [{"id": "served", "root": "words"}]})) as server:
        compat(lab, f"vllm --base-url {server.url} {CHAT} {SAVE}").wait()
    saved = saved_in(lab.folder / "out")
    assert (saved["model_id"], saved["tokenizer_id"]) == ("words", "words")
    assert server.posts[0].body["model"] == "served"


def test_a_model_that_names_no_tokenizer_has_a_way_out(lab):
    sim = lab.sim()
    words = f"vllm --base-url {sim.url} --num-prompts 2 --output-len 2"
    assert "--skip-tokenizer-init" in compat(lab, words).wait(2).stderr
    compat(lab, f"{words} --skip-tokenizer-init {SAVE}").wait()
    saved = saved_in(lab.folder / "out")
    assert (saved["tokenizer_id"], saved["input_lens"]) == (None, [1024, 1024])


@pytest.mark.parametrize(
    ("root", "endpoint", "path"),
    [
        ("/v1", "/chat/completions", "/v1/chat/completions"),
        ("/v1", "/v1/chat/completions", "/v1/chat/completions"),
        ("/team", "/v3/chat/completions", "/team/v3/chat/completions"),
        ("", "/chat/completions", "/chat/completions"),
    ],
)
def test_the_endpoint_follows_the_base_url(lab, root, endpoint, path):
    with MockServer() as server:
        bench(lab, server.url + root, f"{CHAT} --endpoint {endpoint}").wait()
    assert [request.path for request in server.posts] == [path]


def test_secrets_reach_the_server_and_no_output(lab):
    with MockServer() as server:
        words = f"{CHAT} {SAVE} --json own.json --header ' X-Team = hush-one ' Content-Type=a/b"
        env = PYTORCH | {"OPENAI_API_KEY": "hush-two"}
        process = bench(lab, f"{server.url}?key=hush-three", words, env=env).wait()
    headers = server.posts[0].headers
    assert (headers["X-Team"], headers["Authorization"]) == ("hush-one", "Bearer hush-two")
    assert headers.get_all("Content-Type") == ["a/b"]
    (pytorch,) = (lab.folder / "out").glob("*.pytorch.json")
    arguments = json.loads(pytorch.read_text())[0]["benchmark"]["extra_info"]["args"]
    assert (arguments["header"], arguments["request_rate"]) == ("***", "inf")
    assert arguments["request_id_prefix"] + "0" == headers["X-Request-Id"]
    files = [lab.folder / "own.json", *(lab.folder / "out").iterdir()]
    assert "hush" not in process.output + "".join(path.read_text() for path in files)
