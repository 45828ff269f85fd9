"""The function that completes in bash. tests/package tries the shells themselves."""

import re

import pytest
from completion_cases import CASES, SAMPLE_CASES, commands, completion, flags_in_help, make_files

# compopt works only under readline, which would then list the paths.
CALL = """
compopt() { compgen "$@" -- "$typed"; }
COMP_WORDS=("${@:3}") COMP_CWORD=$(($# - 3)) typed=$1
_throng throng "$1" "$2"
printf '%s\\n' "${COMPREPLY[@]}"
"""


def offered(lab, line, of_sample=False):
    make_files(lab.folder)
    (lab.folder / "call").write_text(completion("bash", of_sample) + CALL)
    words = ["throng", *re.sub("([=:])", r" \1 ", line).split(" ")]
    bash = lab.start("bash", "call", words[-1], words[-2], *words).wait()
    assert bash.stderr == ""
    return set(bash.stdout.split())


@pytest.mark.parametrize(("line", "expected"), CASES)
def test_offers(lab, line, expected):
    assert offered(lab, line) == expected


@pytest.mark.parametrize(
    ("line", "expected"), [*SAMPLE_CASES, ("compat sample --paint-colour g", {"green"})]
)
def test_every_form_of_flag(lab, line, expected):
    assert offered(lab, line, of_sample=True) == expected


@pytest.mark.parametrize("command", commands())
def test_flags_are_those_of_the_help(lab, command):
    assert offered(lab, f"{command} -") == flags_in_help(command)
