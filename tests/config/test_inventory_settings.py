from pathlib import Path

import pytest

from htcondor_exporter import strict_yaml
from htcondor_exporter.config.inventory import InventorySettings
from htcondor_exporter.errors import InputError


def test_names_hold_no_secret_and_tell_sources_apart():
    url = "https://me:hunter2@prom.example:9090/p"
    names = [
        InventorySettings(url).name,
        InventorySettings(url + "?key=hunter2&site=a").name,
        InventorySettings(url + "?key=hunter2&site=b#hunter2").name,
        InventorySettings(url, query="up\n== 1").name,
        InventorySettings(url, query="up").name,
        InventorySettings(url, groups=("gpu",)).name,
    ]
    assert names[0] == "https://prom.example:9090/p"
    assert len(set(names)) == len(names)
    assert all(name.isprintable() and "hunter2" not in name for name in names)


def test_only_files_are_relative_to_a_folder():
    assert InventorySettings("hosts").relative_to(Path("/etc")).source == "/etc/hosts"
    assert InventorySettings("http://x/hosts").relative_to(Path("/etc")).source == "http://x/hosts"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("source: ''", "must name a file or a URL"),
        ("source: ftp://x/y", "http:// or https://"),
        ("source: http://me:hunter2/x@y/", "not a valid URL"),
        ("{source: prom:9090, query: up}", "`query` needs"),
        ("{source: 'http://x', timeout: 0s}", "above zero"),
    ],
)
def test_bad_settings(tmp_path, text, cause):
    (tmp_path / "c.yml").write_text(text)
    with pytest.raises(InputError, match=cause) as error:
        strict_yaml.load(tmp_path / "c.yml", InventorySettings)
    assert "hunter2" not in str(error.value)
