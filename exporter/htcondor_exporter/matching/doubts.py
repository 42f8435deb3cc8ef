"""The slots on which evaluating a clause reaches a part that only the negotiator can evaluate.

HTCondor evaluates `||`, `&&`, `?:` and ifThenElse lazily, so a branch that is not taken casts no doubt.
"""

import functools
from collections import defaultdict
from collections.abc import Sequence

from htcondor_exporter.matching.clauses import bare, brackets_of, conditional, conjuncts, cut, disjuncts
from htcondor_exporter.matching.table import Table, in_any, set_of
from htcondor_exporter.matching.texts import Reference, Texts, opaque_part, references

_DEEPEST = 40  # attributes may refer to each other in a circle
_IN_OTHER_ADS = ("evalineachcontext", "countmatches")  # the names in their arguments mean something else


class Doubts:
    def __init__(self, table: Table, rows: Sequence[Texts]) -> None:
        self._table, self._rows = table, rows
        self._known: dict[tuple[str, bool, str, int], int] = {}
        self._holders = functools.cache(self._find_holders)

    def of(self, text: str, job: Texts, among: int, *, of_slot: bool, depth: int = 0) -> int:
        """The rows of `among` on which evaluating the text may reach a part that only the negotiator can evaluate."""
        inputs = self._table.inputs(text, job, of_slot=of_slot)
        if not (inputs.opaque and among):
            return 0
        key = (text, of_slot, inputs.job, among)
        if key not in self._known:
            self._known[key] = among if depth > _DEEPEST else self._find(bare(text), job, among, of_slot, depth + 1)
        return self._known[key]

    def _find(self, text: str, job: Texts, among: int, of_slot: bool, depth: int) -> int:
        def doubts(part: str, rows: int) -> int:
            return self.of(part, job, rows, of_slot=of_slot, depth=depth)

        def passing(part: str, rows: int) -> int:
            inputs = self._table.inputs(part, job, of_slot=of_slot)
            return self._table.passing(part, job, inputs, rows, of_slot=of_slot) if rows else 0

        if branches := conditional(text):
            condition, if_true, if_false = branches
            doubtful = doubts(condition, among)
            taken = passing(condition, among & ~doubtful)
            return doubtful | doubts(if_true, taken) | doubts(if_false, among & ~taken)
        for operands, decides in ((disjuncts(text), "{}"), (conjuncts(text), "!({})")):
            if len(operands) > 1:
                doubtful = 0
                for operand in operands:
                    doubtful |= doubts(operand, among)
                    among &= ~doubtful & ~passing(decides.format(operand), among & ~doubtful)
                return doubtful
        outside, brackets = brackets_of(text)
        if opaque_part(outside):
            return among
        doubtful = in_any(self._behind(name, job, among, of_slot, depth) for name in references(outside))
        for function, inside in brackets:
            is_lazy = function == "ifthenelse" and len(cut(inside, ",")) == 3
            for part in cut(inside, ","):
                if function in _IN_OTHER_ADS and self._table.inputs(part, job, of_slot=of_slot).opaque:
                    return among
                doubtful |= doubts(f"{function}({inside})" if is_lazy else part, among)
        return doubtful

    def _behind(self, reference: Reference, job: Texts, among: int, of_slot: bool, depth: int) -> int:
        """The doubts about an attribute's expression. A bare name is sought in the text's own ad, then in the other."""
        name, scope, _ = reference
        in_slot = scope != "target" if of_slot else scope == "target" or not (scope or name in job)
        doubtful = 0
        if in_slot:
            for text, rows in self._holders(name).items():
                doubtful |= self.of(text, job, among & rows, of_slot=True, depth=depth)
            if scope or not of_slot:
                return doubtful
            among &= ~in_any(self._holders(name).values())
        if name in job:
            return doubtful | self.of(job[name], job, among, of_slot=False, depth=depth)
        return doubtful | (among if name in self._table.unread else 0)

    def _find_holders(self, name: str) -> dict[str, int]:
        """The rows that have this attribute, by its text. Plain values cast no doubt, so they all go under "0"."""
        rows = defaultdict(list)
        for number, row in enumerate(self._rows):
            if name in row:
                rows[row[name] if references(row[name]) or opaque_part(row[name]) else "0"].append(number)
        return {text: set_of(numbers) for text, numbers in rows.items()}
