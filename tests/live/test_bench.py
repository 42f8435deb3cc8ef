"""The benchmark must keep working. Its times mean nothing at this size, so only its counts are checked."""

import pytest

from bench.compare import compare
from bench.glideins import glideins
from bench.sick import sick
from bench.size import Size
from bench.static import static
from bench.usage import usage
from bench.waiting import waiting

pytestmark = pytest.mark.nightly


@pytest.mark.parametrize("scenario", [compare, waiting, static, glideins, sick, usage])
def test_the_benchmark_sees_the_pool_that_it_stages(sandbox, release, scenario):
    size = Size(slots=1600, rounds=2, turnovers=1)
    exact = [figure for figure in scenario(release, size) if figure.exactly is not None]
    assert exact
    assert [str(figure) for figure in exact if figure.missed] == []
