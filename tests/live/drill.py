"""The whole way from a pool to a person: the exporter, the rule pack and the example Alertmanager config."""

import re
from pathlib import Path
from typing import NamedTuple

import requests
import yaml

from htcondor_exporter.durations import Duration
from htcondor_exporter.rules import Site, rule_file
from tests.live.process import new_folder
from tests.live.services import Alertmanager, Exporter, Prometheus, Webhook
from tests.live.waiting import PATIENCE, eventually

EXAMPLE = Path(__file__).parents[2] / "rules/alertmanager.yml"

SPEED_UP = 20
# A group's wait must still cover a probe and two polls, which a loaded machine cannot shorten as much.
ROUTES_SPEED_UP = {"group_wait": 6, "group_interval": 30}


class Message(NamedTuple):
    """A notification, as the example's template renders it."""

    receiver: str
    title: str
    text: str


class Inbox:
    """Receives what the example config sends. The keyword arguments divide its waits.

    A webhook gets no template, so each receiver also posts to a "chat", with the mail's subject and text.
    """

    def __init__(self, **speed_ups):
        self.webhook, self._chat = Webhook(), Webhook()
        self.config = config = yaml.safe_load(EXAMPLE.read_text())
        config["templates"] = [str(EXAMPLE.with_name(name)) for name in config["templates"]]
        for route in (config["route"], *config["route"]["routes"]):
            for key in route.keys() & speed_ups.keys():
                route[key] = f"{1000 * Duration.parse(route[key]) / speed_ups[key]:.0f}ms"
        for receiver in config["receivers"]:
            for email in receiver.pop("email_configs", ()):
                resolved = {"send_resolved": email["send_resolved"]}
                chat = {"api_url": self._chat.url, "footer": receiver["name"], "title": email["headers"]["Subject"]}
                receiver["slack_configs"] = [chat | resolved | {"text": email["text"]}]
                receiver["webhook_configs"] = [{"url": self.webhook.url} | resolved]

    @property
    def messages(self):
        posts = [post["attachments"][0] for post in self._chat.notifications]
        return [Message(post["footer"], post["title"], post["text"]) for post in posts]


class Drill:
    """Starts it all, and returns once the pool is in sight. The keyword arguments are shortened thresholds."""

    def __init__(self, pool, *flags, **durations):
        self._durations = {"collector_warmup": 2, **durations}
        rules = new_folder("rules") / "htcondor.rules.yml"
        rules.write_text(rule_file(Site(speed_up=SPEED_UP)))
        self.inbox = Inbox(**ROUTES_SPEED_UP)
        self.webhook = self.inbox.webhook
        self.exporter = Exporter(pool, *flags, config=self._config(), interval=None).start()
        self.alertmanager = Alertmanager(pool.release, config=self.inbox.config).start()
        self.prometheus = Prometheus(
            pool.release,
            [self.exporter],
            rules=[rules],
            alertmanager=self.alertmanager,
            labels={"pool": "drill"},
            interval="2s",
        ).start()
        eventually(lambda: self.prometheus.query("htcondor_warming_up == 0"))
        eventually(lambda: self.prometheus.query(f"sum(htcondor_machine_ad_age_seconds ^ 0) == {len(pool.startds)}"))

    def _config(self):
        return {
            "poll": {"interval": "4s", "timeout": "3900ms"},
            "probes": {"timeout": "6s"},
            "alerts": {"speed_up": SPEED_UP},
            "thresholds": {name: f"{seconds}s" for name, seconds in self._durations.items()},
        }

    def set_thresholds(self, **durations):
        """For a state that ends by growing old. With a long threshold it lasts, however slow the host is."""
        self._durations |= durations
        self.exporter.configure(self._config())
        self.exporter.reload()

    @property
    def messages(self):
        return self.inbox.messages

    def message(self, alert, subject):
        """Wait for the first notification in which that alert fires for that subject."""

        def delivered():
            return [message for message in self.messages if f"{alert} (" in message.text and subject in message.title]

        return eventually(delivered, f"{alert} for {subject}", timeout=2 * PATIENCE)[0]

    def firing(self, alert, **labels):
        """What Prometheus has firing now, silenced or not."""
        wanted = (labels | {"alertname": alert}).items()
        return [firing for firing in self.prometheus.firing() if wanted <= firing["labels"].items()]

    def notified(self):
        """Each alert that has reached the webhook, as (name, severity, machine)."""
        label_sets = [alert["labels"] for alert in self.webhook.alerts()]
        return {(labels["alertname"], labels["severity"], labels.get("machine")) for labels in label_sets}

    def alarms(self):
        """The notifications so far that had a firing alert in them."""
        return [notification for notification in self.webhook.notifications if notification["status"] == "firing"]

    def finding(self, alert):
        findings = self.exporter.get("/api/findings").json()["findings"]
        return next((finding for finding in findings if finding["alert"] == alert), None)

    def folded(self, alert, **labels):
        """The findings that another alert stands for."""
        return self.exporter.metrics().select("htcondor_finding_folded", alert=alert, **labels)

    def finish(self, *alerts):
        """Wait for these alerts' resolution, and for all else to end; and follow every link to a runbook."""
        for name in alerts:
            eventually(lambda name=name: self.webhook.alerts("resolved", alertname=name), name, timeout=2 * PATIENCE)
            ending = re.compile(rf"^Resolved: {name}.*, after \d+[ms]$", re.MULTILINE)
            eventually(lambda ending=ending: any(ending.search(message.text) for message in self.messages))
        eventually(lambda: not self.prometheus.firing())
        for alert in self.webhook.alerts():
            page = requests.get(alert["annotations"]["runbook_url"], timeout=PATIENCE)
            assert page.status_code == 200
            assert f">{alert['labels']['alertname']}</h1>" in page.text
        for message in self.messages:
            print(f"To: {message.receiver}\nSubject: {message.title}\n\n{message.text}")
