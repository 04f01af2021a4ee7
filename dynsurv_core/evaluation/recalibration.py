"""Adjust a model's hazards to another cohort, and leave what it has learned of the covariates alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from dynsurv_core.card import Recalibration
from dynsurv_core.cohort import Cohort
from dynsurv_core.estimators.early_peak import EarlyPeak
from dynsurv_core.estimators.hazards import exposure, interval_of
from dynsurv_core.estimators.model import Model
from dynsurv_core.evaluation.evaluation import Evaluation
from dynsurv_core.evaluation.external import UNKNOWN_OVERLAP, check_causes, unseen
from dynsurv_core.evaluation.forecasts import FOLDS, Forecasts, folds
from dynsurv_core.evaluation.plan import Plan, followed, require_events, sampled
from dynsurv_core.fingerprints import fingerprints
from dynsurv_core.progress import Progress, Step, part, unwatched

FEWEST_EVENTS = 20
PRIOR_SPREADS = np.array([1.0, 0.25])
"""Of the shift and of the slope, about no change: a cause with few events moves little."""


def recalibrate(model: Model, cohort: Cohort, progress: Progress = unwatched) -> Model:
    """A new model. Its old validation gives way to a cross-validation of the adjustment on these patients.

    Patients that the model has learned from already are left out, since it fits them too well.
    """
    cohort, sampling = sampled(unseen(model, followed(cohort)), 0)
    notes = [*check_causes(model, cohort), "The model was recalibrated to these patients, anew in each fold."]
    notes += sampling
    require_events(cohort, "Recalibration", events=FEWEST_EVENTS)
    plan = Plan.choose(cohort, longest=model.card.training.longest_follow_up)
    progress(Step(0, "Predicting"))
    adjusted = _Experience.of(model, cohort, plan).adjusted
    forecasts = Forecasts.empty(cohort, plan, model.causes)
    forecasts = forecasts.held_out({model.method: adjusted}, folds(cohort, FOLDS, 0), part(progress, 0.3, 0.7))
    if model.seen is None:
        checked = Evaluation.of(forecasts, "overlap unknown", part(progress, 0.7, 0.9), (*notes, UNKNOWN_OVERLAP))
    else:
        checked = Evaluation.of(forecasts, "cross-validation", part(progress, 0.7, 0.9), tuple(notes))
    recalibrated = adjusted(cohort, part(progress, 0.9, 1)).with_card(validation=checked.validation)
    if model.seen is not None:
        recalibrated.seen = np.union1d(model.seen, fingerprints(cohort, list(model.card.training.covariates)))
    return recalibrated


@dataclass(frozen=True, eq=False)
class _Experience:
    """The model's hazards and what followed, up to the longest horizon. A row is a patient at a landmark."""

    model: Model
    ids: pd.Index
    hazards: np.ndarray
    """(rows, causes, intervals)"""
    events: np.ndarray
    """(rows, causes, intervals)"""
    exposed: np.ndarray
    """(rows, intervals)"""

    @classmethod
    def of(cls, model: Model, cohort: Cohort, plan: Plan) -> Self:
        pasts, longest = [past for past in plan.pasts(cohort) if len(past)], max(plan.horizons)
        if EarlyPeak.among(model.weights):  # A slope fitted at later landmarks alone would flatten it.
            pasts.append(cohort.at(pd.Series(cohort.entry_times, cohort.ids)))
        hazards = np.concatenate([batch for past in pasts for batch in model.hazards(past)])
        outcomes = pd.concat([past.outcomes for past in pasts])
        remaining = outcomes["event_time"].to_numpy() - np.concatenate([past.landmarks for past in pasts])
        had = np.column_stack([outcomes["event"].eq(cause) & (remaining <= longest) for cause in model.causes])
        ends_in = interval_of(remaining, model.risk_grid)[:, None] == np.arange(len(model.risk_grid))
        exposed = exposure(np.minimum(remaining, longest), model.risk_grid)
        return cls(model, outcomes.index, hazards, had[:, :, None] & ends_in[:, None], exposed)

    def adjusted(self, patients: Cohort, progress: Progress) -> Model:
        """For each cause, a Poisson regression of those patients' events on the model's log hazard."""
        progress(Step(0, "Recalibrating"))
        theirs = patients.ids.get_indexer(self.ids) >= 0
        repeats = theirs.sum() / self.ids[theirs].nunique()
        earlier = self.model.card.recalibration or (Recalibration(shift=0, slope=1),) * len(self.model.causes)
        changes = []
        for index, before in enumerate(earlier):
            hazards, events = self.hazards[:, index], self.events[:, index]
            used = theirs[:, None] & (self.exposed > 0) & (hazards > 0)
            shift, slope = _regress(np.log(hazards[used]), self.exposed[used] / repeats, events[used] / repeats)
            changes.append(Recalibration(shift=shift + slope * before.shift, slope=slope * before.slope))
        return self.model.with_card(recalibration=tuple(changes))


def _regress(log_hazard: np.ndarray, exposed: np.ndarray, events: np.ndarray) -> tuple[float, float]:
    if not len(log_hazard):
        return 0.0, 1.0
    # About the mean log hazard of the expected events, the shift and the slope are nearly independent.
    centre = np.average(log_hazard, weights=exposed * np.exp(log_hazard))
    inputs = np.column_stack([np.ones(len(log_hazard)), log_hazard - centre])
    scale = events.sum() + 1

    def loss(change: np.ndarray) -> tuple[float, np.ndarray]:
        adjusted = log_hazard + inputs @ change
        expected, pull = exposed * np.exp(adjusted), change / PRIOR_SPREADS**2
        value = expected.sum() - events @ adjusted + change @ pull / 2
        return value / scale, ((expected - events) @ inputs + pull) / scale

    level, steepening = minimize(loss, np.zeros(2), jac=True, bounds=[(-10, 10), (-0.95, 2)]).x
    return float(level - steepening * centre), float(1 + steepening)
