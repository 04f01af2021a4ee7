"""DynSurv in Python: the functions behind the dashboard and the command line. docs/python.md has examples."""

import warnings
from collections.abc import Iterable
from typing import Any

import pandas as pd

from dynsurv_core import intake
from dynsurv_core.cohort import Cohort
from dynsurv_core.errors import InputError
from dynsurv_core.estimators import METHODS
from dynsurv_core.estimators.hazard_ratios import hazard_ratios
from dynsurv_core.estimators.model import Horizons, Model
from dynsurv_core.evaluation.comparison import compare
from dynsurv_core.evaluation.external import evaluate
from dynsurv_core.evaluation.recalibration import recalibrate
from dynsurv_core.evaluation.training import train, validated
from dynsurv_core.explanation import attention as _attention
from dynsurv_core.explanation import dependence as _dependence
from dynsurv_core.intake.drift import check_drift
from dynsurv_core.prediction import At, risk_table, visits_used
from dynsurv_core.reading import Reading
from dynsurv_core.samples import SAMPLES
from dynsurv_core.simulate import simulate
from dynsurv_core.store import load, save

__all__ = [
    "METHODS", "SAMPLES", "Cohort", "DataWarning", "InputError", "Model", "attention", "compare", "evaluate",
    "hazard_ratios", "influence", "load", "predict", "read", "recalibrate", "save", "simulate", "train", "validated",
]  # fmt: skip


class DataWarning(UserWarning):
    """A finding about a cohort, which the command line would print and the dashboard would show."""


def read(*sources: intake.Source, like: Model | None = None, **flags: Any) -> Cohort:
    """Files or data frames as one cohort. `flags` are those of the command line, such as `event_time="end"`.

    Given `like`, they are read as that model's training file was.
    """
    result = intake.read(*sources, reading=Reading(**flags), like=like.card if like else None)
    _warn(result.findings)
    return result.cohort


def predict(
    model: Model, cohort: Cohort, horizons: Horizons, at: At = None, accept_scale: bool = False
) -> pd.DataFrame:
    """As `dynsurv predict`. `at` is a list of landmarks or "every-visit"; by default, each patient's last visit."""
    _warn(check_drift(visits_used(cohort, at), model.card, accept_scale))
    return risk_table(model, cohort, horizons, at)


def influence(
    model: Model, cohort: Cohort, horizon: float, central: bool = False, accept_scale: bool = False
) -> pd.DataFrame:
    """As `dynsurv influence`."""
    _warn(check_drift(cohort, model.card, accept_scale))
    return _dependence.influence(model, cohort, [horizon]).ranking(horizon, central)


def attention(model: Model, cohort: Cohort, accept_scale: bool = False) -> pd.DataFrame:
    """As `dynsurv attention`. `attrs["verdict"]` says whether the grouping is more than noise."""
    _warn(check_drift(cohort, model.card, accept_scale))
    groups = _attention.attention_groups(model, cohort)
    table = _attention.group_table(groups, cohort)
    table.attrs["verdict"] = groups.verdict.text
    return table


def _warn(findings: Iterable[intake.Finding]) -> None:
    for finding in findings:
        if finding.level < intake.Level.NOTE:
            warnings.warn(str(finding), DataWarning, stacklevel=3)
