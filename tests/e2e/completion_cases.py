"""What a shell should offer, which is the same for every shell."""

import re
import subprocess
from pathlib import Path

from harness import ROOT, THRONG

SAMPLE = THRONG.parent / "tools/describe_sample"
SAMPLE_FLAGS = {"--paint_colour", "-pc", "--port", "-p", "--plain", "--both", "--no-both", "--out"}
FILES = {"one.json", "only"}

# What was typed after "throng ", and the words offered in a folder that holds FILES.
CASES = [
    ("s", {"sweep", "search", "sim"}),
    ("--v", {"--version"}),
    ("help sw", {"sweep"}),
    ("help run --ch", set()),
    ("compat op", {"openvino"}),
    ("help compat op", {"openvino"}),
    ("nonsense --ch", set()),
    ("run --no-stre", {"--no-stream"}),
    ("run -H http://a:1 --chat --qps-d", {"--qps-distribution"}),
    ("run --provider sg", {"sglang"}),
    ("run --provider=sg", {"sglang"}),
    ("run --workers a", {"auto"}),
    ("search --find ", {"qps", "users"}),
    ("run --qps on", set()),
    ("run on", set()),
    ("run --json on", FILES),
    ("run --json=one", {"one.json"}),
    ("run -f on", FILES),
    ("run --config on", FILES),
    ("sweep --stage", set()),
    ("report on", FILES),
    ("compare one.json on", FILES),
    ("compare one.json --tol", {"--tolerance"}),
    ("compat openvino --dataset on", FILES),
]
SAMPLE_CASES = [
    ("compat sample -", SAMPLE_FLAGS | {"-h", "--help"}),
    ("compat sample -pc ", {"red", "green"}),
    ("compat sample --paint_colour g", {"green"}),
    ("compat sample bench serve --pl", {"--plain"}),
    ("compat sample --out on", {"only"}),
]


def make_files(folder: Path) -> None:
    (folder / "one.json").touch()
    (folder / "only").mkdir()


def printed(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True)


def completion(shell: str, of_sample: bool = False) -> str:
    if of_sample:
        return printed(SAMPLE, shell) + (ROOT / f"cli/describe/completion.{shell}").read_text()
    return (THRONG.parent / f"share/throng.{shell}").read_text()


def commands() -> list[str]:
    def listed(*words: str) -> list[str]:
        return re.findall(r"(?m)^  (?!throng )([a-z]+) +\S", printed(THRONG, *words, "--help"))

    own = [name for name in listed() if name != "compat"]
    return own + [f"compat {name}" for name in listed("compat")]


def flags_in_help(command: str) -> set[str]:
    text = printed(THRONG, *command.split(), "--help")
    rows = re.findall(r"(?m)^ {2,6}(-[\w-]+(?:, -[\w-]+)*)", text)
    return {flag for row in rows for flag in row.split(", ")} | {"-h", "--help"}
