"""Completion in the shells themselves."""

import os
import pty

import pytest
from completion_cases import CASES, SAMPLE_CASES, commands, completion, flags_in_help, make_files
from harness import wait_until

# Tab puts every match on the line, and this `throng` writes its arguments down.
RECORDER = """
throng() { printf '%s\\n' "$@" > .partial; mv .partial .words; }
"""
BASHRC = """
source ./_throng
bind 'TAB: insert-completions'
"""
ZSHRC = """
fpath=($PWD $fpath)
autoload -U compinit && compinit -u -D
zle -C every complete-word _generic
zstyle ':completion:every::::' completer _all_matches _complete
zstyle ':completion:every:*' insert true
bindkey '^I' every
"""


def typed_into(lab, line, *shell):
    ours, theirs = pty.openpty()
    lab.callback(os.close, ours)
    lab.callback(os.close, theirs)
    env = {"HOME": str(lab.folder), "ZDOTDIR": str(lab.folder), "TERM": "dumb", "PS1": "> "}
    lab.start("sh", "-c", f'exec "$@" <> {os.ttyname(theirs)} >&0', "sh", *shell, env=env)
    wait_until((lab.folder / ".ready").exists, "the shell to start")
    # The mark follows a space only if the shell has added one.
    os.write(ours, f"throng {line}\t#\n".encode())
    wait_until((lab.folder / ".words").exists, "the shell to run the line")
    *before, last = line.split(" ")
    words = (lab.folder / ".words").read_text().split()[len(before) :]
    return [word for word in words if word != f"{last}#"]


def offered(lab, shell, line, of_sample=False):
    make_files(lab.folder)
    (lab.folder / "_throng").write_text(completion(shell, of_sample))
    if shell == "fish":
        script = "function throng; end; source ./_throng; complete -C $argv[1]"
        fish = lab.start("fish", "--no-config", "-c", script, f"throng {line}").wait()
        assert fish.stderr == ""
        words = [row.split("\t")[0] for row in fish.stdout.splitlines()]
        # Where nothing begins with what was typed, fish offers what resembles it.
        words = [word for word in words if word.startswith(line.split(" ")[-1])]
    else:
        start = {"bash": BASHRC, "zsh": ZSHRC}[shell] + RECORDER + "touch .ready\n"
        (lab.folder / f".{shell}rc").write_text(start)
        only_ours = {"bash": ["--rcfile", ".bashrc"], "zsh": ["--no-globalrcs"]}[shell]
        words = typed_into(lab, line, shell, *only_ours, "-i")
    return {word.rstrip("#/=").split("=")[-1] for word in words} - {""}


pytestmark = pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])


@pytest.mark.parametrize(("line", "expected"), CASES)
def test_offers(lab, shell, line, expected):
    assert offered(lab, shell, line) == expected


@pytest.mark.parametrize(("line", "expected"), SAMPLE_CASES)
def test_every_form_of_flag(lab, shell, line, expected):
    assert offered(lab, shell, line, of_sample=True) == expected


@pytest.mark.parametrize("command", commands())
def test_flags_are_those_of_the_help(lab, shell, command):
    assert offered(lab, shell, f"{command} -") == flags_in_help(command)
