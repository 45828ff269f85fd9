"""A reader's shell: a folder, `throng` on the PATH, and only the variables and names set here."""

import os
import re
import socket
import subprocess
from pathlib import Path

from harness import THRONG, Lab, Process

WITH_OUR_NAMES = 'mount --no-mtab --bind hosts /etc/hosts && exec "$@"'


class Desk:
    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self.folder = lab.folder
        self.programs = lab.folder / "bin"
        self.programs.mkdir()
        (self.programs / "throng").symlink_to(THRONG)
        # A real one would look for this machine's credentials.
        self.add_program("gcloud", "echo made-up-token")
        self.variables = {
            "PATH": f"{self.programs}:{os.environ['PATH']}",
            "HOME": str(lab.folder),
            "TMPDIR": str(lab.tmpdir),
        }
        self.exports: list[str] = []
        self.names = {"localhost", socket.gethostname()}

    def add_program(self, name: str, script: str) -> None:
        self.write(f"bin/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)

    def add_host(self, host: str) -> None:
        """Every host is this namespace's loopback."""
        if re.fullmatch(r"[\d.]+", host):
            subprocess.run(["ip", "address", "replace", f"{host}/32", "dev", "lo"], check=True)
        else:
            self.names.add(host)

    def write(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text)
        return self.folder / name

    def start(self, line: str) -> Process:
        self.write("hosts", "".join(f"127.0.0.1 {name}\n" for name in self.names))
        private = "unshare", "--mount", "--propagation=private", "sh", "-c", WITH_OUR_NAMES, "sh"
        variables = (f"{name}={value}" for name, value in self.variables.items())
        shell = "bash", "-euo", "pipefail", "-c", "\n".join([*self.exports, line])
        return self.lab.start(*private, "env", "-i", *variables, *shell)
