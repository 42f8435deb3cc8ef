"""`htcondor-exporter dashboards DIR`: write the Grafana dashboards, and a provisioning file that points at them."""

import argparse
import json
import re
from importlib import resources
from pathlib import Path, PurePosixPath

import yaml

from htcondor_exporter.errors import InputError
from htcondor_exporter.rules import DEFAULT_SELECTOR
from htcondor_exporter.text import printable

DEFAULT_JOB = DEFAULT_SELECTOR.removeprefix("job=~").strip('"')
PROVISIONING = "htcondor.yml"

_USUAL_PATH = "/var/lib/grafana/dashboards/htcondor"
_JOB = re.compile(r"[^\"\\$]{1,200}")  # it goes between quotes in every query, where Grafana expands `$`


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", help="made if need be; files of an earlier run are replaced")
    add("--job", default=DEFAULT_JOB, metavar="REGEX", help="the exporter's scrape jobs (%(default)s)")
    add("--path", metavar="DIR", help="where Grafana will find the folder, if elsewhere, as in a container")


def run(arguments: argparse.Namespace) -> int:
    if not arguments.folder:
        raise InputError("the folder's name is empty; use . for the current one")
    folder = Path(arguments.folder).absolute()
    path = str(folder) if arguments.path is None else arguments.path
    if not PurePosixPath(path).is_absolute():
        raise InputError(f"{path!r} is not an absolute path", "--path")
    if not path.isprintable():
        raise InputError(f"{path!r} has characters that a provisioning file cannot hold")
    files = _dashboards(_checked(arguments.job)) | {PROVISIONING: provisioning(path)}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            _replace(folder / name, text)
    except FileExistsError:
        raise InputError("is not a folder", folder) from None
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", error.filename2 or folder) from None
    print(f"Wrote {len(files) - 1} dashboards and {PROVISIONING} to {printable(str(folder))}.")
    print(f"Copy {PROVISIONING} to Grafana's provisioning/dashboards folder and restart Grafana, or import the JSON.")
    return 0


def provisioning(path: str = _USUAL_PATH) -> str:
    # Grafana expands environment variables here, and `$$` is its way to write a dollar sign.
    provider = {"name": "htcondor", "folder": "HTCondor", "type": "file", "options": {"path": path.replace("$", "$$")}}
    heading = "# For Grafana's provisioning/dashboards folder. `path` is where it finds the dashboards' JSON.\n"
    return heading + yaml.safe_dump({"apiVersion": 1, "providers": [provider]}, sort_keys=False)


def _checked(job: str) -> str:
    if not (_JOB.fullmatch(job) and job.isprintable()):
        raise InputError('must be 1 to 200 printable characters, without ", \\ or $; write a dot as [.]', "--job")
    try:
        re.compile(job)
    except re.error as error:
        raise InputError(f"{job!r} is not a regular expression: {error.msg}", "--job") from None
    return job


def _dashboards(job: str) -> dict[str, str]:
    files = {}
    for file in (resources.files("htcondor_exporter") / "dashboards").iterdir():
        dashboard = json.loads(file.read_bytes())
        next(variable for variable in dashboard["templating"]["list"] if variable["name"] == "job")["allValue"] = job
        files[file.name] = json.dumps(dashboard, indent=2) + "\n"
    return files


def _replace(file: Path, text: str) -> None:
    """Replaces the file in one step, since Grafana may be watching the folder."""
    draft = file.with_name(f".{file.name}.new")
    try:
        draft.write_text(text, encoding="utf-8")
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
