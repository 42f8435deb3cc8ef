"""What a release has stored opens whole.

Each release's `state` folder was written by that release's own code, watching its demo pool until `WRITTEN`. The JSON
files beside it are what its commands then printed. Never record them again.
"""

import json
import shutil
import time
from pathlib import Path

import msgspec
import pytest

from htcondor_exporter import cli, clock, signals
from htcondor_exporter.state.advance import Memory
from htcondor_exporter.store.memory import FORMAT_VERSION, read_memory
from htcondor_exporter.store.serving import ServedRoster
from tests.compatibility import read_by_0_2_0

HERE = Path(__file__).parent
WRITTEN = 1_790_000_000.0
COMMANDS = {"roster": ["roster", "list"], "maintenance": ["maintenance", "list"], "report": ["report", "--since=3h"]}


@pytest.fixture
def serve(tmp_path, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: WRITTEN)
    monkeypatch.setattr(clock, "now", lambda: WRITTEN)

    def serve(version):
        shutil.copytree(HERE / version / "state", tmp_path, dirs_exist_ok=True)
        config = signals.Config(pool="cm1.demo.invalid,cm2.demo.invalid", state_dir=tmp_path)
        return ServedRoster(config, first_start=True), config

    return serve


def as_released(value, released):
    """Less the fields that have been added since."""
    if isinstance(released, dict):
        return {name: as_released(value[name], field) for name, field in released.items()}
    if isinstance(released, list):
        return [as_released(item, old) for item, old in zip(value, released, strict=True)]
    return pytest.approx(value) if isinstance(value, float) else value


@pytest.mark.parametrize("file", sorted(HERE.glob("*/*.json")), ids=lambda file: f"{file.parent.name} {file.stem}")
def test_the_commands_print_what_the_release_printed_before_and_after_a_save(serve, capsys, file):
    (store, config), released = serve(file.parent.name), json.loads(file.read_text())

    def printed():
        assert cli.main([*COMMANDS[file.stem], "--format=json", "--state.dir", str(config.state_dir)]) == 0
        return as_released(json.loads(capsys.readouterr().out), released)

    assert printed() == released
    assert store.save(store.memory, ())
    assert printed() == released


def test_the_findings_and_memories_of_0_2_0_are_taken_over_and_handed_back(serve):
    store, _ = serve("0.2.0")

    def as_0_2_0_reads_it():
        stored = msgspec.msgpack.decode(
            store.path.with_suffix(".findings").read_bytes(), type=read_by_0_2_0.FindingsFile
        )
        names = read_by_0_2_0.MEMORIES.keys() & {declared.name for declared in signals.MEMORIES}
        memories = {name: stored.remembered[name] for name in names}
        return stored.tracked, {
            name: msgspec.msgpack.decode(raw, type=read_by_0_2_0.MEMORIES[name]) for name, raw in memories.items()
        }

    tracked, memories = as_0_2_0_reads_it()
    assert len(tracked.findings) == 20
    assert memories.keys() >= {"outages", "wastage"}, "these hold counters, which must not start anew"

    assert store.save(store.memory, ())

    assert as_0_2_0_reads_it() == (tracked, memories)


def test_the_findings_say_their_format_and_a_newer_one_is_not_guessed_at(serve, caplog):
    store, _ = serve("0.2.0")
    memory, file = store.memory, store.path.with_suffix(".findings")
    store.save(memory, ())
    fields = msgspec.msgpack.decode(file.read_bytes(), type=dict[str, msgspec.Raw])
    assert msgspec.msgpack.decode(fields["format"]) == FORMAT_VERSION == 1

    file.write_bytes(msgspec.msgpack.encode(fields | {"format": 2}))

    assert not read_memory(store.path, Memory(), WRITTEN).tracked.findings
    assert "it has format 2, from a newer release" in caplog.text
