"""What a trial needs to know of a client, and our own two."""

import hashlib
import json
import subprocess
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from loads import PROMPT_TOKENS, Load, Streams, prompt_tokens
from rig import Rig, TrialError
from server import Server, find_nginx


@dataclass(frozen=True)
class Report:
    """What a client says of the whole run, in its own figures."""

    ok: int
    output_tokens: int
    ttft_mean_ms: float
    itl_mean_ms: float | None
    itl_p99_ms: float | None
    send_lag_p99_ms: float | None = None


class Client(ABC):
    key: str  # for --clients
    title: str
    reports = True
    sends_streams = True
    sends_plain = True
    can_send_unstreamed = True
    has_even_gaps = True
    uses_tls = False
    unstreamed_share = 0.0  # of a load of streams, drawn at random

    @property
    def has_capacity(self) -> bool:
        """Behind nginx, the true TTFT is not known to a millisecond."""
        return self.reports and not self.uses_tls

    @abstractmethod
    def version(self, rig: Rig) -> str:
        """Raises TrialError if the client is not there."""

    @abstractmethod
    def command(self, rig: Rig, server: Server, load: Load) -> list[object]:
        """It runs in the server's folder, where this may write files for it."""

    def variables(self) -> dict[str, str]:
        return {}

    def report(self, folder: Path) -> Report:
        raise TrialError(f"{self.title} reports no token times")


def fingerprint(program: str | Path) -> str:
    """Tells apart the builds that share a version."""
    return f"build {hashlib.sha256(Path(program).read_bytes()).hexdigest()[:7]}"


def output_of(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    return done.stdout.strip()


class Floor(Client):
    key, title = "floor", "The floor"
    reports = sends_plain = False

    def version(self, rig: Rig) -> str:
        return fingerprint(rig.build / "bench/floor_client")

    def command(self, rig: Rig, server: Server, load: Load) -> list[object]:
        rate = load.requests_per_s if isinstance(load, Streams) else 0.1
        program = rig.build / "bench/floor_client"
        return [program, server.port, rate, PROMPT_TOKENS, load.output_tokens]


@dataclass
class Throng(Client):
    key: str = "throng"
    title: str = "Throng"
    flags: tuple[object, ...] = ()
    uses_tls: bool = False
    # Users that start at the rate of a load of streams go on to send that same load.
    as_users: bool = False
    prompt_tokens: int | None = None
    steady_state: str = "off"
    unstreamed_share: float = 0.0

    def version(self, rig: Rig) -> str:
        if self.uses_tls and not find_nginx():
            raise TrialError("nginx is not on PATH")
        program = rig.build / "throng"
        return f"{output_of(program, '--version').split()[1]}, {fingerprint(program)}"

    def load_flags(self, load: Load) -> list[object]:
        if not isinstance(load, Streams):
            return ["-u", load.users, *(["--no-stream"] if load.is_plain else [])]
        if self.as_users:
            return ["-u", load.slots, "-r", load.requests_per_s]
        return ["--qps", load.requests_per_s]

    def command(self, rig: Rig, server: Server, load: Load) -> list[object]:
        return [
            *(rig.build / "throng", "run", "-H", server.url, "-m", "sim", "--provider", "vllm"),
            *("-p", self.prompt_tokens or prompt_tokens(load), "-o", load.output_tokens),
            *self.load_flags(load),
            *(["--num-requests", load.requests] if load.requests else []),
            *(["--cacert", "ca.pem"] if self.uses_tls else []),
            *("--steady-state", self.steady_state, "-q", "--json", "result.json", *self.flags),
        ]

    def report(self, folder: Path) -> Report:
        run = json.loads((folder / "result.json").read_text())["whole_run"]
        metrics = run["metrics"]
        itl, send_lag = (metrics.get(name) or {} for name in ("itl_ms", "send_lag_ms"))
        return Report(
            ok=run["requests"]["ok"],
            output_tokens=run["output_tokens"],
            ttft_mean_ms=metrics["ttft_ms"]["mean"],
            itl_mean_ms=itl.get("mean"),
            itl_p99_ms=itl.get("p99"),
            send_lag_p99_ms=send_lag.get("p99"),
        )
