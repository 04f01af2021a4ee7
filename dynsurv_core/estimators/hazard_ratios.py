"""A Cox model's coefficients as hazard ratios, in units that a clinician reads."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import ndtri

from dynsurv_core.errors import InputError
from dynsurv_core.estimators.cox import Cox
from dynsurv_core.estimators.histories import Column
from dynsurv_core.estimators.model import Model

COLUMNS = ("cause", "covariate", "comparison", "hazard_ratio", "low", "high")
NARROW = 0.2
"""Values whose log varies less than this hardly ever double."""


def hazard_ratios(model: Model) -> pd.DataFrame:
    """With 95% intervals in which a patient counts once, however many landmarks they gave.

    These are the ratios of the training cohort, before the shrinkage and any recalibration that the risks have.
    """
    if not isinstance(model, Cox):
        raise InputError(f"Only a Cox model has hazard ratios, and this one is {model.method}.")
    rows, contrasts = [], list(_contrasts(model))
    fits = zip(model.causes, model.weights["log_ratios"], model.weights["log_ratio_covariance"], strict=True)
    for cause, coefficients, covariance in fits:
        for covariate, comparison, contrast in contrasts:
            error = np.sqrt(max(contrast @ covariance @ contrast, 0))
            ratios = np.exp(contrast @ coefficients + ndtri([0.5, 0.025, 0.975]) * error)
            rows.append((cause, covariate, comparison, *ratios))
    return pd.DataFrame(rows, columns=COLUMNS)


def _contrasts(model: Model) -> Iterator[tuple[str, str, np.ndarray]]:
    """Each covariate, a comparison in words, and the change in the inputs that it makes."""
    directions = np.eye(model.weights["log_ratios"].shape[1])
    steps = {column: direction / column.spread for column, direction in zip(model.columns, directions, strict=False)}
    for covariate in model.card.description.covariates:
        own = {column.level: column for column in model.columns if column.covariate == covariate.name}
        known = model.card.training.covariates[covariate.name]
        if None in own:
            comparison, change = _comparison(own[None], covariate.unit, known.percentiles)
            yield covariate.name, comparison, change * steps[own[None]]
        elif own:
            reference = known.levels[0]
            base = steps[own.pop(reference)] if reference in own else 0
            for level, column in own.items():
                yield covariate.name, f"{level} against {reference}", steps[column] - base


def _comparison(column: Column, unit: str, percentiles: dict[int, float]) -> tuple[str, float]:
    """In words, and as a change in the column before it is standardised."""
    unit = f" × {unit}" if unit[:1].isdigit() else f" {unit}".rstrip()
    if column.binary:
        words = "yes against no" if (column.low, column.high) == (0, 1) else f"{column.high:g} against {column.low:g}"
        return words, column.high - column.low
    if column.log_from is None:
        steps = 10 ** np.floor(np.log10(column.spread)) * np.array([1, 2, 5, 10])
        step = steps[np.abs(np.log(steps / column.spread)).argmin()]
        return f"per {step:g}{unit} more", step
    if column.log_from == 0:
        return ("per doubling", np.log(2)) if column.spread > NARROW else ("per 10% more", np.log(1.1))
    # The log is of the value plus a constant, so no single ratio holds for every doubling.
    low, high = percentiles[25], min(percentiles[95], column.high)
    low, high = (float(f"{end:.2g}") for end in ((low, high) if high > 1.1 * low else (column.low, column.high)))
    return f"{high:g} against {low:g}{unit}", np.log((high - column.log_from) / (low - column.log_from))
