"""Starts real processes for a test, and ends them all when the test is over."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[2]
THRONG = Path(os.environ.get("THRONG_TEST_BUILD", ROOT / "build")).resolve() / "throng"
PATIENCE_S = 60

Json = dict[str, Any]
T = TypeVar("T")


def wait_until(check: Callable[[], T | None], awaited: str, patience_s: float = PATIENCE_S) -> T:
    deadline = time.monotonic() + patience_s
    while not (found := check()):
        assert time.monotonic() < deadline, f"gave up waiting for {awaited}"
        time.sleep(0.02)
    return found


def get(url: str, body: bytes | None = None) -> str:
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with without_proxy.open(url, body, timeout=PATIENCE_S) as response:
        return str(response.read(), "utf-8")


def strict_json(text: str) -> Json:
    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not JSON")

    return dict(json.loads(text, parse_constant=refuse))


def outcomes(ok: int = 0, failed: int = 0, cut_off: int = 0) -> Json:
    """The `requests` of a window in which none was lost."""
    sent = ok + failed + cut_off
    return {"sent": sent, "ok": ok, "failed": failed, "cut_off": cut_off, "lost": 0}


class Process:
    """Has a session of its own, by which its descendants are found even after it has died."""

    def __init__(self, command: Sequence[object], stem: Path, **popen: Any) -> None:
        self.stem = stem
        self.result_path = stem.with_suffix(".json")
        with stem.with_suffix(".out").open("wb") as out, stem.with_suffix(".err").open("wb") as err:
            streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err}
            self.popen = subprocess.Popen(
                [str(word) for word in command], start_new_session=True, **(streams | popen)
            )
        self.pid = self.popen.pid

    @property
    def stdout(self) -> str:
        return self.stem.with_suffix(".out").read_bytes().decode(errors="replace")

    @property
    def stderr(self) -> str:
        return self.stem.with_suffix(".err").read_bytes().decode(errors="replace")

    @property
    def output(self) -> str:
        """Both streams on one line, since the summary wraps its sentences."""
        return " ".join((self.stdout + self.stderr).split())

    @property
    def name(self) -> str:
        """What the master calls it, if it is a worker."""
        return worker_name(self.pid)

    def exit_code(self) -> int | None:
        # Left unreaped until close(), so that its id cannot pass to another process.
        ended = os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        if ended is None:
            return None
        return ended.si_status if ended.si_code == os.CLD_EXITED else -ended.si_status

    def wait(self, code: int = 0, patience_s: float = PATIENCE_S) -> "Process":
        wait_until(lambda: self.exit_code() is not None, "the process to end", patience_s)
        assert self.exit_code() == code, f"exit {self.exit_code()}, not {code}"
        return self

    def result(self, code: int = 0) -> Json:
        """Waits for the end, and checks what must hold for every result."""
        self.wait(code)
        result = strict_json(self.result_path.read_text())
        for window in filter(None, (result["whole_run"], result["steady_state"])):
            requests = window["requests"]
            assert min(requests.values()) >= 0, requests
            assert 2 * requests["sent"] == sum(requests.values()), requests
            assert window["metrics"]["e2e_ms"]["count"] == requests["ok"], requests
            assert sum(error["count"] for error in window["errors"]) == requests["failed"]
        sent = sum(worker["sent"] for worker in result["workers"])
        assert sent == result["whole_run"]["requests"]["sent"]
        return result

    def expect(self, pattern: str, patience_s: float = PATIENCE_S) -> re.Match[str]:
        def search() -> re.Match[str] | None:
            ended = self.exit_code() is not None
            match = re.search(pattern, self.stdout + self.stderr)
            assert match or not ended, f"ended without printing {pattern!r}"
            return match

        return wait_until(search, repr(pattern), patience_s)

    def master_port(self) -> int:
        return int(self.expect(r"Waiting for \d+ \w+ on \S+:(\d+)\D")[1])

    def signal(self, number: int) -> None:
        os.kill(self.pid, number)

    def descendants(self) -> list[int]:
        """Those that are still alive."""
        found = []
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError, ValueError):
                state, _parent, _group, session, *_ = stat.read_text().rsplit(")")[-1].split()
                if int(session) == self.pid and state not in "ZX":
                    found.append(int(stat.parent.name))
        return sorted(set(found) - {self.pid})

    def close(self) -> None:
        self.signal(signal.SIGKILL)
        for pid in self.descendants():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.popen.wait()
        # pytest shows this if the test failed.
        print(f"--- {self.popen.args!r}\n{self.stderr[-4000:]}{self.stdout[-4000:]}")


def worker_name(pid: int) -> str:
    return f"{socket.gethostname()}-{pid}"


class Sim:
    def __init__(self, process: Process, log: Path) -> None:
        self.url = process.expect(r"Listening on (\S+)\n")[1]
        self.log = log

    def stats(self) -> Json:
        return strict_json(get(f"{self.url}/sim/stats"))

    def wait_for(self, key: str, least: int) -> None:
        wait_until(lambda: self.stats()[key] >= least, f"{key} to reach {least}")

    def requests(self) -> list[Json]:
        self.stats()  # flushes the log
        return [strict_json(line) for line in self.log.read_text().splitlines()]

    def assert_totals(self, result: Json) -> None:
        """For a run without faults that was this simulator's only client."""
        stats, whole = self.stats(), result["whole_run"]
        ours = whole["requests"], whole["input_tokens"], whole["output_tokens"]
        theirs = outcomes(ok=stats["requests"]), stats["prompt_tokens"], stats["output_tokens"]
        assert ours == theirs, f"{ours}, but the server has {theirs}"
        assert stats["completed"] == stats["requests"] > 0, stats


class Lab(ExitStack):
    """Owns a folder, and the processes and sockets of one test."""

    def __init__(self) -> None:
        super().__init__()
        # Not pytest's tmp_path, which is too long to hold a socket.
        self.folder = Path(tempfile.mkdtemp(prefix="lab-"))
        self.callback(shutil.rmtree, self.folder)
        self.tmpdir = self.folder / "tmp"
        self.tmpdir.mkdir()
        self.started = 0

    def start(
        self, *command: object, env: Mapping[str, str] | None = None, **popen: Any
    ) -> Process:
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("THRONG_") and not name.lower().endswith("_proxy")
        }
        environment = inherited | {"TMPDIR": str(self.tmpdir)} | dict(env or {})
        process = Process(command, self.next_stem(), env=environment, cwd=self.folder, **popen)
        self.callback(process.close)
        self.started += 1
        return process

    def next_stem(self) -> Path:
        return self.folder / f"process-{self.started}"

    def throng(self, *words: object, shell: str = "", **options: Any) -> Process:
        """`shell` comes first, to set limits or to redirect the streams."""
        wrapper = ("sh", "-c", f'{shell} && exec "$@"', "sh") if shell else ()
        return self.start(*wrapper, THRONG, *words, **options)

    def load(self, command: str, url: str, flags: str, *words: object, **options: Any) -> Process:
        result = () if "--json" in flags else ("--json", self.next_stem().with_suffix(".json"))
        return self.throng(command, "-H", url, *result, *flags.split(), *words, **options)

    def run(self, url: str, flags: str, *words: object, **options: Any) -> Process:
        """`flags` is split at spaces, and `words` follow as they are."""
        return self.load("run", url, flags, *words, **options)

    def master(
        self, url: str, flags: str, *words: object, port: int = 0, **options: Any
    ) -> Process:
        return self.load("master", url, f"--master-bind-port {port} {flags}", *words, **options)

    def worker(self, port: int, flags: str = "", **options: Any) -> Process:
        return self.throng("worker", "--master-port", port, *flags.split(), **options)

    def sim(self, flags: str = "--ttft 10ms --itl 1ms", **options: Any) -> Sim:
        log = self.next_stem().with_suffix(".log")
        return Sim(
            self.throng("sim", "--port", 0, "--request-log", log, *flags.split(), **options), log
        )

    def closed_port(self) -> int:
        """A port that refuses connections, and is kept from others until a master takes it."""
        holder = self.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return int(holder.getsockname()[1])

    def listener(self) -> socket.socket:
        """The kernel completes connections to it, and nothing answers them."""
        return self.enter_context(socket.create_server(("127.0.0.1", 0)))
