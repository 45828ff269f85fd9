"""--record, --requests and `throng report`."""

import io
import json
import os
import signal
import statistics
import zlib
from collections import Counter

import cbor2
import pytest
from cddl import Schema
from harness import ROOT, THRONG, Lab, strict_json, wait_until

FIXTURE = ROOT / "tests/fixtures/records/v1.throng"
is_item = Schema((ROOT / "docs/record.cddl").read_text()).rules["item"]
OUTPUTS = ["json", "html", "markdown", "csv", "series-csv", "hdr-log", "requests"]
SCRIPT = """
    local Reader, Writer = User("Reader"), User("Writer")
    Reader:task(function(self)
      self.client:get("/v1/models", { name = "models" })
      metrics.record("score", self.task_index % 5 - 2.5)
      metrics.count("pages", 0.5)
    end)
    Writer:task(function(self)
      self.llm:chat("Say something.", { max_tokens = 6 })
      metrics.gauge("depth", self.task_index % 3)
    end)
    """


def output_flags(prefix):
    return [word for output in OUTPUTS for word in (f"--{output}", f"{prefix}.{output}")]


def items_of(data):
    """Each item with its bytes, by a library that shares nothing with our reader."""
    stream = io.BytesIO(data)
    while (start := stream.tell()) < len(data):
        yield cbor2.CBORDecoder(stream, read_size=1).decode(), data[start : stream.tell()]


def report(lab, *words, code=0):
    process = lab.throng("report", *words, "--json", lab.next_stem().with_suffix(".json"))
    return process.result(code)


@pytest.fixture(scope="module", params=["chat", "script"])
def recorded(request):
    with Lab() as lab:
        sim = lab.sim("--ttft 30ms --itl 3ms --fault status:every=9")
        (lab.folder / "users.lua").write_text(SCRIPT)
        load = "-f users.lua" if request.param == "script" else "--chat -o 8 --turns 2"
        flags = f"{load} --qps 30 -t 4s --workers 2 --steady-state 1s --max-error-rate 1"
        words = ["--record", "run.throng", "--record-requests", "-k", "sk-very-secret"]
        lab.run(sim.url, f"{flags} {' '.join(output_flags('live'))}", *words).wait()
        lab.live = strict_json((lab.folder / "live.json").read_text())
        lab.summary = (lab.folder / "process-1.out").read_text()
        yield lab


def test_every_report_from_the_record_equals_the_live_one(recorded):
    again = recorded.throng("report", "run.throng", *output_flags("again")).wait()
    assert again.stdout == recorded.summary
    for output in OUTPUTS:
        live = (recorded.folder / f"live.{output}").read_text()
        assert (recorded.folder / f"again.{output}").read_text() == live, output
    assert not list(recorded.folder.glob("*.partial"))


def test_another_library_reads_the_record_and_it_fits_the_cddl(recorded):
    data = (recorded.folder / "run.throng").read_bytes()
    names, counts, batch = {}, Counter(), b""
    for (kind, body), encoded in items_of(data):
        assert is_item([kind, body]), (kind, body)
        if kind == "check":
            assert body == zlib.crc32(batch)
        batch = b"" if kind == "check" else batch + encoded
        if kind == "series" and not body[3]:
            names[body[0]] = body[2]
        for value in body[4] if kind == "interval" else []:
            counts[names.get(value[0])] += value[1]
    whole = recorded.live["whole_run"]
    assert batch == b"" and b"very-secret" not in data
    assert counts["ok"] == counts["e2e_ms"] == whole["requests"]["ok"] > 50
    assert counts["output_tokens_total"] == whole["output_tokens"]


@pytest.mark.parametrize(
    "item",
    [
        ("interval", [1, 2, 3, 4, [["ok", 1]]]),
        ("series", [1, "meter", "name", {}]),
        ("state", {"valid": True}),
        ("workers", {"workers": [], "more": 1}),
        ("requests", ["worker", [[b"bytes"]]]),
    ],
)
def test_the_cddl_refuses_other_items(item):
    assert not is_item(item)


def test_the_intervals_add_up_to_the_steady_state(recorded):
    chosen = report(recorded, "run.throng", "--from", "1s", "--to", "1h")["steady_state"]
    live = recorded.live["steady_state"]
    assert (chosen["start_s"], chosen["duration_s"]) == (1, 3)
    for key in ["requests", "errors", "histograms", "negative_histograms", "peak_in_flight"]:
        assert chosen[key] == live[key]
    for name, figures in live["metrics"].items():
        for key, value in figures.items():
            assert chosen["metrics"][name][key] == pytest.approx(value), name


def test_the_request_lines_add_up_to_the_result(recorded):
    lines = list(map(strict_json, (recorded.folder / "live.requests").read_text().splitlines()))
    whole = recorded.live["whole_run"]
    outcomes = Counter(line["outcome"] for line in lines)
    assert outcomes == {key: whole["requests"][key] for key in ["ok", "failed"]}
    assert len({(line["index"], line["turn"]) for line in lines}) == len(lines)
    assert Counter(line["worker"] for line in lines) == {
        worker["name"]: worker["sent"] for worker in recorded.live["workers"]
    }
    for name in ["ttft_ms", "tpot_ms", "e2e_ms", "input_tokens", "output_tokens"]:
        values = [line[name] for line in lines if line[name] is not None]
        assert len(values) == whole["metrics"][name]["count"] > 0
        assert statistics.mean(values) == pytest.approx(whole["metrics"][name]["mean"])
    for line in lines:
        assert (line["status"] >= 400) == (line["error_kind"] == "http_status")
        assert line["sent_s"] < line["ended_s"]
    if whole["tasks"]:
        assert {(line["user_class"], line["model"] is None) for line in lines} == {
            ("Reader", True),
            ("Writer", False),
        }


def holds_seconds(lab, seconds):
    process = lab.throng("report", "run.throng", "--json", "-")
    wait_until(lambda: process.exit_code() is not None, "the report")
    return process.stdout and json.loads(process.stdout)["whole_run"]["duration_s"] >= seconds


def test_a_killed_master_leaves_all_but_the_last_seconds(lab):
    sim = lab.sim()
    run = lab.run(sim.url, "--qps 50 -t 10m -o 4 --steady-state 1s --record run.throng")
    sim.wait_for("completed", 150)
    wait_until(lambda: holds_seconds(lab, 3), "three seconds in the record")
    run.signal(signal.SIGKILL)
    served = sim.stats()["completed"]
    result = report(lab, "run.throng", "--html", "run.html", code=4)
    assert result["ended_by"] == "unfinished" and not result["verdict"]["valid"]
    assert "breaks off" in result["verdict"]["reasons"][-1]
    assert served - 300 <= result["whole_run"]["requests"]["ok"] <= served
    assert result["steady_state"]["requests_per_s"] == pytest.approx(50, rel=0.2)


def test_a_record_that_cannot_grow_keeps_its_start_and_the_run_goes_on(lab):
    sim = lab.sim()
    flags = "--qps 200 -t 4s -o 4 --record run.throng --record-requests --json -"
    # Pipes know no size limit. The record has about 25 KB a second.
    command = f"set -o pipefail; (ulimit -f 50; exec {THRONG} run -H {sim.url} {flags}) | cat"
    run = lab.start("bash", "-c", command).wait(4)
    assert "cannot write run.throng: File too large" in run.output
    assert strict_json(run.stdout)["whole_run"]["requests"]["ok"] == sim.stats()["completed"]
    assert 100 < report(lab, "run.throng", code=4)["whole_run"]["requests"]["ok"] < 700


def test_a_full_disk_and_a_stalled_reader_do_not_hold_up_the_run(lab):
    sim = lab.sim()
    os.mkfifo(lab.folder / "pipe")
    run = lab.run(sim.url, "--qps 100 --num-requests 200 -o 4 --record /dev/full --requests pipe")
    sim.wait_for("completed", 200)
    assert len((lab.folder / "pipe").read_text().splitlines()) == 200
    sim.assert_totals(run.result(4))
    assert "cannot write /dev/full: No space left" in run.output


def test_a_run_that_does_not_start_keeps_the_earlier_files(lab):
    for name in ["run.throng", "run.jsonl"]:
        (lab.folder / name).write_text("earlier")
    url = f"http://127.0.0.1:{lab.closed_port()}"
    lab.run(url, "-t 1s --record run.throng --requests run.jsonl").wait(5)
    assert [path.read_text() for path in lab.folder.glob("run.*")] == ["earlier"] * 2


def test_a_cut_off_request_has_a_line_and_no_latency(lab):
    run = lab.run(lab.sim("--ttft 1m").url, "-u 2 -t 1s --stop-timeout 0 --requests -").wait(1)
    lines = list(map(strict_json, run.stdout.splitlines()))
    assert [(line["outcome"], line["e2e_ms"]) for line in lines] == [("cut_off", None)] * 2


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--record no/such/folder", "--record: cannot write no/such/folder"),
        ("--record -", "a record is binary"),
        ("--record-requests", "needs --record FILE"),
        ("--record a --requests ./a", "would both write to"),
    ],
)
def test_bad_paths_are_refused_before_the_load(lab, flags, message):
    assert message in lab.run(f"http://127.0.0.1:{lab.closed_port()}", flags).wait(2).output


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "name a record"),
        ("missing", "cannot read missing: No such file"),
        (".", "cannot read .: Is a directory"),
        ("/dev/zero", "not a run record"),
        ("empty", "empty: it is empty"),
        ("result", "result: it is JSON, not a run record"),
        ("stub", "stub: the record breaks off before its first second"),
        ("whole second", 'unexpected argument "second"'),
        ("whole --from 1.5s", "--from: a record counts by the second"),
        ("whole --from 2s --to 2s", "--to must be later than --from"),
        ("whole --from 1h", "--from must be below"),
        ("whole --html ./whole", "--html would overwrite whole"),
    ],
)
def test_report_says_what_is_wrong(lab, words, message):
    whole = FIXTURE.read_bytes()
    files = {"empty": b"", "result": b'\xef\xbb\xbf {"format": 1}', "stub": whole[:99]}
    for name, content in (files | {"whole": whole}).items():
        (lab.folder / name).write_bytes(content)
    assert message in lab.throng("report", *words.split()).wait(2).output
    assert (lab.folder / "whole").read_bytes() == whole


def is_within(first, now):
    if isinstance(first, dict):
        return all(key in now and is_within(value, now[key]) for key, value in first.items())
    if isinstance(first, list):
        return len(first) == len(now) and all(map(is_within, first, now))
    return first == now


def test_a_record_of_the_first_format_opens_whole_also_from_a_pipe(lab):
    command = f"cat {FIXTURE} | {THRONG} report - --json - --requests run.jsonl"
    now = strict_json(lab.start("sh", "-c", command).wait().stdout)
    assert is_within(strict_json(FIXTURE.with_suffix(".json").read_text()), now)
    lines = (lab.folder / "run.jsonl").read_text().splitlines()
    assert len(lines) == now["whole_run"]["requests"]["sent"] > 0


def test_odd_names_of_models_are_judged_alike_live_and_from_the_record(lab):
    models = ["a\u202eb", "c  d"]
    limits = [f"--threshold=requests.ok{{model={model}}}>0" for model in models]
    flags = "--num-requests 4 -o 2 --record odd.cbor"
    live = lab.run(lab.sim().url, flags, "-m", ",".join(models), *limits).result()
    assert live["plan"]["model"] == ["a?b", "c  d"]
    assert [threshold["value"] for threshold in live["thresholds"]] == [2, 2]
    assert json.loads(lab.throng("report", "odd.cbor", "--json", "-").wait().stdout) == live
