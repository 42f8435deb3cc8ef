"""Ads written out as HTCondor's tools write them, and what a mail program does to such text."""

import re
from xml.sax.saxutils import escape

import classad2

from htcondor_exporter.sources.dump import parse_dump

SLOTS = [
    {
        "Activity": "Idle",
        "ChildName": [f"slot1_1@ep{number}.example"],
        "Cpus": 16 * number,
        "LoadAvg": 0.5,
        "Machine": f"ep{number}.example",
        "MyAddress": f"<192.0.2.{number}:9618?noUDP&sock=startd>",
        "MyType": "Machine",
        "Name": f"slot1@ep{number}.example",
        "PartitionableSlot": True,
        "State": "Matched",
    }
    for number in (1, 2, 3)
]
JOBS = [{"ClusterId": 7, "JobStatus": 2, "ProcId": number, "RemoteHost": "slot1@ep1.example"} for number in (0, 1)]


def _long(ads):
    return "".join(classad2.ClassAd(ad).printOld().rstrip("\n") + "\n\n" for ad in ads)


def _new(ads):
    return "{\n" + "\n,\n".join(repr(classad2.ClassAd(ad)) for ad in ads) + "\n}\n"


def _new_indented(ads):
    return "".join(f"{classad2.ClassAd(ad)}\n" for ad in ads)


def _json(ads):
    return "[\n" + "\n,\n".join(classad2.ClassAd(ad).printJson() for ad in ads) + "\n]\n"


def _jsonl(ads):
    return "".join(re.sub(r"\n *", "", classad2.ClassAd(ad).printJson()) + "\n" for ad in ads)


def _xml(ads):
    head = '<?xml version="1.0"?>\n<!DOCTYPE classads SYSTEM "classads.dtd">\n<classads>\n'
    return head + "".join(_xml_value(ad) + "\n" for ad in ads) + "</classads>\n"


def _xml_value(value):
    match value:
        case dict():
            return "<c>\n" + "".join(f'    <a n="{k}">{_xml_value(v)}</a>\n' for k, v in value.items()) + "</c>"
        case list():
            return f"<l>{''.join(map(_xml_value, value))}</l>"
        case bool():
            return f'<b v="{"t" if value else "f"}"/>'
        case str():
            return "<s>" + escape(classad2.quote(value)[1:-1].replace('\\"', '"')) + "</s>"
    return f"<i>{value}</i>" if isinstance(value, int) else f"<r>{value:.15E}</r>"


FORMATS = {"long": _long, "new": _new, "new indented": _new_indented, "json": _json, "jsonl": _jsonl, "xml": _xml}


def _each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


MAILINGS = {
    "prompt": lambda text: f"[admin@cm ~]$ condor_status -long\n{text}[admin@cm ~]$ \n",
    "prose": lambda text: f"Hi all,\n\nName the fault [1], please:\n=====\n{text}\nThanks\n-- \nAn admin\n",
    "code fence": lambda text: f"```\n{text.rstrip()}\n```\n",
    "no last newline": str.rstrip,
    "quoted": _each_line(lambda line: f"> {line}"),
    "quoted twice": _each_line(lambda line: f">> {line}".rstrip()),
    "coloured": _each_line(lambda line: f"\x1b[1;32m{line}\x1b[0m"),
    "indented": _each_line(lambda line: f"\t  {line}"),
    "trailing spaces": _each_line(lambda line: f"{line}  "),
    "non-breaking spaces": _each_line(lambda line: line.replace(" ", "\xa0") or "\xa0"),
    "double-spaced": _each_line(lambda line: f"{line}\n"),
    "stray blank line": lambda text: re.sub(r"(.*Cpus.*\n)", r"\1\n", text),
}


def plain(dump):
    return [dict(each.ad) for each in dump.ads]


def parse(text, wanted=None):
    return parse_dump(text, "dump", wanted)
