"""A newcomer's first steps in a clean Debian root, and the three copies of Throng that they leave."""

import re
import shutil
from types import SimpleNamespace

import pytest
from debian_root import bootstrap, output_of, run_with_apt
from dockerfile import read_image_settings
from harness import ROOT, THRONG, outcomes, strict_json
from network import Network, require_root
from pages import blocks_of

UID = 1000
HOME = "/home/user"
PREFIX = f"{HOME}/my prefix"
USER = {"user": f"{UID}:{UID}", "env": {"HOME": HOME}}
MAINTAINER = "DEBFULLNAME='Package test' DEBEMAIL=package@throng.test"
APT_INSTALL = "DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends"


def as_root(root, script):
    return run_with_apt(root, script, env={})


def as_user(root, script, folder=f"{HOME}/throng"):
    return run_with_apt(root, f"set -e\n{script}", workdir=folder, **USER)


def clone(origin, target):
    """Of the files as they are now, committed or not."""
    git = ["git", f"--git-dir={origin}", f"--work-tree={ROOT}"]
    output_of("git", "init", "--bare", origin)
    output_of(*git, "add", "--all")
    output_of(*git, "-c", "user.name=test", "-c", "user.email=", "commit", "--message=test")
    output_of("git", "clone", f"file://{origin}", target)
    output_of("chown", "--recursive", f"{UID}:{UID}", target)


def times_of(folder):
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}


def owners_of(folder):
    return {path.lstat().st_uid for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    require_root()
    folder = tmp_path_factory.mktemp("package")
    bootstrap(read_image_settings().base, folder / "clean")
    as_root(folder / "clean", f"useradd --create-home --uid {UID} user")
    # Nothing here outlives the test, so dpkg need not wait for the disk.
    (folder / "clean/etc/dpkg/dpkg.cfg.d/test").write_text("force-unsafe-io\n")
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def built(folder):
    """All that needs the clone, which is then deleted. The steps share two builds."""
    seen = SimpleNamespace(root=folder / "source")
    root, checkout = seen.root, seen.root / f"{HOME[1:]}/throng"
    output_of("cp", "--archive", folder / "clean", root)
    as_root(root, f"apt-get -qq update && {APT_INSTALL} sudo && rm /var/lib/apt/lists/*_*")
    (root / "etc/sudoers.d/user").write_text("user ALL=(ALL:ALL) NOPASSWD: ALL\n")
    clone(folder / "origin", checkout)

    readme = (checkout / "README.md").read_text()
    as_user(root, re.search(r"It needs Linux and `make` \(`(.*?)`\)", readme)[1])
    demo, install, *_ = blocks_of("README.md")[0]
    from_source, from_package = blocks_of("docs/install.md")
    seen.demo = as_user(root, demo.text)
    seen.before = times_of(checkout)
    as_user(root, install.text)
    seen.version = as_user(root, "throng --version")
    for command in from_source:
        as_user(root, command.text)
    seen.left = list(root.glob("usr/local/**/*throng*"))
    # As if the build had flags from the user's environment, which sudo drops.
    as_user(root, "sudo make install CFLAGS=-O1")
    seen.after = times_of(checkout)
    seen.stale = as_user(root, "touch cli/main.c && sudo make install")
    seen.owners = owners_of(checkout)

    as_user(root, f"umask 077 && make install PREFIX='{PREFIX}'")
    for command in from_package:
        as_user(root, f"umask 077; export {MAINTAINER}; yes | {command.text}")
    as_root(root, "dpkg --remove throng")
    (deb,) = checkout.glob("build/throng_*.deb")
    seen.deb = shutil.copy(deb, folder)
    shutil.rmtree(checkout)
    return seen


@pytest.fixture(scope="module")
def packaged(folder, built):
    root = folder / "clean"
    shutil.copy(built.deb, root / "tmp")
    # By itself, so that it has only what it depends on.
    as_root(root, f"apt-get -qq update && {APT_INSTALL} /tmp/throng_*.deb")
    return root


def run_distributed(lab, root, program, *words):
    network = Network(lab)

    def start(*words):
        return network.container(root, [program, *words], workdir=HOME, **USER)

    start("sim", "--ttft", "10ms", "--itl", "1ms").expect("Listening on")
    flags = "-H http://127.0.0.1:8000 --qps 20 --num-requests 20 --expect-workers 2 --json -"
    master = start("master", *flags.split(), *words)
    for worker in [start("worker"), start("worker")]:
        worker.wait()
    result = strict_json(master.wait().stdout)
    assert result["whole_run"]["requests"] == outcomes(ok=20)
    assert [worker["sent"] for worker in result["workers"]] == [10, 10]


def test_the_readmes_commands_install_what_they_need_and_then_throng(lab, built):
    assert re.search(r"Installing with apt-get: gcc .*Waiting for 2 workers", built.demo, re.DOTALL)
    run_distributed(lab, built.root, "throng")


def test_sudo_make_install_builds_nothing_as_root(built):
    assert built.after == built.before
    assert "cli/main.c" in built.stale and built.owners == {UID}


def test_a_prefix_works_without_the_clone(lab, built):
    manual = f"{PREFIX}/share/doc/throng"
    config = f"{manual}/config/fixed-rate.yaml"
    run_distributed(lab, built.root, f"{PREFIX}/bin/throng", "--config", config)
    unit = built.root / manual[1:] / "deploy/systemd/throng-worker.service"
    assert f"ExecStart={PREFIX}/bin/throng " in unit.read_text()


def test_uninstall_leaves_no_file(built):
    assert built.version == output_of(THRONG, "--version") and built.left == []


def test_the_package_runs_a_distributed_test(lab, packaged):
    assert not (packaged / "usr/bin/gcc").exists()
    run_distributed(lab, packaged, "throng")


def test_the_package_is_in_order(built, packaged):
    version = output_of(THRONG, "--version").split()[1]
    assert output_of("dpkg-deb", "--field", built.deb, "Version").strip() == version
    assert as_root(packaged, "dpkg --verify throng") == ""
    assert "/lib/systemd" not in as_root(packaged, "dpkg --listfiles throng")
    report = output_of("lintian", "--display-info", "--fail-on=error", built.deb)
    print(report)
    assert not re.search("hardening|md5sums|-perm", report)


def test_man_and_the_shells_find_their_files_and_removal_leaves_none(packaged):
    """The last test of this root, which is too large to copy for it."""
    as_root(packaged, f"{APT_INSTALL} man-db bash-completion zsh")
    assert "EXIT STATUS" in as_user(packaged, "man throng", HOME)
    bash = (
        ". /usr/share/bash-completion/bash_completion; _completion_loader throng; "
        "COMP_WORDS=(throng swe) COMP_CWORD=1; _throng throng swe throng; echo $COMPREPLY"
    )
    assert as_user(packaged, f"bash -c '{bash}'", HOME) == "sweep\n"
    zsh = "autoload -U compinit; compinit -D; echo $_comps[throng]"
    assert as_user(packaged, f"zsh -c '{zsh}'", HOME) == "_throng\n"
    assert (packaged / "usr/share/fish/vendor_completions.d/throng.fish").exists()
    as_root(packaged, "apt-get -qq remove -y throng")
    assert list(packaged.glob("usr/**/*throng*")) == []
