"""Runs `throng compat gke` where it can find neither Google nor an account of this machine."""

import os
from collections.abc import Mapping

import pytest
from flag_walk import compat
from harness import Json, Lab, Process, strict_json
from sharegpt import save_sharegpt, save_word_tokenizer

GOOGLE_VARIABLES = ("GOOGLE_", "GCLOUD_", "CLOUDSDK_", "GCE_", "STORAGE_EMULATOR_")


def fence_in(lab: Lab, monkeypatch: pytest.MonkeyPatch) -> None:
    """Also saves the tokenizer `words`, and a dataset of one row."""
    for name in list(os.environ):
        if name.startswith(GOOGLE_VARIABLES):
            monkeypatch.delenv(name)
    (lab.folder / "bin").mkdir()
    monkeypatch.setenv("PATH", str(lab.folder / "bin"))
    monkeypatch.setenv("GCE_METADATA_HOST", f"127.0.0.1:{lab.closed_port()}")
    save_word_tokenizer(lab.folder / "words")
    save_sharegpt(lab.folder / "talk.json", [(10, 6)])


def bench(lab: Lab, url: str, words: str = "", env: Mapping[str, str] | None = None) -> Process:
    """Whatever is not for loopback meets a proxy that refuses it."""
    dead = f"http://127.0.0.1:{lab.closed_port()}"
    models = "" if "--models" in words else "--models sim"
    return compat(
        lab,
        f"gke --host 127.0.0.1 --port {url.rsplit(':', 1)[1]} {models} --tokenizer words "
        "--dataset talk.json --num-prompts 2 --prometheus-host 127.0.0.1 --prometheus-port 0 "
        f"--save-json-results {words}",
        env={"http_proxy": dead, "https_proxy": dead, "no_proxy": "127.0.0.1"} | dict(env or {}),
    )


def saved(lab: Lab, model: str = "sim") -> Json:
    [path] = lab.folder.glob(f"*qps-*-{model}.json")
    return strict_json(path.read_text())
