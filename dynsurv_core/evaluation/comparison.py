"""Methods against each other, on the same held-out patients."""

from collections.abc import Sequence
from datetime import date

from dynsurv_core.cohort import Cohort
from dynsurv_core.estimators import DEFAULT_METHOD
from dynsurv_core.estimators.model import Model
from dynsurv_core.evaluation import forecasts as forecasting
from dynsurv_core.evaluation.clinical_score import with_clinical_scores
from dynsurv_core.evaluation.evaluation import Evaluation
from dynsurv_core.evaluation.forecasts import FOLDS, Forecasts, require_folds
from dynsurv_core.evaluation.groups import entered_since
from dynsurv_core.evaluation.plan import Plan, followed, sampled
from dynsurv_core.evaluation.scores import REFERENCE
from dynsurv_core.evaluation.training import trainer, trainer_of
from dynsurv_core.progress import Progress, part, unwatched
from dynsurv_core.validation import Basis


def compare(
    cohort: Cohort,
    methods: Sequence[str | Model] = (DEFAULT_METHOD,),
    landmarks: Sequence[float] | None = None,
    horizons: Sequence[float] | None = None,
    *,
    folds: int = FOLDS,
    since: date | None = None,
    clinical_scores: Sequence[str] = (),
    search_seconds: float = 0,
    seed: int = 0,
    all_patients: bool = False,
    scheduler: str | None = None,
    progress: Progress = unwatched,
) -> Evaluation:
    """Cross-validate the methods and Cox. The verdict is on the first that is not Cox.

    A model stands for its method and settings. Given `since`, there is one split in place of the folds:
    patients first seen before that date train, and the others score. A large cohort is sampled, unless `all_patients`.
    Given the address of a Dask `scheduler`, the patients are sent to that cluster, which trains the folds.
    """
    cohort, sampling = (followed(cohort), ()) if all_patients else sampled(followed(cohort), seed)
    trainers = {}
    for method in (*methods, REFERENCE):
        name = method if isinstance(method, str) else method.method
        if name not in trainers:
            trainers[name] = (
                trainer(name, {"seed": seed}, search_seconds) if isinstance(method, str) else trainer_of(method)
            )
    trainers[REFERENCE] = trainers.pop(REFERENCE)
    if since:
        later = entered_since(cohort, since)
        splits = [(~later, later)]
        require_folds(cohort, splits, f"A split at {since}")
    else:
        splits = forecasting.folds(cohort, folds, seed)
        require_folds(cohort, splits, "Cross-validation")
    longest = cohort.follow_up[splits[0][0]].max() if since else cohort.follow_up.max()
    plan = Plan.choose(cohort.take(splits[0][1]) if since else cohort, landmarks, horizons, longest)
    forecasts, notes = with_clinical_scores(Forecasts.empty(cohort, plan, cohort.causes), clinical_scores)
    forecasts = forecasts.held_out(trainers, splits, part(progress, 0, 0.9), scheduler)
    if since:
        notes = (f"Patients first seen before {since} trained the models; the others scored them.", *notes)
    basis: Basis = "later period" if since else "cross-validation"
    return Evaluation.of(forecasts, basis, part(progress, 0.9, 1), (*sampling, *notes))
