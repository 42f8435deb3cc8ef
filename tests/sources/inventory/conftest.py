import pytest

from htcondor_exporter.config.inventory import InventorySettings
from htcondor_exporter.sources.inventory import load_inventory


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Read a text from a file whose name gives no hint of the format."""
    folder = tmp_path_factory.mktemp("inventory")

    def read(text, known="", traits=(), name="machines", **settings):
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_inventory(InventorySettings(str(folder / name), **settings), traits, known.split())

    return read


@pytest.fixture(scope="session")
def load(read):
    return lambda *args, **settings: sorted(read(*args, **settings).hosts, key=lambda host: host.name)
