"""The dashboards. Each is a module with `build`; `verdicts` turns the exporter's findings into words and colours."""

import json

from grafana.builders import daemons, health, machine, wall


def generate() -> dict[str, str]:
    """Each file's name and text."""
    boards = [module.build().finish() for module in (wall, health, machine, daemons)]
    return {f"{board['uid']}.json": json.dumps(board, indent=2) + "\n" for board in boards}
