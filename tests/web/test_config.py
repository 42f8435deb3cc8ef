import ssl
from datetime import datetime

import pytest
import trustme
from cryptography.hazmat.primitives import serialization

from htcondor_exporter.errors import InputError
from htcondor_exporter.web.server import load_web_config
from tests.web.serving import ask

TLS = "tls_server_config:\n  cert_file: cert.pem\n  key_file: key.pem\n"
VERIFY = TLS + "  client_auth_type: RequireAndVerifyClientCert\n  client_ca_file: ca.pem\n"


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("tls_server_config:\n  cert_file: cert.pem\n", "web.yml:1: .*key_file"),
        ("tls_server_config:\n  cert_file:\n  key_file:\n", "cert_file"),
        ("tls_server_config:\ncert_file: cert.pem\n", "web.yml:2: unknown key `cert_file`"),
        (TLS.replace("key.pem", "gone.pem"), "gone.pem: cannot be read: No such file"),
        (TLS.replace("cert.pem", "ca.pem"), "ca.pem: is not a certificate for the key .*key.pem: key values mismatch"),
        (TLS.replace("cert.pem", "web.yml"), "both must be pem files"),
        (TLS + "  cipher_suites: [x]\n", "web.yml:4: .*`cipher_suites` is not implemented"),
        ("rate_limit: {burst: 1}\n", "web.yml:1: .*`rate_limit` is not implemented"),
        (TLS + "  min_version: TLS10\n", "use TLS12 or TLS13"),
        (TLS + "  min_version: TLS13\n  max_version: TLS12\n", "is above"),
        (TLS + "  client_auth_type: RequireAnyClientCert\n", "cannot be 'RequireAnyClientCert'"),
        (TLS + "  client_auth_type: RequireAndVerifyClientCert\n", "needs `client_ca_file`"),
        (TLS + "  client_ca_file: ca.pem\n", "has no effect"),
        (TLS + "  client_allowed_sans: [a]\n", "`client_allowed_sans` needs"),
        (VERIFY + "  client_allowed_sans: []\n", "would let nobody in"),
        (VERIFY.replace("ca.pem", "key.pem"), "key.pem: holds no PEM certificate"),
        ("basic_auth_users:\n  alice: hunter2\n", "'alice' needs a bcrypt hash"),
        ("basic_auth_users:\n  alice:\n", "'alice' needs a bcrypt hash"),
        ("http_server_config: {http2: true}\n", "`http2` is not implemented"),
        ("http_server_config: {headers: {Content-Length: 1}}\n", "'Content-Length' cannot be set"),
        ('http_server_config: {headers: {X-Frame-Options: "a\\nb"}}\n', "one line"),
    ],
)
def test_a_bad_config_stops_the_start(serve, site, text, error):
    with pytest.raises(InputError, match=error) as raised:
        serve(config=site.write(text))
    assert "hunter2" not in str(raised.value)


def test_a_key_with_a_passphrase_is_refused_without_asking(site):
    key = serialization.load_pem_private_key((site.folder / "key.pem").read_bytes(), None)
    locked = serialization.BestAvailableEncryption(b"secret")
    pem = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, locked)
    site.write(pem.decode(), "key.pem")
    with pytest.raises(InputError, match="passphrase"):
        load_web_config(site.write(TLS))


def test_headers(serve, site):
    text = "http_server_config:\n  http2: false\n  headers:\n    content-security-policy: sandbox\n"
    response = serve(config=site.write(text)).get()
    assert response.headers.get_all("Content-Security-Policy") == ["sandbox"]


def test_tls_only(serve, site):
    served = serve(config=site.write(TLS))
    assert served.server.url.startswith("https://")
    assert served.get(tls=site.trust()).body == b"up 1\n"
    with pytest.raises(ConnectionError):
        served.get()


def test_versions(serve, site):
    served = serve(config=site.write(TLS + "  max_version: TLS12\n"))
    client = served.client(site.trust())
    ask(client)
    assert client.sock.version() == "TLSv1.2"
    site.write(TLS + "  min_version: TLS13\n")
    old = site.trust()
    old.maximum_version = ssl.TLSVersion.TLSv1_2
    with pytest.raises((ssl.SSLError, ConnectionError)):
        served.get(tls=old)
    assert served.get(tls=site.trust()).status == 200


def test_client_certificates(serve, site):
    served = serve(config=site.write(VERIFY + "  client_allowed_sans: [prometheus.example, '::1']\n"))
    for name, status in ("prometheus.example", 200), ("::1", 200), ("other.example", 403):
        assert served.get(tls=site.trust(site.authority.issue_cert(name))).status == status
    for certificate in None, trustme.CA().issue_cert("prometheus.example"):
        with pytest.raises((ssl.SSLError, ConnectionError)):
            served.get(tls=site.trust(certificate))


def test_optional_client_certificates(serve, site):
    served = serve(config=site.write(VERIFY.replace("RequireAndVerifyClientCert", "VerifyClientCertIfGiven")))
    assert served.get(tls=site.trust()).status == 200
    with pytest.raises((ssl.SSLError, ConnectionError)):
        served.get(tls=site.trust(trustme.CA().issue_cert("stranger.example")))


def test_a_renewed_certificate_is_served_once_it_is_whole(serve, site, caplog):
    served = serve(config=site.write(TLS))
    old = site.trust()
    site.write("half written", "cert.pem")
    assert [served.get(tls=old).status for _ in range(2)] == [200, 200]
    assert len(caplog.messages) == 1
    assert caplog.messages[0].startswith("Keeping the previous web config")
    site.issue()
    assert served.get(tls=site.trust()).status == 200


@pytest.mark.parametrize("text", ["", "tls_server_config: [", TLS, None])
def test_protection_outlasts_a_broken_emptied_or_deleted_config(serve, site, text):
    path = site.write(VERIFY)
    served = serve(config=path)
    path.unlink() if text is None else site.write(text)
    for tls in None, site.trust():
        with pytest.raises((ssl.SSLError, ConnectionError)):
            served.get(tls=tls)
    assert served.get(tls=site.trust(site.authority.issue_cert("a.example"))).status == 200


def test_turning_tls_on_also_ends_plain_connections(serve, site):
    served = serve(config=site.write(""))
    plain = served.client()
    assert ask(plain).status == 200
    site.write(TLS)
    assert ask(plain).status == 400
    assert served.get(tls=site.trust()).status == 200


@pytest.mark.parametrize("text", [TLS, VERIFY + "  max_version: TLS12\n"])
@pytest.mark.parametrize(("year", "words"), [(2001, "has expired"), (2201, "is not valid yet")])
def test_a_certificate_outside_its_dates_is_logged(serve, site, caplog, text, year, words):
    certificate = site.authority.issue_cert(
        "127.0.0.1", not_before=datetime(year, 1, 1), not_after=datetime(year, 2, 1)
    )
    site.write(certificate.cert_chain_pems[0].bytes().decode(), "cert.pem")
    site.write(certificate.private_key_pem.bytes().decode(), "key.pem")
    serve(config=site.write(text))
    assert caplog.messages[0] == f"{site.folder}/cert.pem: the certificate {words}, so clients will refuse it"
