"""Small simulated cohorts with constant hazards, whose true risks can be written down."""

from pathlib import Path

import numpy as np
import pandas as pd

from dynsurv_core.cohort import Cohort
from dynsurv_core.evaluation.cell import Cell


def frozen(name):
    """One of the tables that r/freeze.R wrote."""
    return pd.read_csv(Path(__file__).parent / "r" / f"{name}.csv")


def cell_of(time, status, horizon, cause=1):
    """The cell, and the order in which it has the patients."""
    order = np.argsort(np.asarray(time), kind="stable")
    time, status = np.asarray(time, float)[order], np.asarray(status)[order]
    return Cell(time, status == 0, status == cause, horizon, order, len(order)), order


def visit_table(patients, seed=0, effect=1.0, rate=0.1, prefix="p"):
    """Yearly visits. The hazard of death is rate * exp(effect * marker), and that of relapse is 0.04."""
    rng = np.random.default_rng(seed)
    marker = rng.normal(size=patients)
    waits = rng.exponential(1 / np.column_stack([rate * np.exp(effect * marker), np.full(patients, 0.04)]))
    ends = np.column_stack([waits, rng.uniform(2, 10, patients)])
    people = pd.DataFrame(
        {
            "id": [f"{prefix}{index}" for index in range(patients)],
            "event_time": ends.min(axis=1),
            "event": np.array(["death", "relapse", "censored"])[ends.argmin(axis=1)],
            "marker": marker,
            "sex": rng.choice(["female", "male"], patients),
        }
    )
    table = people.merge(pd.DataFrame({"time": np.arange(6.0)}), how="cross").query("time < event_time")
    return table.assign(noise=rng.normal(size=len(table))).reset_index(drop=True)


def true_risk(marker, effect=1.0, rate=0.1):
    """Of death within 3 years."""
    death = rate * np.exp(effect * marker)
    return death / (death + 0.04) * -np.expm1(-3 * (death + 0.04))


def gap_to_truth(model, **truth):
    fresh = cohort_of(300, seed=99).at(1.5)
    risk = model.predict(fresh, [3])[:, model.causes.index("death"), 0]
    return np.abs(risk - true_risk(fresh.visits["marker"].to_numpy()[fresh.bounds[:-1]], **truth)).mean()


def as_cohort(table, **description):
    return Cohort.from_tidy(table, time_unit="years", **description)


def cohort_of(*args, **kwargs):
    return as_cohort(visit_table(*args, **kwargs))


def pooled(evaluation, metric, method="cox", cause=None):
    (row,) = (
        row
        for row in getattr(evaluation, "validation", evaluation).scores
        if (row.method, row.metric, row.cause) == (method, f"pooled_{metric}", cause)
    )
    return row
