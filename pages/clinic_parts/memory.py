"""What the page keeps between clicks."""

from datetime import date
from functools import lru_cache

from dynsurv_core.explanation.clinic import Clinic, Only, Order, Worklist
from pages.shared import Workspace


class Lists:
    """One entry of `workspace.cached`, which would otherwise keep everyone's risks for each of many days."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.clinic = lru_cache(maxsize=2)(self._clinic)
        self.worklist = lru_cache(maxsize=1)(self._worklist)

    def _clinic(self, day: date | None) -> Clinic:
        return Clinic.of(self._workspace.model, self._workspace.cohort, self._workspace.horizons, day)

    def _worklist(self, day: date | None, cause: str, horizon: float, only: Only, order: Order) -> Worklist:
        return self.clinic(day).everyone(cause, horizon).narrowed(only).ordered(order)
