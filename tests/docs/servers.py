"""What answers at the addresses that a command names. All of it is on the test's loopback."""

import json
import re
import signal
import socket
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from certificates import LEAF, Certificates
from desk import Desk
from harness import Process, get, wait_until
from mock_hub import Hub
from sharegpt import save_word_tokenizer

# Few events, so that the pages that run side by side leave each other the processor.
SIMULATOR = "--ttft 50ms --itl 20ms --tokens-per-event 8"
SIMULATOR_WITH_A_LIMIT = "--slots 32"
MODEL = "Qwen/Qwen3-8B"  # a stand-in looks for the served model's tokenizer on the hub
INNER_PORT = 7000
PROMETHEUS_PORT = 9090
HUB_NAME = r"(?:--tokenizer|--models?|-m)[ =]([\w.-]+/[\w.-]+)"
TLS_NAMES = "llm.example.com", "storage.googleapis.com", "monitoring.googleapis.com"

NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events { worker_connections 1000; }
http {
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
    uwsgi_temp_path tmp; scgi_temp_path tmp;
    access_log off; proxy_buffering off; proxy_http_version 1.1; client_max_body_size 0;
    %s
}
"""
TO_SIMULATOR = f"location / {{ proxy_pass http://127.0.0.1:{INNER_PORT}; }}"
SITE = f"""
    server {{
        listen 8000;
        location = /items {{ return 200 '[]'; }}
        location = /login {{ return 200 '{{"token": "made-up"}}'; }}
        {TO_SIMULATOR}
    }}
"""
TLS_SITES = f"""
    ssl_certificate site.pem; ssl_certificate_key site.key;
    server {{
        listen 443 ssl http2; server_name llm.example.com;
        ssl_verify_client on; ssl_client_certificate ca.pem; ssl_verify_depth 2;
        {TO_SIMULATOR}
    }}
    server {{
        listen 443; server_name storage.googleapis.com;
        location /upload/storage/v1/b/ {{ return 200 '{{}}'; }}
    }}
    server {{
        listen 443; server_name monitoring.googleapis.com;
        location /v1/projects/PROJECT/location/global/prometheus/ {{
            proxy_pass http://127.0.0.1:{PROMETHEUS_PORT}/;
        }}
    }}
"""


def listens(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def stop(process: Process) -> None:
    process.signal(signal.SIGKILL)
    wait_until(lambda: process.exit_code() is not None, "a server to end")


class Servers(ExitStack):
    """Those of one command. `taken` is the port of a simulator that the page itself started."""

    def __init__(self, desk: Desk, line: str, taken: int | None) -> None:
        super().__init__()
        self.desk, self.line = desk, line
        self.ports = {taken}
        for host in re.findall(r"(?:://|-host )([\w.-]+)", line):
            if host != "0.0.0.0":
                desk.add_host(host)
        for pattern, serve in SPECIAL.items():
            if re.search(pattern, line):
                serve(self)
        ports = re.findall(r"(?:http://[\w.-]+:| --port )(\d+)", line)
        for port in ports or ([8000] if "throng compat " in line else []):
            self.simulator(int(port))

    def start(self, port: int, command: str) -> None:
        if port not in self.ports:
            self.ports.add(port)
            process = self.desk.start(f"exec {command}")
            self.callback(stop, process)
            wait_until(lambda: process.exit_code() is not None or listens(port), command)
            assert process.exit_code() is None, process.output

    def simulator(self, port: int) -> None:
        flags = SIMULATOR_WITH_A_LIMIT if re.search("sweep|search", self.line) else SIMULATOR
        if "throng compat " in self.line:
            flags += " --provider ovms" if "compat openvino" in self.line else " --provider vllm"
        for names in re.findall(r"--models (\S+)", self.line):
            flags += "".join(f" --model {name}" for name in names.split(",") if name != MODEL)
        self.start(port, f"throng sim --bind-host 0.0.0.0 --port {port} --model {MODEL} {flags}")

    def nginx(self, port: int, sites: str) -> None:
        self.simulator(INNER_PORT)
        self.start(port, f"nginx -p . -c {self.desk.write('nginx.conf', NGINX % sites)}")

    def site(self) -> None:
        self.nginx(8000, SITE)

    def tls_sites(self) -> None:
        pki = Certificates(self.desk.folder)
        names = ",".join(f"DNS:{name}" for name in TLS_NAMES)
        pki.make("site", f"{LEAF} -addext subjectAltName={names}", "ca")
        self.desk.names.update(TLS_NAMES)
        self.desk.variables["SSL_CERT_FILE"] = str(pki.ca)
        self.nginx(443, TLS_SITES)

    def prometheus(self) -> None:
        self.simulator(8000)
        selector = re.findall(r'(\w+)="([^"]*)"', self.line)
        scraped = {"targets": ["127.0.0.1:8000"], "labels": dict(selector)}
        job = {"job_name": "any", "scrape_interval": "1s", "static_configs": [scraped]}
        self.desk.write("prometheus.yml", json.dumps({"scrape_configs": [job]}))
        files = "--config.file=prometheus.yml --storage.tsdb.path=$(mktemp -d)"
        self.start(PROMETHEUS_PORT, f"prometheus {files}")

        def has_scraped() -> bool:
            with suppress(OSError):
                return "value" in get(f"http://127.0.0.1:{PROMETHEUS_PORT}/api/v1/query?query=up")
            return False

        wait_until(has_scraped, "a first scrape")

    def hub(self) -> None:
        hub = Hub()
        self.enter_context(hub)
        save_word_tokenizer(self.desk.folder / "words")
        tokenizer = (self.desk.folder / "words/tokenizer.json").read_bytes()
        for repository in {MODEL, *re.findall(HUB_NAME, self.line)}:
            hub.push(repository, {"tokenizer.json": tokenizer})
        self.desk.variables["HF_ENDPOINT"] = hub.url
        self.callback(self.desk.variables.pop, "HF_ENDPOINT")

    def sshd(self) -> None:
        desk, home = self.desk, self.desk.folder
        desk.names.update(re.findall(r"([\w-]+)(?:,|$)", self.line.split("--ssh ")[1].split()[0]))
        desk.start("for key in host user; do ssh-keygen -qt ed25519 -N '' -f $key; done").wait()
        desk.write("known", f"* {(home / 'host.pub').read_text()}")
        login = f"-l root -i {home}/user -o IdentitiesOnly=yes -o UserKnownHostsFile={home}/known"
        desk.add_program("ssh", f'exec /usr/bin/ssh -F none {login} "$@"')
        Path("/run/sshd").mkdir(exist_ok=True)
        keys = f"-oHostKey={home}/host -oAuthorizedKeysFile={home}/user.pub -oStrictModes=no"
        path = f"-oSetEnv=PATH={desk.programs}:/usr/bin:/bin"
        self.start(22, f"$(command -v sshd) -De -f/dev/null -oPidFile=none {keys} {path}")


# What a command has in it, and what that needs beside or in place of a simulator.
SPECIAL: dict[str, Callable[[Servers], None]] = {
    r"--provider http| -f chat\.lua": Servers.site,
    r"https://|gs://": Servers.tls_sites,
    r"--server-metrics-prometheus": Servers.prometheus,
    f"{HUB_NAME}|throng compat ": Servers.hub,
    r"--ssh ": Servers.sshd,
}
