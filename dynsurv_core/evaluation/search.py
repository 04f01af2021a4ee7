"""A search of a method's settings with Optuna, on nothing but the patients that it is given."""

from itertools import product
from time import monotonic
from typing import Any

import numpy as np
import optuna

from dynsurv_core.card import Search
from dynsurv_core.cohort import CENSORED, Cohort
from dynsurv_core.errors import InputError
from dynsurv_core.estimators.model import Model
from dynsurv_core.evaluation.estimate import Estimate
from dynsurv_core.evaluation.forecasts import Forecasts, folds, require_folds
from dynsurv_core.evaluation.metrics import brier
from dynsurv_core.evaluation.plan import Plan, followed
from dynsurv_core.progress import Progress, Step

INNER_FOLDS = 3
EVENTS_FOR_ONE_FOLD = 1500
MOST_REPEATS = 50
"""The search ends early when this many proposals in a row have been tried before."""


class _OutOfTime(Exception):
    pass


def search(
    method: type[Model], given: dict[str, Any], cohort: Cohort, seconds: float, progress: Progress
) -> tuple[dict[str, Any], Search]:
    """The settings with the lowest pooled Brier score on inner folds; those in `given` stay as they are.

    The defaults are tried first, and give way only to settings that beat them by more than a standard error.
    """
    start, cohort, seed = monotonic(), followed(cohort), method(**given).settings.seed
    space = {name: values for name, values in method.search_space.items() if name not in given}
    splits = folds(cohort, INNER_FOLDS, seed)
    splits = splits[:1] if cohort.outcomes["event"].ne(CENSORED).sum() >= EVENTS_FOR_ONE_FOLD else splits
    require_folds(cohort, splits, "A search")
    blank = Forecasts(cohort, Plan.choose(cohort), cohort.causes, curve_times=np.empty(0))
    tried: dict[tuple[int, ...], float] = {}

    def watch(_: Step) -> None:
        if (spent := monotonic() - start) > seconds:
            raise _OutOfTime
        progress(Step(spent / seconds, "Searching for better settings"))

    def error(settings: dict[str, Any]) -> Estimate:
        return _pooled_brier(blank.held_out({"trial": method(**given | settings).fit}, splits, watch))

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=5))
    best, trials, repeats = given, 0, 0
    try:
        default = lowest = error({})
        trials += 1
        while repeats < MOST_REPEATS:
            trial = study.ask()
            # By position, since a value may be of a type that Optuna cannot store.
            choice = tuple(trial.suggest_categorical(name, range(len(values))) for name, values in space.items())
            repeats = repeats + 1 if choice in tried else 0
            if not repeats:
                settings = {name: values[index] for (name, values), index in zip(space.items(), choice, strict=True)}
                try:
                    found = error(settings)
                except InputError:  # Training diverged, or these settings do not go together.
                    tried[choice] = np.inf
                else:
                    tried[choice], trials = found.value, trials + 1
                    if found.value < min(lowest.value, default.value - (found - default).error):
                        best, lowest = given | settings, found
            study.tell(trial, tried[choice])
    except _OutOfTime:
        pass
    return best, Search(seconds=seconds, trials=trials, settings=tuple(space))


def _pooled_brier(forecasts: Forecasts) -> Estimate:
    plan, (risks,) = forecasts.plan, forecasts.risks.values()
    total = Estimate(0, np.zeros(len(forecasts.cohort)))
    for cause, landmark, horizon in product(forecasts.causes, range(len(plan.landmarks)), range(len(plan.horizons))):
        cell, where = forecasts.cell(cause, landmark, plan.horizons[horizon])
        if len(cell):
            total += brier(cell, risks[*where, horizon]) * cell.total()
    return total
