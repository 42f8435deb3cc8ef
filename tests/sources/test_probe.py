"""Probes of mock daemons on loopback. tests/live/test_probe.py has the real ones."""

import asyncio
import errno
import socket
import socketserver
import struct
import threading
import time

import pytest

from htcondor_exporter.model.probes import ProbeResult, ProbeTarget
from htcondor_exporter.sources import probe

SHORT, LONG = 2, 60  # For probes that must run out, and for those that must not.
STARTD, MASTER = "startd_10_70af", "master_10_70af"


def replies(connection):
    connection.sendall(b"\x01\x00\x00\x00\x08" + bytes(8))


def stays_silent(connection):
    connection.recv(1)


def hangs_up(connection):
    pass


def speaks_http(connection):
    connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")


class Host(socketserver.ThreadingTCPServer):
    """One port: a daemon that does `direct`, or a shared port daemon with these named sockets."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, direct=hangs_up, /, **sockets):
        super().__init__(("127.0.0.1", 0), None)
        self.direct, self.sockets = direct, {"self": replies, **sockets}
        self.port = self.server_address[1]
        self.messages = []

    def address(self, socket_name=None, extra=""):
        return f"<127.0.0.1:{self.port}?noUDP{f'&sock={socket_name}' if socket_name else ''}{extra}>"

    def finish_request(self, connection, _):
        first = self.read(connection)
        if first[:8] == struct.pack(">q", 75):
            self.read(connection)
            self.sockets.get(first[8:].split(b"\0")[0].decode(), hangs_up)(connection)
        else:
            self.direct(connection)

    def read(self, connection):
        _, length = struct.unpack(">BI", connection.recv(5, socket.MSG_WAITALL))
        self.messages.append(message := connection.recv(length, socket.MSG_WAITALL))
        return message


@pytest.fixture
def serve():
    hosts = []

    def start(*direct, **sockets):
        hosts.append(host := Host(*direct, **sockets))
        threading.Thread(target=host.serve_forever, args=[0.02], daemon=True).start()
        return host

    yield start
    for host in hosts:
        host.shutdown()
        host.server_close()


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """What each name resolves to, or a function to call instead. No look-up leaves the test."""
    known = {}

    def look_up(host, *_, **__):
        if host not in known:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        ip = known[host]() if callable(known[host]) else known[host]
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (ip, 0))]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    return known


@pytest.fixture
def no_network(monkeypatch):
    """Fails each connection with `error`, before any packet is sent, and records where it was to go."""

    async def connect(*where):
        connect.attempts.append(where)
        raise connect.error

    connect.attempts, connect.error = [], TimeoutError()
    monkeypatch.setattr(asyncio, "open_connection", connect)
    return connect


def ask(address=None, master=None, *, machine="ep1.pool.test", timeout=LONG):
    return probe.probe_all([ProbeTarget(machine, address, master)], timeout=timeout, concurrency=1)[0]


@pytest.mark.parametrize(
    ("behaviour", "timeout", "result"),
    [
        (replies, LONG, ProbeResult.ANSWERS),
        (stays_silent, SHORT, ProbeResult.SILENT),
        (hangs_up, LONG, ProbeResult.UNKNOWN),
        (speaks_http, LONG, ProbeResult.UNKNOWN),
    ],
)
def test_a_startd_on_its_own_port(serve, behaviour, timeout, result):
    assert ask(serve(behaviour).address(), timeout=timeout) == result


def test_a_closed_port(closed_port):
    assert ask(f"<127.0.0.1:{closed_port}>") == ProbeResult.REFUSED


@pytest.mark.parametrize(
    ("sockets", "timeout", "result"),
    [
        ({STARTD: replies}, LONG, ProbeResult.ANSWERS),
        ({STARTD: stays_silent, MASTER: replies}, SHORT, ProbeResult.SILENT),
        ({STARTD: stays_silent, "self": stays_silent}, SHORT, ProbeResult.UNKNOWN),
        ({MASTER: replies}, LONG, ProbeResult.REFUSED),
        ({MASTER: stays_silent}, SHORT, ProbeResult.REFUSED),
        ({"master_99_0001": replies, "startd_99_0001": replies}, LONG, ProbeResult.UNKNOWN),
    ],
    ids=["healthy", "hung", "shared port hung", "dead", "dead under a hung master", "all restarted"],
)
def test_a_startd_behind_shared_port(serve, sockets, timeout, result):
    assert ask(serve(**sockets).address(STARTD), timeout=timeout) == result


@pytest.mark.parametrize("old_name", [STARTD, None])
@pytest.mark.parametrize(("startd", "result"), [(replies, ProbeResult.ANSWERS), (hangs_up, ProbeResult.REFUSED)])
def test_a_newer_master_leads_to_its_startd(serve, old_name, startd, result):
    host = serve(master_99_0001=replies, startd_99_0001=startd)
    assert ask(old_name and host.address(old_name), host.address("master_99_0001")) == result


def test_a_socket_name_that_a_restart_may_change_is_not_called_down(serve):
    host = serve(**{"10_70af": replies})
    assert ask(host.address("10_70af_3"), host.address("10_70af")) == ProbeResult.UNKNOWN


def test_a_master_on_its_own_port_tells_only_of_the_host(serve, closed_port):
    assert ask(None, serve(replies).address()) == ProbeResult.UNKNOWN
    assert ask(None, f"<127.0.0.1:{closed_port}>") == ProbeResult.REFUSED


def test_a_startd_that_is_busy_until_its_neighbours_are_asked_still_answers(serve):
    asked = threading.Event()
    host = serve(**{STARTD: lambda connection: asked.wait(LONG) and replies(connection), MASTER: lambda _: asked.set()})
    assert ask(host.address(STARTD), timeout=2 * SHORT) == ProbeResult.ANSWERS


def test_a_healthy_startd_costs_one_handshake_that_does_nothing(serve):
    host = serve(**{STARTD: replies})
    ask(host.address(STARTD), host.address(MASTER))
    hand_over, handshake = host.messages
    assert STARTD.encode() in hand_over
    assert handshake.startswith(struct.pack(">q", 60010))
    assert b"Command = 60011\0" in handshake


def test_one_endpoint_that_answers_is_enough(serve, closed_port):
    address = f"<127.0.0.1:{closed_port}?addrs=127.0.0.1-{serve(replies).port}>"
    assert ask(address) == ProbeResult.ANSWERS


@pytest.mark.parametrize(
    "address",
    [
        "junk",
        "<192.0.2.7:9618?CCBID=192.0.2.1:9618#7>",
        "<0.0.0.0:9618>",
        "<[::ffff:0.0.0.0]:9618>",
        "<224.0.0.9:9618>",
        "<[fe80::7]:9618>",
        "<[:::]:9618>",
    ],
)
def test_unusable_addresses_are_not_tried(no_network, address):
    assert ask(address) == ProbeResult.UNKNOWN
    assert no_network.attempts == []


@pytest.mark.parametrize(
    ("address", "error", "result"),
    [
        ("<192.0.2.7:9618>", TimeoutError(), ProbeResult.UNREACHABLE),
        ("<192.0.2.7:9618>", OSError(errno.EHOSTUNREACH, ""), ProbeResult.UNREACHABLE),
        ("<192.0.2.7:9618>", OSError(errno.EMFILE, ""), ProbeResult.UNKNOWN),
        ("<192.0.2.7:9618?PrivNet=rack>", TimeoutError(), ProbeResult.UNKNOWN),
        ("<[2001:db8::7]:9618>", OSError(errno.ENETUNREACH, ""), ProbeResult.UNKNOWN),
        ("<192.0.2.7:9618?addrs=[2001-db8--7]-9618>", OSError(errno.ENETUNREACH, ""), ProbeResult.UNREACHABLE),
    ],
)
def test_trouble_on_our_side_is_not_held_against_the_host(no_network, address, error, result):
    no_network.error = error
    assert ask(address) == result


def test_a_host_that_never_joined_is_tried_on_the_usual_port(serve, closed_port, names, monkeypatch):
    names["ep1.pool.test"] = "127.0.0.1"
    for port, timeout, result in [
        (serve().port, LONG, ProbeResult.ANSWERS),
        (serve(self=stays_silent).port, SHORT, ProbeResult.UNKNOWN),
        (closed_port, LONG, ProbeResult.REFUSED),
    ]:
        monkeypatch.setattr(probe, "CONDOR_PORT", port)
        assert ask(timeout=timeout) == result


def test_names_that_do_not_resolve(names, no_network):
    def resolver_is_down():
        raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")

    names["ep1.pool.test"] = resolver_is_down
    assert ask(machine="ep1.pool.test") == ProbeResult.UNKNOWN
    assert ask(machine="typo.pool.test") == ProbeResult.NO_SUCH_HOST
    assert [ask(machine=odd) for odd in ("", "a\0b", "a b", "\udc80")] == [ProbeResult.UNKNOWN] * 4


def test_a_hanging_resolver_is_abandoned(names, no_network):
    release, returned = threading.Event(), []
    names["ep1.pool.test"] = lambda: returned.append(release.wait(LONG)) or "127.0.0.1"
    assert ask(timeout=0.2) == ProbeResult.UNKNOWN
    assert not returned
    release.set()


def test_results_keep_their_order_and_concurrency_is_bounded(serve, closed_port):
    inside, crowds = [], []

    def replies_slowly(connection):
        inside.append(connection)
        crowds.append(len(inside))
        time.sleep(0.02)
        inside.remove(connection)
        replies(connection)

    addresses = [serve(replies_slowly).address(), f"<127.0.0.1:{closed_port}>"] * 15
    results = probe.probe_all([ProbeTarget("ep", address, None) for address in addresses], timeout=LONG, concurrency=3)
    assert results == [ProbeResult.ANSWERS, ProbeResult.REFUSED] * 15
    assert max(crowds) <= 3
