"""What can be put in maintenance: machines, central daemons, and the hosts of those daemons."""

from collections.abc import Collection, Sequence

from htcondor_exporter.commands.roster.selection import names_matching, select
from htcondor_exporter.hostnames import match_names
from htcondor_exporter.hostnames.listing import naming
from htcondor_exporter.model.daemons import DaemonId
from htcondor_exporter.model.roster import Roster


class Excusable:
    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        daemons = roster.daemons
        as_machines, _ = match_names((daemon.host for daemon in daemons), roster.machines)
        self._hosts = {daemon: as_machines.get(daemon.host, daemon.host) for daemon in daemons}

    def select(
        self, names: Sequence[str], groups: Collection[str], statuses: Collection[str], causes: Collection[str]
    ) -> list[str]:
        """The names under which their windows are stored. A daemon is left out where its host is among them."""
        if groups or statuses or causes:
            return [*select(Roster(self._roster.machines), names, groups, statuses, causes).machines]
        hosts = {*self._roster.machines, *self._hosts.values()}
        if not names:
            return sorted(hosts)
        # These are taken as they are typed. As a pattern, `cm:9619` would lose its port and stand for all of `cm`.
        daemons = {daemon.name.lower(): daemon.name for daemon in self._hosts if daemon.name.lower() != daemon.host}
        patterns = [name for name in names if name.lower() not in daemons]
        chosen = {daemons[name.lower()] for name in names if name.lower() in daemons}
        chosen |= names_matching(patterns, {*hosts, *(name for name in daemons.values() if "@" in name)})
        return sorted(chosen - {daemon.name for daemon, host in self._hosts.items() if host in chosen - {daemon.name}})

    def daemons_under(self, names: Collection[str]) -> list[DaemonId]:
        """The daemons that windows with these names excuse."""
        return [daemon for daemon, host in self._hosts.items() if daemon.name in names or host in names]

    def hosts_of(self, names: Collection[str]) -> set[str]:
        """The hosts of the daemons among these names."""
        return {host for daemon, host in self._hosts.items() if daemon.name in names}

    def in_words(self, names: Collection[str]) -> str:
        """Such as `2 machines (node[1-2]), 1 schedd (jobs@node1)`."""
        machines = [name for name in names if name in self._roster.machines]
        parts = [naming(machines, "machine")] if machines else []
        daemons = self.daemons_under(names)
        for kind in dict.fromkeys(daemon.kind for daemon in daemons):
            parts.append(naming([daemon.name for daemon in daemons if daemon.kind == kind], kind))
        return ", ".join(parts)
