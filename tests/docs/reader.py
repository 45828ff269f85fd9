"""Follows a page from top to bottom, as a reader would."""

import re
import shlex
import signal
import sys

from desk import Desk
from elsewhere import line_to_run
from harness import Process, wait_until
from inputs import OUTPUT, provide
from pages import Command
from servers import Servers
from shorten import shortened

PATIENCE_S = 200
# A block of Lua without a User is part of a task.
TASK = """
local history = { { role = "user", content = "Hello" } }
local tools = { { type = "function", ["function"] = { name = "look" } } }
local texts = { "one", "two", "three" }
User("Reader"):task("example", function(self)
%s
end)
"""


def start_workers(desk: Desk, master: Process, line: str) -> list[Process]:
    count, host, port = master.expect(r"Waiting for (\d+) \w+ on (\S+):(\d+)\D").groups()
    worker = f"throng worker --master-host {host} --master-port {port}"
    if secret := re.search(r"--secret-file \S+", line):
        worker += f" {secret[0]}"
    elif host != "127.0.0.1":
        worker = master.expect(r"(THRONG_SECRET=\S+ throng worker .*)\n")[1]
    return [desk.start(worker) for _ in range(int(count))]


def master_for(worker: str) -> str:
    flags = re.findall(r"--(?:master-host|master-port|secret-file) \S+", worker)
    load = "-H http://127.0.0.1:8000 --num-requests 8 --expect-hosts 1"
    return f"throng master {load} " + " ".join(flags).replace("--master-", "--master-bind-")


def stop_simulator(simulator: Process) -> None:
    simulator.expect("Listening on")
    simulator.signal(signal.SIGTERM)
    simulator.wait()


class Reader:
    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self.simulator: Process | None = None
        self.printed: list[str] = []

    def follow(self, blocks: list[list[Command]]) -> None:
        for block in blocks:
            for command in block:
                print(f"=== {command.text}")
                self.carry_out(command)
            if self.simulator:
                stop_simulator(self.simulator)
                self.simulator = None

    def carry_out(self, command: Command) -> None:
        if command.language == "python":
            self.run_python(command.text)
        elif command.language == "lua":
            self.run_lua(command.text)
        elif (line := line_to_run(command)) is None:
            return
        elif line.startswith("export "):
            self.desk.exports.append(line)
            self.desk.start("true").wait()
        elif line.startswith("throng sim "):
            self.simulator = self.desk.start(f"exec {line.removesuffix('&')}")
        else:
            self.run(line)

    def run_python(self, program: str) -> None:
        provide(self.desk, program)
        python = self.desk.start(shlex.join([sys.executable, "-c", shortened(program)])).wait()
        assert re.search(r"[1-9]\d*\.\d", python.stdout), "it printed no figure"

    def run_lua(self, program: str) -> None:
        """A whole script is kept for the command that follows it."""
        if "User(" in program:
            self.desk.write("example.lua", program)
        else:
            self.desk.write("task.lua", TASK % program)
            self.run("throng run -H http://127.0.0.1:8000 -f task.lua --num-requests 1")

    def run(self, line: str) -> None:
        provide(self.desk, line)
        process = self.attempt(line)
        # A busy machine can spoil a verdict, which is no fault of the command.
        if process.exit_code() == 4 and "invalid" in process.output.lower():
            process = self.attempt(line)
        process.wait()
        assert process.stdout.strip() != "null", "it found nothing"
        for name in OUTPUT.findall(line):
            assert (self.desk.folder / name).stat().st_size > 0, f"{name} is empty"
        self.printed.append(process.output)

    def attempt(self, line: str) -> Process:
        desk = self.desk
        master = master_for(line) if line.startswith("throng worker ") else ""
        named = " ".join([*desk.exports, line, master])
        with Servers(desk, named, taken=8000 if self.simulator else None):
            process = desk.start(shortened(line))
            others = [desk.start(master)] if master else []
            if re.search(r"--expect-(workers|hosts) ", line):
                others = start_workers(desk, process, line)
            wait_until(lambda: process.exit_code() is not None, line, PATIENCE_S)
            for other in others if process.exit_code() == 0 else []:
                other.wait()
        return process
