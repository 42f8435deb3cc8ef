import json
import logging

import pytest

from htcondor_exporter.config.settings import Log
from htcondor_exporter.runtime.logs import set_up_logging

HOSTILE = 'a"\nlevel=INFO\x1b[2J\udcff'


@pytest.fixture
def written(capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging, "raiseExceptions", True)
    ours = logging.getLogger("htcondor_exporter")

    def written(settings):
        set_up_logging(settings)
        logging.getLogger("urllib3").debug("a URL with a password")
        ours.debug("%s", HOSTILE, exc_info=ValueError("one\ntwo"))
        return capsys.readouterr().err.splitlines()

    yield written
    ours.setLevel(logging.NOTSET)


def test_logfmt_keeps_foreign_text_and_tracebacks_on_one_line(written):
    (line,) = written(Log(level="debug"))
    assert line.isprintable() and ' level=DEBUG msg="a\\"' in line and 'traceback="ValueError' in line


def test_json_keeps_the_text_exactly(written):
    (line,) = written(Log(level="debug", format="json"))
    assert json.loads(line)["msg"] == HOSTILE


def test_the_level_is_heeded(written):
    assert written(Log()) == []
