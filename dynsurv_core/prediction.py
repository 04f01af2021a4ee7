"""Risks as a tidy table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from dynsurv_core.cohort import Cohort
from dynsurv_core.errors import InputError
from dynsurv_core.estimators.model import Horizons, Model

EVERY_VISIT = "every-visit"
At = Sequence[float] | str | None
"""Named landmarks, `EVERY_VISIT`, or None for each last visit."""


def risk_table(model: Model, cohort: Cohort, horizons: Horizons, at: At = None) -> pd.DataFrame:
    """`id, landmark, horizon, cause, risk` for everyone at risk at the landmarks."""
    horizons = model.check_horizons(horizons)
    if isinstance(at, str):
        if at != EVERY_VISIT:
            raise InputError(f'"{at}" names no landmarks. Give a list of times, or "{EVERY_VISIT}".')
        return _table(model, cohort.visits["id"], cohort.times, horizons, model.predict_every_visit(cohort, horizons))
    pasts = [cohort] if at is None else [cohort.at(landmark) for landmark in at]
    if not any(pasts):
        raise InputError(
            "No patient is at risk at those landmarks. They count on the cohort's own clock, "
            f"on which the visits run from {cohort.times.min():g} to {cohort.times.max():g}."
        )
    tables = [_table(model, past.ids, past.landmarks, horizons, model.predict(past, horizons)) for past in pasts]
    return pd.concat(tables, ignore_index=True)


def _table(
    model: Model, ids: pd.Index | pd.Series, landmarks: np.ndarray, horizons: np.ndarray, risks: np.ndarray
) -> pd.DataFrame:
    row, horizon, cause = np.indices((len(ids), len(horizons), len(model.causes))).reshape(3, -1)
    return pd.DataFrame(
        {
            "id": ids.array.take(row),
            "landmark": landmarks[row],
            "horizon": horizons[horizon],
            "cause": pd.array(model.causes, dtype="str").take(cause),
            "risk": risks[row, cause, horizon],
        }
    )


def visits_used(cohort: Cohort, at: At) -> Cohort:
    """The visits on which those risks rest, and so the only ones to judge against the model's training."""
    if at is None or isinstance(at, str):
        return cohort
    latest = pd.Series(np.nan, cohort.ids)
    for landmark in sorted(at):
        latest[cohort.at(landmark).ids] = landmark
    return cohort.at(latest)
