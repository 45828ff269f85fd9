"""Makes a minimal Debian root, and runs commands in it. It needs root."""

import os
import re
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from container import Mount, container_command

STEP_PATIENCE_S = 900


def output_of(*command: object) -> str:
    done = subprocess.run(
        [str(word) for word in command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=STEP_PATIENCE_S,
        check=False,
    )
    assert done.returncode == 0, f"{command} ended with {done.returncode}:\n{done.stdout[-6000:]}"
    return done.stdout


def debian_mirror() -> list[str]:
    """The one that this machine's apt uses. On another distribution, debootstrap chooses."""
    found = output_of("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian")
    return found.split()[:1]


def bootstrap(base: str, root: Path) -> None:
    """Like Debian's own images, the result has no package lists and no downloaded packages."""
    release = re.fullmatch(r"debian:([a-z]+)-slim", base)
    assert release, f"this reader cannot stand in for {base}"
    # In a namespace, so that what debootstrap mounts cannot outlive it.
    private = ["unshare", "--mount", "--propagation=private", "--pid", "--kill-child"]
    output_of(*private, "debootstrap", "--variant=minbase", release[1], root, *debian_mirror())
    for leftover in (
        "var/lib/apt/lists/*_*",
        "var/cache/apt/archives/*.deb",
        "var/cache/apt/*.bin",
    ):
        for path in root.glob(leftover):
            path.unlink()
    settings = output_of("apt-config", "dump", "Acquire")
    (root / "etc/apt/apt.conf.d/00machine").write_text(settings)


def name_service() -> Iterator[Mount]:
    for path in ("/etc/hosts", "/etc/resolv.conf"):
        if Path(path).exists():
            yield Path(path), path, True


def run_with_apt(root: Path, script: str, env: Mapping[str, str], **options: Any) -> str:
    """On this machine's network, as an engine's build is, so that it can install packages."""
    proxies = {name: text for name, text in os.environ.items() if name.endswith("_proxy")}
    command = container_command(
        root,
        ["/bin/sh", "-c", script],
        spec_path=root.with_suffix(".spec"),
        mounts=list(name_service()),
        env={**proxies, **env},
        **options,
    )
    return output_of(*command)
