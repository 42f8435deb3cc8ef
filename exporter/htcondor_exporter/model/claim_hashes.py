"""Claims as numbers, so that all jobs can be compared with all slots without unpacking either.

Workers are forks, so they all hash a string alike. If they did not, comparisons would be slower but still right.
"""

from array import array
from collections.abc import Sequence


def hash_claims(claims: list[tuple[str, str]]) -> bytes:
    """Each claim is a slot's name, and the claim's number as in `Slot.claim`."""
    return array("q", [*map(hash, claims)]).tobytes()


def unpack_hashes(packed: bytes) -> Sequence[int]:
    return array("q", packed)
