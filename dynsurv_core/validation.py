"""What a model file keeps of its validation. It names no patient."""

from dynsurv_core.record import Record


class Validation(Record):
    line: str
    """The verdict in one sentence."""
