"""What a cohort's columns mean, in the words that pages and reports use. It holds no patient's data."""

import re
from typing import Literal, Self

from dynsurv_core.reading import Reading
from dynsurv_core.record import Record

Kind = Literal["numeric", "binary", "categorical"]
UNKNOWN_UNIT = "time units"


class Covariate(Record):
    """A numeric or binary (0 or 1) covariate is a column of floats; a categorical one is a pandas category of text."""

    name: str
    kind: Kind
    label: str
    unit: str = ""

    @classmethod
    def named(cls, name: str, kind: Kind) -> Self:
        """A heading such as "Bilirubin (mg/dL)" or "body_weight [kg]" gives both the label and the unit."""
        parts = re.fullmatch(r"(.+?)[\s_]*[(\[]([^()\[\]]+)[)\]]", name)
        label, unit = parts.groups() if parts and kind == "numeric" else (name, "")
        return cls(name=name, kind=kind, label=label.replace("_", " "), unit=unit)

    @property
    def title(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label


class Description(Record):
    covariates: tuple[Covariate, ...]
    name: str = "Cohort"
    time_unit: str = UNKNOWN_UNIT
    clock: str = "Time"
    """What `time` measures, for an axis: "Age", "Time since the first visit"."""
    cause_labels: dict[str, str] = {}  # noqa: RUF012 (pydantic copies defaults)
    reading: Reading = Reading()

    def covariate(self, name: str) -> Covariate:
        return next(covariate for covariate in self.covariates if covariate.name == name)

    def cause_label(self, cause: str) -> str:
        """The cause as it reads after "risk of"."""
        return self.cause_labels.get(cause, f"cause {cause}" if cause.isdigit() else cause.replace("_", " "))

    def duration(self, length: float) -> str:
        """For example "1 year" or "2.5 years"."""
        number = f"{length:.0f}" if abs(length) >= 100 else f"{length:.3g}"
        return f"{number} {self.time_unit.removesuffix('s') if number == '1' else self.time_unit}"
