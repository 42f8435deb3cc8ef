"""A program started in the namespace, and the signals that tests send it."""

import contextlib
import signal
import subprocess
import tempfile
from pathlib import Path

import psutil

from tests.live.namespace import SCRATCH, require_namespace
from tests.live.waiting import eventually


def new_folder(name):
    """A folder that is gone with the namespace, and that user nobody can reach."""
    require_namespace()
    folder = Path(tempfile.mkdtemp(prefix=f"{name}-", dir=SCRATCH))
    folder.chmod(0o755)
    return folder


def signal_all(processes, number):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def log_tails(lines=25):
    """The end of every log in this namespace, by the log's name."""
    logs = sorted(path for pattern in ("*/output", "*/log/*Log*") for path in SCRATCH.glob(pattern))
    texts = {str(log.relative_to(SCRATCH)): log.read_text(errors="replace") for log in logs}
    return {name: "\n".join(text.splitlines()[-lines:]) for name, text in texts.items() if text}


class Process:
    def __init__(self, folder, command, **popen_options):
        self.folder = folder
        self.command = [str(word) for word in command]
        self.popen_options = popen_options
        self.process = None

    def start(self):
        require_namespace()
        with (self.folder / "output").open("a") as output:
            self.process = psutil.Popen(
                self.command,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                **self.popen_options,
            )
        return self

    @property
    def running(self):
        try:
            return self.process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    def log(self):
        return (self.folder / "output").read_text(errors="replace")

    def descendants(self):
        return self.process.children(recursive=True)

    def named(self, name, recursive=True):
        """Its living descendants of that name. Any of the others may end while they are looked at."""
        found = []
        for process in self.process.children(recursive):
            with contextlib.suppress(psutil.NoSuchProcess):
                if process.name() == name and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found

    def signal(self, number):
        self.process.send_signal(number)

    def freeze(self):
        self.signal(signal.SIGSTOP)
        eventually(lambda: self.process.status() == psutil.STATUS_STOPPED, every=0.05)

    def thaw(self):
        self.signal(signal.SIGCONT)

    def kill(self):
        self.signal(signal.SIGKILL)
        self.wait()

    def kill_family(self):
        """Itself first, so that it replaces none of the others."""
        family = self.descendants()
        self.kill()
        signal_all(family, signal.SIGKILL)

    def stop(self):
        """Shut down cleanly. Returns the exit code."""
        self.signal(signal.SIGTERM)
        return self.wait()

    def restart(self):
        if self.running:
            self.stop()
        return self.start()

    def wait(self):
        eventually(lambda: not self.running, f"{self.command[0]} to end", every=0.1)
        return self.process.poll() if isinstance(self.process, psutil.Popen) else None
