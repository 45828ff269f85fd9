"""The link between a master and separate workers: its secret, strangers on it, and pauses."""

import select
import signal
import time

import msgpack
import pytest
import zmq
from harness import outcomes
from relay import Relay

SECRET = "correct horse battery"
KEY = "sk-key-4f9a1c77"
MODEL = "model-in-the-plan"


def test_beyond_loopback_a_worker_needs_a_secret(lab):
    listener = lab.listener()
    worker = lab.worker(listener.getsockname()[1], "--master-host 0.0.0.0 --master-timeout 1s")
    worker.wait(code=2)
    assert all(word in worker.stderr for word in ("THRONG_SECRET", "--secret-file", "--plaintext"))
    assert select.select([listener], [], [], 0)[0] == []


@pytest.mark.parametrize(
    ("flags", "url", "named"),
    [
        (f"-k {KEY}", "", "API key"),
        (f"--header X-Key:{KEY}", "", "header"),
        (f"--proxy http://me:{KEY}@127.0.0.1:1", "", "proxy password"),
        ("", f"/?key={KEY}", "URL"),
        ("--secret-file secret.txt", "", "--secret-file"),
    ],
)
def test_a_plaintext_link_refuses_to_carry_secrets(lab, flags, url, named):
    # The port is taken, so a master that tried to bind would fail in another way.
    port = lab.listener().getsockname()[1]
    (lab.folder / "secret.txt").write_text(SECRET)
    flags += " --master-bind-host 0.0.0.0 --plaintext -t 1s"
    master = lab.master(f"http://127.0.0.1:{port}{url}", flags, port=port).wait(code=2)
    assert named in master.stderr and "--plaintext" in master.stderr and KEY not in master.output


def test_a_worker_names_a_master_of_another_version(lab):
    master = lab.enter_context(lab.enter_context(zmq.Context()).socket(zmq.ROUTER))
    master.linger = 0
    worker = lab.worker(master.bind_to_random_port("tcp://127.0.0.1"))
    assert master.poll(30_000)
    master.send_multipart([master.recv_multipart()[0], msgpack.packb(99)])
    assert "version 99" in worker.wait(code=5).stderr and "same release" in worker.stderr


def run_through_relay(lab, master_env, worker_flags):
    sim = lab.sim(f"--ttft 1ms --itl 0 --api-key {KEY}")
    master = lab.master(sim.url, f"--num-requests 5 -k {KEY} -m {MODEL}", env=master_env)
    relay = lab.enter_context(Relay(master.master_port()))
    worker = lab.worker(relay.port, worker_flags)
    sim.assert_totals(master.result())
    worker.wait()
    printed = master.output + worker.output + master.result_path.read_text()
    assert SECRET not in printed and KEY not in printed
    return b"".join(relay.streams).decode("latin-1")


def test_with_a_secret_nothing_can_be_read_on_the_wire(lab):
    assert MODEL in run_through_relay(lab, {}, "")
    (lab.folder / "secret.txt").write_text(f"{SECRET}\n")
    wire = run_through_relay(lab, {"THRONG_SECRET": SECRET}, "--secret-file secret.txt")
    assert [text for text in (KEY, MODEL, SECRET) if text in wire] == []


def test_a_worker_without_the_right_secret_is_told_so(lab):
    sim = lab.sim()
    master = lab.master(sim.url, "--num-requests 5 -o 4", env={"THRONG_SECRET": SECRET})
    open_master = lab.master(sim.url, "--num-requests 5 -o 4")
    strangers = [
        lab.worker(master.master_port(), env={"THRONG_SECRET": "some other secret"}),
        lab.worker(master.master_port()),
        lab.worker(open_master.master_port(), env={"THRONG_SECRET": SECRET}),
    ]
    for stranger in strangers:
        assert "the same secret" in stranger.wait(code=5, patience_s=30).stderr
    master.expect("failed its handshake")
    assert sim.stats()["connections"] == 1
    worker = lab.worker(master.master_port(), env={"THRONG_SECRET": SECRET})
    assert [member["name"] for member in master.result()["workers"]] == [worker.name]


def test_garbage_is_refused_and_counted_while_the_run_goes_on(lab):
    garbage = [
        [b""],
        [msgpack.packb(2)],  # cut after the version
        [msgpack.packb(99) + msgpack.packb(0)],  # another version
        [b"\xc1\xff" * 5000],
        [b"two", b"frames"],
    ]
    sim = lab.sim()
    master = lab.master(sim.url, "--qps 20 -o 4")
    lab.worker(master.master_port())
    sim.wait_for("requests", 1)
    peer = lab.enter_context(lab.enter_context(zmq.Context()).socket(zmq.DEALER))
    peer.linger = 0
    peer.routing_id = b"\xff\x00\x1b[2J"
    peer.connect(f"tcp://127.0.0.1:{master.master_port()}")
    for frames in garbage:
        peer.send_multipart(frames)
    assert peer.poll(30_000), "the other version got no refusal"
    sim.wait_for("requests", sim.stats()["requests"] + 10)
    master.signal(signal.SIGINT)
    result = master.result()
    sim.assert_totals(result)
    assert len(result["workers"]) == 1 and result["schedule"]["missed"] == 0
    assert any(f"refused {len(garbage)} of the messages" in text for text in result["warnings"])
    assert "\x1b" not in master.output


def test_a_paused_master_misses_slots_and_keeps_exact_totals(lab):
    sim = lab.sim("--ttft 300ms --itl 50ms")
    master = lab.master(sim.url, "--qps 50 -o 5 --expect-workers 2 --lease 1s")
    workers = [lab.worker(master.master_port()) for _ in range(2)]
    sim.wait_for("requests", 10)
    master.signal(signal.SIGSTOP)
    time.sleep(2)
    sent_on_the_lease = sim.stats()["requests"]
    time.sleep(0.7)
    assert sim.stats()["requests"] == sent_on_the_lease
    master.signal(signal.SIGCONT)
    sim.wait_for("requests", sent_on_the_lease + 25)
    master.signal(signal.SIGINT)

    result = master.result()
    sim.assert_totals(result)
    schedule, whole = result["schedule"], result["whole_run"]
    assert schedule["missed"] >= 50
    assert whole["requests"] == outcomes(ok=schedule["due"] - schedule["missed"])
    assert not result["verdict"]["valid"] and f"missed {schedule['missed']} of" in master.output
    # Streams that were open during the pause were still read on time.
    assert whole["metrics"]["e2e_ms"]["max"] < 1500
    assert not any(worker["lost"] for worker in result["workers"])
    for worker in workers:
        worker.wait()
