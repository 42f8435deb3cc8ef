import base64
import json
import os
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from htcondor_exporter.cli import main
from htcondor_exporter.errors import InputError
from htcondor_exporter.sources import token as module
from htcondor_exporter.sources.token import hold, make_token_folder, read_token


def jwt(payload, key="POOL"):
    parts = (base64.urlsafe_b64encode(json.dumps(part).encode()).decode() for part in ({"kid": key}, payload))
    return ".".join(part.rstrip("=") for part in parts) + ".c2VjcmV0"


GOOD = jwt({"sub": "exporter@pool.test"})


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "token").write_bytes(text.encode(encoding))
        return read_token(tmp_path / "token")

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", [GOOD, f"{GOOD}\n", f"# for monitoring\r\n\r\n  {GOOD} \r\n"])
def test_a_file_as_people_save_it(read, text, encoding):
    token = read(text, encoding)
    assert token.text == f"{GOOD}\n" and token.trouble() is None and GOOD not in repr(token)


def test_a_file_has_expired_once_its_last_token_has(read):
    old, new = jwt({"exp": 86400}), jwt({"exp": time.time() + 3600})
    assert "expired on 1970-01-02 00:00 UTC" in read(f"{jwt({'exp': -1e30})}\n{old}").trouble()
    assert read(f"{old}\n{new}").trouble() is read(f"{old}\n{GOOD}").trouble() is None


def test_htcondor_is_offered_the_longest_lived_token_first(read):
    old, new = jwt({"exp": 100}), jwt({"exp": 200})
    assert read(f"{old}\n{GOOD}\n{new}").text == f"{GOOD}\n{new}\n{old}\n"


def test_each_issuer_and_signing_key_needs_a_valid_token_of_its_own(read):
    assert read(f"{GOOD}\n{jwt({'exp': 100}, 'other')}\n{jwt({'exp': 200}, 'other')}").expires == 200
    assert read(f"{GOOD}\n{jwt({'exp': 100, 'iss': 'other'})}").expires == 100


@pytest.mark.parametrize(("days", "warns"), [(6.9, True), (7.1, False)])
def test_the_config_check_warns_of_a_token_that_expires_soon(read, days, warns, capsys):
    token = read(jwt({"exp": time.time() + days * 86400}))
    assert main(["--pool", "cm.test", "--token.file", str(token.path), "--config.check"]) == 0
    assert (f"Warning: the token in {token.path} expires on" in capsys.readouterr().err) == warns


@pytest.mark.parametrize("line", ["c2VjcmV0", "a.b.c2VjcmV0", f"Bearer {GOOD}", jwt([]), jwt({"exp": "soon"})])
def test_a_bad_line_is_named_and_never_quoted(read, line):
    with pytest.raises(InputError, match="token:2: not an IDTOKEN") as raised:
        read(f"{GOOD}\n{line}")
    assert "c2VjcmV0" not in str(raised.value)


def test_an_empty_file(read):
    with pytest.raises(InputError, match="holds no token"):
        read("# nothing yet\n")


@given(st.one_of(st.none(), st.integers(), st.floats(), st.text(), st.lists(st.integers())))
def test_any_expiry_is_read_or_refused(tmp_path_factory, expiry):
    file = tmp_path_factory.getbasetemp() / "any-token"
    file.write_text(jwt({"exp": expiry}))
    try:
        trouble = read_token(file).trouble()
    except InputError as error:
        assert "not an IDTOKEN" in str(error)
    else:
        assert (trouble is not None) == (float(expiry) <= time.time())


def test_the_folder_shows_the_token_only_to_the_process_that_holds_it(read):
    with make_token_folder() as folder:
        (link,) = Path(folder).iterdir()
        assert link.is_symlink() and not link.exists()
        hold(read(GOOD))
        try:
            assert link.read_text() == f"{GOOD}\n" and link.stat().st_mode & 0o777 == 0o600
        finally:
            os.close(module._DESCRIPTOR)
