"""A mail relay on localhost:25 that keeps what it is given."""

import email
import email.policy
import socketserver
import threading

from tests.live.namespace import require_namespace


class Mailbox:
    def __init__(self):
        require_namespace()
        self.mails = mails = []

        class Relay(socketserver.StreamRequestHandler):
            def handle(self):
                self.wfile.write(b"220 ready\r\n")
                for line in self.rfile:
                    if line.startswith(b"DATA"):
                        self.wfile.write(b"354 go on\r\n")
                        text = b"".join(iter(self.rfile.readline, b".\r\n"))
                        mails.append(email.message_from_bytes(text, policy=email.policy.default))
                    self.wfile.write(b"221 bye\r\n" if line.startswith(b"QUIT") else b"250 ok\r\n")

        server = socketserver.ThreadingTCPServer(("127.0.0.1", 25), Relay)
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()

    def with_subject(self, subject):
        return [mail for mail in self.mails if mail["Subject"] == subject]
