"""Holds real processes at a known point, so that a state which would pass lasts as long as a test needs it."""

import fcntl

from tests.live.process import new_folder


class Gate:
    """It starts open. Whatever runs `flock --shared PATH true` waits while it is closed."""

    def __init__(self):
        self.path = new_folder("gate") / "gate"
        self._lock = self.path.open("w")

    def close(self):
        fcntl.flock(self._lock, fcntl.LOCK_EX)

    def open(self):
        fcntl.flock(self._lock, fcntl.LOCK_UN)

    def before(self, program):
        """A script that passes the gate, and then becomes the program."""
        script = self.path.with_name(program.name)
        script.write_text(f'#!/bin/sh\n/usr/bin/flock --shared {self.path} /bin/true\nexec {program} "$@"\n')
        script.chmod(0o755)
        return script
