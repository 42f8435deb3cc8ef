"""Suggested commands get this exporter's own flags, so that they reach its pool and its state when they are pasted.

Several processes draw pages. They all inherit the flags through the environment.
"""

import contextlib
import os
import re
import shlex
from collections.abc import Iterator

import msgspec

from htcondor_exporter.text import printable

_VARIABLE = "HTCONDOR_EXPORTER_OWN_FLAGS"

_OF_ROSTER = ("--pool", "--config.file", "--state.dir")
_OF_POOL = (*_OF_ROSTER, "--demo", "--token.file", "--inventory")
TAKEN = {  # the flags that each command takes
    "check": (*_OF_POOL, "--no-probe"),
    "why": (*_OF_POOL, "--no-probe"),
    "usage": _OF_POOL,
    "report": (*_OF_ROSTER, "--demo"),
    "roster": _OF_ROSTER,
    "maintenance": _OF_ROSTER,
}
# A command's words, up to a pipe or a comment.
_WORDS = re.compile(r"""(?:\s*(?![#|])(?:[^\s'"]|'[^']*'|"[^"]*")+)*""")
# HTCondor's tools that ask a collector: some always do, and the others when they are told whom to address.
_ASKS_A_COLLECTOR = re.compile(
    r"condor_(status|userprio|drain) |condor_(q|vacate_job|history|hold|release|rm) .*-(name|global)\b"
    r"|condor_(on|off|restart|reconfig|vacate) .*-(name|constraint)\b"
)


class OwnFlags(msgspec.Struct, frozen=True):
    flags: list[tuple[str, ...]] = []  # each with its value, if it has one
    collector: str = ""  # for HTCondor's own tools; empty if they find the pool by themselves


@contextlib.contextmanager
def suggesting(own: OwnFlags) -> Iterator[None]:
    """For this process, and for those that it starts meanwhile."""
    os.environ[_VARIABLE] = msgspec.json.encode(own).decode()
    try:
        yield
    finally:
        del os.environ[_VARIABLE]


def pasteable(command: str) -> str:
    """Any other text comes back unchanged."""
    own = msgspec.json.decode(os.environ.get(_VARIABLE, "{}"), type=OwnFlags)
    end = found.end() if (found := _WORDS.match(command)) else 0
    head, tail, words = command[:end], command[end:], command[:end].split()
    if own.collector and _ASKS_A_COLLECTOR.match(head) and "-pool" not in words and "# on " not in tail:
        return command.replace(" ", f" -pool {shlex.quote(own.collector)} ", 1)
    if len(words) < 2 or words[0] != "htcondor-exporter" or words[1] not in TAKEN:
        return command
    taken = TAKEN[words[1]]
    if ("--demo",) in own.flags and "--demo" not in taken:
        return f"{command}  # not for the demo, which keeps no state"
    if "--from" in words:
        return command
    added = [printable(word) for flag in own.flags if flag[0] in taken and flag[0] not in words for word in flag]
    return f"{head} {shlex.join(added)}{tail}" if added else command
