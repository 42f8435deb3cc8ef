"""A real server on loopback, in a thread of its own, and plain clients for it."""

import asyncio
import base64
import contextlib
import http.client
import socket
import threading
import time
from urllib.parse import urlsplit

from htcondor_exporter.config import Config
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.render.packed_report import pack
from htcondor_exporter.render.report import report_on
from htcondor_exporter.web.server import WebServer
from htcondor_exporter.web.snapshot import Body, Snapshot

DEADLINE = 30


def snapshot(text=b"up 1\n", ready=True):
    return Snapshot(
        text=Body.of(text),
        openmetrics=Body.of(text + b"# EOF\n"),
        report=pack(report_on(Pool(0), Config())),
        report_json=Body.of(b'{"findings": []}'),
        page=Body.of(b"<h1>Pool</h1>"),
        ready=ready,
    )


async def _no_reload():
    raise AssertionError("nothing may reload here")


class Served:
    def __init__(self, address="127.0.0.1:0", config=None, reload=_no_reload, draw=asyncio.to_thread):
        self.server = WebServer(
            snapshot(), listen_address=address, web_config_file=config, draw=draw, reload=reload, reload_enabled=False
        )
        self._clients = contextlib.ExitStack()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(DEADLINE)

    def close(self):
        self.run(self.server.stop())
        self._clients.close()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    @property
    def port(self):
        return urlsplit(self.server.url).port

    def connect(self, send=b"", source="127.0.0.1"):
        client = socket.create_connection(("127.0.0.1", self.port), DEADLINE, (source, 0))
        client.sendall(send)
        return self._clients.enter_context(client)

    def client(self, tls=None, host="127.0.0.1"):
        if tls:
            client = http.client.HTTPSConnection(host, self.port, timeout=DEADLINE, context=tls)
        else:
            client = http.client.HTTPConnection(host, self.port, timeout=DEADLINE)
        return self._clients.enter_context(contextlib.closing(client))

    def get(self, path="/metrics", headers=None, method="GET", **client):
        with contextlib.closing(self.client(**client)) as connection:
            return ask(connection, path, headers, method)


def ask(connection, path="/metrics", headers=None, method="GET"):
    connection.request(method, path, headers=headers or {})
    response = connection.getresponse()
    response.body = response.read()
    return response


def basic(user, password):
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()}


def read_until_closed(client):
    received = bytearray()
    with contextlib.suppress(ConnectionResetError):
        while chunk := client.recv(1 << 20):
            received += chunk
    return bytes(received)


def wait_until(condition):
    give_up = time.monotonic() + DEADLINE
    while not condition():
        assert time.monotonic() < give_up, "it never came true"
        time.sleep(0.01)
