"""The demo pool as an exporter that was started at a fixed moment sees it."""

from htcondor_exporter.config import Config
from htcondor_exporter.demo import Demo
from htcondor_exporter.findings import judge
from htcondor_exporter.render.report import report_on, served_samples
from htcondor_exporter.state.advance import Memory

START = 1_800_000_000.0


def watch_demo(seconds=(0,), config=None, healthy=False):
    """The findings and the served samples at each poll, so many seconds after the start."""
    demo, memory = Demo(START, config or Config(), healthy), Memory()
    for now in (*demo.past(), *(START + each for each in seconds)):
        memory = judge(memory, demo.answers(now, memory.pool.to_probe), demo.config, now)
        if now >= START:
            report = report_on(memory.pool, demo.config, tracked=memory.tracked)
            yield report.findings, served_samples(memory.pool, report, demo.config, memory.tracked)
