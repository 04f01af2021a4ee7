"""Columns that an analyst worked out afterwards from a patient's later visits."""

import numpy as np
import pandas as pd

from dynsurv_core.cohort import Cohort

SAMPLE_CELLS = 100_000
SAMPLE_ROWS = 10_000
ENOUGH_PATIENTS = 20
_SUMMARIES = {"last": "last", "max": "highest", "min": "lowest", "mean": "mean"}


class Future:
    """What lay ahead of each visit, in a sample of patients."""

    def __init__(self, cohort: Cohort) -> None:
        numeric = [each.name for each in cohort.covariates if each.kind != "categorical"]
        cells = len(cohort.visits) * max(len(numeric), 1)
        sample = cohort.sample(max(SAMPLE_CELLS * len(cohort) // cells, ENOUGH_PATIENTS))
        self.visits, self.times, counts = sample.visits, sample.times, sample.visit_counts
        patient = np.repeat(np.arange(len(sample)), counts)
        left = sample.bounds[1:][patient] - np.arange(len(patient)) - 1
        gaps = np.where(left > 0, np.roll(self.times, -1) - self.times, np.nan)
        self.gaps, self.numbers = gaps, counts[patient] - left
        self.ahead = {
            "it counts the visits still to come": left,
            "it marks each patient's last visit": (left == 0).astype(float),
            "it is the time of the last visit": self.times[sample.bounds[1:] - 1][patient],
            "it is the time until the next visit": gaps,
        }
        self.repeated = np.count_nonzero(counts > 1) >= ENOUGH_PATIENTS
        by_patient = sample.visits[numeric].groupby(patient)
        self.first = by_patient.first()
        summaries = {how: by_patient.agg(how) for how in _SUMMARIES}
        self.changes = (summaries["max"] > summaries["min"]).any()
        self.summaries = {how: table.loc[:, self.changes] for how, table in summaries.items()}

    def told_by(self, name: str) -> str | None:
        if not self.repeated:
            return None
        values = self.visits[name].to_numpy()
        for reason, ahead in self.ahead.items():
            # Where all patients keep one schedule, the clock and the visit's number tell as much.
            if _alike(values, ahead) and not (_alike(ahead, self.times) or _alike(ahead, self.numbers)):
                return reason
        if _alike(values - self.times, self.gaps) and _same(values, self.times + self.gaps, self.times):
            return "it is the time of the next visit"
        return None if self.changes[name] else self._summarised(self.first[name])

    def _summarised(self, fixed: pd.Series) -> str | None:
        for how, table in self.summaries.items():
            likely = np.abs(table.to_numpy() - fixed.to_numpy()[:, None]) > 0.1 * fixed.std()
            for name in table.columns[likely.mean(axis=0) < 0.05]:
                if _same(fixed.to_numpy(), table[name].to_numpy(), self.first[name].to_numpy()):
                    return f'it is the {_SUMMARIES[how]} "{name}" of all the patient\'s visits'
        return None


def correlation(one: np.ndarray, other: np.ndarray) -> float:
    step = max(len(one) // SAMPLE_ROWS, 1)
    one, other = one[::step], other[::step]
    both = ~np.isnan(one + other)
    one, other = one[both], other[both]
    if len(one) < 10 or np.ptp(one) < 1e-100 or np.ptp(other) < 1e-100:
        return 0
    return abs(np.corrcoef(one, other)[0, 1])


def _alike(one: np.ndarray, other: np.ndarray) -> bool:
    return correlation(one, other) > 0.999


def _same(values: np.ndarray, later: np.ndarray, present: np.ndarray) -> bool:
    """Whether `values` are the later ones, rounding aside, wherever those differ from what was known."""
    apart = np.abs(later - present)
    telling = (apart > 0) & ~np.isnan(values)
    matches = np.abs(values - later)[telling] < 0.25 * apart[telling]
    return len(matches) >= ENOUGH_PATIENTS and matches.mean() > 0.8 and correlation(values, later) > 0.95
