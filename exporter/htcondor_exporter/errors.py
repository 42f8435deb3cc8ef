"""The one error that users see as a single line, with no traceback."""


class InputError(Exception):
    """Something that the user gave us cannot be used: a flag, a file, a folder or a URL."""

    def __init__(self, cause: str, where: object = None, line: int | None = None) -> None:
        place = "" if where is None else f"{where}: " if line is None else f"{where}:{line}: "
        super().__init__(place + cause)


class ContentError(Exception):
    """A fault in a text. Whoever knows the file or URL turns it into an InputError."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


def quoted(text: str) -> str:
    return f"`{text}`" if len(text) <= 60 else f"`{text[:60]}...`"
