"""Everything about a model but its weights. It names no patient."""

from datetime import date
from typing import Any

from dynsurv_core.description import Description
from dynsurv_core.profile import Profile
from dynsurv_core.record import Record
from dynsurv_core.validation import Validation


class Recalibration(Record):
    """For one cause, the new log hazard is `shift + slope * old`."""

    shift: float
    slope: float


class Search(Record):
    """How some of the settings were chosen on the training patients."""

    seconds: float
    trials: int
    settings: tuple[str, ...]


class Card(Record):
    method: str
    settings: dict[str, Any]
    description: Description
    training: Profile
    trained_on: date
    search: Search | None = None
    recalibration: tuple[Recalibration, ...] = ()
    """Empty, or one a cause."""
    validation: Validation | None = None
