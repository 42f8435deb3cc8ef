import msgspec


class Value(msgspec.Struct, frozen=True, gc=False, array_like=True, omit_defaults=True):
    """Frozen, small and quick to pass between processes; there may be millions.

    Every moment in a value is in seconds on the exporter's own timeline (see `clock`). Sources convert from each
    daemon's clock, so that nothing downstream meets a skew.
    """
