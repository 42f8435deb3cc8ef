"""The exporter's own token, before it expires and the pool shuts the exporter out."""

from collections.abc import Iterator
from datetime import UTC, datetime

from htcondor_exporter.config import Config
from htcondor_exporter.config.thresholds import minutes
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.wording import VALUE, Facts, Wording
from htcondor_exporter.signals.shared.alert import Alert
from htcondor_exporter.signals.shared.declaring import Threshold
from htcondor_exporter.sources.kinds import TOKEN

EXPIRES = Metric("token_expiry_timestamp_seconds", "When the exporter's token expires; only if it has an expiry.")

TOKEN_EXPIRY = Threshold("token_expiry", minutes(7 * 24 * 60), "Warn this long before the exporter's token expires")

EXPIRING = Alert(
    name="HTCondorTokenExpiring",
    summary="The HTCondor exporter's token expires soon, or has expired.",
    tile="Token expiring",
    when="The exporter's token expires within `token_expiry`, or has expired",
    rank=91,
    unit="seconds",
    dashboard="htcondor-daemons",
    linger=0,
    needs_pool=False,
    is_hidden=lambda pool, config, finding: config.token_file is not None and not pool.answers(TOKEN),
)


class ExpiringToken(Facts, frozen=True):
    file: str
    expires: float
    has_expired: bool

    def wording(self) -> Wording:
        when = "has expired" if self.has_expired else f"expires in {VALUE}"
        moment = datetime.fromtimestamp(self.expires, UTC)
        return Wording(
            f"The exporter's token {when}",
            key_evidence=[f"the token in {self.file} is valid until {moment:%Y-%m-%d %H:%M} UTC"],
            steps=["Make a new READ token with condor_token_create, and put it in that file. No restart is needed."],
        )


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    for expires in _expiries(pool).values():
        yield EXPIRES(expires)


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    wall_clock = pool.now + pool.clock_step
    for file, expires in _expiries(pool).items():
        seconds_left = expires - wall_clock
        if seconds_left <= TOKEN_EXPIRY(config):
            yield EXPIRING(seconds_left, ExpiringToken(file, expires, has_expired=seconds_left <= 0))


def _expiries(pool: Pool) -> dict[str, float]:
    return {file: token.expires for file, token in pool.answers(TOKEN).items() if token.expires is not None}
