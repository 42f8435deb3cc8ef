from hypothesis import given
from hypothesis import strategies as st
from prometheus_client.openmetrics.parser import text_string_to_metric_families as parse_openmetrics
from prometheus_client.parser import text_string_to_metric_families as parse_text

from htcondor_exporter.model.metrics import Metric
from htcondor_exporter.render.exposition import expose
from htcondor_exporter.render.report import report_on, served_samples
from tests.state.watching import Watch, startd

THINGS = Metric("things", "Some things.", ("name",))
EVENTS = Metric("events_total", "Some events.")


def test_both_formats_and_a_series_never_twice():
    text, openmetrics = expose([THINGS(1, "b"), THINGS(2, "a"), THINGS(True, "b")]).then(expose([EVENTS(3)]))

    things = b"# HELP htcondor_things Some things.\n# TYPE htcondor_things gauge\n"
    things += b'htcondor_things{name="a"} 2.0\nhtcondor_things{name="b"} 1.0\n'
    events = b"# HELP %s Some events.\n# TYPE %s counter\nhtcondor_events_total 3.0\n"
    assert text == things + events % ((b"htcondor_events_total",) * 2)
    assert openmetrics == things + events % ((b"htcondor_events",) * 2) + b"# EOF\n"


@given(st.sets(st.text('a"\\\n{}#,= é😀', min_size=1), min_size=1, max_size=3))
def test_odd_names_come_through_as_they_are(names):
    watch = Watch()
    watch.poll(*(startd(name, age=700, group=name) for name in names))

    exposition = expose(served_samples(watch.pool, report_on(watch.pool, watch.config), watch.config))

    for parse, data in ((parse_text, exposition.text), (parse_openmetrics, exposition.openmetrics)):
        (status,) = (family for family in parse(data.decode()) if family.name == "htcondor_machine_status")
        assert {(s.labels["machine"], s.labels["machine_group"]) for s in status.samples} == {(n, n) for n in names}
