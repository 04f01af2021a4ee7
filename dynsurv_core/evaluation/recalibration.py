"""Adjust a model's hazards to another cohort, and leave what it has learned of the covariates alone."""

import numpy as np
from scipy.optimize import minimize

from dynsurv_core.card import Recalibration
from dynsurv_core.cohort import Cohort
from dynsurv_core.estimators.hazards import exposure, interval_of
from dynsurv_core.estimators.model import Model
from dynsurv_core.evaluation.evaluation import Evaluation
from dynsurv_core.evaluation.external import UNKNOWN_OVERLAP, check_causes, unseen
from dynsurv_core.evaluation.forecasts import FOLDS, Forecasts, folds
from dynsurv_core.evaluation.plan import Plan, followed, require_events
from dynsurv_core.fingerprints import fingerprints
from dynsurv_core.progress import Progress, Step, part, unwatched

FEWEST_EVENTS = 20
MOST_PATIENTS = 20_000
"""More would barely move two numbers a cause."""
PRIOR_SPREADS = np.array([1.0, 0.25])
"""Of the shift and of the slope, about no change: a cause with few events moves little."""


def recalibrate(model: Model, cohort: Cohort, progress: Progress = unwatched) -> Model:
    """A new model. Its old validation gives way to a cross-validation of the adjustment on these patients.

    Patients that the model has learned from already are left out, since it fits them too well.
    """
    cohort = unseen(model, followed(cohort))
    notes = [*check_causes(model, cohort), "The model was recalibrated to these patients, anew in each fold."]
    require_events(cohort, "Recalibration", events=FEWEST_EVENTS)
    plan = Plan.choose(cohort, longest=model.card.training.longest_follow_up)

    def adjusted(patients: Cohort, report: Progress) -> Model:
        report(Step(0, "Recalibrating"))
        return model.with_card(recalibration=_changes(model, patients.sample(MOST_PATIENTS), plan))

    forecasts = Forecasts.empty(cohort, plan, model.causes)
    forecasts = forecasts.held_out({model.method: adjusted}, folds(cohort, FOLDS, 0), part(progress, 0, 0.7))
    if model.seen is None:
        checked = Evaluation.of(forecasts, "overlap unknown", part(progress, 0.7, 0.9), (*notes, UNKNOWN_OVERLAP))
    else:
        checked = Evaluation.of(forecasts, "cross-validation", part(progress, 0.7, 0.9), tuple(notes))
    recalibrated = adjusted(cohort, part(progress, 0.9, 1)).with_card(validation=checked.validation)
    if model.seen is not None:
        recalibrated.seen = np.union1d(model.seen, fingerprints(cohort, list(model.card.training.covariates)))
    return recalibrated


def _changes(model: Model, cohort: Cohort, plan: Plan) -> tuple[Recalibration, ...]:
    """For each cause, a Poisson regression of the events on the model's log hazard, up to the longest horizon."""
    pasts, longest = [past for past in plan.pasts(cohort) if len(past)], max(plan.horizons)
    hazards = np.concatenate([batch for past in pasts for batch in model.hazards(past)])
    remaining = np.concatenate([past.outcomes["event_time"] - past.landmarks for past in pasts])
    outcome = np.concatenate([past.outcomes["event"] for past in pasts])
    exposed = exposure(np.minimum(remaining, longest), model.grid)
    ends_in = interval_of(remaining, model.grid)[:, None] == np.arange(len(model.grid))
    repeats = len(remaining) / plan.at_risk(cohort).any(axis=0).sum()
    earlier = model.card.recalibration or (Recalibration(shift=0, slope=1),) * len(model.causes)
    changes = []
    for index, (cause, before) in enumerate(zip(model.causes, earlier, strict=True)):
        events = ends_in & ((outcome == cause) & (remaining <= longest))[:, None]
        used = (exposed > 0) & (hazards[:, index] > 0)
        shift, slope = _regress(np.log(hazards[:, index][used]), exposed[used] / repeats, events[used] / repeats)
        changes.append(Recalibration(shift=shift + slope * before.shift, slope=slope * before.slope))
    return tuple(changes)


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
