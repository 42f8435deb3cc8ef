"""The report on its way to the server. Its findings travel as facts, and are worded there if anyone reads them."""

import functools
import itertools
import pickle
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import astuple, replace

from htcondor_exporter.findings.wording import WordedWhenRead
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.render.report import Report

_BATCH = 500  # findings are pickled this many at a time, so that one can be read without unpickling all


def pack(report: Report) -> bytes:
    # The engine reports the bugs of wording, so the server only has to survive them.
    return pickle.dumps(replace(report, findings=WordedWhenRead(_Batches(report.findings.unworded), bugs=[])))


def unpack(packed: bytes) -> Report:
    report: Report = pickle.loads(packed)
    return report


class _Batches(Sequence[Finding]):
    def __init__(self, findings: Sequence[Finding]) -> None:
        self._count = len(findings)
        batches = (findings[start : start + _BATCH] for start in range(0, len(findings), _BATCH))
        self._batches = [*map(_pickled, batches)]

    def __getitem__(self, index: Any) -> Any:
        chosen = range(self._count)[index]
        if isinstance(chosen, range):
            return [self[position] for position in chosen]
        return _unpickled(self._batches[chosen // _BATCH])[chosen % _BATCH]

    def __iter__(self) -> Iterator[Finding]:
        return itertools.chain.from_iterable(map(_unpickled, self._batches))

    def __len__(self) -> int:
        return self._count


def _pickled(batch: Sequence[Finding]) -> bytes:
    return zlib.compress(pickle.dumps([*map(astuple, batch)]), level=1)  # tuples are far quicker to pickle


@functools.lru_cache(maxsize=8)
def _unpickled(batch: bytes) -> list[Finding]:
    rows = pickle.loads(zlib.decompress(batch))
    return [Finding(**dict(zip(Finding.__struct_fields__, fields, strict=True))) for fields in rows]
