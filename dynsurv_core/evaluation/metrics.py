"""How good one method's risks are in one cell. `risk` is by row of the cell."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dynsurv_core.concordance import outranked
from dynsurv_core.evaluation.cell import Cell
from dynsurv_core.evaluation.estimate import Estimate, Scale


class Metric(NamedTuple):
    label: str
    scale: Scale
    meaning: str
    paired: bool = True
    """Whether a difference between two methods means anything."""


METRICS = {
    "c_index": Metric("Concordance", "share", "The share of pairs of patients in the right order; a coin gets 0.5."),
    "auc": Metric("AUC", "share", "How often a patient with the event has a higher risk than one without it."),
    "brier": Metric("Brier score", "ratio", "The mean squared gap between risk and outcome. Lower is better."),
    "ipa": Metric("Skill", "skill", "The share of error saved, against giving everyone the average risk."),
    "expected_risk": Metric("Expected risk", "share", "The mean predicted risk.", paired=False),
    "observed_risk": Metric(
        "Observed risk", "share", "The share with the event, allowing for censoring.", paired=False
    ),
    "expected_to_observed": Metric("Expected / observed", "ratio", "Above 1, the risks are too high.", paired=False),
    "calibration_slope": Metric("Calibration slope", "plain", "Below 1, the risks are too extreme.", paired=False),
    "whole_curve_c_index": Metric("Whole-curve concordance", "share", "Pairs are judged at the time of the event."),
}
RANKING_METRICS = ("c_index", "auc")
"""These need only the order of the patients, so a clinical score has them too."""

Measured = tuple[str, Estimate, Estimate]
"""A metric's name, its estimate, and the weight of this cell when cells are pooled."""


def measure_ranking(cell: Cell, risk: np.ndarray) -> Iterator[Measured]:
    yield "c_index", c_index(cell, risk), cell.total(cell.case)
    if cell.followed:
        yield "auc", auc(cell, risk), cell.total(cell.case)


def measure_risks(cell: Cell, risk: np.ndarray) -> Iterator[Measured]:
    if not cell.followed:
        return
    patients, observed = cell.total(), cell.observed
    error, average_error = brier(cell, risk), observed - observed * observed
    expected = cell.total(risk) / patients
    yield "brier", error, patients
    yield "ipa", (average_error - error) / average_error, patients * average_error
    yield "expected_risk", expected, patients
    yield "observed_risk", observed, patients
    yield "expected_to_observed", expected / observed, patients * observed
    if np.ptp(risk) > 0:
        spread = cell.total((risk - expected.value) ** 2)
        covariation = cell.weighted_total(cell.case * risk) - patients * expected * observed
        yield "calibration_slope", covariation / spread, spread


def c_index(cell: Cell, risk: np.ndarray) -> Estimate:
    """Equation 10 of Dynamic-DeepHit."""
    right, pairs = _pairs(cell, cell.case, risk)
    return right / pairs


def whole_curve_c_index(cell: Cell, times: np.ndarray, curves: np.ndarray) -> Estimate:
    """Equation 4 of the Siamese paper: each pair is compared by its risks at the time of the case's event.

    `curves` is (rows, times). An event between two of `times` counts at the later one, which keeps this n log n.
    """
    step = np.minimum(np.searchsorted(times, cell.time), len(times) - 1)
    right = pairs = cell.total(0)
    for index in np.unique(step[cell.case]):
        rest = np.arange(np.searchsorted(step, index), len(cell))
        later = cell.take(rest)
        more_right, more_pairs = _pairs(later, later.case & (step[rest] == index), curves[rest, index])
        right, pairs = right + more_right, pairs + more_pairs
    return right / pairs


def auc(cell: Cell, risk: np.ndarray) -> Estimate:
    """Cases against everyone who is free of events, or had another cause, by the horizon."""
    levels, level = np.unique(risk, return_inverse=True)
    cases, controls = (np.bincount(level, cell.weights * group, len(levels)) for group in (cell.case, ~cell.case))
    controls_below, cases_above = np.cumsum(controls) - controls / 2, cases.sum() - np.cumsum(cases) + cases / 2
    right = _count_once(cell.weighted_total(np.where(cell.case, controls_below[level], cases_above[level])))
    return right / (cell.weighted_total(cell.case) * cell.weighted_total(~cell.case))


def brier(cell: Cell, risk: np.ndarray) -> Estimate:
    return cell.weighted_total((cell.case - risk) ** 2) / cell.total()


def _pairs(cell: Cell, case: np.ndarray, risk: np.ndarray) -> tuple[Estimate, Estimate]:
    """How many pairs of a case and a later patient are in the right order, and how many there are."""
    counts = np.array(outranked(-cell.time, -risk, -cell.time[case], -risk[case]))
    counts[:, case] += outranked(cell.time[case], risk[case], cell.time, risk)
    return _count_once(cell.total(counts[0])), _count_once(cell.total(counts[1]))


def _count_once(both_members: Estimate) -> Estimate:
    """A total over patients counts each pair twice, yet either patient's leaving would take the whole pair away."""
    return Estimate(both_members.value / 2, both_members.influence)
