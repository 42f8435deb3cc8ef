import asyncio
import gzip
import logging
import subprocess
import sys
import threading

import pytest

from htcondor_exporter.errors import InputError
from htcondor_exporter.web import runbooks
from tests.web.serving import DEADLINE, ask, read_until_closed, snapshot


@pytest.mark.parametrize(
    ("path", "content_type", "body"),
    [
        ("/metrics", "text/plain; version=0.0.4; charset=utf-8", b"up 1\n"),
        ("/metrics?x=1", "text/plain; version=0.0.4; charset=utf-8", b"up 1\n"),
        ("/", "text/html; charset=utf-8", b"<h1>Pool</h1>"),
        ("/api/findings", "application/json", b'{"findings": []}'),
        ("/-/healthy", "text/plain; charset=utf-8", b"Healthy.\n"),
    ],
)
def test_route(serve, path, content_type, body):
    response = serve().get(path)
    assert (response.status, response.headers["Content-Type"], response.body) == (200, content_type, body)
    assert response.headers["X-Content-Type-Options"] == "nosniff"
    assert "default-src 'none'" in response.headers["Content-Security-Policy"]


def test_other_paths_and_methods(serve):
    served = serve()
    for path in ("/metric", "/metrics/x", "/-/", "/favicon.ico", "/runbooks/../cli.py", "/runbooks/..%2Ftext.py"):
        assert served.get(path).status == 404, path
    response = served.get(method="POST")
    assert (response.status, response.headers["Allow"]) == (405, "GET, HEAD")


def test_openmetrics_gzipped(serve):
    response = serve().get(headers={"Accept": "application/openmetrics-text", "Accept-Encoding": "gzip"})
    assert response.headers["Content-Type"] == "application/openmetrics-text; version=1.0.0; charset=utf-8"
    assert response.headers["Content-Encoding"] == "gzip"
    assert gzip.decompress(response.body) == b"up 1\n# EOF\n"


def test_head_and_large_bodies_share_a_connection(serve):
    served = serve()
    text = bytes(range(256)) * 4001
    served.server.snapshot = snapshot(text)
    client = served.client()
    head = ask(client, method="HEAD")
    first_socket = client.sock
    assert (head.status, head.headers["Content-Length"]) == (200, str(len(text)))
    assert ask(client).body == text
    assert client.sock is first_socket


def test_ready_follows_the_snapshot(serve):
    served = serve()
    assert served.get("/-/ready").status == 200
    served.server.snapshot = snapshot(ready=False)
    assert [served.get(path).status for path in ("/-/ready", "/-/healthy", "/metrics")] == [503, 200, 200]


def test_reload(serve):
    calls = []

    async def reload():
        calls.append(None)
        if len(calls) > 1:
            raise InputError("unknown key `x`", "config.yml", 3)

    served = serve(reload=reload)
    refused = served.get("/-/reload", method="POST")
    assert refused.status == 403
    assert b"--web.enable-lifecycle" in refused.body
    served.server.reload_enabled = True
    assert served.get("/-/reload").status == 405
    assert not calls
    assert served.get("/-/reload", method="POST").status == 200
    failed = served.get("/-/reload", method="POST")
    assert failed.status == 500
    assert b"config.yml:3: unknown key `x`" in failed.body


def test_a_reload_ends_although_its_client_hung_up(serve):
    began, go_on, ended = threading.Event(), threading.Event(), threading.Event()

    async def reload():
        began.set()
        await asyncio.to_thread(go_on.wait, DEADLINE)
        ended.set()

    served = serve(reload=reload)
    served.server.reload_enabled = True
    client = served.connect(b"POST /-/reload HTTP/1.1\r\nHost: x\r\n\r\n")
    assert began.wait(DEADLINE)
    client.close()
    served.get()
    go_on.set()
    assert ended.wait(DEADLINE)


def test_runbooks(serve, tmp_path, monkeypatch):
    monkeypatch.setattr(runbooks, "FOLDER", tmp_path)
    (tmp_path / "HTCondorOne.md").write_text("# One\n\n<script>x</script> [two](HTCondorTwo.md#the-cure)\n")
    (tmp_path / "HTCondorTwo.md").write_text("## The cure\n\n| a |\n|---|\n| b |\n")
    served = serve()
    one = served.get("/runbooks/htcondorone").body.decode()
    assert "&lt;script&gt;" in one
    assert '<a href="HTCondorTwo.md#the-cure">' in one
    two = served.get("/runbooks/HTCondorTwo.md").body.decode()
    assert '<h2 id="the-cure">' in two
    assert '<td data-heading="a">b</td>' in two
    index = served.get("/runbooks/").body.decode()
    assert '<a href="HTCondorOne">' in index
    assert 'href="/' not in index + one
    assert served.get("/runbooks").headers["Location"] == "runbooks/"
    assert served.get("/runbooks/HTCondorThree").status == 404


@pytest.mark.parametrize(
    "request_",
    [
        b"hello\r\n\r\n",
        b"\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03\r\n\r\n",
        b"GET /\xff%ff%00 HTTP/1.0\r\n\r\n",
        b"GET /runbooks/%ff%00 HTTP/1.0\r\n\r\n",
        b"GET http://[/ HTTP/1.0\r\n\r\n",
        b"GET http://x:port/ HTTP/1.0\r\n\r\n",
        b"GET http://xn--/x HTTP/1.0\r\n\r\n",
        b"OPTIONS * HTTP/1.0\r\n\r\n",
        b"CONNECT x:99999 HTTP/1.0\r\n\r\n",
        b"GET / HTTP/1.1\r\nHost: x\r\nContent-Length: -1\r\n\r\n",
        b"GET / HTTP/1.1\r\nHost: x\r\nLong: " + b"x" * 10_000 + b"\r\n\r\n",
        b"POST / HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n",
    ],
    ids=lambda request_: repr(request_[:30]),
)
def test_malformed_requests_are_refused_in_silence(serve, caplog, request_):
    served = serve()
    caplog.set_level(logging.INFO)
    assert read_until_closed(served.connect(request_))[9:10] == b"4"
    assert served.get().status == 200
    assert not caplog.records


def test_heavy_libraries_stay_unloaded():
    def loaded_by(module):
        code = f"import sys, htcondor_exporter.{module}; print(*sys.modules)"
        return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())

    assert not loaded_by("web.server") & {"jinja2", "markdown_it", "bcrypt", "classad2", "htcondor2"}
    assert "aiohttp" not in loaded_by("web.snapshot, htcondor_exporter.web.pages")


@pytest.mark.parametrize(
    ("path", "status", "root"),
    [
        ("/nothing", 404, "./"),
        ("/a/b/c", 404, "../../"),
        ("/runbooks/x", 404, "../"),
        ("/machines/?alive=x", 400, "../"),
    ],
)
def test_an_error_page_has_the_navigation(serve, path, status, root):
    response = serve().get(path)
    assert (response.status, response.headers.get_content_type()) == (status, "text/html")
    assert f'<a href="{root}history">' in response.body.decode()


@pytest.mark.parametrize("path", ["/api/machines?alive=x", "/api/nothing", "/-/nothing"])
def test_a_program_gets_its_error_in_one_line(serve, path):
    response = serve().get(path)
    assert (response.headers.get_content_type(), response.body.count(b"\n")) == ("text/plain", 1)
