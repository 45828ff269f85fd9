"""Checks what each flag of a replaced program does: its effect, its note or its refusal."""

import json
import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from harness import Json, Lab, Process

# No test may ask the real hub for a tokenizer.
OFFLINE = {"HF_HUB_OFFLINE": "1"}


@dataclass
class Case:
    """`words` begin with the flag, and `beside` is what it needs. One of the last four is set."""

    words: str
    beside: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    sets: Mapping[str, object] = field(default_factory=dict)  # None for a key that goes
    note: str = ""
    refusal: str = ""
    shown_by: str = ""  # the test of a flag that only changes the outputs

    @property
    def flag(self) -> str:
        """Or the variable, for a case without words."""
        return re.split("[ =]", self.words)[0] or next(iter(self.env))

    def __str__(self) -> str:
        return self.words or self.flag


def compat(lab: Lab, words: str, *more: object, env: Mapping[str, str] | None = None) -> Process:
    """`words` begin with the program, and are split as by a shell."""
    return lab.throng("compat", *shlex.split(words), *more, env=OFFLINE | dict(env or {}))


def native_plan(process: Process) -> Json:
    lines = [line.split(": ", 1) for line in process.wait().stdout.splitlines()[1:]]
    return {key: json.loads(value) for key, value in lines}


def check(lab: Lab, base: str, case: Case, tests: Collection[str]) -> None:
    """`base` is a command without the flag, and `tests` holds the names for `shown_by`."""
    assert sum(map(bool, (case.sets, case.note, case.refusal, case.shown_by))) == 1
    without = f"{base} --print-native {case.beside}"
    process = compat(lab, f"{without} {case.words}", env=case.env)
    if case.refusal:
        assert re.search(case.refusal, process.wait(2).stderr)
        return
    plan = native_plan(process)
    notes = [line for line in process.stderr.splitlines() if f"{case.flag} has no effect" in line]
    assert len(notes) == bool(case.note), process.stderr
    if case.note:
        assert re.search(case.note, notes[0])
    elif case.shown_by:
        assert case.shown_by in tests
    else:
        assert {key: plan.get(key) for key in case.sets} == case.sets
        before = compat(lab, without)
        before.expect(r"# For|throng: ")
        is_refused = "throng: " in before.stderr
        assert is_refused or any(native_plan(before).get(key) != plan.get(key) for key in case.sets)


def assert_covered(lab: Lab, program: str, cases: Sequence[Case]) -> None:
    """Every flag and variable in the help has a case, but for Throng's own."""
    text = compat(lab, f"{program} --help").wait().stdout.split("Throng's own:")[0]
    rows = re.findall(r"^  (?:-\w+, | {4})(--[\w-]+)", text, re.MULTILINE)
    variables = re.findall(r"\[([A-Z_]+)\]|^  ([A-Z_]+) \(variable", text, re.MULTILINE)
    wanted = [*rows, *("".join(groups) for groups in variables)]
    covered = {case.flag.replace("_", "-") for case in cases}
    assert len(rows) > 10
    assert [name for name in wanted if name.replace("_", "-") not in covered] == []
