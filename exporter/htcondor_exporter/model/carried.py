"""What a job or a slot may hold, given that it is carried over from poll to poll without being read again.

Only changes of claim are asked for, so any other attribute, such as a job's status or a slot's load, would go stale
without a sign. Each field must therefore say why it stays true. Read what changes with a source of its own.
"""

from typing import Annotated, TypeVar

Field = TypeVar("Field")
Class = TypeVar("Class", bound=type)

_STAYS_TRUE = object()

# It cannot change while the same job runs on the same claim.
Lasting = Annotated[Field, _STAYS_TRUE]
# It has one fixed value whenever `may_be_carried` is true. With any other, every poll reads the job or slot again,
# or has the collector confirm that its ad is still the same.
Settling = Annotated[Field, _STAYS_TRUE]
# When the collector received the ad that we read. It may since have received a newer one that we have not read.
HeardAtLeast = Annotated[float, _STAYS_TRUE]


def carried(cls: Class) -> Class:
    """Refuses a class with a field that has none of the three types above."""
    for name, hint in cls.__annotations__.items():
        if _STAYS_TRUE not in getattr(hint, "__metadata__", ()):
            raise TypeError(f"{cls.__name__}.{name} could go stale between polls; see model/carried.py")
    return cls
