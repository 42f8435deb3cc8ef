"""Fixtures for real programs. A test that uses `sandbox` (or `pool`) runs in a fork, in namespaces of its own."""

import functools
import pickle
import signal
import tempfile
from collections import deque
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol

from tests.live.install import RELEASES, Unavailable, check_isolation, in_ci, install
from tests.live.namespace import require_namespace, run_isolated
from tests.live.pool import Pool
from tests.live.process import log_tails

TIME_LIMIT = 600
LIVE = Path(__file__).parent


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def release(request):
    """Runs the test once for each release; `release.program("promtool")` is a path."""
    if reason := _why_not(install):
        pytest.skip(reason)
    return request.param


@pytest.fixture
def sandbox():
    """Namespaces of the test's own, so that fixed ports are fine and nothing needs cleaning up."""
    if reason := _why_no_sandbox():
        pytest.skip(reason)
    require_namespace()


@pytest.fixture
def pool(sandbox, release):
    """A pool of each release, not yet started."""
    return Pool(release)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(LIVE):
            item.add_marker(pytest.mark.live)
        if item.path.is_relative_to(LIVE / "shipping"):
            item.add_marker(pytest.mark.nightly)
            item.add_marker(pytest.mark.lengthy)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_finish(session):
    """The longest live tests start first. A worker is dealt two tests at once, so a short one follows each."""
    waiting = deque(sorted((item for item in session.items if item.get_closest_marker("live")), key=_shortness))
    others = [item for item in session.items if not item.get_closest_marker("live")]
    dealt = [waiting.pop() if turn % 2 else waiting.popleft() for turn in range(len(waiting))]
    session.items[:] = dealt + others


def _shortness(item):
    signs_of_length = (*map(item.get_closest_marker, ("soak", "lengthy")), "sandbox" in item.fixturenames)
    return [not sign for sign in signs_of_length]


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _no_skipping_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and _is_sandboxed(item):
        report.sections += [(f"end of {name}", tail) for name, tail in log_tails().items()]
    return _no_skipping_in_ci(report)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item, nextitem):
    if not _is_sandboxed(item):
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    for report in _run_in_sandbox(item):
        item.ihook.pytest_runtest_logreport(report=report)
    item.session._setupstate.teardown_exact(nextitem)  # What earlier tests set up in this process.
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def _run_in_sandbox(item):
    config = item.config
    config._tmp_path_factory.getbasetemp()  # Else each fork would make its own, and delete the older ones.
    with tempfile.TemporaryFile() as channel:

        def run():
            limit = 2 * TIME_LIMIT if item.get_closest_marker("soak") else TIME_LIMIT
            signal.signal(signal.SIGALRM, lambda *_: pytest.fail(f"still running after {limit} s"))
            signal.alarm(limit)
            # Naming the parent as next leaves the wider fixtures, which the fork only borrows, standing.
            reports = runtestprotocol(item, log=False, nextitem=item.parent)
            pickle.dump(
                [config.hook.pytest_report_to_serializable(config=config, report=report) for report in reports], channel
            )
            channel.flush()

        if code := run_isolated(run):
            return [pytest.TestReport(item.nodeid, item.location, {}, "failed", f"the sandbox ended: {code}", "call")]
        channel.seek(0)
        return [config.hook.pytest_report_from_serializable(config=config, data=data) for data in pickle.load(channel)]


def _no_skipping_in_ci(report):
    if report.skipped and in_ci() and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"a live test may not be skipped in CI. {report.longrepr[2]}"
    return report


def _is_sandboxed(item):
    return "sandbox" in getattr(item, "fixturenames", ()) and not _why_no_sandbox()


def _why_no_sandbox():
    return _why_not(install) or _why_not(check_isolation)


@functools.cache
def _why_not(step):
    try:
        step()
    except Unavailable as reason:
        return f"LIVE TESTS CANNOT RUN: {reason}"
    return None
