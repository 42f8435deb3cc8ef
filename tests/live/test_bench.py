"""The benchmark must keep working. Its times mean nothing at this size, so only its counts are checked."""

from bench.scenarios import Size, compare


def test_the_benchmark_sees_the_pool_that_it_stages(sandbox, release):
    exact = [figure for figure in compare(release, Size(slots=320, rounds=1)) if figure.exactly is not None]
    assert len(exact) >= 8
    assert [str(figure) for figure in exact if figure.missed] == []
