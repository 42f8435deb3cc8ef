"""The chart on a real kube-apiserver. No kubelet runs: the pods are processes, and `kubectl exec` is a stand-in."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import trustme
import yaml

from htcondor_exporter import __version__
from tests.live.install import KUBERNETES, NEW, Unavailable, install, install_kubernetes
from tests.live.pool import Pool
from tests.live.process import Process, new_folder
from tests.live.services import Exporter
from tests.live.waiting import eventually
from tests.live.watching import in_sight, no_warm_up

CHECKOUT = Path(__file__).parents[3]
CHART = CHECKOUT / "deploy/chart"
VALUES = [
    "--set=image.repository=registry.example.org/htcondor-exporter,replicas=2,token.secret=condor-token",
    "--set=config.pool=cm.example.org,config.inventories={machines.txt},files.machines\\.txt=node1",
    "--set=prometheusRule.exporterUrl=https://condor.example.org/,prometheusRule.labels.release=prometheus",
]


@pytest.fixture
def helm():
    try:
        install()
        return str(install_kubernetes() / "helm")
    except Unavailable as reason:
        pytest.skip(f"LIVE TESTS CANNOT RUN: {reason}")


def test_the_chart(run, helm, isolated):
    run(helm, "lint", "--strict", CHART, *VALUES)
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == __version__
    refused = subprocess.run([helm, "template", CHART, VALUES[0]], capture_output=True, text=True)
    assert "set config.pool" in refused.stderr
    isolated("-m", "tests.live.shipping.test_chart")


@pytest.mark.parametrize(
    ("flags", "own_rules", "namespace"),
    [
        ([], None, "condor"),
        (["--set=prometheusRule.alertNamespace=monitoring"], None, "monitoring"),
        ([], ["--label=namespace=ours"], "ours"),
    ],
)
def test_every_alert_has_the_namespace_that_the_operator_routes_by(run, helm, tmp_path, flags, own_rules, namespace):
    given = CHART / "rules.yml"
    if own_rules:
        given = tmp_path / "own.yml"
        given.write_text(run(sys.executable, "-m", "htcondor_exporter", "rules", *own_rules))
        flags = [f"--set-file=prometheusRule.file={given}"]
    rendered = yaml.safe_load_all(run(helm, "template", "--namespace=condor", CHART, *VALUES[:2], *flags))
    (spec,) = (resource["spec"] for resource in rendered if resource["kind"] == "PrometheusRule")
    (tmp_path / "rules.yml").write_text(yaml.safe_dump(spec))

    # With no exporter to scrape, that alert fires.
    firing = f'count(ALERTS{{alertname="HTCondorExporterDown", alertstate="firing", namespace="{namespace}"}})'
    query = {"expr": firing, "eval_time": "7m", "exp_samples": [{"labels": "{}", "value": 1}]}
    test = {"rule_files": ["rules.yml"], "tests": [{"input_series": [], "promql_expr_test": [query]}]}
    (tmp_path / "test.yml").write_text(yaml.safe_dump(test))
    run(str(NEW.program("promtool")), "test", "rules", tmp_path / "test.yml")

    expected = yaml.safe_load(given.read_text())
    for rule in (rule for group in expected["groups"] for rule in group["rules"] if "alert" in rule):
        rule["labels"].setdefault("namespace", f'{{{{ or $labels.namespace "{namespace}" }}}}')
    assert spec == expected


def call(program, *words, text=None):
    return subprocess.run([program, *words], input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def start_cluster():
    folder = new_folder("cluster")
    trustme.CA().private_key_pem.write_to_path(folder / "key")
    (folder / "tokens").write_text("secret,admin,1,system:masters\n")
    Process(new_folder("etcd"), ["etcd"]).start()
    flags = {
        "etcd-servers": "http://127.0.0.1:2379",
        "cert-dir": ".",
        "advertise-address": "192.0.2.1",
        "bind-address": "127.0.0.1",
        "endpoint-reconciler-type": "none",
        "token-auth-file": "tokens",
        "service-account-issuer": "test",
        "service-account-key-file": "key",
        "service-account-signing-key-file": "key",
    }
    Process(folder, ["kube-apiserver", *(f"--{name}={value}" for name, value in flags.items())]).start()
    os.environ |= {"KUBECONFIG": str(folder / "config"), "HOME": str(folder)}
    call("kubectl", "config", "set-cluster", "c", "--server=https://127.0.0.1:6443", "--insecure-skip-tls-verify")
    call("kubectl", "config", "set-credentials", "u", "--token=secret")
    call("kubectl", "config", "set-context", "c", "--cluster=c", "--user=u")
    call("kubectl", "config", "use-context", "c")
    eventually(
        lambda: not subprocess.run(["kubectl", "get", "--raw=/readyz"], capture_output=True).returncode, timeout=300
    )
    for kind in ("ServiceMonitor", "PrometheusRule"):
        call("kubectl", "create", "-f-", text=json.dumps(definition(kind)))
    call("kubectl", "wait", "--for=condition=Established", "--timeout=120s", "crd", "--all")


def definition(kind):
    """The operator's kinds, with no schema."""
    group, plural = "monitoring.coreos.com", f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }


def stored(*what):
    return json.loads(call("kubectl", "get", *what, "--output=json"))


def the_cluster_accepts_it():
    call("kubectl", "label", "namespace", "default", "pod-security.kubernetes.io/warn=restricted")
    rendered = call("helm", "template", "main", CHART, *VALUES)
    call("kubectl", "apply", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-f-", text=rendered)
    call("helm", "install", "main", CHART, *VALUES)

    boards = stored("configmaps", "--selector=grafana_dashboard=1")["items"]
    files = {path.name: path.read_text() for path in (CHECKOUT / "grafana/dashboards").iterdir()}
    assert {name: text for board in boards for name, text in board["data"].items()} == files
    rules = json.dumps(stored("prometheusrule", "main-htcondor")["spec"])
    assert "https://condor.example.org/runbooks/" in rules and "http://" not in rules
    assert "SUCCESS" in call(NEW.program("promtool"), "check", "rules", text=rules)

    folder = new_folder("mounted")
    for name, text in stored("configmap", "main-htcondor")["data"].items():
        (folder / name).write_text(text.replace("/run/secrets/htcondor", str(folder)))
    (folder / "token").write_text("e30.e30.c2ln\n")
    assert "is valid" in call("htcondor-exporter", "--config.file", folder / "config.yml", "--config.check")


def commands_reach_both_replicas():
    pool = Pool(NEW).start(negotiator=False)
    kept, gone = pool.add_startd(), pool.add_startd()
    replicas = [Exporter(pool, config=no_warm_up()).start() for _ in range(2)]
    pods = new_folder("pods")
    for number, replica in enumerate(replicas):
        in_sight(replica, 2)
        (pods / f"main-htcondor-{number}").symlink_to(replica.state_dir)
    (pods / "kubectl").write_text(
        f'#!/bin/sh\n[ "$3" = exec ] || exec {KUBERNETES}/bin/kubectl "$@"\n'
        f'export STATE_DIRECTORY={pods}/$4; shift 5; exec "$@"\n'
    )
    (pods / "kubectl").chmod(0o755)
    os.environ["PATH"] = f"{pods}:{os.environ['PATH']}"

    def statuses():
        lists = [replica.get("/api/machines").json()["machines"] for replica in replicas]
        return [{row["machine"]: row["status"] for row in rows} for rows in lists]

    in_each_replica = [CHART / "each-replica", "default", "main"]
    gone.stop()
    eventually(lambda: statuses() == 2 * [{kept.machine: "present", gone.machine: "missing"}])
    call(*in_each_replica, "maintenance", "add", kept.machine, "--for", "1h", "--reason", "a new disk")
    call(*in_each_replica, "roster", "forget", gone.machine)
    eventually(lambda: statuses() == 2 * [{kept.machine: "maintenance"}])

    (pods / "main-htcondor-0").unlink()
    partly = subprocess.run([*in_each_replica, "maintenance", "end", kept.machine], capture_output=True, text=True)
    assert (partly.returncode, "It failed in main-htcondor-0." in partly.stderr) == (1, True)
    eventually(lambda: statuses()[1] == {kept.machine: "present"})


if __name__ == "__main__":
    os.environ["PATH"] = f"{KUBERNETES}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}"
    start_cluster()
    the_cluster_accepts_it()
    commands_reach_both_replicas()
