"""What `throng compat locust` sends and writes, and that the script's bugs are gone."""

import json
import re
import signal
from itertools import pairwise

import pytest
from flag_walk import compat
from harness import strict_json, wait_until
from locust_outputs import RESPONSE, assert_layouts, read_csv, read_file, read_stats, summary_block
from sharegpt import save_word_tokenizer

QUICK = "--ttft 5ms --itl 1ms"
BRIEF = "--qps 20 -u 8 -r 8 --native num-requests=10"  # of which the reset drops one
RESET = "Resetting stats after traffic reach a steady state\n"


def locust(lab, sim, words, provider="vllm", **options):
    known = f"--provider {provider} -m sim" if provider else ""
    return compat(lab, f"locust --headless -H {sim.url} {known} -o 4 {words}", **options)


def bodies(sim):
    return [request["body"] for request in sim.requests()]


def test_two_processes_share_the_rate_and_write_one_summary(lab):
    sim = lab.sim(QUICK)
    flags = "--processes 2 --qps 20 -u 20 -r 20 -t 3.04 -s 10 --summary-file runs.csv --json o.json"
    process = locust(lab, sim, flags).wait()
    arrivals = sorted(request["arrival_s"] for request in sim.requests())
    assert 57 <= len(arrivals) <= 60  # A busy machine may miss the last.
    assert (len(arrivals) - 1) / (arrivals[-1] - arrivals[0]) == pytest.approx(20, rel=0.15)
    workers = strict_json((lab.folder / "o.json").read_text())["workers"]
    assert [27 <= worker["sent"] <= 30 for worker in workers] == [True, True]
    [row] = read_csv(lab.folder / "runs.csv", "summary")
    assert (row["Concurrency"], row["Num Requests"]) == (
        "QPS 20.0 constant",
        str(len(arrivals) - 1),
    )
    assert float(row["Qps"]) == pytest.approx(20, rel=0.15)
    assert process.stdout.count(" Summary ") == process.stdout.count(RESET) == 1
    assert summary_block(process.stdout) == row | {"Logprobs": "None"}


def test_the_rate_is_the_same_with_the_single_user_of_the_default(lab):
    sim = lab.sim("--ttft 1ms --itl 0.1ms")
    process = locust(lab, sim, "--processes 2 --qps 20 -t 2.04 -s 10").wait()
    assert 36 <= len(sim.requests()) <= 40
    assert "only one request is in flight" in process.stderr
    assert process.stdout.count(" Summary ") == 1


def test_a_master_and_its_workers_do_the_same(lab):
    sim = lab.sim(f"{QUICK} --api-key 12345678")
    cluster = "--master --master-bind-host 127.0.0.1 --master-bind-port 0 --expect-workers 2"
    master = locust(lab, sim, f"{BRIEF} {cluster} --summary-file runs.csv")
    words = f"locust -f - --worker --processes 2 --master-port {master.master_port()} -k 12345678"
    assert compat(lab, words).wait().stdout == ""
    assert summary_block(master.wait().stdout)["Num Requests"] == "9"
    assert len(sim.requests()) == 10 and len(read_csv(lab.folder / "runs.csv", "summary")) == 1


def test_missing_workers_end_the_wait(lab):
    cluster = "--master --master-bind-host 127.0.0.1 --master-bind-port 0"
    (lab.folder / "run_stats.csv").write_text("earlier")
    locust(lab, lab.sim(), f"{cluster} --expect-workers-max-wait 1 --csv run").wait(5)
    assert (lab.folder / "run_stats.csv").read_text() == "earlier"


def test_a_lost_worker_leaves_no_summary(lab):
    sim = lab.sim(QUICK)
    flags = "--native lease=1s --native worker-timeout=2s --summary-file runs.csv"
    process = locust(lab, sim, f"--processes 2 --qps 20 -u 4 -r 4 -t 3 {flags}")
    sim.wait_for("requests", 6)
    lab.start("kill", "-KILL", process.descendants()[-1]).wait()
    assert "gets no summary" in process.wait(4).stderr
    assert not (lab.folder / "runs.csv").exists()


@pytest.mark.parametrize("history", ["", "--csv-full-history"])
def test_every_output_has_its_layout(lab, history):
    sim = lab.sim("--ttft 100ms --itl 20ms")
    load = "--qps 10 -u 6 -r 3 -o 11 --native num-requests=20"
    process = locust(lab, sim, f"{load} --csv a/b/run {history} --html c/{{u}}.html").wait()
    prefix = lab.folder / "a/b/run"
    assert_layouts(prefix, process.stderr)
    assert "<html" in (lab.folder / "c/6.html").read_text()
    assert process.stdout.startswith(" Provider vllm using model sim ".center(80, "*"))
    assert len(list(prefix.parent.iterdir())) == 4

    stats = read_stats(prefix)
    assert {row["Request Count"] for row in stats.values()} == {"19"}
    assert stats["Aggregated"] == stats["/v1/completions"] | {"Type": "", "Name": "Aggregated"}
    mean = {name: float(row["Average Response Time"]) for name, row in stats.items()}
    lines = [[float(cell) for cell in line] for line in RESPONSE.findall(process.stdout)[1:]]
    for name, formula in {
        "total_latency": lambda total, first, chars: total,
        "time_to_first_token": lambda total, first, chars: first,
        "latency_per_token": lambda total, first, chars: (total - first) / 11,
        "overall_latency_per_token": lambda total, first, chars: total / 11,
        "latency_per_char": lambda total, first, chars: (total - first) / chars,
    }.items():
        assert mean[name] == pytest.approx(sum(formula(*x[:3]) for x in lines) / 19, abs=0.01)
    assert mean["/v1/completions"] < 100 <= mean["time_to_first_token"] < mean["total_latency"]
    assert (mean["num_tokens"], mean["prompt_tokens"]) == (11, sim.requests()[0]["prompt_tokens"])

    rows = read_file(prefix, "stats_history")
    totals = [row for row in rows if row["Name"] == "Aggregated"]
    assert [row["User Count"] for row in totals[:3]] == ["0", "3", "6"]
    assert {int(b["Timestamp"]) - int(a["Timestamp"]) for a, b in pairwise(totals)} == {1}
    assert totals[0]["50%"] == "N/A" and 5 < float(totals[2]["Requests/s"]) < 15
    assert {row["Name"] for row in rows} == (set(stats) if history else {"Aggregated"})


def test_the_table_comes_while_it_runs(lab):
    sim = lab.sim(QUICK)
    silent = locust(lab, sim, "--qps 5 -t 3 --only-summary")
    words = f"locust -H {sim.url} --provider vllm -m sim -o 4 --qps 5 --csv run"
    endless = compat(lab, words)
    endless.expect(r"(?s)starts as with --headless.*METRIC +total_latency +[1-9]")
    wait_until(lambda: "total_latency" in read_stats(lab.folder / "run"), "a row in the file")
    endless.signal(signal.SIGINT)
    assert int(summary_block(endless.wait().stdout)["Num Requests"]) > 0
    assert silent.wait().stderr.count("failures/s") == 1 and "--headless" not in silent.stderr


def test_without_a_rate_the_ramp_up_is_left_out(lab):
    sim = lab.sim(QUICK)
    # The users send at 0, 0.5 and 1 s, and then each 0.8 s: five times after the last one's first.
    load = "-u 3 -r 2 --native spawn-batch=1 --burst 0.8 -t 2.59 -s 10"
    process = locust(lab, sim, f"{load} --workers 2")
    before, after = process.wait().stdout.split(RESET)
    assert (len(RESPONSE.findall(before)), len(RESPONSE.findall(after))) == (4, 5)
    block = summary_block(process.stdout)
    assert (block["Num Requests"], block["Concurrency"]) == ("5", "3")


def test_a_run_that_ends_during_the_ramp_up_says_so(lab):
    process = locust(lab, lab.sim(QUICK), "-u 9 -r 0.1 -t 1.5 --reset-stats").wait()
    assert "includes the ramp-up" in process.stderr and RESET not in process.stdout


def test_a_run_that_ends_with_the_reset_says_so(lab):
    process = locust(lab, lab.sim(QUICK), "--burst 9 -t 0.5 -s 10").wait(1)
    assert "raise -t" in process.stderr and "Summary" not in process.stdout


def test_reset_stats_waits_for_the_last_user(lab):
    process = locust(lab, lab.sim(QUICK), "--qps 2.5 -u 2 -t 2.2 -s 10 --reset-stats").wait()
    assert len(RESPONSE.findall(process.stdout)) == 5
    assert summary_block(process.stdout)["Num Requests"] == "3"


def test_a_late_slot_is_a_warning_and_a_cut_request_is_not_counted(lab):
    sim = lab.sim("--ttft 400ms --itl 1ms")
    process = locust(lab, sim, "--qps 20 -t 1.5 --csv run").wait()
    assert re.search(r"WARNING: not enough locust users.*Delay: 0\.\d{3}s", process.stdout)
    row = read_stats(lab.folder / "run")["Aggregated"]
    assert (int(row["Request Count"]), row["Failure Count"]) == (len(sim.requests()) - 2, "0")
    assert float(summary_block(process.stdout)["Total Latency"]) < 700


@pytest.mark.parametrize(
    ("fault", "flags", "code", "error"),
    [
        ("status:every=5", "", 1, "http_status: 500"),
        ("status:every=5", "--exit-code-on-error 7", 7, "http_status: 500"),
        ("drop:every=5", "--exit-code-on-error 0", 0, "connection_lost"),
        ("error-event:every=5", "--exit-code-on-error 0", 1, "server_error"),
    ],
)
def test_errors_are_failures(lab, fault, flags, code, error):
    sim = lab.sim(f"{QUICK} --fault {fault}")
    process = locust(lab, sim, f"{BRIEF} {flags} --csv run --summary-file runs.csv").wait(code)
    assert process.stdout.endswith("Test failed due to failed requests\n")
    assert not (lab.folder / "runs.csv").exists()
    [failure] = read_file(lab.folder / "run", "failures")
    assert (failure["Name"], failure["Occurrences"]) == ("/v1/completions", "2")
    assert failure["Error"].startswith(error)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", failure["Last Seen"])
    assert re.search(rf"Error report\n.*\n.*\n2 +POST /v1/completions: {error}", process.stderr)
    stats = read_stats(lab.folder / "run")
    assert [stats["Aggregated"][key] for key in ("Request Count", "Failure Count")] == ["9", "2"]
    assert stats["total_latency"]["Request Count"] == "7"


def test_no_success_is_always_1_and_allowed_failures_get_a_summary(lab):
    locust(lab, lab.sim("--fault status"), f"{BRIEF} --exit-code-on-error 0").wait(1)
    sim = lab.sim(f"{QUICK} --fault status:every=5")
    process = locust(lab, sim, f"{BRIEF} --max-error-rate 25%").wait()
    assert summary_block(process.stdout)["Num Requests"] == "7"


def test_summaries_are_appended(lab):
    sim, path = lab.sim(QUICK), lab.folder / "runs.csv"
    locust(lab, sim, f"{BRIEF} --summary-file runs.csv --no-stream --temperature 0.5").wait()
    path.write_bytes(path.read_bytes().rstrip())
    locust(lab, sim, f"{BRIEF} --summary-file runs.csv --logprobs 2").wait()
    whole, streamed = read_csv(path, "summary")
    keys = "Stream", "Temperature", "Logprobs", "Generation Tokens", "Num Tokens"
    assert [whole[key] for key in keys] == ["False", "0.5", "", "4", "4.0"]
    assert [streamed[key] for key in keys] == ["True", "1.0", "2", "4", "4.0"]
    keys = "Time To First Token", "Latency Per Token", "P50 Time To First Token"
    assert [whole[key] for key in keys] == ["", "", "0"]
    assert all(float(streamed[key]) > 0 for key in keys[::2])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--summary-file missing/runs.csv", "--summary-file: cannot write"),
        ("--summary-file run_stats.csv --csv run", "another use"),
        ("--summary-file runs.csv --json runs.csv", "would overwrite"),
        ("--summary-file prompt.txt --prompt-text @prompt.txt", "another use"),
        ("--csv prompt.txt/run", "--csv: cannot write"),
        ("--qps 1 --burst 1", "keep one"),
        ("-p 34", "35"),
        ("--provider tgi --chat", "--chat"),
        ("--provider tgi -n 2", "--n"),
        ("--provider triton-infer", "--no-stream"),
    ],
)
def test_bad_usage_sends_nothing(lab, flags, message):
    sim = lab.sim()
    (lab.folder / "prompt.txt").write_text("Hello")
    assert message in locust(lab, sim, f"-t 1 {flags}").wait(2).stderr
    assert sim.requests() == []


def test_a_summary_that_cannot_be_written_is_still_shown(lab):
    process = locust(lab, lab.sim(QUICK), f"{BRIEF} --summary-file /dev/full").wait(4)
    assert "/dev/full" in process.stderr and summary_block(process.stdout)["Num Requests"] == "9"


@pytest.mark.parametrize(
    ("flags", "tokens"),
    [("", 4), ("--chat", 4), ("--chat --logprobs 1", 4), ("-n 3", 12), ("-n 3 --no-stream", 12)],
)
def test_usage_is_not_summed_and_every_shape_of_reply_is_read(lab, flags, tokens):
    process = locust(lab, lab.sim(f"{QUICK} --provider vllm"), f"{BRIEF} {flags}").wait()
    assert summary_block(process.stdout)["Num Tokens"] == f"{tokens}.0"
    assert "WARNING: wrong" not in process.stdout


@pytest.mark.parametrize(
    ("flags", "prompt", "output"),
    [
        ("-p 50", "50", ""),
        ("--prompt-text 'a b c'", "", ""),
        ("--prompt-text 'a b c' --logprobs 1", "", "4.0"),
        ("--prompt-text 'a b c' --tokenizer words", "3.0", "4.0"),
        ("--prompt-text 'a b c' --tokenizer words --chat", "3.0", "4.0"),
    ],
)
def test_what_nobody_counted_is_not_made_up(lab, flags, prompt, output):
    save_word_tokenizer(lab.folder / "words")
    process = locust(lab, lab.sim(f"{QUICK} --omit-usage"), f"{BRIEF} {flags}").wait()
    block = summary_block(process.stdout)
    assert (block["Prompt Tokens"], block["Num Tokens"]) == (prompt, output)


@pytest.mark.parametrize(
    ("provider", "served", "flags", "path"),
    [
        ("fireworks", "fireworks", "-H {url}/inference", "/inference/v1/completions"),
        ("sglang", "sglang", "--chat", "/v1/chat/completions"),
        ("openai", "openai", "", "/v1/completions"),
        ("anyscale", "anyscale", "", "/v1/completions"),
        ("together", "together-legacy", "-H {url}/api/inference", "/api/inference"),
        ("together", "together-legacy", "--no-stream", "/api/inference"),
        ("triton-infer", "triton-infer", "--no-stream", "/v2/models/sim/infer"),
        ("triton-generate", "triton-generate", "", "/v2/models/sim/generate_stream"),
        ("tgi", "tgi", "", "/generate_stream"),
    ],
)
def test_each_provider_is_spoken_to(lab, provider, served, flags, path):
    sim = lab.sim(f"{QUICK} --provider {served} --model sim")
    process = locust(lab, sim, f"{BRIEF} --csv run {flags.format(url=sim.url)}", provider).wait()
    assert {request["path"] for request in sim.requests()} == {path}
    assert read_stats(lab.folder / "run")[path]["Request Count"] == "9"
    assert summary_block(process.stdout)["Provider"] == provider


def test_the_server_names_the_provider_and_the_model(lab):
    sim = lab.sim(f"{QUICK} --owned-by sglang --model first --model second --api-key 12345678")
    for flags, model in (("", "first"), ("-m second", "second")):
        block = summary_block(locust(lab, sim, f"{BRIEF} -k 12345678 {flags}", None).wait().stdout)
        assert (block["Provider"], block["Model"]) == ("sglang", model)
    assert "does not list third" in locust(lab, sim, "-k 12345678 -m third", None).wait(2).stderr
    assert "--provider and -m" in locust(lab, sim, "", None).wait(5).stderr
    assert '"throng-sim"' in locust(lab, lab.sim(), "", None).wait(2).stderr


def test_prompts_keep_their_request(lab):
    def prompts(flags):
        sim = lab.sim(f"{QUICK} --log-prompts")
        locust(lab, sim, f"{BRIEF} {flags}").wait()
        return [body["prompt"] for body in bodies(sim)]

    [padded] = set(prompts("-p 45"))
    assert len(padded) == 4 * 10 + 158
    [cut] = set(prompts("--prompt-chars 201"))
    assert len(cut) == 201 and cut.endswith(padded[-158:])
    random = set(prompts("-p 45 --prompt-randomize"))
    assert len(random) == 10
    assert all(re.fullmatch("([a-z] ){10}" + re.escape(padded[-158:]), text) for text in random)
    own = set(prompts("--prompt-text 'My own words' --prompt-randomize"))
    assert len(own) == 10 and all(text.endswith("My own words") for text in own)


def test_a_jsonl_file_gives_prompts_and_images(lab):
    sim = lab.sim(f"{QUICK} --log-prompts")
    rows = [{"prompt": "one", "images": ["data:image/png;base64,AAAA"]}, {"prompt": "two"}]
    (lab.folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    locust(
        lab, sim, f"{BRIEF} --qps 80 --native num-requests=40 --chat --prompt-text @rows.jsonl"
    ).wait()
    seen = {(sent["first_word"], sent["images"], sent["max_tokens"]) for sent in sim.requests()}
    assert seen == {("one", 1, 4), ("two", 0, 4)}


@pytest.mark.parametrize(
    ("flags", "label", "lengths"),
    [
        ("uniform -o 9", "uniform(9 +/- 2)", range(7, 12)),
        ("uniform -o 9 --max-tokens-cap 8", "uniform(9 +/- 2) capped at 8", range(7, 9)),
        ("exponential --max-tokens-cap 3", "exponential(4) capped at 3", range(1, 4)),
        ("normal -o 9 --max-tokens-range 0.01", "normal(9, 0)", range(8, 10)),
    ],
)
def test_output_lengths_are_drawn_and_labelled(lab, flags, label, lengths):
    sim = lab.sim("--ttft 1ms --itl 0.1ms")
    many = f"{BRIEF} --qps 300 --native num-requests=150"
    process = locust(lab, sim, f"{many} --max-tokens-distribution {flags}").wait()
    assert {request["max_tokens"] for request in sim.requests()} == set(lengths)
    assert summary_block(process.stdout)["Generation Tokens"] == label


def test_answers_are_shown_as_text(lab):
    sim = lab.sim(f"{QUICK} --eos-after 2")
    shown = locust(lab, sim, f"{BRIEF} --show-response", "openai").wait().stdout
    answers = re.findall(r" (\d+) chars, 2 tokens\n---\n(.*)\n---\nWARNING: wrong number", shown)
    assert len(answers) == 10 and all(int(size) == len(text) for size, text in answers)
    assert "---" not in locust(lab, sim, f"{BRIEF} --no-show-response").wait().stdout


def test_a_model_is_no_formula_and_a_query_stays_secret(lab):
    sim = lab.sim(f"{QUICK} --model =1+1")
    flags = f"{BRIEF} -m =1+1 -H {sim.url}/?key=hush-hush --csv run --summary-file runs.csv"
    process = locust(lab, sim, flags).wait()
    assert read_csv(lab.folder / "runs.csv", "summary")[0]["Model"] == "'=1+1"
    assert "hush" not in process.output + (lab.folder / "run_stats.csv").read_text()
