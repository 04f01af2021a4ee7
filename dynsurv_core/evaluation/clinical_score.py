"""An existing clinical score, such as MELD, as a rival in the ranking of patients."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from dynsurv_core.concordance import concordance
from dynsurv_core.errors import InputError
from dynsurv_core.evaluation.forecasts import Forecasts
from dynsurv_core.evaluation.groups import covariate_named


def with_clinical_scores(forecasts: Forecasts, columns: Sequence[str]) -> tuple[Forecasts, tuple[str, ...]]:
    """The forecasts with these columns added, and a sentence on how each was read."""
    read = {f"score: {column}": _read(forecasts, column) for column in columns}
    scores = {name: values for name, (values, _) in read.items()}
    return replace(forecasts, clinical_scores=scores), tuple(note for _, note in read.values())


def _read(forecasts: Forecasts, column: str) -> tuple[np.ndarray, str]:
    """The column's last known value at each landmark.

    For each cause it is turned whichever way ranks better, which can only favour the score.
    """
    cohort, plan = forecasts.cohort, forecasts.plan
    covariate = covariate_named(cohort, column)
    if covariate.kind == "categorical":
        raise InputError(f'The column "{column}" holds categories, but a clinical score must be a number.')
    latest = [past.visits.groupby("id", sort=False)[column].last() for past in plan.pasts(cohort)]
    if not any(values.notna().any() for values in latest):
        raise InputError(f'The column "{column}" has no value on or before any landmark. Choose later landmarks.')
    filled = np.stack([values.fillna(values.median()).fillna(0).reindex(cohort.ids) for values in latest])
    signs = np.array([_direction(forecasts, filled, cause) for cause in forecasts.causes])
    words = cohort.description
    readings = [
        f"{'higher' if sign > 0 else 'lower'} values meaning more risk of {words.cause_label(cause)}"
        for cause, sign in zip(forecasts.causes, signs, strict=True)
    ]
    note = f"The score {covariate.label} was read with {', and '.join(readings)}."
    if blank := sum(values.isna().sum() for values in latest):
        note += f" Where it was not yet known ({blank / sum(map(len, latest)):.1%} of the time), the median stood in."
    return filled[..., None] * signs, note


def _direction(forecasts: Forecasts, values: np.ndarray, cause: str) -> int:
    lead = 0.0
    for landmark, horizon in product(range(len(values)), forecasts.plan.horizons):
        cell, _ = forecasts.cell(cause, landmark, horizon)
        lead += cell.events * np.nan_to_num(concordance(cell.time, cell.case, values[landmark, cell.patient]) - 0.5)
    return -1 if lead < 0 else 1
