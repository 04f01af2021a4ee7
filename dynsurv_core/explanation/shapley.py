"""Shapley values by walks from another history to the patient's, one whole covariate at a time.

The steps of a walk add up to the difference between its ends, and a covariate that the model ignores gets nothing,
however few the walks. Each order of the covariates is also walked backwards, which makes the values exact where
covariates act alone or in pairs.
"""

import numpy as np

from dynsurv_core.cohort import Cohort
from dynsurv_core.estimators.model import Horizons, Model
from dynsurv_core.variants import copies, values_of

FEWEST_STARTS, MOST_STARTS = 4, 256
CELLS = 4_000_000
"""About how many values one explanation puts through the model."""


def affordable_starts(model: Model, patient: Cohort, cells: int = CELLS) -> int:
    covariates = len(model.card.training.covariates)
    return int(np.clip(cells // (2 * covariates * (covariates + 10) * len(patient.visits)), FEWEST_STARTS, MOST_STARTS))


def walk(
    model: Model, patient: Cohort, starts: np.ndarray, risk: np.ndarray, horizons: Horizons, seed: int = 0
) -> np.ndarray:
    """Each covariate's share of the way from a start to the patient's `risk`: (starts, covariates, causes, horizons).

    `starts` are other values for the patient's visits: (covariates, starts, visits).
    """
    own, rng = values_of(model, patient)[:, None], np.random.default_rng(seed)
    differs = ~((starts == own) | (np.isnan(starts) & np.isnan(own))).all(axis=2)
    orders = [rng.permutation(np.flatnonzero(each)) for each in differs.T]
    orders = [each for order in orders for each in (order, order[::-1])]

    # One row for each step of each walk, with the covariates that are the patient's before that step.
    lengths = np.array([len(order) for order in orders])
    start, stepped = np.repeat(np.arange(len(orders)) // 2, lengths), np.concatenate(orders)
    taken = np.zeros((len(own), len(stepped)), bool)
    for order, row in zip(orders, np.cumsum(lengths) - lengths, strict=True):
        taken[order, row : row + len(order)] = ~np.tri(len(order), dtype=bool)

    before, at_once = np.empty((len(stepped), *risk.shape)), max(1, CELLS // own.size)
    for rows in (slice(row, row + at_once) for row in range(0, len(stepped), at_once)):
        values = np.where(taken[:, rows, None], own, starts[:, start[rows]])
        before[rows] = model.predict(copies(model, patient, values), horizons)
    after = np.roll(before, -1, axis=0)
    after[np.cumsum(lengths)[lengths > 0] - 1] = risk
    shares = np.zeros((starts.shape[1], len(own), *risk.shape))
    np.add.at(shares, (start, stepped), (after - before) / 2)
    return shares
