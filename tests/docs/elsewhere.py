"""The commands that do not run here as they are written."""

import re
from typing import NamedTuple

from pages import Command

RUNS_HERE = re.compile(r"(\w+=\S* )*(throng|export|curl|jq|head) ")


class Row(NamedTuple):
    pattern: str
    tested_in: str | None
    stand_in: str | None = None  # replaces the match, and the command then runs


ROWS = [
    Row(r"^make test$", ".ci/run"),
    Row(r"^(sudo )?make |^sudo apt-get install \./build/", "tests/package/test_install.py"),
    # No test has a container engine, a running systemd or Slurm. These do what they would do.
    Row(r"^docker build ", "tests/image/test_image.py"),
    Row(r"^docker run --rm throng:local ", "tests/image/test_image.py", "throng "),
    Row(r"^docker tag ", None),
    Row(r"^(WORKERS=\d+ )?docker compose ", "tests/image/test_compose.py"),
    Row(r"sudo .*(/etc/throng/|/etc/systemd/|systemctl )", "tests/image/test_systemd.py"),
    Row(r"^sbatch .*/throng\.sbatch ", "tests/image/test_slurm.py", "throng run "),
    # No test has a kubelet, which these two need.
    Row(r"kubectl (logs|exec) ", None),
    Row(r"(^|\| )(helm|kubectl) ", "tests/kubernetes/test_manual.py"),
]


def is_another_benchmark(command: Command) -> bool:
    return command.page == "docs/migrating.md" and "throng" not in command.text


def line_to_run(command: Command) -> str | None:
    if is_another_benchmark(command):
        return None
    for row in ROWS:
        if re.search(row.pattern, command.text):
            return row.stand_in and re.sub(row.pattern, row.stand_in, command.text)
    assert RUNS_HERE.match(command.text), f"tests/docs/elsewhere.py has no row for {command}"
    return command.text
