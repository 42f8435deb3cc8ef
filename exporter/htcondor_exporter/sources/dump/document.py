"""A dump's text, cleaned of terminal codes and e-mail quoting, and the warnings that come up in reading it."""

import re
from dataclasses import dataclass
from typing import Generic, TypeVar

from htcondor_exporter.errors import InputError

Value = TypeVar("Value")

HOW_TO_DUMP = "`condor_status -any -long > status.txt` and `condor_q -global -allusers -long > queue.txt`"

_MAX_WARNINGS = 20
_MAIL_QUOTE = re.compile(r"^[ \t]*>[ \t>]*", re.MULTILINE)
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_ODD_SPACES = {"\xa0": " ", "\u2007": " ", "\u202f": " ", "\u200b": "", "\ufeff": ""}


@dataclass(slots=True)
class RawAd(Generic[Value]):
    """An ad as found at offset `start`. Its values are not yet translated to ClassAd syntax."""

    start: int
    values: dict[str, Value]


class Document:
    """Messages name lines and attributes, and never quote a value: it could be a secret."""

    def __init__(self, text: str, where: str) -> None:
        text = _TERMINAL_CODE.sub("", text)
        for odd, plain in _ODD_SPACES.items():
            text = text.replace(odd, plain)
        self.text = _MAIL_QUOTE.sub("", text) if re.search(r"\n[ \t]*>", text) or text[:1] == ">" else text
        self.where = where
        self.unread_schedds = 0  # how many schedds condor_q says it could not reach
        self._warnings: list[str] = []
        self._unlisted = 0
        self._offset, self._line = 0, 1

    def line_at(self, offset: int) -> int:
        """The line number of an offset. For speed it counts from the offset last asked about, which is near."""
        self._line += self.text.count("\n", self._offset, offset) - self.text.count("\n", offset, self._offset)
        self._offset = offset
        return self._line

    def warn(self, offset: int, message: str, at_name: str = "") -> None:
        """With `at_name`, the warning names the line where that attribute next appears after `offset`."""
        if len(self._warnings) >= _MAX_WARNINGS:
            self._unlisted += 1
            return
        if at_name and (mention := re.compile(rf'\b{re.escape(at_name)}(?:\s*=|"\s*[:>])').search(self.text, offset)):
            offset = mention.start()
        self._warnings.append(f"{self.where}:{self.line_at(offset)}: {message}")

    def warnings(self) -> list[str]:
        return self._warnings + ([f"{self.where}: {self._unlisted:,} more warnings"] if self._unlisted else [])

    def cut_off(self, offset: int, sign: str) -> InputError:
        """The error for a dump that is incomplete. `sign` says what shows that."""
        cause = f"the dump is cut off: {sign}. Save it whole with {HOW_TO_DUMP}"
        return InputError(cause, self.where, self.line_at(offset))
