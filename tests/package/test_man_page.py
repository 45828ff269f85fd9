"""The man page, as both formatters read it."""

import re

import pytest
from completion_cases import SAMPLE, commands, flags_in_help, printed
from harness import ROOT, THRONG

PAGE = THRONG.parent / "share/throng.1"


def rendered(lab, page, width=1000):
    env = {"MANWIDTH": str(width), "LC_ALL": "C.UTF-8"}
    man = lab.start("man", "--warnings=w", "--local-file", page, env=env).wait()
    assert man.stderr == ""
    assert lab.start("mandoc", "-T", "lint", page).wait().output == ""
    return man.stdout


def sections(text):
    return dict(re.findall(r"(?m)^(\S.*)\n((?: .*\n|\n)*)", text))


def test_it_fits_a_terminal(lab):
    assert max(map(len, rendered(lab, PAGE, 80).splitlines())) <= 80


@pytest.mark.parametrize("command", commands())
def test_a_command_has_the_flags_of_its_help_and_its_example(lab, command):
    page = sections(rendered(lab, PAGE))
    text = page[f"throng {command}"]
    left_out = set()
    for title, other, without in re.findall(r"(?m)^ +(.*): as for (throng [\w ]+)(.*)", text):
        text += re.search(rf"(?m)^   {re.escape(title)}\n(    .*\n|\n)*", page[other])[0]
        left_out |= set(re.findall(r"--[\w-]+", without))
    rows = [row.split(", ") for row in re.findall(r"(?m)^ {7}(-[\w-]+(?:, -[\w-]+)*)", text)]
    flags = {flag for row in rows if not left_out & set(row) for flag in row}
    general = {"-h", "--help", "--config"}
    assert flags - general == flags_in_help(command) - general
    example = re.search(r"(?m)^  (throng .*)", printed(THRONG, *command.split(), "--help"))[1]
    assert example in page["EXAMPLES"]


def test_exit_codes_are_those_of_the_manual(lab):
    codes = re.findall(r"(?m)^ +(\d) ", sections(rendered(lab, PAGE))["EXIT STATUS"])
    assert codes == re.findall(r"(?m)^\| (\d) \|", (ROOT / "docs/results.md").read_text()) != []


def test_every_form_of_row(lab):
    (lab.folder / "sample.1").write_text(printed(SAMPLE, "man"))
    text = " ".join(rendered(lab, lab.folder / "sample.1").split())
    assert """-pc, --paint_colour NAME It's [one] of: \\ these "$HOME": red or green.""" in text
    assert "-p, --port PORT .A line of roff may not start so. Variable: SAMPLE_PORT." in text
    assert "--plain Has one form. --both, --no-both Has two. Default: off." in text
    assert "SAMPLE_KEY Has no flag. A variable only." in text
    assert "--gone" not in text and "--key" not in text
