import pytest

from htcondor_exporter.config.inventory import InventorySettings
from htcondor_exporter.sources.inventory import load_hosts


@pytest.fixture(scope="session")
def load(tmp_path_factory):
    """Load a text from a file whose name gives no hint of the format."""
    path = tmp_path_factory.mktemp("inventory") / "machines"

    def load(text, allow_empty=False, **settings):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        hosts = load_hosts(InventorySettings(str(path), **settings), allow_empty=allow_empty)
        return sorted(hosts, key=lambda host: host.name)

    return load
