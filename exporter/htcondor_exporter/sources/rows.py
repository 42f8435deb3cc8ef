"""Reading the ads that come by the hundred thousand, a whole ad at a time."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Annotated, Any, Generic, TypeVar, cast

import msgspec

from htcondor_exporter.heap import release_memory
from htcondor_exporter.sources.ads import LARGEST_NUMBER, LONGEST_TEXT, Ad

Text = Annotated[str, msgspec.Meta(max_length=LONGEST_TEXT)]
Number = Annotated[float, msgspec.Meta(ge=0, lt=LARGEST_NUMBER)]
Integer = Annotated[int, msgspec.Meta(ge=0, lt=int(LARGEST_NUMBER))]

_BATCH = 200
_ADS_BETWEEN_RELEASES = 10_000
_decode_plain = msgspec.json.Decoder(list[dict[str, Any]]).decode


class Row(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    """A subclass names the attributes to read, each with a default.

    Its type is one of the three above or `bool`. With `object`, it may be anything, and is None if it is not defined.
    """

    # Daemons may send these unasked.
    MyType: object = None
    TargetType: object = None
    ServerTime: object = None


AnyRow = TypeVar("AnyRow", bound=Row)
Item = TypeVar("Item")


class RowReader(Generic[AnyRow]):
    """Gives what `Ad`'s readers would. An ad with only plain values goes through JSON, in a third of the time."""

    def __init__(self, kind: type[AnyRow], also: Iterable[str] = ()) -> None:
        """`also` names attributes that are no part of the row, but that the site's config asks for."""
        self._kind = kind
        self._fields = [field for field in msgspec.structs.fields(kind) if field.name not in Row.__struct_fields__]
        known = {name.lower() for name in kind.__struct_fields__}
        others = {f"other_{number}": name for number, name in enumerate(set(also)) if name.lower() not in known}
        whole = msgspec.defstruct("Whole", [(field, object, None) for field in others], bases=(kind,), rename=others)
        self._decode = msgspec.json.Decoder(list[whole]).decode  # type: ignore[valid-type]
        self.attributes = (*(field.name for field in self._fields), *sorted(others.values()))

    def read(self, ad: Ad) -> AnyRow:
        if rows := _through_json([ad], self._decode):
            return cast(AnyRow, rows[0])
        ad = at_once(ad)
        return self._kind(**{field.name: _carefully(ad, field) for field in self._fields})

    def read_all(self, ads: list[Ad]) -> Iterator[AnyRow]:
        """Empties `ads` as it goes, as `drain` does."""
        for batch in _batches(drain(ads)):
            yield from self._read_batch(batch)

    def beside_ads(self, ads: Iterable[Ad]) -> Iterator[tuple[AnyRow, Ad]]:
        """Each row with its ad, on which expressions can be evaluated."""
        for batch in _batches(iter(ads)):
            yield from zip(self._read_batch(batch), batch, strict=True)

    def _read_batch(self, batch: list[Ad]) -> Iterable[AnyRow]:
        return _through_json(batch, self._decode) or map(self.read, batch)


def _batches(ads: Iterator[Ad]) -> Iterator[list[Ad]]:
    while batch := list(itertools.islice(ads, _BATCH)):
        yield batch


class _PlainAd(Ad):
    __slots__ = ("_values",)

    def __init__(self, ad: Ad, values: dict[str, Any]) -> None:
        self.classad, self._values = ad.classad, {name.lower(): value for name, value in values.items()}

    def value(self, attribute: str) -> Any:
        return self._values.get(attribute.lower())


def at_once(ad: Ad) -> Ad:
    """The same ad, quicker to ask for many attributes: the bindings are slow to say that one is missing."""
    values = _through_json([ad], _decode_plain)
    return _PlainAd(ad, values[0]) if values else ad


def _through_json(ads: Sequence[Ad], decode: Callable[[str], list[Item]]) -> list[Item]:
    """Decode the ads from their JSON form. The list is empty if any value is an expression, or does not decode."""
    try:
        text = ",".join([ad.classad.printJson() for ad in ads])
        # JSON writes an expression as a string with backslashes, which must not be taken for text.
        return [] if "\\" in text else decode(f"[{text}]")
    except (ValueError, SystemError, msgspec.DecodeError):
        return []


def _carefully(ad: Ad, field: msgspec.structs.FieldInfo) -> object:
    if field.type == Text:
        return ad.text(field.name)
    if field.type is bool:
        return ad.flag(field.name)
    if field.type is object:
        return ad.value(field.name) if ad.has(field.name) else None
    return (ad.integer if field.type == Integer else ad.number)(field.name, field.default)


def drain(items: list[Item]) -> Iterator[Item]:
    """Empties the list as it goes, so that an answer and what is made of it are never both whole in memory."""
    items.reverse()
    while items:
        if len(items) % _ADS_BETWEEN_RELEASES == 0:
            release_memory()
        yield items.pop()
