"""How a file is to be read. A model keeps this, and reads new patients' files the same way."""

from typing import Literal

from dynsurv_core.record import Record

DateOrder = Literal["day-first", "month-first"]
Decimal = Literal["point", "comma"]


class Reading(Record):
    """What is left as None is inferred from the file. It names columns and formats, never a patient."""

    id: str | None = None
    time: str | None = None
    event_time: str | None = None
    event: str | None = None
    censored: tuple[str, ...] | None = None
    time_unit: str | None = None
    origin: str | None = None
    """The column of dates, such as birth or diagnosis, at which time is zero. Otherwise it is the first visit."""
    date_order: DateOrder | None = None
    decimal: Decimal | None = None
    keep: tuple[str, ...] = ()
    """Columns to use as they stand, whatever the audit finds."""
    drop: tuple[str, ...] = ()
    missing_codes: dict[str, tuple[float, ...]] = {}  # noqa: RUF012 (pydantic copies defaults)
    """By covariate, the numbers that stand for "missing"."""
    with_stray_text: tuple[str, ...] = ()
    """Columns of numbers in which some text, such as "haemolysed", was read as missing."""
    sporadic: tuple[str, ...] = ()
    """Covariates that were measured about once a patient, at any visit, and so are not filled down."""
