"""Locust's config files."""

import pytest
from flag_walk import compat, native_plan
from harness import ROOT

SAMPLES = ROOT / "tests/fuzz/seeds/locust_config"
SAID = {
    "host": "http://127.0.0.1:9",
    "users": 12,
    "spawn_rate": 2.5,
    "run_time": "1m30s",
    "chat": True,
    "stream": False,
    "prompt_text": "Say #1; or 'two'",
    "header": ["X-One: ***", "X-Two: ***"],
}
SAVED = {
    "clean": lambda text: text.encode(),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "mac": lambda text: text.replace("\n", "\r").rstrip().encode(),
    "powershell": lambda text: text.encode("utf-16"),
    "capitals": lambda text: text.replace("spawn-rate", "Spawn_Rate").encode(),
}


def run(lab, words="", **env):
    return compat(lab, f"locust --print-native {words}", env={"HOME": str(lab.folder)} | env)


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", ["locust.conf", "pyproject.toml"])
def test_a_file_in_the_folder_is_read(lab, name, saved):
    (lab.folder / name).write_bytes(SAVED[saved]((SAMPLES / name).read_text()))
    plan = native_plan(run(lab))
    assert {key: plan[key] for key in SAID} == SAID


def test_a_no_break_space_is_a_space_as_in_python(lab):
    (lab.folder / "locust.conf").write_text("host\xa0=\xa0http://127.0.0.1:9\nusers=2\xa0#\xa0two")
    assert native_plan(run(lab))["users"] == 2


def test_each_source_beats_those_before_it(lab):
    (lab.folder / ".locust.conf").write_text("host=http://127.0.0.1:9\nusers=1\nn=2\nheader=a:b")
    (lab.folder / "locust.conf").write_text('users=9\nusers=2\nlogprobs=2\nheader=["c:d,e"]')
    plan = native_plan(run(lab))
    assert (plan["users"], plan["n"], plan["header"]) == (2, 2, ["c: ***"])
    (lab.folder / "pyproject.toml").write_text("[tool]\nlocust.users = 3")
    assert native_plan(run(lab))["users"] == 3
    (lab.folder / "night.conf").write_text("users = 4")
    plan = native_plan(run(lab, "--config night.conf"))
    assert (plan["users"], plan["logprobs"]) == (4, 2)
    assert native_plan(run(lab, "--config night.conf", LOCUST_USERS="5"))["users"] == 5
    assert native_plan(run(lab, "--config night.conf -u 6", LOCUST_USERS="5"))["users"] == 6


def test_a_count_of_workers_in_a_shared_file_needs_master(lab):
    (lab.folder / "locust.conf").write_text("host=http://127.0.0.1:9\nexpect-workers=4")
    alone = run(lab).wait()
    assert "throng run" in alone.stdout and "(locust.conf:2) has no effect" in alone.stderr
    assert native_plan(run(lab, "--master"))["expect_workers"] == 4
    assert "throng worker" in run(lab, "--worker").wait().stdout


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.conf", b"\nusres = 3", 'a.conf:2: unknown key "usres"; did you mean users'),
        ("a.conf", b"users = many", "a.conf:1: users: "),
        ("a.conf", b"chat = maybe", "neither on nor off"),
        ("a.conf", b"= hush", "a.conf:1: this is no setting"),
        ("a.conf", b"header = hush", "a.conf:1: header: write a header"),
        ("a.conf", b"tags = a", "throng run --script"),
        ("a.conf", b"json = true", "--json FILE"),
        ("a.conf", b"native = ssh-command=hush", "give it as a flag"),
        ("a.conf", b"chat\nmodel = caf\xe9", "a.conf:2: this is not UTF-8"),
        ("a.toml", b"[tool.locust]\nusers = [1]", "a.toml:2: users: it takes one value"),
        ("a.toml", b"[tool.locust]\napi-key = 'hush\n'", "a.toml:2: a string does not end"),
        ("a.toml", b"[tool.locust]\nheader = [\n'a:hush'", "a.toml:2: the value is missing"),
        ("a.toml", b'[tool.locust]\nmodel = "a\\u0000"', "a.toml:2: the value holds a NUL"),
        ("a.toml", b"[tool]\nlocust = {users = 1}", "under [tool.locust]"),
        ("a.toml", b"[tool.locust", "a.toml:1: the heading does not end"),
    ],
)
def test_a_bad_file_is_named_with_its_line(lab, name, content, message):
    (lab.folder / name).write_bytes(content)
    stderr = run(lab, f"--config {name}").wait(2).stderr
    assert message in stderr and "hush" not in stderr


def test_a_missing_file_is_an_error_and_another_project_is_not(lab):
    assert "cannot read night.conf" in run(lab, "--config night.conf").wait(2).stderr
    (lab.folder / "pyproject.toml").write_text("not even TOML")
    run(lab, "-H http://127.0.0.1:9").wait()
