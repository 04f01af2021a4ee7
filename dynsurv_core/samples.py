"""The cohorts that ship with DynSurv, and the models trained on them."""

from dataclasses import dataclass, field
from pathlib import Path

from dynsurv_core import simulate
from dynsurv_core.cohort import Cohort
from dynsurv_core.estimators import DEFAULT_METHOD
from dynsurv_core.files import BUNDLE
from dynsurv_core.intake import read
from dynsurv_core.reading import Reading
from dynsurv_core.store import SUFFIX

SHIPPED_METHODS = (DEFAULT_METHOD, "dynamic-deephit")


@dataclass(frozen=True)
class Sample:
    stem: str
    name: str
    clock: str
    cause_labels: dict[str, str] = field(default_factory=dict)

    @property
    def path(self) -> Path:
        return BUNDLE / "sample_data" / f"{self.stem}.csv"

    def model_path(self, method: str = DEFAULT_METHOD) -> Path:
        return BUNDLE / "models" / f"{self.stem}-{method}{SUFFIX}"

    def cohort(self) -> Cohort:
        cohort = read(self.path, reading=Reading(time_unit="years")).cohort
        return cohort.described(name=self.name, clock=self.clock, cause_labels=self.cause_labels)


SAMPLES = {
    "liver": Sample("liver", "Mayo Clinic liver cohort", "Time since enrolment", {"transplant": "liver transplant"}),
    "cystic-fibrosis": Sample("simulated-cystic-fibrosis", simulate.NAME, "Age"),
}
