import functools
import shutil
import subprocess
import sys

import pytest

from tests.live.install import Unavailable, check_isolation, install


@pytest.fixture
def run(pytestconfig):
    """Runs a program in the checkout and returns what it printed. Skips where the program is lacking."""

    def run(program, *words, **options):
        if not shutil.which(program):
            pytest.skip(f"LIVE TESTS CANNOT RUN: {program} is not installed")
        options = {"cwd": pytestconfig.rootpath, "timeout": 900} | options
        done = subprocess.run([program, *map(str, words)], capture_output=True, text=True, **options)
        assert done.returncode == 0, f"{program} {words}: {done.stdout[-3000:]}{done.stderr[-3000:]}"
        return done.stdout

    return run


@pytest.fixture
def isolated(run):
    """Installing needs the network and daemons need namespaces, so the second half of a test is a script."""
    try:
        install()
        check_isolation()
    except Unavailable as reason:
        pytest.skip(f"LIVE TESTS CANNOT RUN: {reason}")
    return functools.partial(run, sys.executable, "-m", "tests.live.isolated")


@pytest.fixture
def trial(isolated):
    return functools.partial(isolated, "-m", "tests.live.shipping.trial")
