"""Does a new cohort look like the one that a model was trained on?"""

from collections.abc import Iterator

import numpy as np

from dynsurv_core.card import Card
from dynsurv_core.cohort import Cohort
from dynsurv_core.description import UNKNOWN_UNIT, Covariate
from dynsurv_core.errors import InputError
from dynsurv_core.intake.findings import Finding, Level, ScaleMismatch, counted, examples, quoted, worst_first
from dynsurv_core.profile import CovariateProfile

ENOUGH_PATIENTS = 20
"""Fewer may simply be ill, so their values never stop a prediction."""
QUARTILES = (25, 50, 75)


def check_drift(cohort: Cohort, card: Card, accept_scale: bool = False) -> list[Finding]:
    """Judge every visit of `cohort`, so pass only those that the prediction uses, such as `cohort.at(landmark)`.

    Raises ScaleMismatch for a plainly different scale, unless that is accepted, and InputError for an absent column.
    """
    require_columns(card, list(cohort.visits))
    units = cohort.description.time_unit, card.description.time_unit
    if UNKNOWN_UNIT not in units and units[0] != units[1]:
        raise InputError(
            f"This cohort's times are in {units[0]} and the model's in {units[1]}. "
            "Read the file again for this model, which converts them, or choose another model."
        )
    if not len(cohort):
        return []
    findings = list(_clock(cohort, card))
    for covariate in card.description.covariates:
        values = cohort.visits[covariate.name]
        trained = card.training.covariates[covariate.name]
        if values.isna().all():
            if trained.blank_share < 0.5:
                message = f'"{covariate.name}" is empty at every visit used, so these risks do without it.'
                findings.append(Finding(Level.CAUTION, message, covariate.name))
        elif values.dtype == "category":
            findings.extend(_unseen(cohort, covariate, trained))
        elif trained.percentiles:
            findings.extend(_range(cohort, covariate, trained.percentiles))
    if not accept_scale and (stops := [finding for finding in findings if finding.level == Level.SERIOUS]):
        raise ScaleMismatch(stops)
    return worst_first(findings)


def require_columns(card: Card, present: list[str]) -> None:
    if absent := [each.name for each in card.description.covariates if each.name not in present]:
        raise InputError(
            f"The model needs {'a column' if len(absent) == 1 else 'columns'} that the file lacks: "
            f"{quoted(absent, 30)}. Add what is missing; a column may be left empty where nothing was measured."
        )


def _unseen(cohort: Cohort, covariate: Covariate, trained: CovariateProfile) -> Iterator[Finding]:
    values = cohort.visits[covariate.name]
    new = values.notna() & ~values.isin(trained.levels)
    if trained.levels and new.any():
        ids = cohort.visits["id"][new]
        # Codes in place of words, or words in place of codes, are another scale. A new centre is only new.
        coded = {each.isdigit() for each in values[new].unique()}, {each.isdigit() for each in trained.levels}
        recoded = not coded[0] & coded[1] and new.sum() > values.count() / 2 and ids.nunique() >= ENOUGH_PATIENTS
        yield Finding(
            Level.SERIOUS if recoded else Level.CAUTION,
            f'"{covariate.name}" has categories that the model never saw: {quoted(values[new].unique())} '
            f"({counted(ids.nunique(), 'patient')}: {examples(ids)}). It knows {quoted(trained.levels)}, "
            "and has learned nothing about any other.",
            covariate.name,
        )


def _range(cohort: Cohort, covariate: Covariate, trained: dict[int, float]) -> Iterator[Finding]:
    values = cohort.visits[covariate.name].to_numpy()
    known = ~np.isnan(values)
    patients = np.logical_or.reduceat(known, cohort.bounds[:-1]).sum()
    quartiles = np.percentile(values[known], QUARTILES)
    outside = (values < trained[0]) | (values > trained[100])
    recoded = covariate.kind == "binary" and outside.sum() > 0.05 * known.sum() and trained[0] < trained[100]
    if recoded or (covariate.kind == "numeric" and _another_scale(quartiles, trained)):
        yield Finding(
            Level.SERIOUS if patients >= ENOUGH_PATIENTS else Level.CAUTION,
            f'"{covariate.name}" looks as if it is in another unit or coding: its median is {quartiles[1]:.4g} here '
            f"and was {trained[50]:.4g} in training, where nearly all values lay between {trained[1]:.4g} and "
            f"{trained[99]:.4g}{f' {covariate.unit}' if covariate.unit else ''}.",
            covariate.name,
        )
    elif outside.any():
        margin = 0.5 * (trained[100] - trained[0])
        far = (values < trained[0] - margin) | (values > trained[100] + margin)
        yield Finding(
            Level.CAUTION if far.any() or outside.sum() > 0.05 * known.sum() else Level.NOTE,
            f'"{covariate.name}" is outside its range in training, {trained[0]:.4g} to {trained[100]:.4g}, at '
            f"{counted(outside.sum(), 'visit')} ({examples(cohort.visits['id'][far if far.any() else outside])}). "
            "Risks are less certain there.",
            covariate.name,
        )


def _another_scale(quartiles: np.ndarray, trained: dict[int, float]) -> bool:
    """A change of unit moves all three quartiles by one factor, or takes them all out of the usual range."""
    if trained[1] < trained[99] and (quartiles[0] > trained[99] or quartiles[2] < trained[1]):
        return True
    usual = np.array([trained[percent] for percent in QUARTILES])
    if min(usual[0], quartiles[0]) <= 0:
        return False
    factor = max((quartiles / usual).min(), (usual / quartiles).min())
    if not trained[1] <= quartiles[1] <= trained[99]:
        return factor >= 1.8
    return factor >= (5 if trained[5] <= quartiles[1] <= trained[95] else 2.5)


def _clock(cohort: Cohort, card: Card) -> Iterator[Finding]:
    """Days read as years, or time since entry read as age."""
    times, gaps = card.training.visit_times, card.training.visit_gaps
    latest = np.median(cohort.times[cohort.bounds[1:] - 1])
    spread = card.training.last_known[100] - times[0]
    steps = np.delete(np.diff(cohort.times), cohort.bounds[1:-1] - 1)
    step = np.median(steps) if len(steps) and gaps else None
    if latest > times[0] + 2 * spread or np.median(cohort.entry_times) < times[0] - 0.05 * spread:
        here = f"typically run from {np.median(cohort.entry_times):.4g} to {latest:.4g} here"
        there = f"from {times[0]:.4g} to {times[100]:.4g}"
    elif step is not None and (step < min(gaps[1], gaps[50] / 10) or step > max(gaps[99], gaps[50] * 10)):
        here, there = f"are typically {step:.3g} apart here", f"{gaps[50]:.3g} apart"
    else:
        return
    yield Finding(
        Level.SERIOUS if len(cohort) >= ENOUGH_PATIENTS else Level.CAUTION,
        f"The visit times look as if they have another unit or origin: they {here}, against {there} in training "
        f"({card.description.clock.lower()}, in {card.description.time_unit}).",
    )
