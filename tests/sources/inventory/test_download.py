import contextlib
import gzip
import itertools
import json
import socket
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
import trustme

from htcondor_exporter.config.inventory import InventorySettings
from htcondor_exporter.durations import Duration
from htcondor_exporter.errors import InputError
from htcondor_exporter.model.inventory import Host
from htcondor_exporter.sources.inventory import load_inventory

SECRET = "s3cret-Value"


@pytest.fixture
def serve(monkeypatch):
    """Start a server with one answer, whose body may be endless. Gives its URL and the requests that it gets."""
    monkeypatch.setenv("no_proxy", "*")
    servers = []

    def serve(body, status=200, headers=None, tls=None):
        seen = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                seen.append(self)
                self.send_response_only(status)
                for header in (headers or {}).items():
                    self.send_header(*header)
                self.end_headers()
                with contextlib.suppress(OSError):
                    self.wfile.writelines([body] if isinstance(body, bytes) else body)

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        servers.append(server)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        return f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}", seen

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def token_file(tmp_path):
    (tmp_path / "token").write_text(SECRET + "\n")
    return tmp_path / "token"


def failure(url, **settings):
    with pytest.raises(InputError) as error:
        load_inventory(InventorySettings(url, **settings))
    assert SECRET.lower() not in str(error.value).lower()
    return str(error.value)


def answer(*series, **more):
    result = [{"metric": labels, "value": [1, "0"]} for labels in series]
    return json.dumps({"status": "success", "data": {"resultType": "vector", "result": result}, **more}).encode()


def test_compressed_http_sd(serve):
    url, _ = serve(gzip.compress(b'[{"targets": ["n1:9100"]}]'), headers={"Content-Encoding": "gzip"})
    assert list(load_inventory(InventorySettings(url)).hosts) == [Host("n1")]


def test_the_token_is_read_each_time_and_stays_with_its_server(serve, token_file):
    elsewhere, seen_elsewhere = serve(b"n1\n")
    url, seen = serve(itertools.repeat(b"x" * 1000), 302, {"Location": elsewhere})
    assert list(load_inventory(InventorySettings(url, token_file=token_file)).hosts) == [Host("n1")]
    token_file.write_text("renewed")
    load_inventory(InventorySettings(url, token_file=token_file))
    assert [request.headers["Authorization"] for request in seen] == [f"Bearer {SECRET}", "Bearer renewed"]
    assert [request.headers["Authorization"] for request in seen_elsewhere] == [None, None]


def test_errors_hold_no_credential(serve, token_file):
    url, _ = serve(f"bad credential {SECRET}".encode())
    assert "repeats a credential" in failure(url, token_file=token_file)
    assert "repeats a credential" in failure(url.replace("//", f"//me:{SECRET}@"))
    assert "repeats a credential" in failure(f"{url}/?key={SECRET}")
    token_file.write_text(f"{SECRET}\n{SECRET}")
    assert "must hold one token" in failure(url, token_file=token_file)


def test_refused_and_silent_servers(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        url = f"http://me:{SECRET}@127.0.0.1:{listener.getsockname()[1]}/?key={SECRET}"
        assert "Connection refused" in failure(url)
        listener.listen()
        assert "no whole answer within" in failure(url, timeout=Duration(0.1))


@pytest.mark.parametrize(
    ("body", "status", "headers", "cause"),
    [
        (b"n1\n", 401, {}, "HTTP 401 Unauthorized; check `token_file`"),
        (b"n1\n", 206, {}, "HTTP 206"),
        (b"<html>Sign in</html>", 200, {}, "login page"),
        (b"n1\n", 200, {"Content-Length": "9"}, "cut off"),
        (b"3\r\nn1\n\r\n", 200, {"Transfer-Encoding": "chunked"}, "cut off"),
        (b"", 200, {"Content-Length": "100000001"}, "limit of 100 MB"),
        (itertools.repeat(b"n1\n" * 100_000), 200, {}, "limit of 100 MB"),
        (itertools.repeat(gzip.compress(bytes(5_000_000))), 200, {"Content-Encoding": "gzip"}, "limit of 100 MB"),
        (b"", 302, {"Location": "/"}, "TooManyRedirects"),
    ],
)
def test_bad_answers(serve, body, status, headers, cause):
    assert cause in failure(serve(body, status, headers)[0], timeout=Duration(120))


def test_a_dripping_answer_times_out(serve):
    url, _ = serve(itertools.repeat(b"\n"))
    assert "no whole answer within" in failure(url, timeout=Duration(0.2))


def test_private_certificate_authority(serve, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    url, _ = serve(b"n1\n", headers={"Content-Length": "3"}, tls=context)
    assert "not trusted" in failure(url)
    assert "does not exist" in failure(url, ca_file=tmp_path / "ca.pem")
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    assert list(load_inventory(InventorySettings(url, ca_file=tmp_path / "ca.pem")).hosts) == [Host("n1")]


def test_query(serve):
    query = 'up{job=~"a&b|c+"}'
    url, seen = serve(answer({"instance": "N1:9100", "rack": "r7", "status": "200"}, {"instance": "https://n2/ping"}))
    hosts = list(load_inventory(InventorySettings(url + "/prom/?tenant=a", query=query, group_label="rack")).hosts)
    assert hosts == [Host("n1", group="r7"), Host("n2")]
    asked = urlsplit(seen[0].path)
    assert (asked.path, parse_qs(asked.query)) == ("/prom/api/v1/query", {"tenant": ["a"], "query": [query]})


def test_nobody_alive(serve):
    assert list(load_inventory(InventorySettings(serve(answer())[0], query="up == 1")).hosts) == []


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b'{"status": "error", "error": "parse error"}', 400, "the query failed: parse error"),
        (b'{"status": "success", "data": {"result": [1, "1"]}}', 200, "must give series"),
        (answer({"node": "n1"}), 200, "no label `instance`; set `label` to one of `node`"),
        (answer({"instance": "n1"}, warnings=["store down"]), 200, "may be incomplete: store down"),
        (b'["n1"]', 200, "not from Prometheus"),
        (b"", 200, "not from Prometheus"),
    ],
)
def test_bad_query_answers(serve, body, status, cause):
    assert cause in failure(serve(body, status, {"Content-Type": "application/json"})[0], query="up")
