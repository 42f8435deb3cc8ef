"""Fills in a dashboard's variables and runs its queries, as Grafana would."""

import json
import re
import tempfile
from pathlib import Path

import requests

from grafana.preview.prometheus import start_prometheus
from grafana.preview.stories import END, STEP, pool_label
from tests.live.namespace import run_isolated

DASHBOARDS = Path(__file__).parents[1] / "dashboards"
SINCE_SCRAPE = 20  # seconds from the last scrape to the dashboard's queries
MACHINE = "node042.demo.invalid"


def load_dashboards():
    return {path.stem: json.loads(path.read_text()) for path in sorted(DASHBOARDS.glob("*.json"))}


def interpolate(text, dashboard, **variables):
    job = next(variable["allValue"] for variable in dashboard["templating"]["list"] if variable["name"] == "job")
    values = {"job": job, "__range": "3h", "__rate_interval": f"{4 * STEP}s", **variables}
    return re.sub(r"\$([a-z_]+)", lambda found: values[found[1]], text)


def answer(url, dashboard, start, end, **variables):
    """A copy of the dashboard with Prometheus's `result` in each target, and with the time range and variables."""
    dashboard = json.loads(json.dumps(dashboard))
    with requests.Session() as session:
        for panel in dashboard["panels"]:
            panel["title"] = interpolate(panel["title"], dashboard, **variables).strip()
            for target in panel.get("targets", ()):
                when = {"time": end} if target["instant"] else {"start": start, "end": end, "step": STEP}
                route = "query" if target["instant"] else "query_range"
                query = interpolate(target["expr"], dashboard, **variables)
                reply = session.post(f"{url}/api/v1/{route}", {"query": query, **when}, timeout=120).json()
                if reply["status"] != "success" or reply.get("warnings"):
                    raise ValueError(f"{dashboard['uid']}, {panel['title']}: {reply.get('error') or reply['warnings']}")
                target["result"] = reply["data"]["result"]
    return dashboard | {"start": start, "end": end, "variables": variables}


def answer_stories(release, replays, dashboards, views):
    """Run the queries of each view on a Prometheus in its own namespaces.

    A view is a story, a key of `dashboards` and a machine.
    """
    start = min(scrapes[0].moment for scrapes in replays.values())
    with tempfile.TemporaryFile("w+") as channel:

        def ask():
            url = start_prometheus(release, replays).url
            answers = [
                answer(url, dashboards[uid], start, END + SINCE_SCRAPE, pool=pool_label(story), machine=machine)
                for story, uid, machine in views
            ]
            json.dump(answers, channel)
            channel.flush()

        if run_isolated(ask):
            raise RuntimeError("the dashboards' queries failed, as printed above")
        channel.seek(0)
        return dict(zip(views, json.load(channel), strict=True))
