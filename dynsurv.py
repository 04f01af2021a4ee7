"""DynSurv in Python: the functions behind the dashboard and the command line. docs/python.md has examples."""

import warnings
from collections.abc import Iterable
from datetime import date
from typing import Any

import pandas as pd

from dynsurv_core import intake
from dynsurv_core.cohort import Cohort
from dynsurv_core.errors import InputError
from dynsurv_core.estimators import DEFAULT_METHOD, METHODS
from dynsurv_core.estimators.hazard_ratios import hazard_ratios
from dynsurv_core.estimators.model import Horizons, Model
from dynsurv_core.evaluation import external, recalibration, training
from dynsurv_core.evaluation.comparison import compare
from dynsurv_core.evaluation.evaluation import Evaluation
from dynsurv_core.evaluation.training import validated
from dynsurv_core.explanation import attention as _attention
from dynsurv_core.explanation import change as _change
from dynsurv_core.explanation import clinic as _clinic
from dynsurv_core.explanation import contributions as _contributions
from dynsurv_core.explanation import dependence as _dependence
from dynsurv_core.explanation.trajectory import one_patient
from dynsurv_core.explanation.what_if import new_patient, with_latest_visit_edited, with_new_visit
from dynsurv_core.intake.drift import check_drift
from dynsurv_core.prediction import At, risk_table, visits_used
from dynsurv_core.reading import Reading
from dynsurv_core.reports import patient as _patient_report
from dynsurv_core.reports.model import model_report
from dynsurv_core.samples import SAMPLES
from dynsurv_core.simulate import simulate
from dynsurv_core.store import load, save

__all__ = [
    "METHODS", "SAMPLES", "Cohort", "DataWarning", "InputError", "Model", "attention", "clinic", "compare", "evaluate",
    "explain", "hazard_ratios", "influence", "load", "model_report", "new_patient", "patient_summary", "predict",
    "read", "recalibrate", "save", "simulate", "train", "validated", "what_changed", "with_latest_visit_edited",
    "with_new_visit",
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


def train(
    cohort: Cohort, method: str = DEFAULT_METHOD, search: float = 0, scheduler: str | None = None, **settings: Any
) -> Model:
    """As `dynsurv train`. `settings` are the method's, `seed` among them; `search` is in seconds."""
    return training.train(cohort, method, settings, search, scheduler=scheduler)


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


def explain(model: Model, cohort: Cohort, patient: str, horizon: float, accept_scale: bool = False) -> pd.DataFrame:
    """As `dynsurv explain`."""
    _warn(check_drift(cohort, model.card, accept_scale))
    return _contributions.explain(model, cohort, patient, horizon).table(horizon)


def what_changed(
    model: Model, cohort: Cohort, patient: str, horizon: float, accept_scale: bool = False
) -> pd.DataFrame:
    """The change in risk since the patient's previous visit, split among the new values and the passing of time."""
    _warn(check_drift(cohort, model.card, accept_scale))
    change = _change.change(model, one_patient(cohort, patient), horizon)
    if change is None:
        raise InputError(f"Patient {patient} has one visit, so there is no change to explain.")
    return change.table()


def clinic(
    model: Model,
    cohort: Cohort,
    horizon: float,
    cause: str | None = None,
    day: date | None = None,
    accept_scale: bool = False,
) -> pd.DataFrame:
    """The Clinic page's list: the patients still under follow-up, by risk."""
    _warn(check_drift(cohort, model.card, accept_scale))
    return _clinic.clinic_table(model, cohort, horizon, cause, day)


def patient_summary(
    model: Model, cohort: Cohort, patient: str, horizon: float | None = None, accept_scale: bool = False
) -> str:
    """As `dynsurv report --patient`: a page of HTML."""
    _warn(check_drift(cohort, model.card, accept_scale))
    return _patient_report.patient_summary(model, cohort, patient, horizon)


def evaluate(model: Model, cohort: Cohort, *, accept_scale: bool = False, **options: Any) -> Evaluation:
    """As `dynsurv evaluate`, with the `options` landmarks, horizons, since, unseen_only and clinical_scores."""
    _warn(check_drift(cohort, model.card, accept_scale))
    return external.evaluate(model, cohort, **options)


def recalibrate(model: Model, cohort: Cohort, accept_scale: bool = False) -> Model:
    """As `dynsurv recalibrate`."""
    _warn(check_drift(cohort, model.card, accept_scale))
    return recalibration.recalibrate(model, cohort)


def _warn(findings: Iterable[intake.Finding]) -> None:
    for finding in findings:
        if finding.level < intake.Level.NOTE:
            warnings.warn(str(finding), DataWarning, stacklevel=3)
