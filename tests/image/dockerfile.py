"""Reads deploy/Dockerfile and carries out its steps without a container engine.

It knows only the forms that the file uses, and refuses any other.
"""

import json
import os
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from debian_root import bootstrap, output_of, run_with_apt
from harness import ROOT


@dataclass
class Stage:
    base: str
    name: str
    root: Path = Path("/nonexistent")
    steps: list[tuple[str, str]] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    workdir: str = "/"
    user: str = "0:0"
    entrypoint: list[str] = field(default_factory=list)
    cmd: list[str] = field(default_factory=list)

    def configure(self, instruction: str, argument: str) -> None:
        if instruction == "ENV":
            assert re.fullmatch(r"\w+=[^\s$\"']*", argument), argument
            name, value = argument.split("=", 1)
            self.env[name] = value
        elif instruction == "WORKDIR":
            self.workdir = os.path.join(self.workdir, argument)
        elif instruction == "USER":
            self.user = argument
        elif instruction == "ENTRYPOINT":
            self.entrypoint = json.loads(argument)
        elif instruction == "CMD":
            self.cmd = json.loads(argument)
        else:
            assert instruction in ("RUN", "COPY"), f"this reader does not know {instruction}"

    def inside(self, path: str) -> Path:
        return self.root / os.path.join(self.workdir, path).lstrip("/")

    def defaults(self) -> dict[str, Any]:
        """For container_command."""
        return {"env": self.env, "workdir": self.workdir, "user": self.user}


def meaningful_lines(path: Path) -> list[str]:
    lines = (line.strip() for line in path.read_text().splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def read_stages() -> list[Stage]:
    stages = []
    text = "\n".join(meaningful_lines(ROOT / "deploy/Dockerfile")).replace("\\\n", " ")
    for line in text.splitlines():
        instruction, argument = line.split(maxsplit=1)
        if instruction == "FROM":
            base, _, name = argument.partition(" AS ")
            stages.append(Stage(base, name or "image"))
        else:
            stages[-1].steps.append((instruction, argument))
    return stages


def read_image_settings() -> Stage:
    """What the image would say about its user, entry point and so on, without building it."""
    stage = read_stages()[-1]
    for step in stage.steps:
        stage.configure(*step)
    return stage


def copy(source: Path, target: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, target, dirs_exist_ok=True)
    else:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)


def make_context(folder: Path) -> None:
    everything, *exceptions = meaningful_lines(ROOT / ".dockerignore")
    assert everything == "*"
    for exception in exceptions:
        assert re.fullmatch(r"![\w./]+", exception), exception
        copy(ROOT / exception[1:], folder / exception[1:])


def size_mb(path: Path) -> float:
    return int(output_of("du", "--summarize", "--bytes", path).split()[0]) / 1e6


class Builder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.sources = {"": folder / "context"}
        make_context(self.sources[""])

    def base(self, name: str) -> Path:
        root = self.folder / name.replace(":", "-")
        if not root.exists():
            bootstrap(name, root)
        return root

    def build(self) -> Stage:
        stages = read_stages()
        for stage in stages:
            stage.root = self.folder / stage.name
            output_of("cp", "--archive", self.base(stage.base), stage.root)
            for instruction, argument in stage.steps:
                print(instruction, argument)
                stage.configure(instruction, argument)
                stage.inside(".").mkdir(parents=True, exist_ok=True)
                if instruction == "RUN":
                    self.run(stage, argument)
                elif instruction == "COPY":
                    self.copy(stage, argument)
            self.sources[stage.name] = stage.root
        return stages[-1]

    def copy(self, stage: Stage, argument: str) -> None:
        words = re.fullmatch(r"(?:--from=(\w+) )?([\w./-]+) ([\w./-]+)", argument)
        assert words, argument
        source = self.sources[words[1] or ""] / words[2].lstrip("/")
        into_folder = words[3].endswith("/") and not source.is_dir()
        copy(source, stage.inside(words[3] + source.name if into_folder else words[3]))

    def run(self, stage: Stage, script: str) -> None:
        print(run_with_apt(stage.root, script, **stage.defaults())[-1000:])
