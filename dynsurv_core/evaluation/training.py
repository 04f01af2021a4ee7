"""Training with a search of the settings, and validation that a model keeps."""

import math
from collections.abc import Mapping
from typing import Any

from dynsurv_core.cohort import Cohort
from dynsurv_core.errors import InputError
from dynsurv_core.estimators import method_class
from dynsurv_core.estimators.model import Model
from dynsurv_core.evaluation.evaluation import Evaluation
from dynsurv_core.evaluation.forecasts import FOLDS, Forecasts, Trainer, folds, require_folds
from dynsurv_core.evaluation.plan import Plan, followed, sampled
from dynsurv_core.evaluation.scores import REFERENCE
from dynsurv_core.profile import Profile
from dynsurv_core.progress import Progress, part, unwatched


def train(
    cohort: Cohort,
    method: str,
    settings: Mapping[str, Any] | None = None,
    search_seconds: float = 0,
    progress: Progress = unwatched,
    scheduler: str | None = None,
) -> Model:
    """Given `search_seconds`, first spend at most that long choosing whatever `settings` leaves open.

    Given the address of a Dask `scheduler`, the patients are sent to that cluster for the search's trials.
    """
    kind, settings = method_class(method), dict(settings or {})
    if not 0 <= search_seconds < math.inf:
        raise InputError("The time for a search must be a number of seconds, or 0 for no search.")
    if not (search_seconds and kind.search_space.keys() - settings.keys()):
        return kind(**settings).fit(cohort, progress)
    from dynsurv_core.evaluation.search import search  # Optuna takes a while to load.

    chosen, record = search(kind, settings, cohort, search_seconds, part(progress, 0, 0.8), scheduler)
    return kind(**chosen).fit(cohort, part(progress, 0.8, 1)).with_card(search=record)


def trainer(method: str, settings: Mapping[str, Any], search_seconds: float = 0) -> Trainer:
    method_class(method)(**settings)  # A wrong name or setting is refused before any fold is trained.
    return lambda cohort, progress: train(cohort, method, settings, search_seconds, progress)


def trainer_of(model: Model) -> Trainer:
    """Repeats how the model was made. Settings that a search chose are sought afresh, by the same budget."""
    search = model.card.search if hasattr(model, "card") else None
    given = model.settings.model_dump(exclude=set(search.settings if search else ()))
    return trainer(model.method, given, search.seconds if search else 0)


def describes(model: Model, cohort: Cohort) -> bool:
    """Whether cross-validating the model's method on this cohort says anything about the model itself."""
    cohort = cohort.take(cohort.follow_up > 0)
    if model.card.recalibration or len(cohort) != model.card.training.patients:
        return False
    return Profile.of(cohort) == model.card.training


def validated(model: Model, cohort: Cohort, progress: Progress = unwatched, scheduler: str | None = None) -> Model:
    """The model, with the cross-validation of its method against Cox on the cohort that trained it.

    Given the address of a Dask `scheduler`, the patients are sent to that cluster, which trains the folds.
    """
    if not describes(model, cohort):
        raise InputError(
            "Cross-validation describes a model only on the cohort that trained it, and before any recalibration. "
            "Evaluate the model on these patients instead."
        )
    seed = model.settings.seed
    cohort, notes = sampled(followed(cohort), seed)
    trainers = {model.method: trainer_of(model)}
    trainers.setdefault(REFERENCE, trainer(REFERENCE, {"seed": seed}))
    splits = folds(cohort, FOLDS, seed)
    require_folds(cohort, splits, "Cross-validation")
    forecasts = Forecasts.empty(cohort, Plan.choose(cohort), cohort.causes)
    forecasts = forecasts.held_out(trainers, splits, part(progress, 0, 0.9), scheduler)
    evaluation = Evaluation.of(forecasts, "cross-validation", part(progress, 0.9, 1), notes)
    return model.with_card(validation=evaluation.validation)
