import classad2
import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from htcondor_exporter.model.schedd import Activations, Job
from htcondor_exporter.sources import job_ads
from htcondor_exporter.sources.ads import Ad, UnusableAd

SLOT = "slot1_1@ep1.test"
CLAIM = "<127.0.0.5:9618?addrs=127.0.0.5-9618&sock=startd>#1700000000#12#..."
JOB = {"ClusterId": 7, "ProcId": 0, "Owner": "someone", "NumShadowStarts": 2}
RUNNING = JOB | {"RemoteHost": SLOT, "PublicClaimId": CLAIM, "ShadowBday": 1000}
EPOCH = JOB | {"RemoteHost": SLOT, "ShadowBday": 1000, "EpochWriteDate": 1020}
IDLE = JOB | {"LastRemoteHost": SLOT, "JobStatus": 1, "JobCurrentStartDate": 1000, "EnteredCurrentStatus": 1020}
RAN, RAN_EARLIER = {"JobCurrentStartExecutingDate": 1001}, {"JobCurrentStartExecutingDate": 900}


def ad(attributes):
    return Ad(classad2.ClassAd(attributes))


def test_attempts_count_recycled_shadows_and_not_first_starts():
    own = ad(
        {"ShadowsStarted": 7, "ShadowsRecycled": 3, "JobsStarted": 4, "JobsNotStarted": 2, "RecentShadowsStarted": 1}
    )
    assert job_ads.read_activations(own) == Activations(10, 2)
    assert job_ads.read_activations(own, "Recent") == Activations(1, 0)


def test_a_running_job_is_put_on_our_timeline():
    assert job_ads.read_job(ad(RUNNING | RAN), offset=100) == Job(7, 0, SLOT, "127.0.0.5", "1700000000#12", 900)
    assert not job_ads.read_job(ad(RUNNING | RAN_EARLIER), 0).executing


def test_a_whole_claim_id_loses_its_secret():
    job = job_ads.read_job(ad(RUNNING | {"PublicClaimId": "<[::1]:9618>#1#2#[Encryption=YES;]secret"}), 0)
    assert (job.host, job.claim) == ("[::1]", "1#2")


@pytest.mark.parametrize(
    ("attributes", "outcome", "reason"),
    [
        (RAN | {"ExitCode": 0}, "finished", "unknown"),
        (RAN | {"ExitCode": 1}, "errored", "unknown"),
        (RAN | {"ExitBySignal": True}, "errored", "unknown"),
        (RAN, "evicted", "unknown"),
        (RAN | {"VacateReasonCode": 1013}, "evicted", "unknown"),
        (RAN | {"VacateReasonCode": 1008}, "errored", "unknown"),
        ({"VacateReasonCode": 6}, "errored", "unknown"),
        (RAN_EARLIER | {"VacateReasonCode": 1006}, "activation_failed", "timed_out_or_refused"),
        ({"VacateReasonCode": 1027}, "activation_failed", "requirements"),
        ({"VacateReasonCode": 1013}, "activation_failed", "shutting_down"),
        (RAN_EARLIER | {"VacateReasonCode": 1008}, "start_failed", "unknown"),
        ({"VacateReasonCode": 1024}, "start_failed", "no_scratch_dir"),
        ({"VacateReasonCode": 1003}, "start_failed", "not_prepared"),
        ({}, "never_ran", "unknown"),
    ],
)
def test_how_a_run_ended(attributes, outcome, reason):
    run = job_ads.read_epoch(ad(EPOCH | attributes), offset=100)
    assert (run.outcome, run.reason, run.slot, run.attempt, run.ended, run.seconds) == (
        outcome,
        reason,
        SLOT,
        2,
        920,
        20,
    )


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({"VacateReasonCode": 1006}, (2, "activation_failed")),
        (RAN_EARLIER, (2, "never_ran")),
        (RAN, None),
        ({"HoldReasonCode": 13}, None),
        ({"JobStatus": 2, "JobLastStartDate": 800, **RAN}, (1, "never_ran")),
        ({"JobStatus": 2, "JobLastStartDate": 800, "NumJobStarts": 1, **RAN}, None),
        ({"JobStatus": 2, "NumShadowStarts": 1}, None),
    ],
)
def test_the_queue_tells_only_of_attempts_that_surely_never_ran(attributes, expected):
    run = job_ads.read_retry(ad(IDLE | attributes), 0)
    assert (run and (run.attempt, run.outcome)) == expected


@pytest.mark.parametrize(
    ("attributes", "waste"),
    [
        ({"VacateReasonCode": 1014}, "drained"),
        ({"VacateReasonCode": 1013}, "startd_stopped"),
        ({"VacateReasonCode": 1008, "JobLeaseDuration": 2400}, "crashed"),
        ({"VacateReasonCode": 1008, "JobLeaseDuration": 20}, "disconnected"),
        ({"VacateReasonCode": 1008}, "disconnected"),
        ({"VacateReasonCode": 1011, "JobLeaseDuration": 2400}, "evicted"),
        ({"VacateReasonCode": 1011, "SuccessCheckpointExitCode": 85}, None),
    ],
)
def test_why_a_run_was_thrown_away(attributes, waste):
    assert job_ads.read_epoch(ad(EPOCH | RAN | attributes), 0).waste == waste


@pytest.mark.parametrize(
    ("attributes", "seconds"),
    [
        ({}, 100),
        ({"LastRemoteHost": "slot1@other.test"}, 0),
        ({"JobCurrentStartExecutingDate": 899}, 0),
        ({"LastRemoteWallClockTime": 60}, 0),
        ({"EpochWriteDate": 1020}, 0),
    ],
)
def test_a_refusal_tells_of_the_jobs_run_just_before_it(attributes, seconds):
    refusal = EPOCH | RAN_EARLIER | {"VacateReasonCode": 1032, "EpochWriteDate": 1000, "LastRemoteHost": SLOT}
    refusal |= {"JobLastStartDate": 900, "LastRemoteWallClockTime": 100}
    assert job_ads.read_epoch(ad(refusal | attributes), 0).ran_before == seconds


def test_the_wait_for_a_new_match_is_no_part_of_a_failed_attempt():
    job = IDLE | RAN | {"JobStatus": 2, "JobLastStartDate": 800, "LastRemoteWallClockTime": 1}
    assert job_ads.read_retry(ad(job), 0).seconds == 1


@pytest.mark.parametrize("completions", [0, 1])
def test_a_job_that_is_run_again_when_it_exits_reuses_its_claim(completions):
    job = IDLE | {"VacateReasonCode": 1006, "EnteredCurrentStatus": 1000, "NumJobCompletions": completions}
    assert job_ads.read_retry(ad(job), 0).reused_claim == bool(completions)


def test_claims_behind_ccb_differ():
    address = "<127.0.0.4:35575?CCBID=127.0.0.2:9618%3faddrs%3d127.0.0.2-9618#1&PrivNet=ep1.test>"
    job = job_ads.read_job(ad(RUNNING | {"PublicClaimId": f"{address}#1700000000#12#..."}), 0)
    assert (job.host, job.claim) == ("127.0.0.4", "1700000000#12")


@given(st.integers(1, 5), st.integers(1002, 1019), st.sampled_from([{}, {"ExitCode": 0}, {"VacateReasonCode": 1008}]))
def test_reconnects_change_nothing_about_a_run(restarts, last_restart, end):
    plain = RUNNING | EPOCH | RAN | end | {"JobCurrentStartDate": 1000, "NumJobMatches": 2}
    reconnected = plain | {"ShadowBday": last_restart, "NumShadowStarts": 2 + restarts}
    for read in job_ads.read_job, job_ads.read_epoch:
        assert read(ad(reconnected), 0) == read(ad(plain), 0)


def test_a_run_whose_schedd_went_away_before_it_executed_says_nothing_of_the_machine():
    record = EPOCH | {"JobCurrentStartDate": 900, "VacateReasonCode": 1008}
    assert job_ads.read_epoch(ad(record), 0).outcome == "evicted"


@pytest.mark.parametrize("matches", [1, 2])
def test_a_reconnected_job_in_the_queue_has_not_failed(matches):
    """Its NumJobStarts stays 0 for good."""
    job = IDLE | RAN | {"JobStatus": 2, "JobLastStartDate": 800, "NumJobStarts": 0}
    assert job_ads.read_retry(ad(job | {"NumJobMatches": matches, "NumShadowStarts": matches + 1}), 0) is None


@pytest.mark.parametrize("lacking", ["ClusterId", "ProcId", "RemoteHost", "EpochWriteDate", "ShadowBday"])
def test_a_record_without_its_essentials_is_unusable(lacking):
    with pytest.raises(UnusableAd):
        job_ads.read_epoch(ad({name: value for name, value in EPOCH.items() if name != lacking}), 0)


ODD = st.sampled_from(["undefined", "error", "true", "-1", "0", "2", "1e300", '""', '"<>#"', "{1}", "[a = 1]", "1 / 0"])


@given(
    st.dictionaries(
        st.sampled_from([*job_ads.JOB_ATTRIBUTES, *job_ads.EPOCH_ATTRIBUTES, *job_ads.RETRY_ATTRIBUTES]), ODD
    )
)
def test_odd_values_give_a_sound_result_or_an_unusable_ad(odd):
    attributes = RUNNING | EPOCH | IDLE | {name: classad2.ExprTree(text) for name, text in odd.items()}
    for read in (job_ads.read_job, job_ads.read_epoch, job_ads.read_retry):
        try:
            value = read(ad(attributes), 0)
        except UnusableAd:
            continue
        assert msgspec.msgpack.decode(msgspec.msgpack.encode(value), type=type(value)) == value
        assert "someone" not in repr(value)
