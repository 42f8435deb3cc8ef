import classad2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from htcondor_exporter.model.counts import HoldMessages
from htcondor_exporter.sources import holds
from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.hold_messages import kind_of


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        (
            "Transfer input files failure at access point apollo while sending files to execution point slot1_2@wn4."
            " Details: reading from file /home/alice/in.17: (errno 2) No such file or directory",
            "Transfer input files failure at access point <name> while sending files to execution point <name>"
            " Details: reading from file <path>: (errno N) No such file or directory",
        ),
        (
            "Error from slot1@wn4: Failed to execute '/my program' with arguments a secret: (errno=2: 'No such file')",
            "Error from <name>: Failed to execute <path>: (errno N) No such file",
        ),
        ("via condor_hold (by user bob)", "via <name> (by user <name>)"),
        ("Job has gone over its limit of 2048MB. Peak: 2,100.5", "Job has gone over its limit of N. Peak: N,N"),
        ("Can't reach <192.0.2.1:9618> or https://x.org/a?token=s", "Can't reach <name> or <path>"),
        ("SYSTEM_PERIODIC_HOLD of Alice, for alices-group", "SYSTEM_PERIODIC_HOLD of <name>, for <name>"),
        ("{value}\n\x1b[31m C:\\data", "<name> <name> <path>"),
        ("", ""),
    ],
)
def test_only_plain_words_are_kept(message, kind):
    assert kind_of(message, "alice") == kind


def test_a_short_name_is_taken_out_only_as_a_whole_word():
    assert kind_of("Failed for ed and ed's jobs", "ed") == "Failed for <name> and <name> jobs"


def test_a_long_message_keeps_its_cause():
    kind = kind_of("Transfer " + "failed " * 100 + "for lack of space", "alice")
    assert len(kind) < 250 and kind.startswith("Transfer") and kind.endswith("lack of space")


@given(
    st.lists(st.sampled_from(["alice", "ALICE", "/", "@", "7", " ", "'", "(", ".", "x", "-", "\n", "é"])).map("".join)
)
def test_no_kind_holds_the_owner_a_number_or_a_path(message):
    kind = kind_of(message, "alice").lower()
    assert not any(part in kind for part in ("alice", "/", "@", "7", "\n"))


@pytest.mark.parametrize("backlog", [0, holds.SAMPLE])
def test_the_kinds_are_those_of_the_recent_holds_however_many_old_ones_there_are(backlog):
    def held(entered, owner, message):
        fields = {"EnteredCurrentStatus": entered, "Owner": owner, "HoldReason": message}
        return classad2.ClassAd({"JobStatus": 5, "HoldReasonCode": 13, **fields})

    queue = [held(0, "carol", "Long ago")] * backlog
    queue += [held(101, owner, f"Cannot read /home/{owner}/in") for owner in ("alice", "alice", "bob")]

    def sample(constraint, attributes):
        is_wanted = classad2.ExprTree(constraint)
        wanted = [job for job in queue if is_wanted.eval(job) is True]
        return [Ad(classad2.ClassAd({name: job[name] for name in attributes})) for job in wanted[: holds.SAMPLE]]

    counted = holds.count_holds(sample, lambda constraint: len(sample(constraint, ())), 100)
    assert counted.failure_messages == HoldMessages(3, 2, (("Cannot read <path>", 3),))
