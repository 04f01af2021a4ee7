"""A cohort in a few words and tables, for `dynsurv check` and the Data page."""

import numpy as np
import pandas as pd

from dynsurv_core.cohort import CENSORED, ROLES, Cohort
from dynsurv_core.description import Description
from dynsurv_core.intake.findings import counted, quoted

PERIODS = 8
ROLE_TITLES = {
    "id": "Patient",
    "time": "Visit time",
    "event": "Outcome",
    "event_time": "Outcome time",
    "origin": "Time zero",
}


def summary(cohort: Cohort) -> str:
    size = (
        f"{counted(len(cohort), 'patient')}, {counted(len(cohort.visits), 'visit')} and "
        f"{counted(len(cohort.covariates), 'covariate')}."
    )
    counts = cohort.outcomes["event"].value_counts()
    if counts.empty:
        return f"{size} No outcomes."
    outcomes = [f"{cohort.description.cause_label(cause)} ({counts[cause]:,})" for cause in cohort.causes]
    outcomes += [f"no event ({counts.get(CENSORED, 0):,})"]
    outcomes += [f"unknown ({unknown:,})"] if (unknown := len(cohort) - counts.sum()) else []
    follow_up = cohort.description.duration(float(np.nanmedian(cohort.follow_up)))
    return f"{size} Outcomes: {', '.join(outcomes)}. Median time followed: {follow_up}."


def roles(cohort: Cohort) -> str:
    reading = cohort.description.reading
    named = {title: getattr(reading, role) for role, title in ROLE_TITLES.items()}
    return " ".join(f'{title}: "{column}".' for title, column in named.items() if column)


def covariate_table(cohort: Cohort) -> pd.DataFrame:
    rows = []
    for covariate in cohort.covariates:
        column = cohort.visits[covariate.name]
        known = column.dropna()
        if known.empty:
            values = ""
        elif covariate.kind == "categorical":
            values = quoted(known.value_counts().index, 4)
        elif covariate.kind == "binary":
            values = f"1 at {known.mean():.0%} of visits"
        else:
            values = f"{known.min():.4g} to {known.max():.4g}, median {known.median():.4g}"
        rows.append((covariate.name, covariate.kind, f"{1 - len(known) / len(column):.0%}", values))
    return pd.DataFrame(rows, columns=["covariate", "kind", "blank", "values"])


def missingness(cohort: Cohort) -> pd.DataFrame:
    """`covariate`, `start`, `stop`, `visits` and the share `blank`, in equal periods of the clock that have visits."""
    edges = np.histogram_bin_edges(cohort.times, PERIODS) if np.ptp(cohort.times) > 1e-6 else cohort.times[[0, 0]]
    period = np.searchsorted(edges[1:-1], cohort.times, side="right")
    visits = np.bincount(period, minlength=len(edges) - 1)
    rows = [
        (each.name, edges[number], edges[number + 1], visits[number], blanks / visits[number])
        for each in cohort.covariates
        for number, blanks in enumerate(np.bincount(period, cohort.visits[each.name].isna()))
        if visits[number]
    ]
    return pd.DataFrame(rows, columns=["covariate", "start", "stop", "visits", "blank"])


def template(description: Description | None = None) -> pd.DataFrame:
    """Headings for new patients of a model or, without one, two made-up patients that show the tidy form."""
    if description:
        return pd.DataFrame(columns=["id", "time", *(each.name for each in description.covariates)])
    rows = [
        ("example-1", 0, 2.5, "death", "female", 1.4),
        ("example-1", 1.1, 2.5, "death", "female", 3.2),
        ("example-2", 0, 6, CENSORED, "male", 0.8),
        ("example-2", 0.9, 6, CENSORED, "male", None),
    ]
    return pd.DataFrame(rows, columns=[*ROLES, "Sex", "Bilirubin (mg/dL)"])
