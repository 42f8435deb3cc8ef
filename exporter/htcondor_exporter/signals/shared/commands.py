"""The commands that findings suggest. A name from an ad is quoted, so that it can only ever be a name."""

import functools
import shlex

from htcondor_exporter.model.wording import PROMPT
from htcondor_exporter.text import printable


def command(*words: str) -> str:
    return PROMPT + shlex.join(map(printable, words))


def quoted(text: str) -> str:
    """As a ClassAd string."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


@functools.lru_cache(maxsize=64)  # the findings of a machine's slots come in a row, and each has this command
def show_slots(machine: str, *attributes: str) -> str:
    return command("condor_status", "-constraint", f"Machine == {quoted(machine)}", "-af:h", "Name", *attributes)


def vacate_slot(slot: str, only_if: str) -> str:
    """Ends one claim. A slot's name soon passes to the next job, so `only_if` must be true of this claim alone.

    Where condor_vacate cannot find a slot, as in 23.9, this fails and ends nothing.
    """
    return command("condor_vacate", "-fast", "-constraint", f"Name == {quoted(slot)} && {only_if}")
