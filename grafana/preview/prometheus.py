"""A real Prometheus that holds the stories, with no rules loaded. It needs the live tests' namespaces."""

import subprocess
from collections import defaultdict

from grafana.preview.stories import STEP, STORIES, pool_label
from tests.live.process import new_folder
from tests.live.services import Server


def _history(replays):
    """The stories as OpenMetrics, with the labels and the `up` that scraping adds."""
    families = defaultdict(list)
    for name, scrapes in replays.items():
        pool = f',pool="{pool_label(name)}"' if pool_label(name) else ""
        for moment, text, _ in scrapes:
            lines = [f"up {int(text is not None)}", *(line for line in (text or "").splitlines() if line[0] != "#")]
            for number in range(STORIES[name].exporters):
                target = f'job="htcondor",instance="monitor{number + 1}.demo.invalid:19618"{pool}'
                for line in lines:
                    series, value = line.rsplit(" ", 1)
                    metric, _, labels = series.partition("{")
                    labels = f"{target},{labels}" if labels else f"{target}}}"
                    families[metric].append(f"{metric}{{{labels} {value} {moment:.0f}\n")
    return "".join(line for lines in families.values() for line in lines) + "# EOF\n"


def start_prometheus(release, replays):
    folder = new_folder("prometheus")
    (folder / "history").write_text(_history(replays))
    (folder / "prometheus.yml").write_text("")
    backfill = [release.program("promtool"), "tsdb", "create-blocks-from", "openmetrics", "history", "data"]
    subprocess.run(backfill, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    flags = [
        "--config.file=prometheus.yml",
        "--storage.tsdb.path=data",
        f"--query.lookback-delta={STEP - 1}s",  # a backfill has no staleness markers to end a series
    ]
    return Server(folder, [release.program("prometheus"), *flags]).start()
