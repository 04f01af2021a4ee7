"""Calibration curves and decision curves. Both rest on the Aalen-Johansen estimate within a group of patients."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from dynsurv_core.evaluation.cell import FEWEST_EVENTS, Cell
from dynsurv_core.evaluation.forecasts import Forecasts
from dynsurv_core.progress import Progress, Step, unwatched
from dynsurv_core.validation import RiskGroup, Threshold

THRESHOLDS = (0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
SMALLEST_GROUP = 10
"""No figure describes fewer patients, so that a model file gives nobody away."""
DECIMALS = 5


def curves(forecasts: Forecasts, progress: Progress = unwatched) -> tuple[tuple[RiskGroup, ...], tuple[Threshold, ...]]:
    """For each cause and horizon: at each landmark and, if there are several, at all of them together."""
    plan = forecasts.plan
    landmarks = [(None, None), *enumerate(plan.landmarks)] if len(plan.landmarks) > 1 else [(None, None)]
    places = list(product(forecasts.causes, landmarks, enumerate(plan.horizons)))
    groups, thresholds = [], []
    for done, (cause, (landmark_index, landmark), (horizon_index, horizon)) in enumerate(places):
        progress(Step(done / len(places), "Drawing the curves"))
        cell, where = forecasts.cell(cause, landmark_index, horizon)
        if cell.events >= FEWEST_EVENTS and cell.followed:
            for method, risks in forecasts.risks.items():
                risk, place = risks[*where, horizon_index], (method, cause, landmark, horizon)
                groups += [RiskGroup(*place, size, *_rounded(*rest)) for size, *rest in calibration(cell, risk)]
                thresholds += [Threshold(*place, *_rounded(*point)) for point in decisions(cell, risk)]
    return tuple(groups), tuple(thresholds)


def calibration(cell: Cell, risk: np.ndarray) -> Iterator[tuple[int, float, float, float, float]]:
    """For 3 to 10 equal groups by risk, more where events allow: patients, expected, observed and its interval."""
    count = int(np.clip(cell.events // 10, 3, 10))
    group = np.searchsorted(np.quantile(risk, np.arange(1, count) / count), risk)
    for index in range(count):
        rows = np.flatnonzero(group == index)
        members = cell.take(rows)
        if members.size >= SMALLEST_GROUP and members.followed:
            observed = members.observed
            known = int(np.count_nonzero(members.weights))
            yield members.size, risk[rows].mean(), observed.value, *observed.interval("share", min(known, members.size))


def decisions(cell: Cell, risk: np.ndarray) -> Iterator[tuple[float, ...]]:
    """For each threshold: itself, the shares flagged, caught and missed, and the net benefit with its interval.

    Net benefit is the events caught less the false alarms, each of which counts as the threshold's odds.
    """
    everyone = cell.total()
    for threshold in THRESHOLDS:
        members = cell.take(np.flatnonzero(risk >= threshold))
        if members.size < SMALLEST_GROUP or not members.followed:
            return
        flagged = members.total() / everyone
        caught = flagged * members.observed
        benefit = caught - (flagged - caught) * (threshold / (1 - threshold))
        missed = max(cell.observed.value - caught.value, 0)
        yield threshold, flagged.value, caught.value, missed, benefit.value, *benefit.interval("plain", cell.events)


def _rounded(*numbers: float) -> list[float]:
    return [round(float(number), DECIMALS) for number in numbers]
