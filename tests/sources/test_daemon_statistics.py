import classad2
import msgspec
from hypothesis import given
from hypothesis import strategies as st

from htcondor_exporter.model.counts import Account
from htcondor_exporter.model.daemons import Cycle, DaemonStats, Load, Negotiator, Transfers
from htcondor_exporter.sources import daemon_statistics
from htcondor_exporter.sources.accounting import read_accounts
from htcondor_exporter.sources.ads import Ad


def ad(**attributes):
    return Ad(classad2.ClassAd(attributes))


def test_a_cycles_age_is_free_of_both_clocks():
    own = {"MyCurrentTime": 9000, "DaemonStartTime": 8000, "RecentDaemonCoreDutyCycle": 0.25}
    own |= {"Name": "cm", "LastHeardFrom": 5000}
    assert daemon_statistics.read_negotiator(ad(**own), 3000) == Negotiator(
        "cm", 2000, DaemonStats(8000, 1000, 0.25), None, 1000
    )
    cycle = {"LastNegotiationCycleEnd0": 8960, "LastNegotiationCycleDuration0": 7, "LastNegotiationCycleMatches0": 3}
    negotiator = daemon_statistics.read_negotiator(ad(**own, **cycle), 3000)
    assert (negotiator.resting_since, negotiator.cycle) == (1960, Cycle(7, 3, 0))


@given(
    st.dictionaries(
        st.sampled_from(daemon_statistics.NEGOTIATOR_ATTRIBUTES[2:]), st.one_of(st.none(), st.floats(), st.just("x"))
    )
)
def test_any_negotiator_ad_can_be_read(attributes):
    negotiator = daemon_statistics.read_negotiator(ad(Name="cm", LastHeardFrom=50, **attributes), 0)
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(negotiator), type=Negotiator) == negotiator
    assert (negotiator.resting_since or 0) <= negotiator.heard


def test_what_a_schedd_does_not_say_is_unknown():
    assert daemon_statistics.read_load(ad(MaxJobsRunning="many"), None) == Load()
    assert (daemon_statistics.read_stats(ad()), daemon_statistics.read_dropped(ad())) == (None, None)


def test_a_schedds_load():
    queue = {"NumDownloading": 1, "NumWaitingToDownload": 2, "MaxDownloading": 3, "DownloadWaitTime": 4}
    own = ad(ShadowsRunning=0, MaxJobsRunning=9, **{f"TransferQueue{name}": n for name, n in queue.items()})
    load = daemon_statistics.read_load(own, ad(AllusersRunning=5, AllusersSchedulerRunning=1, AllusersHeld=0))
    assert load == Load({"running": 6, "held": 0}, 0, 9, (Transfers("download", 1, 2, 3, 4),))


def test_submitters_add_up_over_schedds_and_into_the_longest_group():
    submitters = [
        ad(Name="Phys.cms.user.one@x.org", ScheddName="a", IdleJobs=1, LastHeardFrom=2),
        ad(Name="Phys.cms.user.one@x.org", ScheddName="a", IdleJobs=50, LastHeardFrom=1),
        ad(Name="Phys.cms.user.one@x.org", ScheddName="b", IdleJobs=2),
        ad(Name="user.two@x.org", ScheddName="a", IdleJobs=4),
        ad(IdleJobs=8),
    ]
    groups = [ad(Name=name, IsAccountingGroup=True, EffectiveQuota=5) for name in ("phys", "phys.cms")]
    accounts = read_accounts(submitters, [*groups, ad(Name="user.two@x.org", Priority=500.5), ad(Name="gone@x.org")])
    assert {g.name: (g.jobs["idle"], g.quota) for g in accounts.groups} == {
        "phys": (0, 5),
        "phys.cms": (3, 5),
        "<none>": (4, None),
    }
    assert sorted(accounts.users, key=lambda user: user.name) == [
        Account("Phys.cms.user.one@x.org", {"idle": 3, "running": 0, "held": 0}),
        Account("user.two@x.org", {"idle": 4, "running": 0, "held": 0}, priority=500.5),
    ]
    assert read_accounts(submitters, []).groups == ()
