"""Wait on conditions, never on the clock."""

import inspect
import os
import time

PATIENCE = int(os.environ.get("LIVE_PATIENCE", 120))


def eventually(check, what=None, *, timeout=PATIENCE, every=0.5):
    """Call `check` until it returns something true, and return that. A failed assertion in it means "not yet"."""
    deadline = time.monotonic() + timeout
    while True:
        failure = None
        try:
            if result := check():
                return result
        except AssertionError as error:
            result = failure = error
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {what or _describe(check)}; last got {result!r}") from failure
        time.sleep(every)


def eventually_passes(assertions):
    """Decorates a function of assertions, and calls it until they all pass."""
    eventually(lambda: assertions() or True, assertions.__name__)


def throughout(check, until, *, timeout=PATIENCE, every=0.5):
    """Assert that `check` stays true until `until` is, such as "nothing goes missing for five more polls"."""
    deadline = time.monotonic() + timeout
    while True:
        over = until()
        assert check(), f"stopped holding: {_describe(check)}"
        if over:
            return
        assert time.monotonic() < deadline, f"waited {timeout} s for {_describe(until)}"
        time.sleep(every)


def _describe(check):
    try:
        return f"`{inspect.getsource(check).strip()}`"
    except (OSError, TypeError):
        return repr(check)
