"""Finds the commands in the README and the manual."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from harness import ROOT

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]
PROGRAMS = {"python", "lua"}
DATA = {"", "text", "json", "yaml", "promql"}
BLOCK = re.compile(r"(?ms)^ *```(\w*)\n(.*?)^ *```$|^    (throng [^\n\[]*)$")


class Command(NamedTuple):
    """One for the shell, on one line and without its comment; or a whole program."""

    page: str
    language: str
    text: str


def shell_lines(text: str) -> list[str]:
    lines = re.sub(r" *\\\n *", " ", text).splitlines()
    return list(filter(None, (re.sub(r"(^| )#( .*|$)", "", line).strip() for line in lines)))


def blocks_in(page: str, markdown: str) -> Iterator[list[Command]]:
    for language, text, indented in BLOCK.findall(markdown):
        if language in PROGRAMS:
            yield [Command(page, language, text)]
        elif language == "console":
            yield [Command(page, "sh", line[2:]) for line in shell_lines(text) if line[:2] == "$ "]
        elif language == "sh" or indented:
            yield [Command(page, "sh", line) for line in shell_lines(text or indented)]
        else:
            assert language in DATA, f"{page}: write a block of `{language}` as `sh` or `text`"
            assert not re.search(r"(?m)^(\$ )?throng \w+ -", text), f"{page}: mark as `sh`: {text}"


def blocks_of(page: str) -> list[list[Command]]:
    return list(blocks_in(page, (ROOT / page).read_text()))


def commands_of(page: str) -> list[Command]:
    return [command for block in blocks_of(page) for command in block]
