"""A clean Debian root, used from inside a namespace. No systemd runs there: a unit's commands are run by hand."""

import re
import subprocess

from tests.live.shipping import trial


class Host:
    def __init__(self, root):
        self.root = root
        (root / "etc/hosts").touch()
        for folder in ("proc", "dev", "etc/hosts", "etc/nsswitch.conf"):
            subprocess.run(["mount", "--rbind", f"/{folder}", root / folder], check=True)

    def command(self, user, *words):
        clean = ["env", "-i", "PATH=/usr/sbin:/usr/bin", "HOME=/nonexistent"]
        return ["chroot", f"--userspec={user}", str(self.root), *clean, *map(str, words)]

    def run(self, *words, user="root", code=0):
        done = subprocess.run(self.command(user, *words), capture_output=True, text=True)
        assert code in (None, done.returncode), f"{words}: {done.stdout[-2000:]}{done.stderr[-2000:]}"
        return done.stdout

    def exporter(self, *words, **options):
        return self.run("htcondor-exporter", *words, **options)

    def start(self, unit, instance=""):
        text = (self.root / "usr/lib/systemd/system" / unit).read_text().replace("%i", instance)
        unit = dict(re.findall(r"^(\w+)=(.*)", text, re.M))
        user, state = "{User}:{User}".format(**unit), "STATE_DIRECTORY=/var/lib/{StateDirectory}".format(**unit)
        with_umask = ("sh", "-c", f'umask {unit["UMask"]} && exec "$@"', "sh")
        self.run(*with_umask, *unit["ExecStartPre"].removeprefix("-").split(), user=user)
        return trial.serve(self.command(user, state, *with_umask, *unit["ExecStart"].split()))
