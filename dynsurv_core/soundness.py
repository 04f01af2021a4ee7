"""Whether a model that was read from a file is one that training could have made.

A checksum shows only that the file is as it was written, and anyone can write one. So sizes are checked before any
memory is spent on them, and the model is then tried on one made-up patient.
"""

import numpy as np
import pandas as pd

from dynsurv_core.card import Card
from dynsurv_core.cohort import Cohort
from dynsurv_core.estimators.histories import MOST_LEVELS, Column
from dynsurv_core.estimators.model import Model, Weights
from dynsurv_core.intake.limits import MOST_COLUMNS
from dynsurv_core.profile import PERCENTS

LONGEST_AXES = {"causes": 1000, "intervals": 2000, "refits": 200, "knots": 100, "bins": 127, "trees": 1000}
LONGEST_AXES |= {"markers": 20, "effects": 40, "points": 1024, "classes": 10, "pieces": 200}
DEEPEST_TREE = 1000
LONGEST_TIME = 1e20

_MASSES = {"ends": "intervals"}
_LINEAR = {"from_visit": "1", "centre": "inputs", "coefficients": "causes inputs"}
_JOINT = {
    "markers": "markers", "unit": "1", "entry": "4", "log_shares": "classes", "centres": "classes effects",
    "shifts": "others effects", "root": "effects effects", "log_noise": "markers", "starts": "pieces",
    "middles": "pieces", "coefficients": "causes terms",
}  # fmt: skip
AXES = {
    "dynamic-hazard": {
        "lateness": "2", "centre": "inputs", "baseline": "refits causes intervals",
        "slopes": "refits inputs causes 2", "level": "causes", "share": "causes",
    },
    "dynamic-deephit": _MASSES,
    "siamese": {
        "score_centre": "members causes intervals", "score_spread": "members causes intervals",
        "baseline": "causes intervals", "rises": "causes intervals knots", "from_visit": "1",
    },
    "cox": _LINEAR | {
        "baseline": "causes intervals", "log_ratios": "causes inputs", "log_ratio_covariance": "causes inputs inputs",
    },
    "fine-gray": _LINEAR | {"ends": "intervals", "cumulative_baseline": "causes intervals"},
    "forest": {
        "from_visit": "1", "input": "nodes", "cut": "nodes", "below": "nodes", "leaves": "leaves outcomes intervals",
        "edges": "inputs bins", "roots": "trees", "cohort": "outcomes intervals",
    },
    "deepsurv": {"from_visit": "1", "baseline": "causes intervals"},
    "deephit": _MASSES,
    "exponential": _MASSES,
    "joint": _JOINT | {"nodes": "points effects"},
    "latent-class-joint": _JOINT,
}  # fmt: skip
"""NumPy would broadcast two small arrays with crossed axes into a vast one. A network checks its own layers."""


def require_sound(model: Model) -> None:
    """Raises some Exception unless the model is sound."""
    _check_card(model.card)
    _check_columns(model.columns, model.card)
    _check_arrays(model)
    if model.method == "forest":
        _check_trees(model.weights)
    with np.errstate(all="ignore"):
        _try(model)


def _check_card(card: Card) -> None:
    training, covariates = card.training, card.description.covariates
    _require(
        len(covariates) <= MOST_COLUMNS and sorted(each.name for each in covariates) == sorted(training.covariates)
    )
    _require(0 < len(training.events) <= LONGEST_AXES["causes"] and min(training.events.values()) > 0)
    _require(sum(training.events.values()) <= training.patients <= training.visits < 2**40)
    _require(len(card.recalibration) in (0, len(training.events)))
    times = (training.follow_up, training.last_known, training.visit_times, training.visit_gaps or training.follow_up)
    values = (each.percentiles for each in training.covariates.values() if each.percentiles)
    for percentiles in (*times, *values):
        ordered = [percentiles[percent] for percent in PERCENTS]
        _require(ordered == sorted(ordered))
    _require(training.follow_up[0] > 0 and all(abs(time) < LONGEST_TIME for each in times for time in each.values()))


def _check_columns(columns: tuple[Column, ...], card: Card) -> None:
    _require(0 < len({(column.covariate, column.level) for column in columns}) == len(columns))
    for column in columns:
        known = card.training.covariates[column.covariate]
        _require(bool(known.percentiles) if column.level is None else column.level in known.levels[:MOST_LEVELS])
        _require(column.spread > 0 and column.low <= column.high)
        _require(column.log_from is None or column.log_from < column.low)


def _check_arrays(model: Model) -> None:
    sizes = {"1": 1, "2": 2, "4": 4, "causes": len(model.causes), "outcomes": len(model.causes) + 1}
    sizes["members"] = getattr(model.settings, "members", 1)
    for name, axes in ({"grid": "intervals"} | AXES.get(model.method, {})).items():
        for axis, size in zip(axes.split(), model.weights[name].shape, strict=True):
            _require(sizes.setdefault(axis, size) == size <= LONGEST_AXES.get(axis, size))
    _require(all(array.dtype.kind in "biuf" and np.isfinite(array).all() for array in model.weights.values()))
    _require(model.grid[0] == 0 and bool((np.diff(model.grid) >= 0).all()))


def _check_trees(weights: Weights) -> None:
    """Every path ends in a leaf, including those that the made-up patient does not take."""
    splits_on, below, nodes = weights["input"], weights["below"], weights["roots"]
    _require(splits_on.max() < len(weights["edges"]) and below.min() >= 0)
    _require(below[splits_on < 0].max() < len(weights["leaves"]) and weights["leaves"].min() >= 0)
    unvisited = len(below)
    for _ in range(DEEPEST_TREE):
        unvisited -= len(nodes)
        _require(unvisited >= 0)
        first = below[nodes[splits_on[nodes] >= 0]]
        nodes = np.append(first, first + 1)
        if not len(nodes):
            return
    _require(False)


def _try(model: Model) -> None:
    """Two visits with the usual values, and a landmark after them."""
    training = model.card.training
    usual = {
        name: known.levels[0] if known.levels else known.percentiles.get(50, np.nan)
        for name, known in training.covariates.items()
    }
    first, second, landmark = training.visit_times[50] + np.array([0, 0.1, 0.2]) * training.follow_up[50]
    patient = Cohort.from_tidy(pd.DataFrame({"id": "trial", "time": [first, second], **usual})).at(landmark)
    horizons = [training.longest_follow_up]
    if model.has_attention:  # Some predictions pass the network by, but attention needs it.
        model.attention(patient)
    risks, interval = model.predict(patient, horizons), model.interval(patient, horizons)
    _require(risks.shape == (1, len(model.causes), 1) and bool((risks >= 0).all()))
    model.predict_every_visit(patient, horizons)
    _require(interval is None or bool(np.isfinite(interval).all()))


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError("The model is not sound.")
