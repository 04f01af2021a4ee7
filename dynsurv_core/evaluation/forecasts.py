"""Each method's risks for the patients at risk at each landmark, made from their past alone."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import product
from typing import Self

import numpy as np

from dynsurv_core.cohort import CENSORED, Cohort
from dynsurv_core.errors import InputError
from dynsurv_core.estimators.model import Model
from dynsurv_core.estimators.trainable import FEWEST_EVENTS, FEWEST_PATIENTS
from dynsurv_core.evaluation.cell import Cell
from dynsurv_core.evaluation.plan import Plan, require_events
from dynsurv_core.parallel import results
from dynsurv_core.progress import Progress

FOLDS = 5

Trainer = Callable[[Cohort, Progress], Model]
Split = tuple[np.ndarray, np.ndarray]
"""The patients that train a model and those that score it, as masks."""


@dataclass(frozen=True, eq=False)
class Forecasts:
    cohort: Cohort
    plan: Plan
    causes: tuple[str, ...]
    curve_times: np.ndarray
    risks: dict[str, np.ndarray] = field(default_factory=dict)
    """By method: (landmarks, patients, causes, the plan's horizons and then `curve_times`)."""
    clinical_scores: dict[str, np.ndarray] = field(default_factory=dict)
    """By name: (landmarks, patients, causes). They rank patients, but are not risks."""

    @classmethod
    def empty(cls, cohort: Cohort, plan: Plan, causes: tuple[str, ...]) -> Self:
        return cls(cohort, plan, causes, plan.curve_times(cohort))

    def predicted_by(self, model: Model, patients: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Some patients' part of an entry of `risks`. A cause that the model never saw has no risk."""
        cohort = self.cohort if isinstance(patients, slice) else self.cohort.take(patients)
        # A fold may lack the cohort's longest-followed patient, and then knows nothing of the time beyond its own.
        times = np.minimum([*self.plan.horizons, *self.curve_times], model.card.training.longest_follow_up)
        risks = np.zeros((len(self.plan.landmarks), len(cohort), len(self.causes), len(times)))
        for at_landmark, past in zip(risks, self.plan.pasts(cohort), strict=True):
            predicted, rows = model.predict(past.without_outcomes(), times), cohort.ids.get_indexer(past.ids)
            for index, cause in enumerate(model.causes):
                if cause in self.causes:
                    at_landmark[rows, self.causes.index(cause)] = predicted[:, index]
        return risks

    def held_out(
        self, trainers: Mapping[str, Trainer], splits: list[Split], progress: Progress, scheduler: str | None = None
    ) -> Self:
        """Train each method on each split, and keep the patients who were held out, with their risks."""
        shape = (len(self.plan.landmarks), len(self.cohort), len(self.causes))
        risks = {name: np.zeros((*shape, len(self.plan.horizons) + len(self.curve_times))) for name in trainers}
        fits = list(product(trainers, range(len(splits))))
        tasks = [
            (f"{name}, fold {fold + 1} of {len(splits)}", partial(self._fold, trainers[name], splits[fold]))
            for name, fold in fits
        ]
        for (name, fold), predicted in zip(fits, results(tasks, progress, scheduler), strict=True):
            risks[name][:, splits[fold][1]] = predicted
        return replace(self, risks=risks).take(np.any([scoring for _, scoring in splits], axis=0))

    def take(self, patients: np.ndarray) -> Self:
        """By a mask."""
        if patients.all():
            return self
        risks, scores = (
            {name: each[name][:, patients] for name in each} for each in (self.risks, self.clinical_scores)
        )
        return replace(self, cohort=self.cohort.take(patients), risks=risks, clinical_scores=scores)

    def cell(self, cause: str, landmark: int | None, horizon: float) -> tuple[Cell, tuple[np.ndarray, np.ndarray, int]]:
        """For the landmark at that place in the plan, or for all given None; and where its rows lie in `risks`."""
        landmarks, patient, time = self._rows
        if landmark is not None:
            landmarks, patient, time = (values[landmarks == landmark] for values in self._rows)
        censored, has_cause = (self._outcomes[outcome][patient] for outcome in (CENSORED, cause))
        cell = Cell(time, censored, has_cause, horizon, patient, len(self.cohort))
        return cell, (landmarks, patient, self.causes.index(cause))

    def _fold(self, trainer: Trainer, split: Split, progress: Progress) -> np.ndarray:
        training, scoring = split
        return self.predicted_by(trainer(self.cohort.take(training), progress), scoring)

    @cached_property
    def _rows(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        remaining = self.plan.remaining(self.cohort)
        landmark, patient = np.nonzero(remaining > 0)
        order = np.argsort(remaining[landmark, patient], kind="stable")
        return landmark[order], patient[order], remaining[landmark, patient][order]

    @cached_property
    def _outcomes(self) -> dict[str, np.ndarray]:
        return {outcome: self.cohort.outcomes["event"].eq(outcome).to_numpy() for outcome in (CENSORED, *self.causes)}


def folds(cohort: Cohort, count: int, seed: int) -> list[Split]:
    """Split by patient, with every cause spread evenly."""
    if not 2 <= count <= len(cohort):
        raise InputError(f"Use at least 2 folds, and no more than the {len(cohort):,} patients.")
    order = np.lexsort((np.random.default_rng(seed).random(len(cohort)), cohort.outcomes["event"].factorize()[0]))
    fold = np.argsort(order) % count
    return [(fold != index, fold == index) for index in range(count)]


def require_folds(cohort: Cohort, splits: list[Split], purpose: str) -> None:
    for training, _ in splits:
        require_events(cohort.take(training), f"{purpose}, in its training part,", FEWEST_PATIENTS, FEWEST_EVENTS)
