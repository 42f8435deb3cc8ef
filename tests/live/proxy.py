"""A proxy on loopback that makes a real daemon seem not to know some commands."""

import contextlib
import re
import select
import socket
import socketserver
import threading
from collections import Counter

from tests.live.namespace import require_namespace

# A client begins each connection with an ad in plain text, which names the command that it is about to send.
_COMMAND = re.compile(rb"(?<![A-Za-z])Command = ([0-9]+)\0")


class Proxy(socketserver.ThreadingTCPServer):
    """It hangs up on the commands in `unknown`, never answers those in `ignored`, and passes on all others."""

    daemon_threads = True

    def __init__(self, daemon_host, unknown=(), ignored=()):
        require_namespace()
        super().__init__(("127.0.0.1", 0), _Connection)
        ip, port = daemon_host.split(":")
        self.daemon_address = (ip, int(port))
        self.unknown, self.ignored = set(unknown), set(ignored)
        self.commands = Counter()  # how often each has been sent
        self.host = f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        with contextlib.suppress(OSError):
            greeting = b""
            while not (match := _COMMAND.search(greeting)):
                if not (data := self.request.recv(65536)):
                    return
                greeting += data
            command = int(match[1])
            self.server.commands[command] += 1
            if command in self.server.ignored:
                while self.request.recv(65536):
                    pass
            elif command not in self.server.unknown:
                with socket.create_connection(self.server.daemon_address) as daemon:
                    daemon.sendall(greeting)
                    _relay(self.request, daemon)


def _relay(client, daemon):
    other_end = {client: daemon, daemon: client}
    while True:
        for ready in select.select([client, daemon], [], [])[0]:
            if not (data := ready.recv(65536)):
                return
            other_end[ready].sendall(data)
