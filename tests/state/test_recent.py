import pytest

from htcondor_exporter.model.answers import SourceId
from htcondor_exporter.model.pool import Pool, Source
from htcondor_exporter.model.schedd import EndedRuns, Queue, Run
from htcondor_exporter.sources.kinds import HISTORY, SCHEDD
from htcondor_exporter.state.recent import slide_windows


@pytest.mark.parametrize(("schedd_started", "outcome"), [(900, "start_failed"), (990, "evicted"), (1005, "evicted")])
def test_a_run_from_before_a_schedds_restart_is_not_guessed_to_have_failed(schedd_started, outcome):
    sources = {
        SourceId(SCHEDD, "ap"): Source(True, body=Queue(run=schedd_started + 3600, offset=3600)),
        SourceId(HISTORY, "ap"): Source(
            True, body=EndedRuns("queue", (Run(1, 0, 1, "slot1@a", 1000, 20, "never_ran"),))
        ),
    }
    (run,) = slide_windows(Pool(0), Pool(1010, sources), 900)["ap"].runs
    assert run.outcome == outcome
