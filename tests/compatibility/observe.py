"""What users can see of the installed product, from outside, as sorted lines.

At a release, record it for all later ones: `python -m tests.compatibility.observe tests/compatibility/VERSION`.
"""

import io
import json
import re
import socket
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, redirect_stdout, suppress
from pathlib import Path

import requests
from prometheus_client.parser import text_string_to_metric_families

import htcondor_exporter
from htcondor_exporter import cli
from tests.live.waiting import eventually

PROGRAM = (sys.executable, "-m", "htcondor_exporter")
COMMANDS = (
    *("", "serve", "check", "why", "report", "rules", "dashboards", "roster list", "roster forget", "roster accept"),
    *("maintenance add", "maintenance list", "maintenance end"),
)
MACHINE = "node042.demo.invalid"
ROUTES = (
    *("GET /", "GET /?q=node", "GET /metrics", "HEAD /metrics", "GET /api/findings", "GET /-/healthy", "GET /-/ready"),
    *("GET /runbooks", "GET /runbooks/", "GET /runbooks/HTCondorMachineMissing", "POST /-/reload"),
    *("GET /machines", "GET /machines/", f"GET /machines/{MACHINE}", "GET /machines/node042", "GET /machines/nonesuch"),
    *("GET /machines/?status=missing&sort=-since&page=1", "GET /api/machines", "GET /api/machines?format=names"),
    *("GET /refresh.js", "GET /api/machines?status=nonesuch"),
)
# Each narrows the list of machines. A parameter that is not known would be ignored, and give them all.
FILTERS = (
    *("q=node04", "status=missing", "cause=startd_hung", "alive=true", "severity=warning", "state=nonesuch"),
    *("alert=HTCondorMachineMissing", "group=nonesuch", "trait=nonesuch"),
)
ALL_FAMILIES = ("--collector.users", "--collector.accounting-groups")
ROSTER = Path(__file__).parents[1] / "store/roster-format-1.sql"


def output_of(*words):
    done = subprocess.run([*PROGRAM, *map(str, words)], capture_output=True, text=True)
    assert done.stdout, done.stderr
    return done.stdout


def flags():
    """Each flag of each command, and each of its choices."""
    for command in COMMANDS:
        with redirect_stdout(io.StringIO()) as printed, suppress(SystemExit):
            cli.main([*command.split(), "--help"])
        usage = printed.getvalue()
        for flag, choices in re.findall(r"(?:^  |^  -\S+, )(--[\w.-]+)(?: \{([\w,]+)\})?", usage, re.MULTILINE):
            yield from (f"{command or '(default)'} {flag} {choice}".strip() for choice in ["", *choices.split(",")])
        yield from (f"{command or '(default)'} {flag}" for flag in re.findall(r", (--no-[\w.-]+)", usage))


def declared_series():
    """From the generated reference, which also has those that the demo never shows."""
    reference = (Path(htcondor_exporter.__file__).parents[2] / "docs/metrics.md").read_text()
    for name, kind, labels in re.findall(r"^\| `(htcondor_\w+)` \| (\w+) \|([^|]*)\|", reference, re.MULTILINE):
        yield f"{name}{{{','.join(sorted(re.findall(r'[a-z_]+', labels)))}}} {kind}"
    yield from (f"{name}{{}} gauge" for name in re.findall(r"\| `(htcondor_threshold_\w+)` \|", reference))


def series_in(text):
    for family in text_string_to_metric_families(text):
        yield from (f"{sample.name}{{{','.join(sorted(sample.labels))}}} {family.type}" for sample in family.samples)


def fields_in(value, path):
    """Such as `check.findings[].alert str`."""
    if value is not None:
        yield f"{path} {'number' if type(value) in (int, float) else type(value).__name__}"
    if isinstance(value, dict):
        for key, field in value.items():
            yield from fields_in(field, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from fields_in(item, f"{path}[]")


def fields_of_commands(folder):
    stored = ("--state.dir", folder)
    output_of("maintenance", "add", "gpu1.test", "--for=1h", "--reason=a new disk", *stored)
    for name, *words in (
        ("check", "check", "--demo"),
        ("why", "why", "3004.0", "--demo"),
        ("why", "why", MACHINE, "--demo"),
        ("report", "report", "--since=30d", "--demo"),  # longer than the demo's history, so some time is unwatched
        ("report", "report", MACHINE, "--demo"),
        ("roster", "roster", "list", *stored),
        ("maintenance", "maintenance", "list", *stored),
    ):
        yield from fields_in(json.loads(output_of(*words, "--format=json")), name)
    header = output_of("report", "--demo", "--format=csv").splitlines()[0]
    yield from (f"report csv column {place} {name}" for place, name in enumerate(header.split(","), 1))


def filters_that_work(url):
    everything = requests.get(f"{url}/api/machines?format=names").text
    for query in FILTERS:
        reply = requests.get(f"{url}/api/machines?format=names&{query}")
        if reply.ok and len(reply.text) < len(everything):
            yield f"GET /api/machines?{query} narrows the list"


def observe(folder):
    with closing(sqlite3.connect(folder / "roster-cm.test.sqlite")) as db:
        db.executescript(ROSTER.read_text())
    seen = {
        "flags": [*flags()],
        "declared-series": [*declared_series()],
        "series": [f"check {line}" for line in series_in(output_of("check", "--demo", "--format=prometheus"))],
        "fields": [*fields_of_commands(folder)],
        "routes": [],
    }
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        pool = f"127.0.0.1:{refusing.getsockname()[1]}"
        blind = output_of("check", "--pool", pool, "--format=json", "--state.dir", folder / "none")
        seen["fields"] += fields_in(json.loads(blind), "check")
    command = [*PROGRAM, "--demo", "--web.listen-address=127.0.0.1:0", "--web.enable-lifecycle", *ALL_FAMILIES]
    with (folder / "log").open("w") as log, subprocess.Popen(command, stderr=log) as exporter:
        try:
            url = eventually(lambda: re.search(r"(http://127[\d.:]+)/", (folder / "log").read_text()))[1]
            eventually(lambda: requests.get(f"{url}/-/ready").ok)
            seen["series"] += [f"serve {line}" for line in series_in(requests.get(f"{url}/metrics").text)]
            for path in ("/api/findings", "/api/machines"):
                seen["fields"] += fields_in(requests.get(url + path).json(), path)
            seen["routes"] += filters_that_work(url)
            for route in ROUTES:
                method, path = route.split()
                reply = requests.request(method, url + path, allow_redirects=False)
                seen["routes"].append(f"{route} {reply.status_code} {reply.headers['Content-Type']}")
        finally:
            exporter.terminate()
    return {part: sorted(set(lines)) for part, lines in seen.items()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part, lines in observe(Path(scratch)).items():
            Path(sys.argv[1], f"{part}.txt").write_text("".join(f"{line}\n" for line in lines))
