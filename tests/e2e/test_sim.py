"""`throng sim` as a real process, spoken to with the standard library alone."""

import http.client
import json
import os
import re
import resource
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("THRONG_TEST_BUILD", Path(__file__).parents[2] / "build"))
COMMAND = [str(BUILD / "throng"), "sim"]
INSTANT = ("--ttft", "0", "--itl", "0")
COMPLETIONS = "/v1/completions"
CHAT = "/v1/chat/completions"
MESSAGES = [{"role": "system", "content": "be brief"}, {"role": "user", "content": "a b\nc"}]
WITH_USAGE = {"stream": True, "stream_options": {"include_usage": True}}


class Sim:
    def __init__(self, flags, **popen):
        self.process = subprocess.Popen(
            [*COMMAND, "--port", "0", *map(str, flags)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **popen,
        )
        line = self.process.stdout.readline()
        match = re.fullmatch(r"Listening on http://127\.0\.0\.1:(\d+)\n", line)
        assert match, line + self.stop()[1]
        self.port = int(match[1])
        self.opened = []

    def connect(self):
        self.opened.append(http.client.HTTPConnection("127.0.0.1", self.port, timeout=10))
        return self.opened[-1]

    def raw(self, data=b""):
        self.opened.append(socket.create_connection(("127.0.0.1", self.port), timeout=10))
        self.opened[-1].sendall(data)
        return self.opened[-1]

    def send(self, path=COMPLETIONS, headers=None, connection=None, **fields):
        connection = connection or self.connect()
        body = {"messages": MESSAGES} if path == CHAT else {"prompt": "one two three"}
        connection.request("POST", path, json.dumps(body | fields), headers or {})
        return connection

    def post(self, *arguments, **fields):
        return self.send(*arguments, **fields).getresponse()

    def get(self, path, headers=None):
        connection = self.connect()
        connection.request("GET", path, headers=headers or {})
        response = connection.getresponse()
        result = response.status, json.load(response)
        connection.close()
        return result

    def stats(self, **awaited):
        deadline = time.monotonic() + 10
        while not awaited.items() <= (stats := self.get("/sim/stats")[1]).items():
            assert time.monotonic() < deadline, stats
            time.sleep(0.01)
        return stats

    def cpu_s(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")")[-1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        errors = self.process.communicate(timeout=10)[1]
        return self.process.returncode, errors


@pytest.fixture
def start():
    """Starts simulators, and checks that each ends cleanly with its connections still open."""
    sims = []

    def start_one(*flags, **popen):
        sims.append(Sim(flags, **popen))
        return sims[-1]

    yield start_one
    endings = [sim.stop() for sim in sims if sim.process.returncode is None]
    for sim in sims:
        for connection in sim.opened:
            connection.close()
    assert all(ending == (0, "") for ending in endings), endings


def parse_events(body):
    *events, rest = body.decode().split("\n\n")
    assert rest == "" and all(event.startswith("data: ") for event in events)
    return [event[6:] if event == "data: [DONE]" else json.loads(event[6:]) for event in events]


def token_times(response):
    return [time.monotonic() for line in response if b'"text":" ' in line]


def wire_request(version="1.1", headers="", **fields):
    body = json.dumps({"prompt": "hi"} | fields)
    head = f"POST {COMPLETIONS} HTTP/{version}\r\n{headers}Content-Length: {len(body)}\r\n\r\n"
    return (head + body).encode()


def read_to_end(raw):
    return b"".join(iter(lambda: raw.recv(65536), b""))


def usage(prompt, output):
    return {"prompt_tokens": prompt, "completion_tokens": output, "total_tokens": prompt + output}


def test_describes_itself_and_ignores_the_clients_variables(start):
    sim = start(env=os.environ | {"THRONG_MODEL": "other", "THRONG_API_KEY": "secret"})
    status, models = sim.get("/v1/models")
    assert status == 200
    assert [(m["id"], m["owned_by"]) for m in models["data"]] == [("sim", "throng-sim")]
    assert sim.get("/health?x=1")[0] == 200
    assert sim.stats()["ttft_ms"] == {"count": 0, "mean": None, "max": None}
    assert sim.stats()["itl_ms"] == {"count": 0, "mean": None, "p99": None}
    named = start("--owned-by", "vllm", env=os.environ | {"THRONG_SIM_MODEL": 'a"é'})
    model = named.get("/v1/models")[1]["data"][0]
    assert (model["id"], model["owned_by"]) == ('a"é', "vllm")


def test_streams_a_chat(start):
    response = start(*INSTANT).post(CHAT, max_tokens=9, max_completion_tokens=3, **WITH_USAGE)
    assert response.getheader("Content-Type").startswith("text/event-stream")
    role, *tokens, last, done = parse_events(response.read())
    assert role["choices"][0]["delta"] == {"role": "assistant", "content": ""}
    assert [len(e["choices"][0]["delta"]["content"].split()) for e in tokens] == [1, 1, 1]
    assert [e["choices"][0]["finish_reason"] for e in tokens] == [None, None, "length"]
    assert (last["choices"], last["usage"], done) == ([], usage(5, 3), "[DONE]")
    for event in (role, *tokens):
        assert (event["id"], event["object"]) == (last["id"], "chat.completion.chunk")
        assert event["model"] == "sim" and abs(event["created"] - time.time()) < 60
        assert "usage" not in event


def test_groups_tokens_and_gives_running_totals(start):
    sim = start(*INSTANT, "--tokens-per-event", 4)
    options = {"include_usage": True, "continuous_usage_stats": True}
    events = parse_events(sim.post(max_tokens=10, stream=True, stream_options=options).read())
    assert [len(e["choices"][0]["text"].split()) for e in events[:3]] == [4, 4, 2]
    assert [e["usage"] for e in events[:-1]] == [usage(3, n) for n in (4, 8, 10, 10)]
    stats = sim.stats()
    assert (stats["prompt_tokens"], stats["output_tokens"], stats["token_events"]) == (3, 10, 3)


def test_answers_unstreamed_on_one_connection(start):
    sim = start(*INSTANT)
    connection = sim.connect()
    text = json.load(sim.post(connection=connection))
    chat = json.load(sim.post(CHAT, connection=connection, max_tokens=2))
    assert (text["object"], text["usage"]) == ("text_completion", usage(3, 16))
    assert len(text["choices"][0]["text"].split()) == 16
    assert (chat["object"], chat["usage"]) == ("chat.completion", usage(5, 2))
    assert chat["choices"][0]["message"] == {"role": "assistant", "content": " the crowd"}
    assert chat["choices"][0]["finish_reason"] == "length"
    assert sim.stats()["connections"] == 2


def test_sends_usage_only_when_asked_and_allowed(start):
    assert b"usage" not in start(*INSTANT).post(stream=True).read()
    sim = start(*INSTANT, "--omit-usage")
    for body in (sim.post(**WITH_USAGE).read(), sim.post().read()):
        assert b'"length"' in body and b"usage" not in body


def test_keeps_fixed_timing_and_records_it(start):
    sim = start("--ttft", "200ms", "--itl", "20ms")
    sent = time.monotonic()
    times = [at - sent for at in token_times(sim.post(max_tokens=11, stream=True))]
    assert len(times) == 11
    assert all(0.199 + 0.02 * k < at < 1.5 for k, at in enumerate(times))
    ttft = sim.stats()["ttft_ms"]
    assert ttft["count"] == 1 and 200 <= ttft["mean"] == ttft["max"] <= times[0] * 1000 + 1
    sent = time.monotonic()
    assert sim.post(max_tokens=6).status == 200
    assert 0.299 < time.monotonic() - sent < 1.5


def test_records_gaps_as_written_and_not_as_planned(start):
    sim = start("--ttft", "0", "--itl", "100ms")
    response = sim.post(max_tokens=11, stream=True)
    # A pause before the first token is on record would be no gap.
    assert b'"text":" ' in response.readline()
    assert sim.stats()["ttft_ms"]["count"] == 1
    sim.process.send_signal(signal.SIGSTOP)
    time.sleep(2)
    sim.process.send_signal(signal.SIGCONT)
    response.read()
    assert sim.post(max_tokens=2).status == 200
    itl = sim.stats()["itl_ms"]
    assert itl["count"] == 10 and itl["p99"] > 1900
    assert itl["p99"] * 0.99 < 10 * itl["mean"] < itl["p99"] + 1100


def test_dates_a_request_by_its_arrival_not_by_its_reading(start):
    sim = start(*INSTANT)
    sim.stats()
    time.sleep(0.1)  # The kernel turns stamping on in the background.
    sim.process.send_signal(signal.SIGSTOP)
    os.waitpid(sim.process.pid, os.WUNTRACED)
    connection = sim.send(stream=True)
    time.sleep(0.3)
    sim.process.send_signal(signal.SIGCONT)
    connection.getresponse().read()
    assert sim.stats()["ttft_ms"]["mean"] > 200


def test_queues_then_refuses_and_frees_the_slot_of_a_client_that_left(start):
    sim = start("--slots", 1, "--max-queue", 1, "--step-time", "1ms")
    running = sim.send(max_tokens=1_000_000)
    sim.stats(in_flight=1)
    queued = sim.send(max_tokens=2)
    sim.stats(in_flight=2)
    refused = sim.post()
    assert (refused.status, json.load(refused)["error"]["type"]) == (429, "rate_limit_error")
    running.close()
    assert json.load(queued.getresponse())["usage"] == usage(3, 2)
    sim.stats(requests=3, completed=1, refused=1, abandoned=1, in_flight=0, peak_in_flight=2)


def test_refuses_bad_requests_and_keeps_the_connection(start):
    sim = start(*INSTANT)
    connection = sim.connect()
    response = sim.post(connection=connection, max_tokens=0)
    error = json.load(response)["error"]
    assert (response.status, error["param"]) == (400, "max_tokens")
    assert error["type"] == "invalid_request_error" and "1 to 1000000" in error["message"]
    assert sim.post(connection=connection).status == 200
    assert (sim.get("/v2/nothing")[0], sim.get(COMPLETIONS)[0]) == (404, 405)
    sim.stats(requests=2, refused=1, completed=1)


def test_requires_its_key(start):
    sim = start(*INSTANT, "--api-key", "sesame")
    right = {"Authorization": "Bearer sesame"}
    for headers in ({}, {"Authorization": "Bearer sesam"}, {"Authorization": "Bearer sesamo"}):
        assert sim.post(headers=headers).status == sim.get("/v1/models", headers)[0] == 401
    assert sim.post(headers=right).status == sim.get("/v1/models", right)[0] == 200
    assert sim.get("/health")[0] == 200


@pytest.mark.parametrize(
    ("data", "status"),
    [
        (b"hello\r\n", 400),
        (b"\x16\x03\x01\x02\x00", 400),
        (b"GET / HTTP/1.1\r\nX: " + b"x" * 200_000, 431),
        (b"POST / HTTP/1.1\r\nContent-Length: 99999999\r\n\r\n" + b"x" * 200_000, 413),
    ],
    ids=["not-http", "tls", "long-head", "long-body"],
)
def test_answers_bad_http_and_closes(start, data, status):
    head, body = read_to_end(start().raw(data)).split(b"\r\n\r\n")
    assert head.startswith(b"HTTP/1.1 %d " % status) and b"Connection: close" in head
    assert json.loads(body)["error"]["code"] == status


def test_invites_the_body_once_and_takes_it_in_pieces(start):
    request = wire_request(headers="Expect: 100-continue\r\nConnection: close\r\n")
    head, blank, body = request.partition(b"\r\n\r\n")
    raw = start(*INSTANT).raw(head + blank)
    assert raw.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    raw.sendall(body[:5])
    time.sleep(0.05)
    raw.sendall(body[5:])
    assert read_to_end(raw).startswith(b"HTTP/1.1 200 OK")


def test_answers_pipelined_requests_in_order(start):
    raw = start("--ttft", "50ms", "--itl", 0).raw(wire_request(max_tokens=1))
    time.sleep(0.01)
    raw.sendall(b"HEAD /health HTTP/1.1\r\n\r\n" + wire_request(max_tokens=2))
    time.sleep(0.01)
    raw.sendall(wire_request(headers="Connection: close\r\n", max_tokens=3))
    answers = read_to_end(raw)
    assert answers.count(b"HTTP/1.1 200 OK") == 4 and b'"status"' not in answers
    assert re.findall(rb'"completion_tokens":(\d+)', answers) == [b"1", b"2", b"3"]


def test_streams_without_chunks_to_http_1_0(start):
    raw = start(*INSTANT).raw(wire_request("1.0", max_tokens=2, stream=True))
    assert len(parse_events(read_to_end(raw).split(b"\r\n\r\n")[1])) == 3


def test_waits_for_a_slow_reader_and_loses_nothing(start):
    sim = start(*INSTANT)
    tokens = 200_000
    slow = sim.send(max_tokens=tokens, stream=True)
    whole = sim.send(max_tokens=1_000_000)
    time.sleep(0.3)
    assert sim.post().status == 200
    assert 0 < sim.stats()["token_events"] < tokens
    assert slow.getresponse().read().count(b"data: ") == tokens + 1
    assert len(json.load(whole.getresponse())["choices"][0]["text"].split()) == 1_000_000


def test_forgets_clients_that_vanish(start):
    sim = start(*INSTANT)
    leavers = [sim.raw(wire_request(max_tokens=1_000_000, stream=True)), sim.raw(b"POST /v1")]
    sim.stats(in_flight=1)
    for raw in leavers:
        raw.close()
    sim.stats(requests=1, abandoned=1, in_flight=0, open_connections=1)


def test_waits_without_spinning_when_descriptors_run_out(start):
    sim = start(*INSTANT, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (16, 40)))
    early = [sim.raw() for _ in range(25)]
    assert sim.get("/health")[0] == 200, "it raises its own limit"
    early += [sim.raw() for _ in range(25)]
    late = sim.send()
    before_s = sim.cpu_s()
    time.sleep(0.5)
    assert sim.cpu_s() - before_s < 0.1
    for raw in early:
        raw.close()
    assert late.getresponse().status == 200
    code, errors = sim.stop()
    assert code == 0 and errors.count("Too many open files") == 1


def test_fails_every_nth_request_with_a_status(start):
    sim = start(*INSTANT, "--fault", "status:every=3", "--fault-status", 503)
    assert [sim.post().status for _ in range(6)] == [200, 200, 503] * 2
    sim.stats(requests=6, completed=4, faulted=2)


def test_a_seed_decides_where_a_share_of_faults_falls(start):
    def statuses(seed):
        sim = start(*INSTANT, "--fault", "status:share=0.5", "--seed", seed)
        return [sim.post().status for _ in range(24)]

    assert statuses(7) == statuses(7) != statuses(8)


@pytest.mark.parametrize("after", [0, 3])
def test_sends_an_error_event(start, after):
    sim = start(*INSTANT, "--fault", "error-event", "--fault-after", after)
    *tokens, error, done = parse_events(sim.post(**WITH_USAGE).read())
    assert [e["choices"][0]["finish_reason"] for e in tokens] == [None] * after
    assert (error["error"]["message"], done) == ("Simulated fault.", "[DONE]")
    whole = sim.post()
    assert (whole.status, json.load(whole)) == (200, error)
    sim.stats(faulted=2, completed=0, output_tokens=after)


def test_drops_the_connection(start):
    sim = start(*INSTANT, "--fault", "drop")
    with pytest.raises(http.client.IncompleteRead) as cut:
        sim.post(**WITH_USAGE).read()
    assert len(parse_events(cut.value.partial)) == 3
    with pytest.raises(http.client.IncompleteRead):
        sim.post().read()


def test_ends_without_a_finish_reason(start):
    sim = start(*INSTANT, "--fault", "no-finish")
    events = parse_events(sim.post(max_tokens=2, **WITH_USAGE).read())
    assert [e["choices"][0]["finish_reason"] for e in events] == [None, None]
    assert json.load(sim.post())["choices"][0]["finish_reason"] is None


def test_hangs_until_the_client_gives_up(start):
    sim = start(*INSTANT, "--fault", "hang")
    raw = sim.raw(wire_request(stream=True))
    sim.stats(in_flight=1)
    raw.settimeout(0.2)
    with pytest.raises(TimeoutError):
        raw.recv(1)
    raw.close()
    sim.stats(in_flight=0, faulted=1)


def test_logs_requests(start, tmp_path):
    log = tmp_path / "requests.jsonl"
    sim = start(*INSTANT, "--request-log", log)
    before_s = time.monotonic()
    for prompt in (' "é"\tb', ' "é"\tb', ' "é"\tc'):
        sim.post(prompt=prompt, max_tokens=4).read()
    after_s = sim.stats()["now_s"]
    assert len(log.read_text().splitlines()) == 3
    sim.post(CHAT).read()
    assert sim.stop(signal.SIGINT) == (0, "")
    first, same, other, chat = map(json.loads, log.read_text().splitlines())
    assert first["body_hash"] == same["body_hash"] != other["body_hash"]
    assert before_s - 0.01 < first["arrival_s"] < other["arrival_s"] < after_s
    keys = ("path", "prompt_tokens", "max_tokens", "first_word")
    assert [first[key] for key in keys] == [COMPLETIONS, 2, 4, '"é"']
    assert [chat[key] for key in keys] == [CHAT, 5, 16, "be"]


def test_says_when_the_log_is_incomplete(start):
    sim = start(*INSTANT, "--request-log", "/dev/full")
    sim.post().read()
    code, errors = sim.stop()
    assert code == 4 and "--request-log /dev/full is incomplete: No space" in errors


def run_to_exit(*flags):
    command = [*COMMAND, *flags]
    return subprocess.run(command, capture_output=True, text=True, timeout=10, check=False)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--slots 4 --itl 1ms", "--itl is for fixed timing and --slots for continuous batching"),
        ("--max-queue 4", "add --slots"),
        ("--fault crash", "use status, error-event, drop, no-finish, hang, endless"),
        ("--fault drop:0.1", "drop:share=0.1"),
        ("--fault-status 503", "--fault-status does nothing without a fault"),
        ("--request-log /dev/null/log", "cannot write --request-log /dev/null/log"),
    ],
)
def test_refuses_bad_usage(flags, message):
    result = run_to_exit("--port", "0", *flags.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_cannot_start_on_a_taken_port(start):
    result = run_to_exit("--port", str(start().port))
    assert result.returncode == 5 and "choose another --port" in result.stderr
