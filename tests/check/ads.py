"""Made-up ads. An attribute given as None is left out."""

import json

NOW = 1_800_000_000


def long_form(ads):
    def line(key, value):
        return "" if value is None else f"{key} = {json.dumps(value, ensure_ascii=False)}\n"

    return "".join("".join(map(line, ad, ad.values())) + "\n" for ad in ads)


def slot(host, name="slot1", age=0, **attributes):
    return {
        "MyType": "Machine",
        "Name": f"{name}@{host}.test",
        "Machine": f"{host}.test",
        "Cpus": 1,
        "State": "Unclaimed",
        "Activity": "Idle",
        "LastHeardFrom": NOW - age,
        "MyCurrentTime": NOW - age,
        **attributes,
    }


def master(host, **attributes):
    own = {"MyType": "DaemonMaster", "Name": f"{host}.test", "MyAddress": "<192.0.2.1:9618>", "LastHeardFrom": NOW}
    return own | {"STARTD_StartTime": NOW - 9000} | attributes


def claim(number):
    return f"<192.0.2.1:9618>#{NOW - 9000}#{number}#..."


def job(cluster, on, schedd="ap1.test", **attributes):
    return {
        "MyType": "Job",
        "ClusterId": cluster,
        "ProcId": 0,
        "GlobalJobId": f"{schedd}#{cluster}.0#{NOW - 900}",
        "JobStatus": 2,
        "RemoteHost": on,
        "PublicClaimId": claim(cluster),
        "ServerTime": NOW,
        "ShadowBday": NOW - 600,
        "JobCurrentStartExecutingDate": NOW - 599,
        "NumJobStarts": 1,
        **attributes,
    }


def failed_epoch(cluster, on, **attributes):
    own = {"ServerTime": None, "JobCurrentStartExecutingDate": None, "ShadowBday": NOW - 80, "NumShadowStarts": 1}
    return job(cluster, on) | own | {"EpochWriteDate": NOW - 60, "VacateReasonCode": 1006} | attributes


WELL = [slot("ep1"), slot("ep2", age=100)]
