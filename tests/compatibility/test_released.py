"""All that a release offered still works. Never record a release's fixtures again: sites depend on what they hold."""

from argparse import Namespace
from pathlib import Path

import pytest

from htcondor_exporter.commands.flags import load_config
from tests.compatibility.observe import observe

HERE = Path(__file__).parent
# A new label may split a series, so each is named here. This one cannot: an exporter has one build.
GAINED = ("build_info{python_version,version}", "build_info{python_version,revision,version}")


def test_series_fields_flags_and_routes(tmp_path):
    seen = observe(tmp_path)
    promised = {file: set(file.read_text().replace(*GAINED).splitlines()) for file in HERE.glob("*/*.txt")}
    assert {file.stem for file, lines in promised.items() if lines} == seen.keys()

    gone = {file.relative_to(HERE): sorted(lines - set(seen[file.stem])) for file, lines in promised.items()}

    assert {file: lines for file, lines in gone.items() if lines} == {}


@pytest.mark.parametrize("file", sorted(HERE.glob("*/config.yml")), ids=lambda file: file.parent.name)
def test_every_config_key(file):
    arguments = Namespace(**{"config.file": file})
    assert load_config(arguments).collectors == ("cm1.example.org", "cm2.example.org:9619")
