"""Reading the ads that come by the hundred thousand, a whole ad at a time."""

from collections.abc import Iterator
from typing import Annotated, Generic, TypeVar

import msgspec

from htcondor_exporter.sources.ads import LARGEST_NUMBER, LONGEST_TEXT, Ad

Text = Annotated[str, msgspec.Meta(max_length=LONGEST_TEXT)]
Number = Annotated[float, msgspec.Meta(ge=0, lt=LARGEST_NUMBER)]
Integer = Annotated[int, msgspec.Meta(ge=0, lt=int(LARGEST_NUMBER))]


class Row(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    """A subclass names the attributes to read, each with one of the three types above and a default."""

    # Daemons may send these unasked.
    MyType: object = None
    TargetType: object = None
    ServerTime: object = None


AnyRow = TypeVar("AnyRow", bound=Row)
Item = TypeVar("Item")


class RowReader(Generic[AnyRow]):
    """Gives what `Ad`'s readers would. An ad with only plain values goes through JSON, in a third of the time."""

    def __init__(self, kind: type[AnyRow]) -> None:
        self._kind, self._decode = kind, msgspec.json.Decoder(kind).decode
        self._fields = [field for field in msgspec.structs.fields(kind) if field.name not in Row.__struct_fields__]
        self.attributes = tuple(field.name for field in self._fields)

    def read(self, ad: Ad) -> AnyRow:
        try:
            text = ad.classad.printJson()
            if "\\" not in text:  # as in an expression, which would pass for text
                return self._decode(text)
        except (ValueError, SystemError, msgspec.DecodeError):
            pass
        return self._kind(**{field.name: _carefully(ad, field) for field in self._fields})


def _carefully(ad: Ad, field: msgspec.structs.FieldInfo) -> object:
    if field.type == Text:
        return ad.text(field.name)
    return (ad.integer if field.type == Integer else ad.number)(field.name, field.default)


def drain(items: list[Item]) -> Iterator[Item]:
    """Each in turn, letting go of it, so that an answer and what is made of it never both take their whole room."""
    items.reverse()
    while items:
        yield items.pop()
