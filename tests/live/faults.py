"""Real faults on real daemons. Each function returns once its fault is in place, and returns the cure to call."""

import signal

from tests.live.daemons import PORT
from tests.live.namespace import drop_packets
from tests.live.process import signal_all
from tests.live.waiting import eventually

# For `pool.start`. With AES, the first UDP update crashes a 25.14 collector.
UDP_UPDATES = {"UPDATE_COLLECTOR_WITH_TCP": False, "SEC_DEFAULT_CRYPTO_METHODS": "BLOWFISH"}
# For `pool.start`. Default pools never enter Matched; a 25.14 startd crashes on a match notice by UDP.
MATCH_NOTICES = {"NEGOTIATOR_INFORM_STARTD": True, "MATCH_TIMEOUT": 3600, "WANT_UDP_COMMAND_SOCKET": False}


def lose_some_updates(startd):
    """Five updates in eleven are lost. Needs UDP_UPDATES."""
    _require(startd, UDP_UPDATES)
    # On loopback an ad is one datagram. With a prime period, no one slot's ads take all the losses.
    return drop_packets(f"ip saddr {startd.ip} udp dport {PORT} numgen inc mod 11 {{ 0, 1, 4, 5, 8 }}")


def lose_all_updates(startd):
    """The startd lives, and its ads age until CLASSAD_LIFETIME removes them. Needs UDP_UPDATES."""
    _require(startd, UDP_UPDATES)
    return drop_packets(f"ip saddr {startd.ip} udp dport {PORT}")


def hang(daemon):
    daemon.freeze()
    return daemon.thaw


def crash(daemon):
    daemon.kill()
    return daemon.start


def shut_down(daemon):
    """A clean goodbye. Its master, if any, stays up."""
    daemon.stop()
    return daemon.start


def cut_off(daemon):
    """No packet reaches or leaves its machine."""
    undo = [drop_packets(f"ip {side} {daemon.ip}") for side in ("saddr", "daddr")]
    return lambda: [step() for step in undo]


def stick_in_matched(startd, schedd, *, frozen=False):
    """A slot is matched, but the schedd's claim never arrives; with `frozen`, the startd then hangs.

    Needs MATCH_NOTICES. The cure is a restart.
    """
    _require(startd, MATCH_NOTICES)
    reconnect = drop_packets(f"ip saddr {schedd.ip} ip daddr {startd.ip}")
    schedd.submit(on=startd)
    eventually(lambda: startd.slots("Name", constraint='State == "Matched"'))
    if frozen:
        startd.freeze()

    def cure():
        schedd.remove_jobs()
        startd.kill()
        reconnect()
        startd.start()

    return cure


def duplicate_claims(startd, schedds):
    """One running job of each schedd on `slot1_1` of an idle, partitionable startd. Only the last holds the slot."""
    cpus = startd.slots("TotalSlotCpus")[0]["TotalSlotCpus"]
    stranded = []
    for number, schedd in enumerate(schedds):
        if number:
            # Frozen, the starter cannot tell its shadow that the startd is gone.
            family = startd.descendants()
            signal_all(family, signal.SIGSTOP)
            stranded += family
            startd.kill()
            startd.start()
        cluster = schedd.submit(on=startd, request_cpus=int(cpus))
        _wait_until_executing(startd, f"{schedd.name}#{cluster}.0#")

    def cure():
        for schedd in schedds:
            schedd.remove_jobs()
        signal_all(stranded, signal.SIGKILL)
        eventually(lambda: not any(schedd.running_jobs() for schedd in schedds))

    return cure


def hold_activations(startd, schedd, *, started, held):
    """So many jobs start, and then so many more claim a slot and count as running, while their shadows wait.

    Needs a `gated` schedd, and a startd with a free CPU for each job.
    """

    def slots_in(activity):
        return len(startd.slots("Name", constraint=f'State == "Claimed" && Activity == "{activity}"'))

    def submit(count, activity, condition):
        slots = slots_in(activity) + count
        cluster = schedd.submit(count, on=startd)
        eventually(lambda: len(schedd.jobs("ProcId", constraint=f"ClusterId == {cluster} && {condition}")) == count)
        eventually(lambda: slots_in(activity) >= slots)

    submit(started, "Busy", "JobCurrentStartExecutingDate > 0")
    schedd.shadow_gate.close()
    submit(held, "Idle", "JobStatus == 2")
    return schedd.shadow_gate.open


def time_out_held_activations(startd, schedd, held):
    """The startd freezes until the shadows of `hold_activations` have given up on it. It needs no cure."""
    timeouts = schedd.activation_timeouts() + held
    startd.freeze()
    schedd.shadow_gate.open()
    eventually(lambda: schedd.activation_timeouts() >= timeouts)
    startd.thaw()


def time_out_activations(startd, schedd, jobs=4):
    """One burst in which all activations but the first time out. It needs a `gated` schedd, and no cure."""
    hold_activations(startd, schedd, started=1, held=jobs - 1)
    time_out_held_activations(startd, schedd, held=jobs - 1)


def black_hole(startd):
    """The startd accepts jobs, and none can start: its execute folder is read-only."""
    execute = startd.folder / "execute"
    mode = execute.stat().st_mode
    execute.chmod(0o555)
    return lambda: execute.chmod(mode)


def _wait_until_executing(startd, job_id_prefix):
    def holds_the_slot():
        busy = startd.slots("GlobalJobId", constraint='Activity == "Busy"')
        return any(slot.get("GlobalJobId", "").startswith(job_id_prefix) for slot in busy)

    eventually(holds_the_slot)
    eventually(lambda: startd.named("sleep"))


def _require(daemon, settings):
    config = (daemon.folder / "condor_config").read_text()
    assert all(f"\n{key} = " in config for key in settings), f"this fault needs {daemon} started with {settings}"
