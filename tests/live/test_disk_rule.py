"""The manual's node_exporter rule, under promtool."""

import re
from pathlib import Path

from tests.rules.promtool import firings, series

PAGE = Path(__file__).parents[2] / "docs/stalled-machines.md"
EXECUTE = "/var/lib/condor/execute"
# By host: its mount point, and the free bytes of 1,000 at each minute, in promtool's notation.
DISKS = {
    "full": (EXECUTE, "20x120"),
    "filling": (EXECUTE, "260-2x120"),
    "low-and-steady": (EXECUTE, "100x120"),
    "filling-with-room": (EXECUTE, "900-5x120"),
    "full-for-a-while": (EXECUTE, "800x30 10x20 800x68"),
    "another-disk": ("/home", "20x120"),
}


def test_it_fires_for_a_disk_that_stays_full_or_soon_will_be(release, tmp_path):
    (rules := tmp_path / "disks.yml").write_text(re.search(r"```yaml\n(.*?)```", PAGE.read_text(), re.DOTALL)[1])
    inputs = [
        {"series": series(f"node_filesystem_{name}_bytes", instance=host, mountpoint=mountpoint), "values": values}
        for host, (mountpoint, free) in DISKS.items()
        for name, values in (("avail", free), ("size", "1000x120"))
    ]
    fired = firings(release, tmp_path, inputs, 120, pack=rules)
    assert {firing.instance: firing.start / 60 for firing in fired} == {"full": 30, "filling": 86}
