"""Patients with values that a user has typed. Each is a copy: the cohort that it came from is never altered."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dynsurv_core.cohort import Cohort
from dynsurv_core.errors import InputError
from dynsurv_core.estimators.model import Model
from dynsurv_core.explanation.contributions import background
from dynsurv_core.explanation.trajectory import CURVE_POINTS, Value, last_known
from dynsurv_core.intake.findings import quoted

Values = Mapping[str, Value]
"""By covariate. None means not measured, and a number may come as the text that was typed."""

NEW_PATIENT = "new patient"


@dataclass(frozen=True, eq=False)
class Outlook:
    """How each cause's risk builds up from one landmark."""

    name: str
    causes: tuple[str, ...]
    elapsed: np.ndarray
    """From 0 to the horizon."""
    curves: np.ndarray
    """(causes, elapsed)"""
    bands: np.ndarray | None
    """The ends of the 90% intervals: (2, causes, elapsed)."""

    def table(self) -> pd.DataFrame:
        """`scenario, cause, horizon, risk, low, high`"""
        low, high = (np.nan, np.nan) if self.bands is None else self.bands.reshape(2, -1)
        index = pd.MultiIndex.from_product(
            [[self.name], self.causes, self.elapsed], names=["scenario", "cause", "horizon"]
        )
        return pd.DataFrame({"risk": self.curves.ravel(), "low": low, "high": high}, index).reset_index()


def outlook(model: Model, patient: Cohort, horizon: float, name: str) -> Outlook:
    elapsed = np.linspace(0, horizon, CURVE_POINTS + 1)
    curves, bands = model.predict_with_interval(patient, elapsed)
    return Outlook(name, model.causes, elapsed, curves[0], None if bands is None else bands[:, 0])


def average_outlook(model: Model, cohort: Cohort, horizon: float) -> Outlook:
    """The average from which contributions start."""
    elapsed = np.linspace(0, horizon, CURVE_POINTS + 1)
    return Outlook("Average", model.causes, elapsed, background(model, cohort, elapsed).risks.mean(axis=0), None)


def with_latest_visit_edited(model: Model, patient: Cohort, values: Values) -> Cohort:
    """A covariate that never changed in training, such as sex, is edited at every visit."""
    rows, checked = _rows(model, patient), _checked(model, values)
    fixed = {name: value for name, value in checked.items() if not model.card.training.covariates[name].changing}
    return _patient(model, patient.ids[0], [*(row | fixed for row in rows[:-1]), rows[-1] | checked], patient)


def with_new_visit(model: Model, patient: Cohort, time: Value, values: Values) -> Cohort:
    """What is not given counts as not measured, but for the covariates that never changed in training.

    With no value at all there is no visit: the risk counts from that time, and the last visit is that much older.
    """
    rows, words, time = _rows(model, patient), model.card.description, _time(model, time)
    if time <= patient.times[-1]:
        raise InputError(
            f"The new visit must come after the latest one ({words.clock.lower()}: {patient.times[-1]:g}). "
            "Give a later time, or edit the latest visit."
        )
    known, checked = last_known(patient.visits), _checked(model, values)
    if all(value is None for value in checked.values()):
        return patient.without_outcomes().at(time)
    fixed = {name: known[name] for name, profile in model.card.training.covariates.items() if not profile.changing}
    return _patient(model, patient.ids[0], [*rows, fixed | checked | {"time": time}], patient)


def new_patient(model: Model, time: Value, values: Values) -> Cohort:
    """One visit, at that time on the model's clock."""
    return _patient(model, NEW_PATIENT, [_checked(model, values) | {"time": _time(model, time)}])


def _rows(model: Model, patient: Cohort) -> list[dict[str, Value]]:
    model.check_covariates(patient)
    return patient.visits.to_dict("records")


def _patient(model: Model, patient_id: str, rows: list[dict[str, Value]], like: Cohort | None = None) -> Cohort:
    covariates = model.card.description.covariates
    table = pd.DataFrame(rows, columns=["time", *(each.name for each in covariates)], dtype=object)
    table = table.astype({each.name: float for each in covariates if each.kind != "categorical"})
    patient = Cohort.from_tidy(table.assign(id=patient_id), like.origins if like else None)
    return replace(patient, description=model.card.description)


def _checked(model: Model, values: Values) -> dict[str, Value]:
    covariates = {each.name: each for each in model.card.description.covariates}
    if unknown := [name for name in values if name not in covariates]:
        raise InputError(f"The model has no covariate {quoted(unknown)}. It has {quoted(covariates, 30)}.")
    return {
        name: value if covariates[name].kind == "categorical" else _number(value, covariates[name].label)
        for name, value in values.items()
    }


def _time(model: Model, typed: Value) -> float:
    clock = model.card.description.clock
    if (time := _number(typed, clock)) is None:
        raise InputError(f"{clock}: the visit needs a time. Type one.")
    return time


def _number(typed: Value, label: str) -> float | None:
    """With a decimal point or a decimal comma."""
    if typed is None or pd.isna(typed) or not (text := str(typed).strip().replace("−", "-")):
        return None
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
        raise InputError(f'{label}: "{text}" could be {text.replace(",", "")} or {text.replace(",", ".")}. Type one.')
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = math.nan
    if not abs(number) < 1e30:
        raise InputError(f"{label}: {quoted([text])} is not a number. Type one, such as 2.5, without its unit.")
    return number
