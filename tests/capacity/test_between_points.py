"""Workers that stay, servers that drain, and caches that are reset."""

import json
import signal
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness import THRONG, strict_json

# It runs the command here, and links the socket that ssh would forward.
SSH = """
for word; do
    [ "$before" = -R ] && ln -s "${word#*:}" "${word%%:*}"
    before=$word
done
exec sh -c "$word"
"""


class Stubborn(BaseHTTPRequestHandler):
    """Serves one request at a time, also those whose client has left, and has llama.cpp's slots."""

    def answer(self, value):
        body = json.dumps(value).encode()
        with suppress(OSError):
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def do_GET(self):
        self.answer({"data": [{"id": "m"}], "total_slots": 2})

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        if self.path.startswith("/slots/"):
            self.server.erased.append(self.path)
        elif "completions" in self.path:
            with self.server.engine:
                time.sleep(0.1)
        self.answer({"choices": [{"text": "a b", "finish_reason": "length"}]})

    def log_message(self, *_):
        pass


@pytest.fixture
def stubborn():
    with ThreadingHTTPServer(("127.0.0.1", 0), Stubborn) as server:
        server.engine, server.erased = threading.Lock(), []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def points_of(process, code=0):
    return strict_json(process.wait(code).result_path.read_text())["points"]


OVERLOAD = "--no-stream --sweep-qps 2,40 --sweep-max-tokens 2,3 -t 2s --stop-timeout 0.5s"


def test_a_backlog_enters_no_later_point(lab, stubborn):
    flags = f"{OVERLOAD} --provider llamacpp --reset-prefix-cache"
    points = points_of(lab.load("sweep", stubborn.url, flags))
    assert points[1]["result"]["whole_run"]["requests"]["cut_off"] > 40
    after = points[2]["result"]["whole_run"]
    assert after["requests"]["ok"] == after["requests"]["sent"] == 4
    assert not any("idle" in warning for warning in points[2]["warnings"])
    assert stubborn.erased == ["/slots/0?action=erase", "/slots/1?action=erase"] * 4


def test_the_wait_for_a_backlog_is_bounded_and_named(lab, stubborn):
    points = points_of(lab.load("sweep", stubborn.url, f"{OVERLOAD} --drain-timeout 1s"))
    assert points[2]["result"]["whole_run"]["requests"]["cut_off"] > 0
    assert "--drain-timeout" in points[2]["warnings"][0]


def test_separate_workers_serve_every_point_and_then_leave(lab):
    flags = "--sweep-users 2,4,6 --num-requests 12 --expect-workers 2 --master-bind-port 0"
    env = {"THRONG_SECRET": "a-secret-of-some-length"}
    sweep = lab.load("sweep", lab.sim().url, flags, env=env)
    workers = [lab.worker(sweep.master_port(), env=env) for _ in range(2)]
    names = [{w["name"] for w in point["result"]["workers"]} for point in points_of(sweep)]
    assert names == [{worker.wait().name for worker in workers}] * 3


def test_workers_over_ssh_serve_every_point(lab):
    (lab.folder / "ssh").write_text(SSH)
    flags = f"--sweep-users 2,4 --num-requests 8 --ssh a --workers 2 --ssh-throng {THRONG}"
    sweep = lab.load("sweep", lab.sim().url, flags, "--ssh-command", "sh ssh")
    assert [len(point["result"]["workers"]) for point in points_of(sweep)] == [2, 2]
    assert sweep.descendants() == []


def test_a_lost_worker_ends_the_sweep_and_keeps_its_points(lab):
    sim = lab.sim()
    flags = "--sweep-users 2,4,6 -t 3s --expect-workers 2 --master-bind-port 0"
    sweep = lab.load("sweep", sim.url, f"{flags} --lease 1s --worker-timeout 2s")
    kept, killed = (lab.worker(sweep.master_port()) for _ in range(2))
    sweep.expect("Point 2 of 3")
    killed.signal(signal.SIGKILL)
    assert len(points_of(sweep, 4)) == 1
    assert killed.name in sweep.stdout
    kept.wait()


def test_a_server_that_dies_is_waited_for_as_long_as_a_drain(lab):
    sim = lab.throng("sim", "--port", 0)
    url = sim.expect(r"http://\S+")[0]
    sweep = lab.load("sweep", url, "--sweep-users 2,4 -t 2s --drain-timeout 1s")
    sweep.expect("Point 1 of 2")
    sim.signal(signal.SIGKILL)
    assert len(points_of(sweep, 4)) == 1
    assert "after 1 s (--drain-timeout)" in sweep.stderr
