"""The warning before the exporter's token expires."""

import subprocess
import time

import pytest

from tests.live.install import NEW
from tests.live.pool import Pool
from tests.live.process import new_folder
from tests.live.services import EXPORTER, Exporter
from tests.live.waiting import eventually
from tests.live.watching import no_warm_up

DAY = 86400


def warnings(exporter):
    return exporter.metrics().select("htcondor_finding", alert="HTCondorTokenExpiring")


@pytest.mark.nightly
@pytest.mark.usefixtures("sandbox")
def test_it_warns_ahead_goes_on_after_the_expiry_and_ends_with_a_renewal():
    pool = Pool(NEW).start(negotiator=False, tokens=True)
    file = new_folder("secret") / "token"

    def lasting(seconds):
        return pool.run(
            "condor_token_create", "-identity", "exporter@pool.test", "-authz", "READ", "-lifetime", seconds
        )

    def install(text):
        file.with_name("new").write_text(text)
        file.with_name("new").rename(file)

    install(lasting(2 * DAY))
    check = [EXPORTER, "--pool", pool.hosts, "--token.file", file, "--config.check"]
    assert f"the token in {file} expires on" in subprocess.run(check, capture_output=True, text=True, check=True).stderr
    exporter = Exporter(pool, "--token.file", file, config=no_warm_up()).start()
    exporter.shows("htcondor_up", 1)
    [warning] = eventually(lambda: warnings(exporter))
    assert warning.value == pytest.approx(2 * DAY, abs=600)
    assert exporter.value("htcondor_token_expiry_timestamp_seconds") == pytest.approx(time.time() + 2 * DAY, abs=600)

    expired = pool.token(expired=True).read_text()
    install(expired)
    exporter.logs("denied", "expired on")
    exporter.after_polls(5)
    [warning] = warnings(exporter)
    assert "has expired" in warning.labels["text"]
    assert exporter.value("htcondor_up") == 0

    install(expired + lasting(30 * DAY))  # the new one is added, and the old one is left in the file
    exporter.shows("htcondor_up", 1)
    eventually(lambda: not warnings(exporter))
