import gc
import ssl

import pytest
import trustme

from htcondor_exporter.web import config
from tests.web.serving import Served


@pytest.fixture
def serve(caplog, monkeypatch):
    """Starts servers. Whatever a test's clients do, no traceback may reach the log."""
    monkeypatch.setattr(config, "_RETRY_SECONDS", 0)
    started = []

    def start(*args, **kwargs):
        served = Served(*args, **kwargs)
        started.append(served)
        served.run(served.server.start())
        return served

    yield start
    while started:
        started.pop().close()
    gc.collect(1)  # a failed task is logged only when it is collected
    assert not [record for record in caplog.get_records("call") + caplog.records if record.exc_info]


class Site:
    """A folder with a web config, a server certificate and the authority that signed it."""

    def __init__(self, folder):
        self.folder = folder
        self.issue()

    def issue(self):
        self.authority = trustme.CA()
        certificate = self.authority.issue_cert("127.0.0.1")
        self.write(self.authority.cert_pem.bytes().decode(), "ca.pem")
        self.write(certificate.cert_chain_pems[0].bytes().decode(), "cert.pem")
        self.write(certificate.private_key_pem.bytes().decode(), "key.pem")

    def write(self, text, name="web.yml"):
        (self.folder / "new").write_text(text)
        return (self.folder / "new").replace(self.folder / name)

    def trust(self, client_certificate=None):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self.authority.configure_trust(context)
        if client_certificate:
            client_certificate.configure_cert(context)
        return context


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)
