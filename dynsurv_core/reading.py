"""How a file is to be read. A model keeps this, and reads new patients' files the same way."""

from dynsurv_core.record import Record


class Reading(Record):
    """What is left as None is inferred from the file."""

    id: str | None = None
    time: str | None = None
    event_time: str | None = None
    event: str | None = None
    censored: tuple[str, ...] | None = None
    time_unit: str | None = None
