"""What the real tools print, in every format, is read as the same ads."""

import pytest

from htcondor_exporter.errors import InputError
from htcondor_exporter.sources.dump import EmptyDump, parse_dump
from tests.live.waiting import eventually

FORMATS = ["-long", "-long:new", "-xml", "-json"]
AWKWARD = {
    "Path": (r'"C:\dir\new\"', "C:\\dir\\new\\"),
    "Quote": (r'"say \"hi\" <&> é"', 'say "hi" <&> é'),
    "Items": (r'{"a\b", 1.5}', ["a\\b", 1.5]),
    "Sum": ("ProcId + 40", 40),
}


def test_real_output(pool):
    pool.start()
    first, second = pool.add_schedd(), pool.add_schedd()
    startd = pool.add_startd(cpus=3, static=True)
    for schedd in first, second:
        schedd.submit(**{f"MY.{name}": source for name, (source, _) in AWKWARD.items()})
    short = first.submit(seconds=0)
    eventually(lambda: first.run("condor_history", "-epochs", "-af", "ClusterId"))
    eventually(lambda: len(first.jobs("ClusterId")) == 1)

    def read(*command, attributes):
        text = first.run(*command)
        dump = parse_dump(text, command[0])
        assert not dump.warnings
        with pytest.raises(InputError, match="cut off"):
            parse_dump(text[: text.rindex("MyType") + 3], command[0])
        assert min(len(entry.ad) for entry in dump.ads) > 50
        return sorted([entry.ad.eval(name) for name in attributes] for entry in dump.ads)

    for form in FORMATS:
        slots = read("condor_status", form, attributes=["Name", "TotalSlots"])
        assert slots == [[f"slot{number}@{startd.machine}", 3] for number in (1, 2, 3)]
        jobs = read("condor_q", "-global", "-allusers", form, attributes=AWKWARD)
        assert jobs == [[value for _, value in AWKWARD.values()]] * 2
        with pytest.raises(EmptyDump):
            parse_dump(first.run("condor_q", "-constraint", "false", form), "empty")
    for form in "-long", "-xml", "-json", "-jsonl":
        assert read("condor_history", "-epochs", form, attributes=["ClusterId"]) == [[short]]

    epoch_file = parse_dump((first.folder / "spool/epoch").read_text(), "epoch")  # with its `***` banners
    assert short in [entry.ad.get("ClusterId") for entry in epoch_file.ads]
    assert not epoch_file.warnings
    for table in ["condor_status"], ["condor_status", "-any"], ["condor_q", "-allusers"], ["condor_history"]:
        with pytest.raises(InputError, match="summary table"):
            parse_dump(first.run(*table), "table")
