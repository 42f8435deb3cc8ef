"""One scale for the daemons' timers, the jobs' lengths and the exporter's durations. Counts and shares stay."""

from dataclasses import dataclass

# HTCondor's defaults, in seconds. Timeouts for an answer are left out, since the host does not answer any faster.
DAEMON_TIMERS = {
    "ALIVE_INTERVAL": 300,
    "CLAIM_WORKLIFE": 1200,
    "CLASSAD_LIFETIME": 900,
    "COLLECTOR_UPDATE_INTERVAL": 900,
    "DAGMAN_USER_LOG_SCAN_INTERVAL": 5,
    "JOB_DEFAULT_LEASE_DURATION": 2400,
    "KEEP_DATA_CLAIM_IDLE": 300,
    "MASTER_UPDATE_INTERVAL": 300,
    "MachineMaxVacateTime": 600,
    "NEGOTIATOR_CYCLE_DELAY": 20,
    "NEGOTIATOR_INTERVAL": 60,
    "NEGOTIATOR_UPDATE_INTERVAL": 300,
    "PERIODIC_EXPR_INTERVAL": 60,
    "POLLING_INTERVAL": 5,
    "PRIORITY_HALFLIFE": 86400,
    "SCHEDD_INTERVAL": 300,
    "SHADOW_QUEUE_UPDATE_INTERVAL": 900,
    "STARTER_UPDATE_INTERVAL": 300,
    "STATISTICS_WINDOW_QUANTUM": 240,
    "STATISTICS_WINDOW_SECONDS": 1200,
    "UNUSED_CLAIM_TIMEOUT": 600,
    "UPDATE_INTERVAL": 300,
}
_LEAST_POLL_SECONDS = 2  # a poll must fit in it on a busy host
# The exporter's thresholds that cannot shrink with the rest, and the least that each may be.
_LEAST_THRESHOLDS = {
    "activation_stall": 20,  # the shadow's timeout, which is not shortened
    "clock_skew": 120,  # no length of time, but the error of a clock
    "quick_exit": 3,  # HTCondor counts whole seconds, and starting a job takes about one
}


@dataclass(frozen=True)
class Clock:
    speed_up: int = 60

    def seconds(self, real_seconds):
        """Whole seconds, and at least one, as HTCondor's timers need."""
        return max(1, round(real_seconds / self.speed_up))

    def minutes(self, real_minutes):
        return self.seconds(60 * real_minutes)

    def run_time(self, real_minutes):
        """For `sleep`, which takes fractions."""
        return f"{60 * real_minutes / self.speed_up:.3g}"

    def daemon_timers(self):
        return {name: self.seconds(default) for name, default in DAEMON_TIMERS.items()}

    def exporter_timers(self):
        interval = max(_LEAST_POLL_SECONDS, self.minutes(1))
        return {
            "poll": {"interval": f"{interval}s", "timeout": f"{950 * interval}ms", "full_read": f"{self.minutes(15)}s"},
            "waiting": {"interval": f"{self.minutes(5)}s"},
            "alerts": {"speed_up": self.speed_up},
        }

    def thresholds(self, defaults):
        """From the seconds of an exporter's default thresholds, by their names."""
        return {name: max(self.seconds(default), _LEAST_THRESHOLDS.get(name, 0)) for name, default in defaults.items()}
