"""Every metric in every cell, pooled over cells, and paired against Cox."""

import math
from collections.abc import Iterator
from itertools import chain, product

import numpy as np

from dynsurv_core.evaluation import metrics
from dynsurv_core.evaluation.cell import FEWEST_EVENTS, NOT_FOLLOWED, TOO_FEW_EVENTS, Cell
from dynsurv_core.evaluation.estimate import Estimate
from dynsurv_core.evaluation.forecasts import Forecasts
from dynsurv_core.evaluation.metrics import METRICS, RANKING_METRICS
from dynsurv_core.progress import Progress, Step, unwatched
from dynsurv_core.validation import Score

REFERENCE = "cox"
WHOLE_CURVE = "whole_curve_c_index"
NO_PAIRS = "No patients to compare"

Key = tuple[str, str]
"""A method and a metric."""
Weighted = tuple[Estimate, Estimate]


class _Pool:
    """Weighted means over cells. Only running totals are kept, since an estimate is as long as the cohort."""

    def __init__(self, patients: int) -> None:
        self.totals: dict[Key, Weighted] = {}
        self.at_risk, self.case = np.zeros((2, patients), bool)

    def add(self, cell: Cell, measured: dict[Key, Weighted]) -> None:
        self.at_risk[cell.patient] = self.case[cell.patient[cell.case]] = True
        for key, (estimate, weight) in measured.items():
            total, weights = self.totals.get(key) or (weight * 0, weight * 0)
            self.totals[key] = total + estimate * weight, weights + weight

    def scores(self, keys: list[Key], cause: str | None) -> Iterator[Score]:
        counts = int(self.case.sum()), int(self.at_risk.sum())
        blank = Score("", cause, None, None, "pooled_", None, None, None, *counts, "No cell could be scored")
        return _scores(keys, {key: total / weights for key, (total, weights) in self.totals.items()}, blank)


def score(forecasts: Forecasts, progress: Progress = unwatched) -> tuple[Score, ...]:
    """The cells come first, then each cause's pooled figures, then those of all causes."""
    plan = forecasts.plan
    keys = [*product(forecasts.risks, METRICS), *product(forecasts.clinical_scores, RANKING_METRICS)]
    places = list(product(forecasts.causes, range(len(plan.landmarks)), [*range(len(plan.horizons)), None]))
    pools = {each: _Pool(len(forecasts.cohort)) for each in product((*forecasts.causes, None), (False, True))}
    rows: list[Score] = []
    for done, (cause, landmark, horizon) in enumerate(places):
        progress(Step(done / len(places), "Scoring"))
        length = None if horizon is None else plan.horizons[horizon]
        cell, where = forecasts.cell(cause, landmark, math.inf if length is None else length)
        measured = dict(_measure(forecasts, cell, where, horizon)) if cell.events >= FEWEST_EVENTS else {}
        note = TOO_FEW_EVENTS if cell.events < FEWEST_EVENTS else NO_PAIRS if cell.followed else NOT_FOLLOWED
        blank = Score("", cause, plan.landmarks[landmark], length, "", None, None, None, cell.events, len(cell), note)
        rows += _scores(_of_kind(keys, horizon is None), {key: each[0] for key, each in measured.items()}, blank)
        for pooled in (cause, None):
            pools[pooled, horizon is None].add(cell, measured)
    for (pooled, whole_curve), pool in pools.items():
        rows += pool.scores(_of_kind(keys, whole_curve), pooled)
    return tuple(rows)


def _of_kind(keys: list[Key], whole_curve: bool) -> list[Key]:
    return [key for key in keys if (key[1] == WHOLE_CURVE) == whole_curve]


def _measure(
    forecasts: Forecasts, cell: Cell, where: tuple[np.ndarray, np.ndarray, int], horizon: int | None
) -> Iterator[tuple[Key, Weighted]]:
    found: dict[str, Iterator[metrics.Measured]] = {}
    for method, risks in forecasts.risks.items():
        if horizon is None:
            curves = risks[*where, len(forecasts.plan.horizons) :]
            estimate = metrics.whole_curve_c_index(cell, forecasts.curve_times, curves)
            found[method] = iter([(WHOLE_CURVE, estimate, cell.total(cell.case))])
        else:
            risk = risks[*where, horizon]
            found[method] = chain(metrics.measure_ranking(cell, risk), metrics.measure_risks(cell, risk))
    if horizon is not None:
        found |= {name: metrics.measure_ranking(cell, each[where]) for name, each in forecasts.clinical_scores.items()}
    for method, measured in found.items():
        for metric, estimate, weight in measured:
            if math.isfinite(estimate.value):
                yield (method, metric), (estimate, weight)


def _scores(keys: list[Key], estimates: dict[Key, Estimate], blank: Score) -> Iterator[Score]:
    """A row for each key, and for its difference from Cox. `blank` gives the place, the note and a prefix for names."""
    for method, metric in keys:
        own, reference = estimates.get((method, metric)), estimates.get((REFERENCE, metric))
        figures = {metric: (own, METRICS[metric].scale)}
        if method != REFERENCE and (REFERENCE, metric) in keys and METRICS[metric].paired:
            figures[f"{metric}_difference"] = (own - reference if own and reference else None, "plain")
        for name, (estimate, scale) in figures.items():
            row = blank._replace(method=method, metric=blank.metric + name)
            if estimate:
                low, high = estimate.interval(scale, blank.events)
                row = row._replace(value=estimate.value, low=low, high=high, note="")
            yield row
