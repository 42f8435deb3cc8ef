import asyncio
import gc
import select
import subprocess
import sys
import tracemalloc
import urllib.request
from contextlib import ExitStack
from http.client import IncompleteRead
from socket import SHUT_WR, create_connection
from urllib.parse import urlsplit

import psutil
import pytest

from htcondor_exporter.web import listener
from tests.web.serving import DEADLINE, ask, read_until_closed, snapshot, wait_until

TLS = "tls_server_config: {cert_file: cert.pem, key_file: key.pem}\n"
REQUEST = b"GET /metrics HTTP/1.1\r\nHost: x\r\n\r\n"
HALF_A_HANDSHAKE = b"\x16\x03\x01\x02\x00\x01"
LARGE = 16_000_000  # more than the kernel buffers


@pytest.fixture(scope="module")
def large_snapshot():
    large = snapshot(bytes(LARGE))
    assert len(large.text.plain) == LARGE  # unpacked once, for all clients
    return large


def open_on_server(served):
    return [each for each in psutil.Process().net_connections() if each.laddr.port == served.port and each.raddr]


@pytest.mark.parametrize(("tls", "sent"), [(False, b""), (False, REQUEST[:-2]), (True, b""), (True, HALF_A_HANDSHAKE)])
def test_a_silent_client_blocks_nobody_and_is_dropped(serve, site, monkeypatch, tls, sent):
    served = serve(config=site.write(TLS * tls))
    served.connect(sent)
    assert served.get(tls=tls and site.trust()).status == 200
    monkeypatch.setattr(listener, "FIRST_REQUEST_SECONDS", 0.05)
    assert read_until_closed(served.connect(sent)) == b""


def test_dripping_does_not_extend_the_deadline(serve, monkeypatch):
    monkeypatch.setattr(listener, "FIRST_REQUEST_SECONDS", 0.1)
    client = serve().connect(REQUEST[:-2] + b"Slow: ")
    with pytest.raises(ConnectionError):
        wait_until(lambda: client.sendall(b"x"))


@pytest.mark.parametrize("tls", [False, True])
def test_a_client_that_never_reads_pins_little_and_is_dropped(serve, site, monkeypatch, large_snapshot, tls):
    served = serve(config=site.write(TLS * tls))
    served.server.snapshot = large_snapshot
    monkeypatch.setattr(listener, "NEXT_REQUEST_SECONDS", 0.5)
    client = served.client(tls and site.trust())
    tracemalloc.start()
    try:
        client.request("GET", "/metrics")
        under_way = client.getresponse()
        wait_until(lambda: not open_on_server(served))
        assert tracemalloc.get_traced_memory()[1] < LARGE / 4
    finally:
        tracemalloc.stop()
    with under_way, pytest.raises((OSError, IncompleteRead)):
        under_way.read()


def test_failed_handshakes_leave_nothing_for_the_garbage_collector(serve, site):
    served = serve(config=site.write(TLS))
    gc.disable()
    tracemalloc.start()
    try:
        for sent in [b"", HALF_A_HANDSHAKE, REQUEST] * 20:
            client = served.connect(sent)
            client.shutdown(SHUT_WR)
            read_until_closed(client)
        assert tracemalloc.get_traced_memory()[0] < 3_000_000  # each buffer is 256 kB
    finally:
        tracemalloc.stop()
        gc.enable()


def test_a_crowd_pushes_out_its_own(serve, monkeypatch, large_snapshot):
    monkeypatch.setattr(listener, "MAX_CONNECTIONS", 8)
    served = serve()
    served.server.snapshot = large_snapshot
    scraper = served.client()
    scraper.request("GET", "/metrics")
    under_way = scraper.getresponse()
    for _ in range(30):
        served.connect()
        assert select.select([served.connect(REQUEST, source="127.0.0.2")], [], [], DEADLINE)[0]
    wait_until(lambda: len(open_on_server(served)) <= 8)
    assert served.get("/-/healthy").status == 200
    assert len(under_way.read()) == LARGE
    assert ask(scraper, "/-/healthy").status == 200


SERVER_WITH_FEW_DESCRIPTORS = """
import os, resource, sys
from tests.web.serving import Served
resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
served = Served()
served.run(served.server.start())
taken = [os.dup(0) for _ in range(int(sys.argv[1]))]
print(served.server.url, flush=True)
sys.stdin.read()
served.close()
"""


@pytest.mark.parametrize("taken", [0, 52])
def test_more_silent_clients_than_descriptors(taken, pytestconfig):
    command = [sys.executable, "-c", SERVER_WITH_FEW_DESCRIPTORS, str(taken)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, cwd=pytestconfig.rootpath, **pipes) as server, ExitStack() as clients:
        url = server.stdout.readline().strip()
        for _ in range(150):
            clients.enter_context(create_connection(("127.0.0.1", urlsplit(url).port)))
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url + "metrics", None, DEADLINE) as got:
            assert got.read() == b"up 1\n"
        assert server.communicate(timeout=DEADLINE) == ("", "")


@pytest.mark.parametrize("tls", [False, True])
def test_stop_waits_for_no_client(serve, site, large_snapshot, tls):
    async def other_tasks():
        return asyncio.all_tasks() - {asyncio.current_task()}

    served = serve(config=site.write(TLS * tls))
    served.server.snapshot = large_snapshot
    served.connect()
    ask(served.client(tls and site.trust()), "/-/healthy")
    stalled = served.client(tls and site.trust())
    stalled.request("GET", "/metrics")
    under_way = stalled.getresponse()
    served.run(served.server.stop())
    assert not open_on_server(served)
    assert not served.run(other_tasks())
    under_way.close()
