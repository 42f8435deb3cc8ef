import argparse

import pytest

from htcondor_exporter.commands import serve
from htcondor_exporter.commands.flags import load_config
from htcondor_exporter.errors import InputError


@pytest.fixture
def load(tmp_path):
    def load(text, *flags, encoding="utf-8"):
        (tmp_path / "c.yml").write_bytes(text.encode(encoding))
        parser = argparse.ArgumentParser()
        serve.add_arguments(parser)
        return load_config(parser.parse_args(["--config.file", str(tmp_path / "c.yml"), *flags]))

    return load


def test_defaults(load):
    config = load("# nothing\nthresholds:\n  # ad_stale: 5m\n")
    assert (config.poll.interval, config.poll.deadline, config.thresholds.ad_stale) == (60, 45, 660)
    assert (config.web.listen_address, config.probes.enabled) == (":19618", True)


def test_a_flag_beats_the_file(load):
    text = "pool: old\ndemo: true\npoll: {interval: 5m}\nprobes: {enabled: true, at_once: 7}"
    config = load(text, "--pool", "a,b:9619", "--pool", "a", "--poll.interval", "1m30s", "--no-probe")
    assert (config.collectors, config.demo, config.poll.interval) == (("a", "b:9619"), False, 90)
    assert (config.probes.enabled, config.probes.at_once) == (False, 7)


def test_paths_are_taken_from_the_files_folder(load, tmp_path):
    config = load("token_file: token\ninventories: [hosts.txt, {source: more.csv}]")
    assert config.token_file == tmp_path / "token"
    assert [each.source for each in config.inventory_settings] == [f"{tmp_path}/hosts.txt", f"{tmp_path}/more.csv"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_a_file_saved_on_windows(load, encoding):
    text = "groups:\n  - name: café\nthresholds:\n  ad_stale: 35m\n"
    assert load(text.replace("\n", "\r\n"), encoding=encoding) == load(text)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("thresholds:\n  matched: 1m\n  ad_stail: 5m", 3, "unknown key `ad_stail`; did you mean `ad_stale`?"),
        ("demo: true\ntreshold:\n", 2, "unknown key `treshold`"),
        ("thresholds:\n  ad_stale: 660", 2, "is not a duration"),
        ("thresholds:\n  ad_stale: 0s", 2, "must be above zero"),
        ("thresholds:\n  updates_lost: 10", 2, "<= 1.0; write 5% as 0.05"),
        ("thresholds:\n  updates_lost: 10%", 2, "5% as 0.05"),
        ("poll.interval: 30s", 1, "write `interval` indented under `poll:`"),
        ("interval: 30s", 1, "write `interval` indented under `poll:`"),
        ("maintenance: node017", 1, "write a list"),
        ("maintenance: [node[017-032]]", 1, "put a name with a range in quotes"),
        ("demo: true\npoll:\n  interval: 10s\n  timeout: 10s", 2, "below the poll interval"),
        ("pool: a\npool: b", 2, "given twice"),
        ("demo: true\npool: 'http://cm'", 2, "HOST or HOST:PORT"),
        ("demo: true\ngroups:\n  - name: a\n  - name: a", 2, "twice"),
        ("groups:\n  - name: a\n  - name: b\n    machines: ['n[9-']", 4, "groups[1].machines[0]"),
        ("expressions:\n  group: Rack\n  healthy: 'a =='", 3, "not a ClassAd expression"),
        ("expressions:\n  healthy: 'a; b = 1'", 2, "not a ClassAd expression"),
        ("poll:\n\tinterval: 1m", 2, "not valid YAML"),
        ("- a list", 1, "Expected `object`"),
        ("false", 1, "Expected `object`"),
    ],
)
def test_errors_name_the_file_line_and_cause(load, text, line, cause):
    with pytest.raises(InputError) as error:
        load(text)
    assert f"c.yml:{line}: " in str(error.value)
    assert cause in str(error.value)


def test_an_alias_bomb_is_refused(load):
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 12)]
    with pytest.raises(InputError, match="limit of 500,000 values"):
        load("\n".join(["l0: &l0 x", *levels]))


def test_patterns(load):
    config = load("schedds: {include: ['AP[1-3]', 'grid-*'], exclude: ['*test*']}")
    names = ["ap2.example.org", "condor@ap3.example.org", "ap4", "grid-a", "grid-test", "xap1"]
    assert [name for name in names if config.schedds.wants(name)] == [*names[:2], "grid-a"]
