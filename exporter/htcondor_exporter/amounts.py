"""Numbers with their nouns, as people read them."""


def count(number: float, noun: str) -> str:
    """As `1 slot` or `1,200 slots`."""
    return f"{number:,.10g} {plural(number, noun)}"


def plural(number: float, noun: str) -> str:
    return noun if number == 1 else f"{noun}s"


def gibibytes(size: float) -> str:
    return f"{round(size / 2**30, 1):,.10g} GiB"
