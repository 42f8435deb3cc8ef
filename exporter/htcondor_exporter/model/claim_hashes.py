"""Claims as numbers, so that all jobs can be compared with all slots without unpacking either.

The engine and its workers must hash a string alike. They do, because the workers are forks of it.
"""

from array import array
from collections.abc import Sequence


def hash_claims(claims: list[tuple[str, str]]) -> bytes:
    """Each claim is a slot's name, and the claim's number as in `Slot.claim`."""
    return array("q", [*map(hash, claims)]).tobytes()


def unpack_hashes(packed: bytes) -> Sequence[int]:
    return array("q", packed)
