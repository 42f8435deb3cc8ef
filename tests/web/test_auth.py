import queue
import threading

import bcrypt
import pytest

from htcondor_exporter.web import auth
from tests.web.serving import DEADLINE, basic


def users(**passwords):
    hashes = {user: bcrypt.hashpw(password.encode()[:72], bcrypt.gensalt(4)) for user, password in passwords.items()}
    return "basic_auth_users:\n" + "".join(f"  {user}: {hashed.decode()}\n" for user, hashed in hashes.items())


def request(user, password):
    return f"GET /metrics HTTP/1.0\r\nAuthorization: {basic(user, password)['Authorization']}\r\n\r\n".encode()


@pytest.fixture
def checks(monkeypatch):
    """Records the passwords that bcrypt is given, and holds each check back while `open` is clear."""
    real = auth._matches

    class Checks(queue.Queue):
        open = threading.Event()

        def __call__(self, password, hashed):
            self.put(password)
            self.open.wait(DEADLINE)
            return real(password, hashed)

    checks = Checks()
    checks.open.set()
    monkeypatch.setattr(auth, "_matches", checks)
    yield checks
    checks.open.set()


def test_only_the_right_password_passes(serve, site):
    served = serve(config=site.write(users(alice="pä:ss", bob="x" * 100).replace("$2b$", "$2y$")))
    assert served.get(headers=basic("alice", "pä:ss")).status == 200
    assert served.get(headers=basic("bob", "x" * 100)).status == 200
    wrong = [basic("alice", ""), basic("alice", "\0"), basic("bob", "pä:ss"), basic("eve", "pä:ss"), {}]
    wrong += [{"Authorization": value} for value in ("Basic", "Basic !", "Basic \xff", "Basic /zph", "Bearer x")]
    for headers in wrong:
        response = served.get(headers=headers)
        assert (response.status, response.headers["WWW-Authenticate"][:5]) == (401, "Basic"), headers
    assert {served.get(path).status for path in ("/", "/-/healthy", "/runbooks/", "/nowhere")} == {401}


def test_users_change_without_a_restart_but_never_vanish(serve, site):
    served = serve(config=site.write(users(alice="old", bob="b")))
    logins = [basic("alice", "old"), basic("bob", "b"), basic("alice", "new")]
    assert [served.get(headers=login).status for login in logins] == [200, 200, 401]
    site.write(users(alice="new"))
    assert [served.get(headers=login).status for login in logins] == [401, 401, 200]
    site.write("")
    assert served.get().status == 401


def test_an_unknown_user_costs_a_check_like_a_wrong_password_and_a_right_one_only_once(serve, site, checks):
    served = serve(config=site.write(users(alice="right")))
    logins = [basic("alice", "right"), basic("alice", "wrong"), basic("eve", "right")] * 2
    assert [served.get(headers=login).status for login in logins] == [200, 401, 401] * 2
    assert list(checks.queue) == [b"right", b"wrong", b"right", b"wrong", b"right"]


def test_many_wrong_passwords_hold_up_no_scrape(serve, site, checks):
    served = serve(config=site.write(users(alice="known", bob="first")))
    assert served.get(headers=basic("alice", "known")).status == 200
    checks.get()
    checks.open.clear()
    for _ in range(20):
        served.connect(request("alice", "wrong"), source="127.0.0.2")
    assert checks.get(timeout=DEADLINE) == b"wrong"
    newcomer = served.connect(request("bob", "first"))
    assert served.get(headers=basic("alice", "known")).status == 200  # while bcrypt stands still
    checks.open.set()
    assert checks.get(timeout=DEADLINE) == b"first"  # ahead of the other nineteen
    assert b" 200 " in newcomer.recv(100)
