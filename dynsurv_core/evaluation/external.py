"""One fitted model on a cohort: another centre's, a later period's, or, with a plain warning, its own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from dynsurv_core.cohort import Cohort
from dynsurv_core.errors import InputError
from dynsurv_core.estimators.model import Model
from dynsurv_core.evaluation.clinical_score import with_clinical_scores
from dynsurv_core.evaluation.evaluation import Evaluation
from dynsurv_core.evaluation.forecasts import Forecasts
from dynsurv_core.evaluation.groups import entered_since
from dynsurv_core.evaluation.plan import MOST_PATIENTS, Plan, followed, sampled
from dynsurv_core.intake.findings import quoted
from dynsurv_core.progress import Progress, Step, part, unwatched
from dynsurv_core.validation import Basis

UNKNOWN_OVERLAP = (
    "The record of which patients trained this model is not on this computer. "
    "If any of these did, the figures flatter it."
)


def evaluate(
    model: Model,
    cohort: Cohort,
    landmarks: Sequence[float] | None = None,
    horizons: Sequence[float] | None = None,
    *,
    since: date | None = None,
    unseen_only: bool = False,
    quick: bool = False,
    clinical_scores: Sequence[str] = (),
    progress: Progress = unwatched,
) -> Evaluation:
    """Score the model as it stands. If it learned from any of the patients scored, the result has no verdict.

    With `quick`, a large cohort is sampled, as it is for cross-validation.
    """
    cohort = followed(cohort)
    notes = list(check_causes(model, cohort))
    if since:
        cohort = cohort.take(entered_since(cohort, since))
        notes.append(f"Only patients first seen on or after {since} were scored.")
    seen = model.has_seen(cohort)
    basis: Basis = "other patients"
    if seen is None:
        basis, notes = "overlap unknown", [*notes, UNKNOWN_OVERLAP]
    elif seen.any() and unseen_only:
        cohort = unseen(model, cohort)
        notes.append(f"The {seen.sum():,} patients that the model learned from were left out.")
    elif seen.any():
        basis = "training patients"
        notes.append(
            f"The model learned from {seen.sum():,} of these {len(seen):,} patients, so the figures flatter it."
        )
    if quick:
        cohort, sampling = sampled(cohort, 0)
        notes += sampling
    plan = Plan.choose(cohort, landmarks, horizons, model.card.training.longest_follow_up)
    progress(Step(0, "Predicting"))
    forecasts, score_notes = with_clinical_scores(Forecasts.empty(cohort, plan, model.causes), clinical_scores)
    forecasts = replace(forecasts, risks={model.method: forecasts.predicted_by(model)})
    return Evaluation.of(forecasts, basis, part(progress, 0.3, 1), (*notes, *score_notes))


def has_new_patients(model: Model, cohort: Cohort) -> bool:
    """Whether most of the cohort's patients with outcomes are known to be new to the model."""
    try:
        seen = model.has_seen(followed(cohort).sample(MOST_PATIENTS))
    except InputError:
        return False
    return seen is not None and seen.mean() < 0.5


def unseen(model: Model, cohort: Cohort) -> Cohort:
    """The patients that the model is not known to have learned from."""
    seen = model.has_seen(cohort)
    if seen is not None and seen.all():
        raise InputError("The model learned from all of these patients. Use other patients, or cross-validate instead.")
    return cohort if seen is None or not seen.any() else cohort.take(~seen)


def check_causes(model: Model, cohort: Cohort) -> Iterator[str]:
    """Refuse outcomes that seem to be the model's under other names, since they would be scored as competing causes."""
    strange = [cause for cause in cohort.causes if cause not in model.causes]
    absent = [cause for cause in model.causes if cause not in cohort.causes]
    if strange and absent:
        raise InputError(
            f"This cohort has the outcome {quoted(strange)}, which the model does not know, and lacks the model's "
            f"{quoted(absent)}. Give the outcomes the model's names."
        )
    if strange:
        yield f"The model does not know the outcome {quoted(strange)}, which counts here as a competing cause."
