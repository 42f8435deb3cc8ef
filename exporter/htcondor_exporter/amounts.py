"""Numbers with their nouns, as people read them."""


def count(number: float, noun: str) -> str:
    """As `1 slot` or `1,200 slots`."""
    return f"{number:,.10g} {plural(number, noun)}"


def plural(number: float, noun: str) -> str:
    return noun if number == 1 else f"{noun}s"


def gibibytes(size: float) -> str:
    return f"{round(size / 2**30, 1):,.10g} GiB"


def byte_size(size: float) -> str:
    """As `39 MB`, in the units of a submit file, which are powers of 1,024."""
    power = min(5, max(1, (int(size).bit_length() - 1) // 10))
    amount = size / 1024**power
    return f"{round(amount, 1 if amount < 10 else None):,g} {' KMGTP'[power]}B"
