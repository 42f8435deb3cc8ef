import pytest
from hypothesis import given
from hypothesis import strategies as st

from htcondor_exporter.sources.sinful import Address, parse_sinful

V4 = ("192.0.2.7", 9618)


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("<192.0.2.7:9618>", Address((V4,))),
        ("<ep-1.pool.test:9618?noUDP>", Address((("ep-1.pool.test", 9618),))),
        ("<[2001:db8::7]:9618>", Address((("2001:db8::7", 9618),))),
        (
            "<192.0.2.7:9618?addrs=192.0.2.7-9618+[2001-db8--7]-9618&alias=ep1&noUDP&sock=startd_10_70af>",
            Address((V4, ("2001:db8::7", 9618)), "startd_10_70af"),
        ),
        ("<192.0.2.7:9618?noUDP;sock=a%2db>", Address((V4,), "a-b")),
        ("<192.0.2.7:9618?CCBID=192.0.2.1:9618%3fsock%3dcollector#17>", Address((V4,), brokered=True)),
        (
            "<192.0.2.7:9618?PrivAddr=%3c10.0.0.7:9618%3fsock%3dx%3e&PrivNet=rack>",
            Address((V4,), private_network=True),
        ),
        ("<192.0.2.7:0?addrs=junk+192.0.2.7-9618>", Address((V4,))),
    ],
)
def test_addresses(text, address):
    assert parse_sinful(text) == address


@pytest.mark.parametrize(
    "text", [None, "", "<>", "192.0.2.7:9618", "<192.0.2.7>", "<192.0.2.7:65536>", "<a b:1>", "<a:1?sock=x%00y>"]
)
def test_what_is_not_an_address(text):
    assert parse_sinful(text) is None


@given(st.lists(st.sampled_from([*"<>?&[]:-+%=\n\udc80", "addrs=", "sock=", "9618", "a:1"])).map("".join))
def test_any_text_gives_usable_endpoints_or_nothing(text):
    address = parse_sinful(f"<{text}>")
    assert address is None or all(host.isascii() and 0 < port < 65536 for host, port in address.endpoints)


@given(st.ip_addresses(v=6), st.integers(1, 65535))
def test_any_ipv6_address_survives_the_hyphens(ip, port):
    text = f"<192.0.2.7:9618?addrs=[{str(ip).replace(':', '-')}]-{port}>"
    assert parse_sinful(text).endpoints == (V4, (str(ip), port))
