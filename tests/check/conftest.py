import json
from typing import NamedTuple

import pytest

from htcondor_exporter import cli
from htcondor_exporter.commands import check as command
from tests.check.ads import long_form


class Done(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def alerts(self):
        return [
            (finding["alert"].removeprefix("HTCondor"), finding.get("machine")) for finding in self.json["findings"]
        ]


@pytest.fixture
def check(capsys, monkeypatch, tmp_path):
    """Runs the command. A list of ads among its words stands for a file that holds them."""
    monkeypatch.setattr(command, "set_up_logging", lambda settings: None)
    monkeypatch.chdir(tmp_path)

    def as_word(number, word):
        if not isinstance(word, list):
            return str(word)
        (tmp_path / f"dump{number}").write_text(long_form(word))
        return f"dump{number}"

    def run(*words):
        return Done(cli.main(["check", *(as_word(*each) for each in enumerate(words))]), *capsys.readouterr())

    return run
