"""--output-bucket, against a mock on loopback."""

import json
import signal
import threading
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
from certificates import Certificates
from harness import wait_until
from small_server import serve

TOKEN = "ya29.Tk-0123456789_abcdefghij"
WITH_TOKEN = {"THRONG_OUTPUT_BUCKET_TOKEN": TOKEN}
BUCKET = "--output-bucket gs://our.bucket/runs"


def storage(lab, statuses=(), certificate=None):
    """Answers with those statuses, and then with 200."""
    statuses, seen = list(statuses), []

    def behave(handler):
        url = urlsplit(handler.path)
        query, bearer = parse_qs(url.query), handler.headers["Authorization"]
        assert (handler.command, url.path) == ("POST", "/upload/storage/v1/b/our.bucket/o")
        assert query["uploadType"] == ["media"] and "/" not in url.query
        status = statuses.pop(0) if statuses else 200
        seen.append(
            SimpleNamespace(
                name=query["name"][0],
                body=handler.server.requests[-1][1],
                type=handler.headers["Content-Type"],
                bearer=bearer,
            )
        )
        if isinstance(status, threading.Event):
            status.wait()
        if not isinstance(status, int):
            handler.close_connection = True
            return
        message = f"{bearer[:-3]} is wrong" if status == 401 else "Not \x1b[2J now."
        body = json.dumps({"error": {"code": status, "message": message}}).encode()
        handler.send_response(status)
        handler.send_header("Content-Length", len(body))
        handler.send_header("Location", handler.server.url)
        handler.end_headers()
        handler.wfile.write(body)

    server = lab.enter_context(serve(behave, certificate))
    server.seen = seen
    return server


def start(lab, flags, *words, url=None, env=None, shell=""):
    """Whatever is not for loopback meets a proxy that refuses it, so Google is never reached."""
    dead = f"http://127.0.0.1:{lab.closed_port()}"
    fence = {"https_proxy": dead, "http_proxy": dead, "STORAGE_EMULATOR_HOST": ""}
    return lab.run(
        url or dead, f"--num-requests 2 -o 2 {flags}", *words, env=fence | (env or {}), shell=shell
    )


def upload(lab, server, flags, *words, env=WITH_TOKEN, shell=""):
    flags = f"{BUCKET} --output-bucket-endpoint {server.url} {flags}"
    return start(lab, flags, *words, url=lab.sim().url, env=env, shell=shell)


def assert_no_token(lab, token=TOKEN):
    for path in lab.folder.iterdir():
        assert not path.is_file() or token[:16].encode() not in path.read_bytes(), path


def test_every_file_arrives_over_tls_and_holds_no_token(lab):
    certificates = Certificates(lab.tmpdir)
    server = storage(lab, certificate=certificates.server)
    (lab.folder / "deep").mkdir()
    flags = "--json deep/r.json --csv - --html r.html --record r.throng --requests r.jsonl"
    trust = {"SSL_CERT_FILE": str(certificates.ca)}
    run = upload(lab, server, flags, "--markdown", "a b&ü.md", env=WITH_TOKEN | trust).wait()
    paths = "deep/r.json", "a b&ü.md", "r.html", "r.throng", "r.jsonl"
    assert {seen.name: seen.body for seen in server.seen} == {
        f"runs/{path.removeprefix('deep/')}": (lab.folder / path).read_bytes() for path in paths
    }
    assert {seen.bearer for seen in server.seen} == {f"Bearer {TOKEN}"}
    assert server.seen[0].type == "application/json"
    assert "Uploaded gs://our.bucket/runs/r.json" in run.stderr
    assert_no_token(lab)

    server.seen.clear()
    assert "certificate" in upload(lab, server, "").wait(code=4).stderr
    assert server.seen == []


def test_an_emulator_gets_no_token(lab):
    server = storage(lab)
    env = WITH_TOKEN | {"STORAGE_EMULATOR_HOST": urlsplit(server.url).netloc}
    start(lab, "--json r.json --output-bucket gs://our.bucket/", url=lab.sim().url, env=env).wait()
    assert [(seen.name, seen.bearer) for seen in server.seen] == [("r.json", None)]


def test_the_command_is_asked_for_a_fresh_token(lab):
    server = storage(lab)
    command = f"set -x; echo >> calls; echo {TOKEN}$(wc -l < calls)"
    upload(lab, server, "--markdown r.md", "--output-bucket-token-command", command).wait()
    assert {seen.bearer for seen in server.seen} == {f"Bearer {TOKEN}2"}
    assert_no_token(lab)


def test_a_passing_failure_is_tried_again_from_the_start(lab):
    server = storage(lab, [503, "drop"])
    upload(lab, server, "--json r.json").wait()
    assert [seen.body for seen in server.seen] == [(lab.folder / "r.json").read_bytes()] * 3


def test_tries_are_bounded_and_the_files_are_kept(lab):
    server = storage(lab, [500] * 9)
    run = upload(lab, server, "--csv r.csv")
    assert run.result(4)["whole_run"]["requests"]["ok"] == 2
    assert len(server.seen) == 4 + 1
    assert "cannot upload r.csv: status 500: Not ?[2J now." in run.stderr
    assert "2 of 2 files did not reach gs://our.bucket/runs; the local files are kept" in run.stderr


@pytest.mark.parametrize("status", [307, 401, 403])
def test_a_refusal_is_final_and_does_not_stop_the_rest(lab, status):
    server = storage(lab, [status])
    run = upload(lab, server, "--json r.json --csv r.csv").wait(code=4)
    assert [seen.name for seen in server.seen] == ["runs/r.json", "runs/r.csv"]
    assert f"cannot upload r.json: status {status}" in run.stderr
    assert_no_token(lab)


def test_a_command_that_fails_after_the_run_keeps_the_files(lab):
    server = storage(lab)
    run = upload(lab, server, "", "--output-bucket-token-command", "mkdir once && echo token")
    assert run.result(4)["whole_run"]["requests"]["ok"] == 2
    assert "exited with code 1" in run.stderr and "the local files are kept" in run.stderr
    assert server.seen == []


def test_an_old_file_is_not_uploaded_in_place_of_one_that_failed(lab):
    server = storage(lab)
    (lab.folder / "r.html").write_text("old")
    (lab.folder / "r.jsonl").write_text("old")
    flags = "--json /dev/null --html r.html --markdown r.md --requests r.jsonl --num-requests 60"
    upload(lab, server, flags, shell="ulimit -f 16").wait(code=4)
    assert (lab.folder / "r.jsonl").read_text() == "old"
    assert (lab.folder / "r.html").read_text() == "old"
    assert [seen.name for seen in server.seen] == ["runs/r.md"]


def test_ctrl_c_ends_an_upload_that_hangs(lab):
    server = storage(lab, [hang := threading.Event()])
    lab.callback(hang.set)
    run = upload(lab, server, "--csv r.csv")
    wait_until(lambda: server.seen, "the upload")
    run.signal(signal.SIGINT)
    assert run.wait(code=4, patience_s=25).stderr.count(": interrupted") == 2
    assert len(server.seen) == 1


@pytest.mark.parametrize(
    ("flags", "command", "complaint"),
    [
        ("--output-bucket s3://abc", "echo t", "must look like gs://BUCKET"),
        ("--output-bucket gs://Upper/x", "echo t", "no bucket's name"),
        ("--output-bucket gs://a?b=c", "echo t", "no bucket's name"),
        (f"--output-bucket gs://abc/{'x' * 1024}", "echo t", "at most 1024 bytes"),
        (f"{BUCKET} --json -", "echo t", "nothing to upload"),
        (f"{BUCKET} --json r --csv tmp/r", "echo t", "would be one object"),
        (f"{BUCKET} --output-bucket-endpoint http://storage.invalid", "echo t", "unencrypted"),
        (f"{BUCKET} --output-bucket-endpoint http://a@127.0.0.1", "echo t", "must be a scheme"),
        (BUCKET, "", "needs an access token"),
        (BUCKET, f"echo {TOKEN}; exit 3", "exited with code 3"),
        (BUCKET, "true", "must print an access token"),
        (BUCKET, f"echo {TOKEN}; echo X-Header: 1", "must print an access token"),
        (BUCKET, "yes", "must print an access token"),
        ("", "echo t", "does nothing without --output-bucket"),
    ],
    ids=lambda value: value[:40],
)
def test_bad_settings_are_refused_before_the_server_is_tried(lab, flags, command, complaint):
    words = ("--output-bucket-token-command", command) if command else ()
    assert complaint in start(lab, flags, *words).wait(code=2).stderr
    assert_no_token(lab)
