import gc
import time

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.live.drill", "tests.live.services", "tests.live.watching")

# Replays make millions of small objects with no cycles, and the default threshold has them searched again and again.
gc.set_threshold(50_000)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def in_berlin():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()
