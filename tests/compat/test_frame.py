"""What every stand-in has beside its program's flags."""

import pytest
from flag_walk import compat
from harness import outcomes, strict_json
from sharegpt import save_sharegpt, save_word_tokenizer

COMMANDS = {
    "locust": "locust -H {url} --provider vllm -m sim --qps 20 -u 8 -r 8 -t 1 -s 5 -o 4",
    "vllm": "vllm --base-url {url} --model sim --tokenizer words --dataset-name sharegpt"
    " --dataset-path talk.json --num-prompts 12 --request-rate 30",
    "gke": "gke --host {url} --models sim --tokenizer words --dataset talk.json --num-prompts 12"
    " --request-rate 30 --native prometheus-port=0 --native prometheus-host=127.0.0.1",
    "openvino": "openvino -H {url} -m words --dataset talk.json -n 12 --request_rate 30",
}


@pytest.fixture(params=COMMANDS)
def stand_in(request, lab):
    save_word_tokenizer(lab.folder / "words")
    save_sharegpt(lab.folder / "talk.json", [(10 + i, 5 + i) for i in range(20)])
    provider = "--provider ovms" if request.param == "openvino" else ""
    sim = lab.sim(f"--ttft 5ms --itl 1ms {provider}")
    return sim, COMMANDS[request.param].format(url=sim.url)


def read(lab, name):
    return strict_json((lab.folder / name).read_text())


def test_local_workers_write_a_result_and_a_record(lab, stand_in):
    sim, command = stand_in
    process = compat(lab, f"{command} --workers 2 --json out.json --record run.throng").wait()
    result = read(lab, "out.json")
    sim.assert_totals(result)
    assert [worker["sent"] > 0 for worker in result["workers"]] == [True, True]
    assert "Verdict: " in process.stderr and "Verdict" not in process.stdout
    assert "no effect" not in process.stderr
    lab.throng("report", "run.throng", "--json", "again.json").wait()
    assert read(lab, "again.json") == result


@pytest.mark.parametrize(
    ("program", "meanings"),
    [
        ("gke", ["-H is --host", "--ready-check-timeout is --native ready-check-timeout=VALUE"]),
        ("vllm", ["-H is --base-url", "--ready-check-timeout is --ready-check-timeout-sec"]),
        ("locust", ["--ready-check-timeout is --native ready-check-timeout=VALUE"]),
    ],
)
def test_an_error_of_the_run_is_put_in_the_programs_flags(lab, program, meanings):
    save_word_tokenizer(lab.folder / "words")
    save_sharegpt(lab.folder / "talk.json", [(10 + i, 5 + i) for i in range(20)])
    command = COMMANDS[program].format(url=f"http://127.0.0.1:{lab.closed_port()}")
    stderr = compat(lab, command).wait(5).stderr
    assert "cannot reach the server" in stderr
    notes = [line for line in stderr.splitlines() if line.startswith("Note: here")]
    assert notes == [f"Note: here, {meaning}." for meaning in meanings]


def test_a_model_list_out_of_reach_has_a_remedy(lab):
    url = f"http://127.0.0.1:{lab.closed_port()}"
    stderr = compat(lab, f"vllm --base-url {url} --skip-tokenizer-init").wait(5).stderr
    assert f"{url}/v1/models" in stderr and "Check that address" in stderr


def test_it_waits_for_workers_that_are_started_apart(lab, stand_in):
    sim, command = stand_in
    cluster = "--expect-workers 2 --master-bind-host 127.0.0.1 --master-bind-port 0"
    master = compat(lab, f"{command} {cluster} --json out.json")
    lab.worker(master.master_port(), "--processes 2").wait()
    master.wait()
    assert len(read(lab, "out.json")["workers"]) == 2
    sim.assert_totals(read(lab, "out.json"))


def test_the_address_for_workers_reaches_the_plan(lab, stand_in):
    cluster = "--expect-workers 2 --master-bind-host 127.0.0.2 --print-native"
    process = compat(lab, f"{stand_in[1]} {cluster}").wait()
    assert 'master_bind_host: "127.0.0.2"' in process.stdout and "no effect" not in process.stderr


def test_the_printed_plan_sends_the_same_requests(lab, stand_in):
    sim, command = stand_in
    command += " --native seed=5"
    (lab.folder / "plan.yaml").write_text(compat(lab, f"{command} --print-native").wait().stdout)
    assert sim.requests() == []
    compat(lab, command).wait()
    first = [request["body_hash"] for request in sim.requests()]
    lab.throng("run", "--config", "plan.yaml", "--json", "out.json").wait()
    second = [request["body_hash"] for request in sim.requests()][len(first) :]
    assert sorted(first) == sorted(second)
    assert read(lab, "out.json")["whole_run"]["requests"] == outcomes(ok=len(first))


def test_native_variables_do_not_change_the_test(lab, stand_in):
    command = f"{stand_in[1]} --print-native --native seed=5"
    stray = {"THRONG_CHAT": "true", "THRONG_QPS": "nonsense", "THRONG_CONFIG": "missing.yaml"}
    assert compat(lab, command, env=stray).wait().stdout == compat(lab, command).wait().stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--json -", "give --json a file"),
        ("--json missing/out.json", "missing/out.json"),
        ("--workers 2 --expect-workers 2", "keep one"),
        ("--native nonsense=1", "--native: `throng run` has no flag --nonsense"),
        ("--native lease", "KEY=VALUE"),
    ],
)
def test_bad_usage_sends_nothing(lab, stand_in, words, message):
    sim, command = stand_in
    assert message in compat(lab, f"{command} {words}").wait(2).stderr
    assert sim.requests() == []


def test_a_server_that_is_not_there_exits_5(lab, stand_in):
    sim, command = stand_in
    compat(lab, command.replace(sim.url, f"http://127.0.0.1:{lab.closed_port()}")).wait(5)


def test_a_full_disk_on_standard_output_exits_4(lab, stand_in):
    process = lab.throng("compat", *stand_in[1].split(), shell="exec >/dev/full").wait(4)
    assert "standard output" in process.stderr


def test_the_programs_are_listed(lab):
    listed = lab.throng("compat").wait().stdout
    assert all(name in listed for name in COMMANDS)
    assert "--num_prompts" in lab.throng("help", "compat", "openvino").wait().stdout
    assert "locust, vllm, gke or openvino" in lab.throng("compat", "wrk").wait(2).stderr
