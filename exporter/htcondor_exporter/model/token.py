"""What may be known of the exporter's token outside the code that hands it to HTCondor."""

from htcondor_exporter.model.base import Value


class TokenExpiry(Value, frozen=True):
    expires: float | None = None  # in Unix seconds, as the token has it; None for a token that never does
