"""From the rows of the files to visits: merge, fill down, and cut at the outcome."""

import numpy as np
import pandas as pd

from dynsurv_core.cohort import CENSORED
from dynsurv_core.errors import InputError
from dynsurv_core.intake import limits
from dynsurv_core.intake.covariates import as_floats
from dynsurv_core.intake.findings import counted, examples, quoted
from dynsurv_core.intake.job import Job


class Visits:
    """Which rows make which visit. Covariates pass through one at a time, so that the table is never copied whole."""

    def __init__(self, ids: pd.Series, times: np.ndarray, outcomes: pd.DataFrame, job: Job) -> None:
        """`ids` is a category whose levels are the index of `outcomes`."""
        self.job, self.outcomes, self.rows = job, outcomes, ids.index
        self.row_patient = ids.cat.codes.to_numpy(int)
        self.untimed = np.flatnonzero(np.isnan(times))
        late = self._late(times)
        timed = np.flatnonzero(~np.isnan(times) & ~late)
        patient, time = self.row_patient[timed], times[timed]
        in_order = ((np.diff(patient) > 0) | ((np.diff(patient) == 0) & (np.diff(time) >= 0))).all()
        self.order = timed if in_order else timed[np.lexsort((time, patient))]
        if not len(self.order):
            raise InputError(
                "No visits are left: none has a time before its patient's outcome. "
                "Check the columns of times, or name them with --time and --event-time."
            )
        patient, time = self.row_patient[self.order], times[self.order]
        self.starts = np.flatnonzero(np.append(True, (np.diff(patient) != 0) | (np.diff(time) != 0)))
        self.patient, self.time = patient[self.starts], time[self.starts]
        self.entries = np.append(True, np.diff(self.patient) != 0)
        self.unplaced = np.zeros(len(self.untimed), bool)
        self.disputed = np.zeros(len(self.starts), bool)
        self.disputed_columns: list[str] = []
        self.filled_columns: list[str] = []
        self._check_counts(late)

    def column(self, name: str, cells: pd.Series) -> np.ndarray | pd.Categorical:
        """One value a visit, from one a row."""
        raw, categorical = as_floats(cells), cells.dtype == "category"
        values = self._merged(name, raw[self.order], categorical)
        if np.isnan(values).any() or len(self.untimed):
            values = self._filled(name, values, raw[self.untimed])
        if not categorical:
            return values
        codes = np.nan_to_num(values, nan=-1).astype(int)
        return pd.Categorical.from_codes(codes, cells.cat.categories).remove_unused_categories()

    def frame(self) -> pd.DataFrame:
        """The visits' id, time, event_time and event. Call it last: it reports what `column` changed."""
        ids = self.outcomes.index
        if len(self.starts) < len(self.order):
            repeats = np.delete(self.order, self.starts)
            self.job.note(
                f"{counted(len(repeats), 'row')} shared a patient and a time with another, and merged into its visit "
                f"({examples(ids[self.row_patient[repeats]])})."
            )
        if self.disputed.mean() > 0.5 and not self.job.learned["time"]:
            raise InputError(
                f"Most patients have several values of {quoted(self.disputed_columns)}, and no column says when each "
                "was measured. Add the time or date of each visit."
            )
        if self.disputed.any():
            self.job.caution(
                f"Rows of one visit disagree on {quoted(self.disputed_columns)} at "
                f"{counted(self.disputed.sum(), 'visit')} ({examples(ids[self.patient[self.disputed]])}). "
                "Measurements were averaged, and categories left blank. If these are different visits, give them "
                "different times; --time-unit hours keeps the time of day.",
                serious=self.disputed.mean() > 0.5,
            )
        if self.unplaced.any():
            rows = self.untimed[self.unplaced]
            self.job.caution(
                f"{counted(len(rows), 'row')} with results but no visit time left out, such as "
                f"{self.job.place(self.rows[rows[0]])} ({examples(ids[self.row_patient[rows]])})."
            )
        if self.filled_columns:
            self.job.note(f"Filled down within each patient, since it never changes: {quoted(self.filled_columns)}.")
        return self.outcomes.take(self.patient).reset_index(names="id").assign(time=self.time)

    def _late(self, times: np.ndarray) -> np.ndarray:
        ends = self.outcomes["event_time"].to_numpy()[self.row_patient]
        censored = self.outcomes["event"].eq(CENSORED).to_numpy()[self.row_patient]
        for late, what in (
            (~censored & (times >= ends), "on or after the patient's event"),
            (censored & (times > ends), "after the patient's last contact"),
        ):
            if late.any():
                many = (late & (times > ends)).mean() > 0.2
                self.job.caution(
                    f"{counted(late.sum(), 'row')} {what} left out "
                    f"({examples(self.outcomes.index[self.row_patient[late]])})."
                    + " That is a lot: check that both times have the same unit and origin."
                    * bool(many),
                    serious=many,
                )
        return np.where(censored, times > ends, times >= ends)

    def _check_counts(self, late: np.ndarray) -> None:
        ids = self.outcomes.index
        counts = np.bincount(self.patient, minlength=len(ids))
        if counts.max() > limits.MOST_VISITS:
            raise InputError(
                f"Patient {ids[counts.argmax()]} has {counts.max():,} visits; the limit is {limits.MOST_VISITS:,}. "
                "Check the column of patients (--id), or summarise frequent measurements by day or week."
            )
        cut = np.bincount(self.row_patient[late], minlength=len(ids)) > 0
        for lost, why in ((cut, "no visit before their outcome (zero follow-up)"), (~cut, "no visit")):
            if (lost := lost & (counts == 0)).any():
                self.job.caution(f"{counted(lost.sum(), 'patient')} with {why} left out ({examples(ids[lost])}).")
        entering = self.patient[self.entries]
        if (brief := self.outcomes["event_time"].to_numpy()[entering] == self.time[self.entries]).any():
            self.job.note(
                f"Zero follow-up for {counted(brief.sum(), 'patient')} censored at their only visit "
                f"({examples(ids[entering[brief]])}). They get risks, but add nothing to training."
            )

    def _merged(self, name: str, values: np.ndarray, categorical: bool) -> np.ndarray:
        if len(self.starts) == len(values):
            return values
        low, high = np.fmin.reduceat(values, self.starts), np.fmax.reduceat(values, self.starts)
        if not (differ := low < high).any():
            return low
        self.disputed |= differ
        self.disputed_columns.append(name)
        known = ~np.isnan(values)
        kind = self.job.like.description.covariate(name).kind if self.job.like else None
        if categorical or (kind == "binary" if kind else np.isin(values[known], (0, 1)).all()):
            return np.where(differ, np.nan, low)
        totals = np.add.reduceat(np.nan_to_num(values), self.starts)
        return np.where(differ, totals / np.add.reduceat(known, self.starts, dtype=int).clip(1), low)

    def _filled(self, name: str, values: np.ndarray, untimed: np.ndarray) -> np.ndarray:
        """A patient's own row holds at all visits. A visit's value is filled down; filling up would tell the future."""
        given = ~np.isnan(untimed)
        own = np.full(len(self.outcomes), np.nan)
        own[owners := self.row_patient[self.untimed[given]]] = untimed[given]
        two = own[owners] != untimed[given]
        known = ~np.isnan(values)
        if not known.any():
            if two.any():
                raise InputError(
                    f'"{name}" has two values for {examples(self.outcomes.index[owners[two]])}, on rows without a '
                    f"visit time, such as {self.job.place(self.rows[self.untimed[given][two][0]])}. "
                    "Keep one, or give each its time."
                )
            return own[self.patient]
        if self.job.like:
            changing = self.job.like.training.covariates[name].changing
        else:
            changing = any(_changes(values[:stop], self.patient[:stop]) for stop in (1000, None))
        if changing or two.any() or (np.abs(own[self.patient] - values) > 0).any():
            self.unplaced |= given
            own[:] = np.nan
        if changing:
            return values
        if self._sporadic(name, known) and not given.any():
            self.job.learned["sporadic"] = (*self.job.learned.get("sporadic", ()), name)
            return values
        filled = values[np.maximum.accumulate(np.where(known | self.entries, np.arange(len(values)), 0))]
        if np.isnan(filled).sum() < (~known).sum():
            self.filled_columns.append(name)
        return np.where(np.isnan(filled), own[self.patient], filled)

    def _sporadic(self, name: str, known: np.ndarray) -> bool:
        """A test that was done once, at any visit, has not shown that it never changes."""
        if self.job.like:
            return name in self.job.remembered.sporadic
        patients = 1 + np.count_nonzero(np.diff(self.patient[known]))
        return bool(known.sum() < 1.2 * patients and known[self.entries].sum() < 0.9 * patients)


def _changes(values: np.ndarray, patient: np.ndarray) -> bool:
    known = ~np.isnan(values)
    return bool(((np.diff(values[known]) != 0) & (np.diff(patient[known]) == 0)).any())
