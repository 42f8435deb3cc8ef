"""The one error that users see as a single line, with no traceback."""


class InputError(Exception):
    """Something that the user gave us cannot be used: a flag, a file, a folder or a URL."""

    def __init__(self, cause: str, where: object = None, line: int | None = None) -> None:
        place = "" if where is None else f"{where}: " if line is None else f"{where}:{line}: "
        super().__init__(place + cause)
