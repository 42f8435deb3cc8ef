import argparse
import re
from pathlib import Path

import pytest

from htcondor_exporter.commands.flags import add_pool_flags, load_config
from htcondor_exporter.config.overview import Overview
from htcondor_exporter.errors import InputError


@pytest.fixture
def load(tmp_path):
    def load(text, *flags):
        (tmp_path / "config.yml").write_text(text)
        parser = argparse.ArgumentParser()
        add_pool_flags(parser)
        return load_config(parser.parse_args(["--config.file", str(tmp_path / "config.yml"), *flags]))

    return load


def test_a_flag_beats_the_file(load):
    config = load("overview: {users: true, holds: false}", "--no-collector.users", "--collector.accounting-groups")
    assert config.overview == Overview(holds=False, accounting_groups=True)


def test_the_manuals_examples_load(load):
    examples = re.findall(
        r"```yaml\n(.*?)```", (Path(__file__).parents[2] / "docs/custom-metrics.md").read_text(), re.DOTALL
    )
    assert sum(len(load(example).custom_metrics) for example in examples) == 3


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ("name: Free-Disk, ads: slot, value: Disk", "no name for a metric"),
        ("name: slot_count, ads: slot, value: 1", "histograms"),
        ("name: a_total, ads: slot, value: 1", "type: counter"),
        ("name: a, ads: slot, value: 1, type: counter", "type: counter"),
        ("name: a, ads: slot", "give a `value`"),
        ("name: a, ads: private, value: 1", "private"),
        ("name: a, ads: [job, any], value: 1", "cannot be combined"),
        ("name: a, ads: slot, value: 1 +", "not a ClassAd expression"),
        ("name: a, ads: slot, value: 1, scale: .nan", "finite"),
        ("name: a, ads: slot, value: 1, labels: {job: Name}", "`job` is taken"),
        ("name: a, ads: job, value: 1, labels: {schedd: Name}", "`schedd` is taken"),
        ("name: a, ads: slot, value: 1, labels: {__x: Name}", "no name for a metric or label"),
        ("name: a, ads: slot, attributes: '(?P<instance>.*)'", "`instance` is taken"),
        ("name: a, ads: slot, attributes: '('", "not a regular expression"),
        ("name: a, ads: job, attributes: '.*'", "hold secrets"),
        ("name: a, ads: slot, value: 1, labels: {c: MY.claimid}", "secret"),
        ("name: a, ads: job, value: size(Environment)", "secret"),
        ("name: a, ads: job, value: 1, constraint: 'Args == \"x\"'", "secret"),
        ("name: a, ads: schedd, value: 1, labels: {c: _condor_PrivX}", "secret"),
        ("name: a, ads: slot, value: 1, lables: {}", "did you mean `labels`"),
    ],
)
def test_a_bad_metric_is_refused_with_its_line(load, settings, complaint):
    with pytest.raises(InputError, match=rf"config\.yml\D+3\b.*{complaint}"):
        load(f"custom_metrics:\n- {{name: good, ads: slot, value: 1}}\n- {{{settings}}}\n")


def test_a_name_given_twice_is_refused_with_its_line(load):
    with pytest.raises(InputError, match=r"config\.yml\D+2\b.*'a' twice"):
        load(
            "pool: cm\ncustom_metrics: [{name: a, ads: any, value: 1},"
            " {name: a_total, ads: job, value: 1, type: counter}]"
        )
