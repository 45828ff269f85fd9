"""A fresh simulator for each trial, behind nginx if the client wants TLS."""

import http.client
import json
import os
import re
import shutil
import socket
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from certificates import Certificates, key_of
from processes import Process, pinned
from rig import Rig, TrialError

PATIENCE_S = 30

NGINX_CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
events {{ worker_connections 65536; }}
http {{
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
    uwsgi_temp_path tmp; scgi_temp_path tmp;
    access_log off;
    keepalive_requests 100000000;
    upstream sim {{ server 127.0.0.1:{upstream}; keepalive 1000; keepalive_requests 100000000; }}
    server {{
        listen 127.0.0.1:{port} ssl backlog=4096;
        ssl_protocols TLSv1.3;
        ssl_certificate {certificate};
        ssl_certificate_key {key};
        location / {{
            proxy_pass http://sim;
            proxy_http_version 1.1;
            proxy_set_header Connection "";
            proxy_buffering off;
            proxy_next_upstream off;
        }}
    }}
}}
"""


@dataclass(frozen=True)
class Server:
    pids: tuple[int, ...]  # on the server's core
    port: int  # the simulator's own
    url: str
    folder: Path

    def stats(self) -> Any:
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, PATIENCE_S)) as connection:
            connection.request("GET", "/sim/stats")
            return json.load(connection.getresponse())

    def arrivals_s(self) -> list[float]:
        self.stats()
        # The simulator may be in the middle of the last line.
        lines = (self.folder / "requests.jsonl").read_text().split("\n")[:-1]
        return sorted(json.loads(line)["arrival_s"] for line in lines)


def await_text(file: Path, pattern: str, process: Process, log: Path) -> str:
    deadline = time.monotonic() + PATIENCE_S
    while not (file.exists() and (found := re.search(pattern, file.read_text()))):
        if process.poll() is not None or time.monotonic() > deadline:
            raise TrialError(f"the server did not start: {log.read_text().strip()}")
        time.sleep(0.01)
    return found[1]


@contextmanager
def simulator(rig: Rig, gap_s: float, keeps_log: bool) -> Iterator[Server]:
    # With the first token one gap in, a request lasts as many gaps as it has tokens.
    gap = f"{round(gap_s * 1e6)}us"
    with tempfile.TemporaryDirectory(prefix="bench-") as folder:
        command = [rig.build / "throng", "sim", "--port", 0, "--ttft", gap, "--itl", gap]
        command += ["--request-log", "requests.jsonl"] if keeps_log else []
        log = Path(folder, "sim.log")
        with pinned(command, rig.server_core, log) as process:
            port = int(await_text(log, r"Listening on .*:(\d+)\n", process, log))
            yield Server((process.pid,), port, f"http://127.0.0.1:{port}", Path(folder))


def find_nginx() -> str | None:
    return shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")


@contextmanager
def behind_tls(rig: Rig, sim: Server) -> Iterator[Server]:
    """The client finds the authority in ca.pem."""
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    certificate = Certificates(sim.folder).server
    config, log = sim.folder / "nginx.conf", sim.folder / "nginx.log"
    config.write_text(
        NGINX_CONFIG.format(
            upstream=sim.port, port=port, certificate=certificate, key=key_of(certificate)
        )
    )
    command = [find_nginx(), "-p", sim.folder, "-c", config, "-e", "stderr"]
    with pinned(command, rig.spare_core, log) as process:
        await_text(sim.folder / "nginx.pid", r"(\d+)\n", process, log)
        sharing = (process.pid,) if rig.spare_core == rig.server_core else ()
        yield replace(sim, pids=sim.pids + sharing, url=f"https://127.0.0.1:{port}")
