"""Risks as a tidy table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from dynsurv_core.cautions import cautions_by_horizon
from dynsurv_core.cohort import Cohort
from dynsurv_core.errors import InputError
from dynsurv_core.estimators.model import Horizons, Model

EVERY_VISIT = "every-visit"
At = Sequence[float] | str | None
"""Named landmarks, `EVERY_VISIT`, or None for each last visit."""


def risk_table(model: Model, cohort: Cohort, horizons: Horizons, at: At = None) -> pd.DataFrame:
    """`id, landmark, horizon, cause, risk, low, high, caution` for everyone at risk at the landmarks.

    `low` and `high` are the ends of the 90% interval, and are blank for a method that has none.
    """
    horizons = model.check_horizons(horizons)
    if isinstance(at, str):
        if at != EVERY_VISIT:
            raise InputError(f'"{at}" names no landmarks. Give a list of times, or "{EVERY_VISIT}".')
        return _table(model, cohort, horizons, every_visit=True)
    pasts = [cohort] if at is None else [cohort.at(landmark) for landmark in at]
    if not any(pasts):
        raise InputError(
            "No patient is at risk at those landmarks. They count on the cohort's own clock, "
            f"on which the visits run from {cohort.times.min():g} to {cohort.times.max():g}."
        )
    return pd.concat([_table(model, past, horizons) for past in pasts if past], ignore_index=True)


def _table(model: Model, cohort: Cohort, horizons: np.ndarray, every_visit: bool = False) -> pd.DataFrame:
    ids, landmarks = (cohort.visits["id"], cohort.times) if every_visit else (cohort.ids, cohort.landmarks)
    risks, ends = model.predict_with_interval(cohort, horizons, every_visit)
    texts = np.concatenate([each.text for each in cautions_by_horizon(model, cohort, horizons, every_visit)])
    row, horizon, cause = np.indices((len(ids), len(horizons), len(model.causes))).reshape(3, -1)
    low, high = (np.nan, np.nan) if ends is None else ends[:, row, cause, horizon]
    return pd.DataFrame(
        {
            "id": ids.array.take(row),
            "landmark": landmarks[row],
            "horizon": horizons[horizon],
            "cause": pd.array(model.causes, dtype="str").take(cause),
            "risk": risks[row, cause, horizon],
            "low": low,
            "high": high,
            "caution": pd.array(texts, dtype="str").take(horizon * len(ids) + row),
        }
    )


def no_interval(model: Model) -> str:
    return f"The method {model.method} gives no interval, so how sure these risks are is unknown."


def visits_used(cohort: Cohort, at: At) -> Cohort:
    """The visits on which those risks rest, and so the only ones to judge against the model's training."""
    if at is None or isinstance(at, str):
        return cohort
    latest = pd.Series(np.nan, cohort.ids)
    for landmark in sorted(at):
        latest[cohort.at(landmark).ids] = landmark
    return cohort.at(latest)
