"""Cohorts simulated in continuous time from the joint models' own assumptions, with age as the clock."""

import numpy as np
import pandas as pd

from dynsurv_core.cohort import Cohort

STEP = 0.02
YEARS = np.arange(STEP / 2, 8, STEP)


def lines_at(effects, years):
    """(patients, years, markers), from levels and then slopes."""
    levels, slopes = np.split(effects[:, None], 2, axis=2)
    return levels + slopes * years[..., None]


def followed(effects, noise, hazards, treated, rng):
    """Roughly yearly visits with a tenth of the values blank. `hazards` is (patients, `YEARS`, causes)."""
    patients, _, causes = hazards.shape
    needed = rng.exponential(size=(patients, 1, causes))
    waits = STEP * ((needed - np.cumsum(hazards, axis=1) * STEP) / (hazards * STEP) + 1).clip(0, 1).sum(axis=1)
    waits = np.column_stack([rng.uniform(3, 7.9, patients), waits])
    years = np.arange(8) + rng.uniform(-0.3, 0.3, (patients, 8)) * (np.arange(8) > 0)
    values = lines_at(effects, years) + rng.normal(0, noise, (patients, 8, len(noise)))
    values[rng.random(values.shape) < 0.1] = np.nan
    patient, visit = np.nonzero(years < waits.min(axis=1, keepdims=True))
    entry = rng.uniform(30, 50, patients)
    table = pd.DataFrame(values[patient, visit], columns=["x", "y"][: len(noise)]).assign(
        id=patient,
        time=entry[patient] + years[patient, visit],
        event_time=(entry + waits.min(axis=1))[patient],
        event=np.array(["censored", "a", "b"])[waits.argmin(axis=1)][patient],
        treated=treated[patient],
    )
    return Cohort.from_tidy(table)


def one_patient(years, **covariates):
    return Cohort.from_tidy(pd.DataFrame({"id": "p", "time": 40 + np.array(years), **covariates}))


def true_risks(chances, hazards, landmark, horizon):
    """For each cause, by Bayes' rule, for a patient who has one of these hazards (candidates, `YEARS`, causes)."""
    total = hazards.sum(axis=2) * STEP
    free = chances[:, None] * np.exp(total / 2 - np.cumsum(total, axis=1))
    within = (landmark < YEARS) & (landmark + horizon > YEARS)
    reached = chances @ np.exp(-total[:, landmark > YEARS].sum(axis=1))
    return np.einsum("cy,cyk->k", free[:, within], hazards[:, within]) * STEP / reached


class InOwnUnits:
    """A fitted model's parameters, in years and in the units of the markers."""

    def __init__(self, model):
        weights, columns = model.weights, [model.columns[at] for at in model.weights["markers"]]
        self.year = 1 / weights["unit"].item()
        self.spread = np.array([column.spread for column in columns])
        scale = np.append(self.spread, self.spread * self.year)
        self.centres = weights["centres"] * scale + np.append([each.centre for each in columns], 0 * self.spread)
        covariance = weights["root"] @ weights["root"].T * np.outer(scale, scale)
        self.deviations = np.sqrt(covariance.diagonal())
        self.correlations = covariance / np.outer(self.deviations, self.deviations)
        self.noise = np.exp(weights["log_noise"] / 2) * self.spread
        self.shares = np.exp(weights["log_shares"])
        # After the baseline come `treated`, the first column by name, the two terms of the entry, and the links.
        rest = weights["coefficients"][:, len(weights["starts"]) :]
        self.treated, self.links = rest[:, 0] / model.columns[0].spread, rest[:, 3:]
