"""Run Python in namespaces of its own, with the harness: `python -m tests.live.isolated (SCRIPT | -m MODULE) ARGS`."""

import os
import sys
from pathlib import Path

from tests.live.install import Unavailable, check_isolation, install
from tests.live.namespace import run_isolated


def main(arguments):
    if not arguments:
        return __doc__
    try:
        install()
        check_isolation()
    except Unavailable as reason:
        return f"cannot run a live pool: {reason}"
    checkout = str(Path(__file__).parents[2])
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [checkout, os.environ.get("PYTHONPATH")]))
    return run_isolated(lambda: os.execv(sys.executable, [sys.executable, *arguments]))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
