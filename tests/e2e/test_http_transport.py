"""The parts of the HTTP transport that need TLS, a proxy, an environment or limits of their own."""

import contextlib
import json
import os
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import time
from pathlib import Path

import pytest
from certificates import Certificates, identity, key_of, server_context
from driver import (
    CLEAN_ENVIRONMENT,
    DRIVER,
    drive,
    ends,
    expect_failure,
    finish,
    launch,
    results_of,
)
from small_server import serve
from tunnel_proxy import TunnelProxy


@pytest.fixture(scope="module")
def pki(tmp_path_factory):
    return Certificates(tmp_path_factory.mktemp("tls"))


@pytest.fixture(params=[[], ["--http2"]], ids=["http1", "http2"])
def version(request):
    """The flags that choose it."""
    return request.param


@pytest.fixture(params=[[], ["--libcurl"]], ids=["direct", "libcurl"])
def way(request):
    """The flags that choose who speaks HTTP/1.1 in the clear."""
    return request.param


def test_tls_keeps_its_connection_and_sends_a_large_body(pki, tmp_path):
    body = tmp_path / "body"
    body.write_bytes(bytes(range(251)) * 2000)
    with serve(certificate=pki.server) as server:
        results = drive("--cacert", pki.ca, server.url, 1, 3, body)
    assert ends(results) == ["complete"] * 3
    assert [result["connect_ns"] > 0 for result in results] == [True, False, False]
    assert server.requests == [("/", body.read_bytes())] * 3


def test_whom_tls_trusts(pki, version, tmp_path):
    shutil.copy(pki.ca, tmp_path)
    subprocess.run(["openssl", "rehash", tmp_path], check=True)
    with serve(certificate=pki.server, http2=bool(version)) as server:
        target = *version, server.url, 1, 1
        trusting = [
            *drive(*target, CURL_CA_BUNDLE=pki.ca),
            *drive(*target, SSL_CERT_FILE=pki.ca),
            *drive(*target, SSL_CERT_DIR=tmp_path),
            *drive("--cacert", pki.ca, *target, CURL_CA_BUNDLE=pki.other_ca),
            *drive("--cacert", pki.server, *target),
            *drive("--insecure", *version, server.url.replace("127.0.0.1", "localhost"), 1, 1),
        ]
        doubting = drive(*target) + drive("--cacert", pki.other_ca, *target, SSL_CERT_FILE=pki.ca)
    assert ends(trusting) == ["complete"] * len(server.requests)
    expect_failure(doubting, "tls_failed", "not trusted (give its CA with --cacert")


def test_tls_faults_are_named(pki, version, tmp_path):
    def expect(cause, url, *flags, **variables):
        expect_failure(drive(*version, *flags, url, 1, 2, **variables), "tls_failed", cause)

    trust = "--cacert", pki.ca
    with serve(certificate=pki.server, http2=bool(version)) as server:
        expect("for another host", server.url.replace("127.0.0.1", "localhost"), *trust)
        expect("cannot read the CA file", server.url, CURL_CA_BUNDLE=tmp_path / "missing")
    with serve(certificate=pki.client, http2=bool(version)) as nameless:
        expect("for another host", nameless.url, *trust)
    with serve(certificate=pki.expired, http2=bool(version)) as expired:
        expect("has expired", expired.url, *trust)
    with serve(http2=True) as plain:
        expect("does not speak TLS", plain.url.replace("http", "https"))
        plain.finish_request = lambda connection, _: connection.recv(4096)
        expect("closed in the TLS handshake", plain.url.replace("http", "https"))
    assert server.requests == nameless.requests == expired.requests == plain.requests == []


@pytest.mark.parametrize("newest", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_client_certificates(pki, version, newest):
    def close_gently(connection):
        """A reset could overtake the alert."""
        with contextlib.suppress(OSError), connection:
            while socket.socket.recv(connection, 4096):
                pass

    with serve(certificate=pki.server, http2=bool(version)) as server:
        server.shutdown_request = close_gently
        server.context.load_verify_locations(pki.ca)
        server.context.verify_mode = ssl.CERT_REQUIRED
        server.context.maximum_version = newest
        target = *version, "--cacert", pki.ca, server.url, 1, 1
        assert ends(drive(*identity(pki.client), *target)) == ["complete"]
        expect_failure(drive(*target), "tls_failed", "--cert")
        expect_failure(drive(*identity(pki.stranger), *target), "tls_failed", "refused the client")
    assert len(server.requests) == 1


def test_unusable_certificates_are_refused_before_the_start(pki, tmp_path):
    def refusal(*flags):
        return finish(launch(*flags, "https://127.0.0.1:1/", 1, 1))[1]

    damaged = tmp_path / "damaged.pem"
    damaged.write_text(pki.ca.read_text() + pki.ca.read_text().replace("\nMII", "\nAAA", 1))
    assert "--cacert: a certificate in the file is damaged" in refusal("--cacert", damaged)
    assert "--cert: a certificate in" in refusal("--cert", damaged, "--key", key_of(pki.ca))
    assert "--key: the private key is damaged" in refusal("--cert", pki.client, "--key", damaged)
    assert "--key is not the key of" in refusal("--cert", pki.client, "--key", key_of(pki.ca))


def test_http2_never_falls_back(pki):
    with serve(certificate=pki.server) as server:
        results = drive("--http2", "--cacert", pki.ca, server.url, 2, 2)
    expect_failure(results, "not_connected", "does not speak HTTP/2")
    assert server.requests == []


def test_tls_sessions_are_resumed(pki, version):
    resumed = []

    def note_and_reply(handler):
        resumed.append(handler.connection.session_reused)
        handler.reply()

    with serve(note_and_reply, pki.server, bool(version)) as server:
        drive(*version, "--no-keep-alive", "--cacert", pki.ca, server.url, 1, 3)
    assert resumed == [False, True, True]


def test_a_late_read_over_tls_keeps_the_time_of_arrival(pki, version):
    written_ns = []

    def reply_to_a_stopped_client(handler):
        time.sleep(0.3)
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.05)
        written_ns.append(time.monotonic_ns())
        handler.reply()
        time.sleep(0.2)
        process.send_signal(signal.SIGCONT)

    with serve(reply_to_a_stopped_client, pki.server, bool(version)) as server:
        process = launch(*version, "--cacert", pki.ca, server.url, 1, 1)
        [result] = results_of(process)
    assert written_ns[0] <= result["arrived_ns"] <= result["read_ns"] - 100e6


@pytest.mark.parametrize("tls", [False, True])
@pytest.mark.parametrize("read_it", [False, True])
def test_only_an_unread_request_is_sent_again(pki, way, tls, read_it):
    def drop_the_second(handler):
        count = len(handler.server.requests)
        if count != 2 or not read_it:
            handler.reply()
        if count == 1 and not read_it:
            socket.socket.recv(handler.connection, 1, socket.MSG_PEEK)
        handler.close_connection = count == (2 if read_it else 1)

    with serve(drop_the_second, pki.server if tls else None) as server:
        server.shutdown_request = server.close_request
        results = drive(*way, "--cacert", pki.ca, server.url, 1, 2)
    assert ends(results) == ["complete", "broken" if read_it else "complete"]
    assert results[1]["resent"] == (not read_it)
    assert len(server.requests) == 2


def test_a_prompt_tls_close_is_no_failure_however_late_it_is_seen(lab, pki):
    def answer_one_request():
        connection = lab.enter_context(listener.accept()[0])
        received, unsent = ssl.MemoryBIO(), ssl.MemoryBIO()
        tls = server_context(pki.server).wrap_bio(received, unsent, server_side=True)
        while True:
            assert received.write(connection.recv(65536))
            with contextlib.suppress(ssl.SSLWantReadError):
                tls.read(65536)
                tls.write(b"HTTP/1.1 204 None\r\n\r\n")
                connection.sendall(unsent.read())
                return connection, tls, unsent
            connection.sendall(unsent.read())

    listener = lab.listener()
    listener.settimeout(10)
    process = launch("--cacert", pki.ca, f"https://127.0.0.1:{listener.getsockname()[1]}/", 1, 2)
    lab.callback(process.kill)
    connection, tls, unsent = answer_one_request()
    with contextlib.suppress(ssl.SSLWantReadError):
        tls.unwrap()
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.recv(1, socket.MSG_PEEK)
    while Path(f"/proc/{process.pid}/stat").read_text().split()[2] == "R":
        os.sched_yield()  # until it is back in its loop
    process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, process.pid, os.WSTOPPED)
    connection.sendall(unsent.read())
    connection.close()
    time.sleep(0.3)
    process.send_signal(signal.SIGCONT)
    answer_one_request()
    assert [(each["status"], each["resent"]) for each in results_of(process)] == [
        (204, 0),
        (204, 1),
    ]


@pytest.mark.parametrize("read_it", [False, True])
def test_http2_over_tls_survives_a_close_but_repeats_nothing(pki, read_it):
    def drop_the_second(handler):
        count = len(handler.server.requests)
        if count == 1 and not read_it:
            # The reply and the close leave in one packet.
            handler.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_CORK, 1)
        if count != 2 or not read_it:
            handler.reply()
        handler.close_connection = count == (2 if read_it else 1)

    with serve(drop_the_second, pki.server, http2=True) as server:
        results = drive("--http2", "--cacert", pki.ca, server.url, 1, 2)
    assert ends(results) == ["complete", "broken" if read_it else "complete"]
    assert len(server.requests) == 2


def test_targets_in_rotation_keep_their_connections(version, way):
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(serve(http2=bool(version))) for _ in range(3)]
        results = drive(*version, *way, ",".join(server.url for server in servers), 70, 2100)
    assert set(ends(results)) == {"complete"}
    assert [len(server.requests) for server in servers] == [700] * 3
    assert max(server.connections for server in servers) <= (1 if version else 70)


@pytest.mark.parametrize("tls", [False, True])
def test_an_ipv6_literal(pki, version, tls):
    with contextlib.ExitStack() as stack:
        try:
            server = stack.enter_context(
                serve(certificate=pki.server if tls else None, http2=bool(version), host="::1")
            )
        except OSError:
            pytest.skip("needs IPv6")
        assert ends(drive(*version, "--cacert", pki.ca, server.url, 1, 2)) == ["complete"] * 2
    assert server.connections == 1


def test_the_environments_proxy_is_used_except_for_loopback():
    with serve() as proxy, serve() as server:
        far = drive("http://llm.invalid/v1/models", 1, 1, http_proxy=proxy.url)
        near = drive(server.url, 1, 1, http_proxy=proxy.url, ALL_PROXY=proxy.url)
    assert ends(far + near) == ["complete"] * 2
    assert proxy.requests == [("http://llm.invalid/v1/models", b"")]
    assert server.requests == [("/", b"")]


def test_a_given_proxy_is_used_for_everything(version):
    with serve(http2=bool(version)) as server, TunnelProxy() if version else serve() as proxy:
        url = f"http://{proxy.address}" if version else proxy.url
        results = drive(*version, "--proxy", url, server.url, 1, 1, no_proxy="*")
    assert ends(results) == ["complete"]
    if version:
        assert proxy.targets == [f"127.0.0.1:{server.server_port}"]
    else:
        assert proxy.requests == [(server.url, b"")]


def test_tls_goes_through_a_tunnel(pki, version):
    with serve(certificate=pki.server, http2=bool(version)) as server, TunnelProxy() as proxy:
        name = f"llm.test:{server.server_port}"
        target = *version, "--cacert", pki.ca, f"https://{name}/", 1, 2
        results = [
            *drive("--proxy", f"http://me:p%40ss@{proxy.address}", *target),
            *drive("--proxy", f"socks5h://{proxy.address}", *target),
            *drive(*target, HTTPS_PROXY=f"http://{proxy.address}", http_proxy="127.0.0.1:1"),
        ]
    assert ends(results) == ["complete"] * 6
    assert proxy.targets == [name] * 3
    assert "Proxy-Authorization: Basic bWU6cEBzcw==" in proxy.headers


def test_a_proxy_may_itself_speak_tls(pki):
    with serve(certificate=pki.server) as proxy:
        target = "http://llm.invalid/", 1, 1
        assert ends(drive("--proxy", proxy.url, "--cacert", pki.ca, *target)) == ["complete"]
        assert ends(drive("--proxy", proxy.url, "--insecure", *target)) == ["complete"]
        expect_failure(drive("--proxy", proxy.url, *target), "tls_failed", "not trusted")
        http2 = drive("--http2", *target, http_proxy=proxy.url)
        expect_failure(http2, "not_connected", "cannot go through an https:// proxy")
    assert len(proxy.requests) == 2


def test_a_proxys_faults_are_named(lab, version):
    target = *version, "https://llm.invalid/", 1, 1
    for scheme, status, cause in [
        ("http", 407, "valid user and password"),
        ("http", 403, "refused a tunnel"),
        ("http", 502, "could not reach the server"),
        ("socks5h", 502, "SOCKS proxy refused"),
    ]:
        with TunnelProxy(status) as proxy:
            expect_failure(
                drive("--proxy", f"{scheme}://{proxy.address}", *target), "not_connected", cause
            )
    closed = drive(*target, https_proxy=f"127.0.0.1:{lab.closed_port()}")
    expect_failure(closed, "not_connected", "cannot connect to the proxy")


def in_a_namespace(*command, **variables):
    """Nothing can leave it, not even a name lookup. Returns the driver's results."""
    unshare = ["unshare", "--map-root-user", "--net"]
    if not shutil.which("ip") or subprocess.run([*unshare, "true"], check=False).returncode != 0:
        pytest.skip("needs ip and network namespaces")
    output = subprocess.check_output(
        [*unshare, *command], env=CLEAN_ENVIRONMENT | variables, timeout=30
    )
    return [json.loads(line) for line in output.splitlines()]


def test_an_unknown_name_is_told_from_other_failures(version):
    command = DRIVER, *version, "https://llm.invalid/", "2", "2"
    proxy = {"https_proxy": "http://proxy.invalid:3128"}
    expect_failure(in_a_namespace(*command), "name_unknown", "host name not found")
    expect_failure(in_a_namespace(*command, **proxy), "name_unknown", "proxy name not found")
    exempt = in_a_namespace(*command, **proxy, no_proxy="llm.invalid")
    expect_failure(exempt, "name_unknown", "host name not found")


def test_what_make_room_accepts_does_fit(way):
    assert "ulimit -n" in finish(launch("--room", 200, descriptors=(64, 200)))[1]
    assert "ip_local_port_range" in finish(launch("--room", 70000))[1]
    assert drive("--room", 140, descriptors=(64, 200)) == []
    with serve() as server:
        assert set(ends(drive(*way, server.url, 140, 140, descriptors=(200, 200)))) == {"complete"}
        too_many = drive(*way, server.url, 140, 140, descriptors=(100, 100))
    assert set(ends(too_many)) == {"complete", "client_limit"}


IN_A_NAMESPACE = """
import socket, subprocess, sys
from pathlib import Path
driver, host, *flags = sys.argv[1:]
subprocess.run("ip link set lo up".split(), check=True)
Path("/proc/sys/net/ipv4/ip_local_port_range").write_text("40000 40009")
switch = Path("/proc/sys/net/ipv6/conf/lo/disable_ipv6")
if host == "no-ipv6" and switch.exists():
    switch.write_text("1")
listener = socket.create_server(("127.0.0.1", 8000), backlog=64)
if host == "no-ipv6":
    url = "http://localhost:8001/"
else:
    url = f"http://{host}:8000/"
    held = [socket.create_connection(("127.0.0.1", 8000)) for _ in range(10)]
sys.exit(subprocess.run([driver, *flags, url, "1", "1"], timeout=10).returncode)
"""


@pytest.mark.parametrize(
    ("host", "end", "cause"),
    [
        ("127.0.0.1", "client_limit", "out of ephemeral ports"),
        ("localhost", "client_limit", "out of ephemeral ports"),
        ("no-ipv6", "not_connected", "connection refused"),
    ],
)
def test_running_out_of_ports_is_told_from_a_refusal(way, host, end, cause):
    expect_failure(
        in_a_namespace(sys.executable, "-c", IN_A_NAMESPACE, DRIVER, host, *way), end, cause
    )
