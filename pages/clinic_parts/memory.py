"""What the page keeps between clicks."""

from datetime import date

from dynsurv_core.cohort import Cohort
from dynsurv_core.estimators.model import Horizons, Model
from dynsurv_core.explanation.clinic import Clinic, Only, Order, Worklist
from pages.shared import Workspace
from pages.shared.memory import Memory


class Lists:
    """One entry of `workspace.cached`, which would otherwise keep everyone's risks for each of many days."""

    def __init__(self, model: Model, cohort: Cohort, horizons: Horizons) -> None:
        self._about = (model, cohort, horizons)
        self._clinics, self._worklists = Memory(2), Memory(1)

    def clinic(self, day: date | None) -> Clinic:
        return self._clinics(Clinic.of, *self._about, day)

    def worklist(self, day: date | None, cause: str, horizon: float, only: Only, order: Order) -> Worklist:
        return self._worklists(_worklist, self.clinic(day), cause, horizon, only, order)


def clinic_lists(workspace: Workspace) -> Lists:
    return workspace.cached(Lists, workspace.model, workspace.cohort, workspace.horizons)


def _worklist(clinic: Clinic, cause: str, horizon: float, only: Only, order: Order) -> Worklist:
    return clinic.everyone(cause, horizon).narrowed(only).ordered(order)
