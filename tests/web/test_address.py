import logging
import socket

import pytest

from htcondor_exporter.errors import InputError
from htcondor_exporter.web.address import parse_listen_address


def has_ipv6_loopback():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


@pytest.mark.parametrize(
    ("text", "host", "port"), [(":19618", "", 19618), ("[::1]:9", "::1", 9), ("mon-1.example:0", "mon-1.example", 0)]
)
def test_good_addresses(text, host, port):
    address = parse_listen_address(text)
    assert (address, str(address)) == ((host, port), text)


@pytest.mark.parametrize("text", ["", "19618", "host", "host:", ":65536", "::1:9", "[]:9", "http://host:9", ":-1"])
def test_bad_addresses(text):
    with pytest.raises(InputError, match=r"--web\.listen-address: .* write it like :19618"):
        parse_listen_address(text)


def test_every_interface(serve, caplog):
    caplog.set_level(logging.INFO)
    served = serve(":0")
    assert caplog.messages == [f"Listening on http://localhost:{served.port}/ (all interfaces)"]
    for host in ["127.0.0.1", "127.0.0.2"] + ["::1"] * has_ipv6_loopback():
        assert served.get(host=host).status == 200


def test_one_host(serve):
    served = serve("localhost:0")
    assert served.get().status == 200
    with pytest.raises(ConnectionRefusedError):
        served.get(host="127.0.0.2")


@pytest.mark.skipif(not has_ipv6_loopback(), reason="this host has no IPv6")
def test_ipv6(serve):
    assert serve("[::1]:0").get(host="::1").status == 200


def test_a_port_in_use_is_free_again_after_stop(serve):
    first = serve()
    address = f"127.0.0.1:{first.port}"
    first.get()
    with pytest.raises(InputError, match=f"cannot listen on {address}: address already in use$"):
        serve(address)
    first.run(first.server.stop())
    assert serve(address).get().status == 200
