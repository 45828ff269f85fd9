"""Two runs side by side, while workers come and go and servers fail. Meant for the sanitizers."""

import json
import os
import random
import signal
import time
from dataclasses import dataclass, field

from harness import ROOT, Process, get, strict_json

SECONDS = int(os.environ.get("SOAK_SECONDS", "60"))
SEED = int(os.environ.get("SOAK_SEED", "1"))
SECRET = {"THRONG_SECRET": "correct horse battery"}
FAULTS = ("status", "error-event", "drop", "no-finish", "hang", "deep-nesting", "unique-error")
SERVER = (
    "--ttft 30ms --itl 5ms --fault oversized:every=2003 --fault endless:every=1999 "
    + " ".join(f"--fault {kind}:share=0.01" for kind in FAULTS)
)
LOADS = (
    "--qps 30 --qps-distribution exponential -u 200 --turns 2 -o 30 --scrape-server-metrics",
    f"-u 30 -f {ROOT}/config/chat.lua --set think=0.05 --set max_tokens=40 --libcurl",
)


@dataclass
class Run:
    master: Process
    workers: list[Process] = field(default_factory=list)
    leavers: list[Process] = field(default_factory=list)


class Chaos:
    def __init__(self, lab):
        self.lab, self.random = lab, random.Random(SEED)
        self.steady = lab.sim(SERVER)
        self.port = lab.closed_port()
        self.start_shaky_server()
        self.runs = [self.start_run(number, load) for number, load in enumerate(LOADS)]

    def start_shaky_server(self):
        self.shaky = self.lab.throng("sim", "--port", self.port, *SERVER.split())
        self.shaky.expect("Listening")

    def start_run(self, number, load):
        flags = (
            f"{load} -H http://127.0.0.1:{self.port} -t {SECONDS}s --expect-workers 2 -m sim"
            " --provider vllm --request-timeout 3s --stop-timeout 5s --lease 1s --worker-timeout 4s"
            f" --max-error-rate 1 --prometheus-port 0 --record {number}.throng --record-requests"
            f" --requests {number}.jsonl --html {number}.html"
        )
        run = Run(self.lab.master(self.steady.url, flags, env=SECRET))
        self.join(run)
        self.join(run)
        run.master.expect("Starting ")
        return run

    def join(self, run):
        run.workers.append(self.lab.worker(run.master.master_port(), env=SECRET))
        run.workers[-1].expect("Joined the master")

    def replace(self, run, number):
        self.join(run)
        run.workers[-1].expect("Sending load")
        leaver = run.workers.pop(0)
        leaver.signal(number)
        run.leavers += [leaver] if number == signal.SIGTERM else []

    def leave(self, run):
        self.replace(run, signal.SIGTERM)

    def die(self, run):
        self.replace(run, signal.SIGKILL)

    def pause(self, process):
        process.signal(signal.SIGSTOP)
        time.sleep(self.random.uniform(0.2, 2.5))
        process.signal(signal.SIGCONT)

    def pause_worker(self, run):
        self.pause(self.random.choice(run.workers))

    def pause_master(self, run):
        self.pause(run.master)

    def pause_server(self, _run):
        self.pause(self.shaky)

    def restart_server(self, _run):
        self.shaky.signal(signal.SIGKILL)
        self.shaky.wait(-signal.SIGKILL)
        time.sleep(self.random.uniform(0, 1))
        self.start_shaky_server()

    def scrape(self, run):
        assert "throng_" in get(run.master.expect(r"Serving metrics at (\S+)")[1])

    def go_on_until(self, deadline):
        pauses = self.pause_worker, self.pause_master, self.pause_server
        acts = (self.leave, self.die, self.restart_server, self.scrape, *pauses)
        each_once = [(act, run) for act in acts for run in self.runs]
        while time.monotonic() < deadline:
            fresh = self.random.choice(acts), self.random.choice(self.runs)
            act, run = each_once.pop(0) if each_once else fresh
            act(run)
            time.sleep(self.random.uniform(0, 1.5))


def test_every_request_is_accounted_for_and_every_process_ends_well(lab):
    deadline = time.monotonic() + SECONDS - 12
    chaos = Chaos(lab)
    chaos.go_on_until(deadline)
    for number, run in enumerate(chaos.runs):
        result = run.master.result(code=4)  # since workers were lost
        for worker in run.workers + run.leavers:
            worker.wait()
        requests, changes = result["whole_run"]["requests"], result["worker_events"]
        assert requests["ok"] > 5 * SECONDS and requests["failed"] > 0
        assert {"joined", "left", "silent"} <= {change["change"] for change in changes}
        assert result["ended_by"] == "time" and not result["verdict"]["valid"]

        lines = [json.loads(line) for line in (lab.folder / f"{number}.jsonl").open()]
        assert len(lines) == requests["sent"] - requests["lost"]
        assert sum(line["outcome"] == "ok" for line in lines) == requests["ok"]
        if "--qps" in LOADS[number]:
            assert len({(line["index"], line["turn"]) for line in lines}) == len(lines)

        lab.throng("report", f"{number}.throng", "--json", "again.json").wait(4)
        assert strict_json((lab.folder / "again.json").read_text()) == result
