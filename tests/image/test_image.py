"""The root that the Dockerfile's steps leave, used as a container's."""

import os
import shutil
import signal
import ssl

import pytest
from dockerfile import make_context, size_mb
from harness import outcomes, strict_json, wait_until

SERVER = "http://127.0.0.1:8000"
MOST_ADDED_MB = 40


@pytest.fixture
def start(image, network):
    """As `docker run --read-only` would."""

    def start(*words, entrypoint=image.entrypoint, mounts=()):
        command = [*entrypoint, *map(str, words or image.cmd)]
        return network.container(image.root, command, mounts, read_only=True, **image.defaults())

    return start


@pytest.fixture
def sim(start):
    sim = start("sim", "--ttft", "10ms", "--itl", "1ms")
    sim.expect("Listening on")
    return sim


def test_the_build_context_holds_only_sources(tmp_path):
    make_context(tmp_path)
    others = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if path.is_file()}
    others = {path for path in others if not path.endswith((".c", ".h", ".inc"))}
    built_in = ("worker/script/lua/", "master/report/html/assets/", "cli/describe/completion.")
    others = {path for path in others if not path.startswith(built_in)}
    assert others == {"Makefile", "deploy/checks.mk", "deploy/install.mk", "scripts/packages.sh"}


def test_image_is_small_and_has_no_compiler(builder, image, capsys):
    added_mb = size_mb(image.root) - size_mb(builder.base(image.base))
    program_mb = size_mb(image.inside("/usr/local/bin/throng"))
    with capsys.disabled():
        print(f"\nThe image adds {added_mb:.1f} MB to its base, {program_mb:.1f} MB of it Throng.")
    assert added_mb < MOST_ADDED_MB
    assert not [name for name in ("cc", "gcc", "make") if image.inside(f"/usr/bin/{name}").exists()]


def test_without_arguments_it_prints_help(start):
    assert "Usage: throng COMMAND" in start().wait().stdout


def test_user_is_a_number_that_owns_only_the_working_folder(start, image):
    uid, gid = map(int, image.user.split(":"))
    assert 0 not in (uid, gid)
    assert start("-c", "id -u", entrypoint=["sh"]).wait().stdout == f"{uid}\n"
    owned = [path for path in image.root.rglob("*") if path.lstat().st_uid == uid]
    assert owned == [image.inside(".")]
    assert "Read-only file system" in start("file", entrypoint=["touch"]).wait(1).stderr


def test_it_trusts_the_usual_authorities(image):
    context = ssl.create_default_context(cafile=image.inside("/etc/ssl/certs/ca-certificates.crt"))
    assert context.cert_store_stats()["x509_ca"] > 50


@pytest.mark.usefixtures("sim")
def test_a_load_runs_on_a_read_only_root(start, image, lab):
    data, temporary = lab.folder / "data", lab.folder / "temporary"
    for folder in (data, temporary):
        folder.mkdir()
        shutil.chown(folder, int(image.user.split(":")[0]))
    flags = f"run -H {SERVER} --chat --workers 2 -u 4 --num-requests 40 -o 8 --json out.json"
    start(*flags.split(), mounts=[(data, "/data", False), (temporary, "/tmp", False)]).wait()
    whole_run = strict_json((data / "out.json").read_text())["whole_run"]
    assert (whole_run["requests"], whole_run["output_tokens"]) == (outcomes(ok=40), 320)


def test_as_pid_1_each_command_ends_on_sigterm(start, network, sim):
    master = start("master", "-H", SERVER, "--qps", 20, "--expect-hosts", 1, "--json", "-")
    worker = start("worker", "--stay", "--processes", 2)
    master.expect("in flight")
    for container in (master, worker, sim):
        assert container.exit_code() is None
        network.signal(container, signal.SIGTERM)
        container.wait()
    assert strict_json(master.stdout)["ended_by"] == "signal"


def test_as_pid_1_the_master_ends_on_sigterm_while_it_reads_its_input(start, network, lab):
    """The kernel drops a signal for PID 1 unless it has a handler or is blocked."""
    fifo = lab.folder / "plan.yaml"
    os.mkfifo(fifo)
    fifo.chmod(0o644)
    master = start("master", "--config", "/dev/plan.yaml", mounts=[(fifo, "/dev/plan.yaml", True)])
    with fifo.open("w"):  # returns when the master has opened it
        network.signal(master, signal.SIGTERM)
        wait_until(lambda: master.exit_code() is not None, "the master to end", patience_s=10)
    assert master.exit_code() == 5
