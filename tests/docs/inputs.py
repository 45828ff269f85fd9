"""The files that the commands expect a reader to have."""

import re
import secrets
import shutil
from collections.abc import Callable

from desk import Desk
from harness import ROOT
from sharegpt import save_sharegpt, save_word_tokenizer

OUTPUT_FLAGS = "json|html|csv|series-csv|markdown|junit|hdr-log|requests|record|summary-file"
OUTPUT = re.compile(rf"(?:--(?:{OUTPUT_FLAGS})| >) (\w[\w.]*)")


def from_a_run(flag: str, seconds: int = 3) -> Callable[[Desk, str], None]:
    def make(desk: Desk, name: str) -> None:
        url = desk.lab.sim("--ttft 50ms --itl 20ms").url
        load = f"-m a,b --qps 20 -o 8 -t {seconds} --steady-state 1s"
        desk.start(f"throng run -H {url} {load} {flag} {name}").wait()

    return make


def copy_of(other: str) -> Callable[[Desk, str], None]:
    """Two real runs could differ, on a noisy machine."""

    def make(desk: Desk, name: str) -> None:
        provide(desk, other)
        shutil.copy(desk.folder / other, desk.folder / name)

    return make


def sharegpt(desk: Desk, name: str) -> None:
    save_sharegpt(desk.folder / name, [(10 + row % 50, 5 + row % 20) for row in range(2000)])


def model_folder(desk: Desk, name: str) -> None:
    (desk.folder / name).mkdir(parents=True)
    save_word_tokenizer(desk.folder / name)


# A word of a command, and what makes the file of that name unless the page has made it.
MAKERS: dict[str, Callable[[Desk, str], object]] = {
    r"config/\S+": lambda desk, _: shutil.copytree(ROOT / "config", desk.folder / "config"),
    r"(?i)sharegpt\S*\.json": sharegpt,
    r"models/\S+": model_folder,
    r"secret\.txt": lambda desk, name: desk.write(name, secrets.token_urlsafe(24)),
    r"item\.json": lambda desk, name: desk.write(name, '{"name": "lamp"}'),
    r"chat\.lua": copy_of("example.lua"),
    r"old\.json": copy_of("new.json"),
    r"yesterday\.json": copy_of("today.json"),
    r"today\.json": from_a_run("--json", seconds=8),
    r"out\.json": from_a_run("--json"),
    r"out\.csv": from_a_run("--csv"),
    r"out\.hlog": from_a_run("--hdr-log"),
    r"run\.throng": from_a_run("--record"),
}


def provide(desk: Desk, text: str) -> None:
    for word in re.findall(r"[\w./-]+", OUTPUT.sub("", text)):
        for pattern, make in MAKERS.items():
            if re.fullmatch(pattern, word) and not (desk.folder / word).exists():
                make(desk, word)
