"""IPv4 and IPv6. The negotiator skips a slot that has no protocol in common with the job's schedd."""

import re

from htcondor_exporter.amounts import count
from htcondor_exporter.matching.slots import Fit, PoolSlots
from htcondor_exporter.matching.table import set_of
from htcondor_exporter.matching.texts import Texts, string_of
from htcondor_exporter.matching.why_idle import WhyIdle

_OTHER = {"IPv4": "IPv6", "IPv6": "IPv4"}
_ADDRESSES = re.compile(r"addrs=([^>&;]*)")


class Protocols:
    def __init__(self, slots: PoolSlots) -> None:
        self._slots = slots
        protocols = [_only_protocol(slot) for slot in slots.ads]
        self._with_only = {name: set_of(row for row, its in enumerate(protocols) if its == name) for name in _OTHER}

    def out_of_reach(self, schedd: Texts) -> int:
        protocol = _only_protocol(schedd)
        return self._with_only[_OTHER[protocol]] if protocol else 0

    def none_in_common(self, schedd: Texts, fit: Fit) -> WhyIdle | None:
        """A reason, if the schedd can reach none of the slots that fit now, or else none that would fit if empty."""
        fitting = fit.now or fit.empty
        if fitting & ~self.out_of_reach(schedd):
            return None
        protocol = _only_protocol(schedd)
        machines = self._slots.machine_count(fitting)
        why = (
            f"The {count(machines, 'machine')} that would take it{' now' if fit.now else ''}"
            f" {'has' if machines == 1 else 'have'} only {_OTHER[protocol]}, and its schedd has only {protocol}."
        )
        advice = "An administrator must give both a common protocol: see ENABLE_IPV4 and ENABLE_IPV6."
        return WhyIdle("no_common_protocol", why, advice, fault=bool(fit.now), is_stalled=bool(fit.now))


def _only_protocol(daemon: Texts) -> str:
    """The daemon's one protocol. Empty if it has both, or if its ad does not say."""
    address = string_of(daemon, "myaddress")
    listed = _ADDRESSES.search(address)
    addresses = [address[1:], *(listed[1].split("+") if listed else ())]
    has_ipv4, has_ipv6 = any(text[:1].isdigit() for text in addresses), any(text[:1] == "[" for text in addresses)
    return "" if has_ipv4 == has_ipv6 else "IPv4" if has_ipv4 else "IPv6"
