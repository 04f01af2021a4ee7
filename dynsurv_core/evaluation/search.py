"""A search of a method's settings with Optuna, on nothing but the patients that it is given."""

from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import product
from math import prod
from time import monotonic
from typing import Any

import numpy as np
import optuna

from dynsurv_core.card import Search
from dynsurv_core.cohort import CENSORED, Cohort
from dynsurv_core.errors import InputError
from dynsurv_core.estimators.model import Model
from dynsurv_core.evaluation.estimate import Estimate
from dynsurv_core.evaluation.forecasts import Forecasts, Split, folds, require_folds
from dynsurv_core.evaluation.metrics import brier
from dynsurv_core.evaluation.plan import Plan, followed, sampled
from dynsurv_core.parallel import results
from dynsurv_core.progress import Progress, Step

INNER_FOLDS = 3
EVENTS_FOR_ONE_FOLD = 1500
MOST_REPEATS = 50
"""The search ends early when this many proposals in a row have been tried before."""
TRIALS_A_ROUND = 8
"""Proposed together, however many workers there are, so that the same trials follow each other on any machine."""

Choice = tuple[int, ...]
"""A position in each setting's values, which may be of a type that Optuna cannot store. Empty for the defaults."""


class _OutOfTime(Exception):
    pass


def search(
    method: type[Model],
    given: dict[str, Any],
    cohort: Cohort,
    seconds: float,
    progress: Progress,
    scheduler: str | None,
) -> tuple[dict[str, Any], Search]:
    """The settings with the lowest pooled Brier score on inner folds; those in `given` stay as they are.

    The defaults are tried first, and give way only to settings that beat them by more than a standard error.
    """
    start, seed = monotonic(), method(**given).settings.seed
    cohort, sampling = sampled(followed(cohort), seed)
    stage = "Searching for better settings" + (f", on a sample of {len(cohort):,} patients" if sampling else "")
    space = {name: values for name, values in method.search_space.items() if name not in given}
    splits = folds(cohort, INNER_FOLDS, seed)
    splits = splits[:1] if cohort.outcomes["event"].ne(CENSORED).sum() >= EVENTS_FOR_ONE_FOLD else splits
    require_folds(cohort, splits, "A search")
    blank = Forecasts(cohort, Plan.choose(cohort), cohort.causes, curve_times=np.empty(0))

    def watch(_: Step) -> None:
        if (spent := monotonic() - start) > seconds:
            raise _OutOfTime
        progress(Step(spent / seconds, stage))

    def ahead(trial_seconds: float) -> float:
        untried = 1 + prod(map(len, space.values())) - len(errors)
        return min(trial_seconds * untried, seconds - (monotonic() - start))

    def settings_of(choice: Choice) -> dict[str, Any]:
        return given | {name: values[index] for (name, values), index in zip(space.items(), choice, strict=False)}

    errors: dict[Choice, float] = {}
    best, default, lowest = given, None, np.inf
    with suppress(_OutOfTime):
        for choices in _rounds(space, seed, errors):
            tasks = [("", partial(_error, method, settings_of(each), blank, splits)) for each in choices]
            with closing(results(tasks, watch, scheduler, ahead)) as outcomes:
                for choice, found in zip(choices, outcomes, strict=True):
                    if isinstance(found, str):
                        if default is None:
                            raise InputError(found)
                        errors[choice] = np.inf
                        continue
                    errors[choice], default = found.value, default or found
                    if found.value < min(lowest, default.value - (found - default).error):
                        best, lowest = settings_of(choice), found.value
    return best, Search(seconds=seconds, trials=int(np.isfinite([*errors.values()]).sum()), settings=tuple(space))


def _rounds(space: dict[str, tuple[Any, ...]], seed: int, errors: dict[Choice, float]) -> Iterator[list[Choice]]:
    """New choices, a round at a time, beginning with the defaults. The caller puts each one's error in `errors`."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=5))
    asked: dict[Choice, optuna.Trial | None] = {(): None}
    repeats = 0
    while repeats < MOST_REPEATS:
        trial = study.ask()
        choice = tuple(trial.suggest_categorical(name, range(len(values))) for name, values in space.items())
        if choice in errors or choice in asked:
            repeats += 1
            study.tell(trial, errors.get(choice), None if choice in errors else optuna.trial.TrialState.FAIL)
        else:
            asked[choice], repeats = trial, 0
        if len(asked) == TRIALS_A_ROUND or repeats == MOST_REPEATS:
            yield list(asked)
            for choice, waiting in asked.items():
                if waiting:
                    study.tell(waiting, errors[choice])
            asked = {}


def _error(
    method: type[Model], settings: dict[str, Any], blank: Forecasts, splits: list[Split], progress: Progress
) -> Estimate | str:
    """Or the reason why there is none: training diverged, or these settings do not go together."""
    try:
        return _pooled_brier(blank.held_out({"trial": method(**settings).fit}, splits, progress))
    except InputError as error:
        return str(error)


def _pooled_brier(forecasts: Forecasts) -> Estimate:
    plan, (risks,) = forecasts.plan, forecasts.risks.values()
    total = Estimate(0, np.zeros(len(forecasts.cohort)))
    for cause, landmark, horizon in product(forecasts.causes, range(len(plan.landmarks)), range(len(plan.horizons))):
        cell, where = forecasts.cell(cause, landmark, plan.horizons[horizon])
        if len(cell):
            total += brier(cell, risks[*where, horizon]) * cell.total()
    return total
