"""The patients still under follow-up, and whom to look at first."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from dynsurv_core.cautions import Cautions, cautions
from dynsurv_core.cohort import Cohort
from dynsurv_core.days import dates, has_dates, on_day
from dynsurv_core.errors import InputError
from dynsurv_core.estimators.model import VISITS_AT_ONCE, Horizons, Model

Order = Literal["risk", "rise", "fall", "longest unseen", "id"]

SPARKLINE_VISITS = 12
LEAST_RISE = 0.005
"""A smaller rise shows as 0 points."""
MOST_LEVELS = 30


class Only(NamedTuple):
    """A patient must pass all of these. By default everyone does."""

    id_holds: str = ""
    least_risk: float = 0
    risen: bool = False
    cautioned: bool = False
    groups: tuple[tuple[str, str], ...] = ()
    """From `groups_of`. For each covariate named, the latest known category must be one of its levels named."""


@dataclass(frozen=True, eq=False)
class Clinic:
    """Holds for everyone only what ordering needs, and no copy of the visits."""

    model: Model
    cohort: Cohort
    day: date | None
    """None where each risk counts from the patient's last visit."""
    horizons: tuple[float, ...]
    positions: np.ndarray
    """In `cohort`, of the patients listed."""
    landmarks: np.ndarray
    last_visits: np.ndarray
    risks: np.ndarray
    """(patients, causes, horizons)"""
    earlier_risks: np.ndarray
    """As given at the visit before the latest one; NaN for a patient with one visit."""
    lapsed: int
    """How many are left out because their last visit is longer before the day than any follow-up in training."""

    @classmethod
    def of(cls, model: Model, cohort: Cohort, horizons: Horizons, day: date | None = None) -> Self:
        horizons = model.check_horizons(horizons)
        followed = on_day(cohort, day) if day else cohort.take(~cohort.outcomes["event"].isin(cohort.causes).to_numpy())
        last_visits = followed.times[followed.bounds[1:] - 1]
        recent = followed.landmarks - last_visits <= model.card.training.longest_follow_up
        listed = followed if recent.all() else followed.take(recent)
        latest, earlier = _last_two(model, listed, horizons)
        return cls(
            model=model,
            cohort=cohort,
            day=day,
            horizons=tuple(horizons),
            positions=cohort.ids.get_indexer(listed.ids),
            landmarks=listed.landmarks,
            last_visits=last_visits[recent],
            risks=model.predict(listed, horizons) if day else latest,
            earlier_risks=earlier,
            lapsed=len(followed) - len(listed),
        )

    def __len__(self) -> int:
        return len(self.landmarks)

    def everyone(self, cause: str, horizon: float) -> "Worklist":
        """In order of id."""
        if cause not in self.model.causes:
            raise InputError(f'The model has no cause "{cause}". Choose from {", ".join(self.model.causes)}.')
        return Worklist(self, cause, horizon, np.arange(len(self)))


@dataclass(frozen=True, eq=False)
class Worklist:
    """Some of a clinic's patients, in some order. Intervals, cautions and sparklines cost only as much as its rows."""

    clinic: Clinic
    cause: str
    horizon: float
    rows: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(self, rows=self.rows[rows])

    @property
    def ids(self) -> pd.Index:
        return self.clinic.cohort.ids[self._positions]

    @property
    def risk(self) -> np.ndarray:
        return self.clinic.risks[self.rows, *self._place]

    @property
    def change(self) -> np.ndarray:
        return self.risk - self.clinic.earlier_risks[self.rows, *self._place]

    @property
    def last_days(self) -> pd.Series:
        """Of the latest visits used, for a cohort with dates."""
        return dates(self.clinic.cohort, self.ids, self.clinic.last_visits[self.rows])

    def opening_threshold(self, thresholds: Iterable[float]) -> float:
        """The one nearest to the risk that a fifth of these patients reach."""
        top_fifth = np.quantile(self.risk, 0.8)
        return min(thresholds, key=lambda each: abs(each - top_fifth))

    def ordered(self, order: Order) -> Self:
        """Ties go by risk, and patients with no earlier visit come after every rise and fall."""
        keys = {
            "risk": lambda: -self.risk,
            "rise": lambda: -self.change,
            "fall": lambda: self.change,
            "longest unseen": lambda: self.last_days.to_numpy(),
            "id": lambda: self.rows,
        }
        return self.take(np.lexsort((-self.risk, keys[order]())))

    def narrowed(self, only: Only) -> Self:
        """The cheap tests come first, and leave fewer patients for the others."""
        kept = self.take((self.risk >= only.least_risk) & ((self.change >= LEAST_RISE) | (not only.risen)))
        if only.id_holds:
            kept = kept.take(kept.ids.str.contains(only.id_holds, case=False, regex=False))
        if only.groups:
            levels = {name: [level for own, level in only.groups if own == name] for name, _ in only.groups}
            latest = kept.past().visits.groupby("id", sort=False)[list(levels)].last()
            kept = kept.take(latest.isin(levels).all(axis="columns").to_numpy())
        return kept.take(kept.cautions().text != "") if only.cautioned else kept

    def past(self) -> Cohort:
        """What was known of these patients at their landmarks."""
        landmarks = pd.Series(self.clinic.landmarks[self.rows], self.ids)
        return self.clinic.cohort.take(self._positions).without_outcomes().at(landmarks)

    def cautions(self) -> Cautions:
        """With no day chosen, a last visit's age counts up to the last contact."""
        contact = self.clinic.cohort.outcomes["event_time"].to_numpy()[self._positions]
        return cautions(self.clinic.model, self.past(), self.horizon, now=None if self.clinic.day else contact)

    def sparklines(self) -> list[list[float]]:
        """Each patient's risk at their latest visits and, if it is later, on the day."""
        past, cause = self.past(), self._place[0]
        risks = np.split(self.clinic.model.predict_every_visit(past, [self.horizon])[:, cause, 0], past.bounds[1:-1])
        later = past.landmarks > self.clinic.last_visits[self.rows]
        return [
            [*risks[row][-SPARKLINE_VISITS:].tolist(), *[float(self.risk[row])] * int(later[row])]
            for row in range(len(self))
        ]

    def table(self, threshold: float | None = None) -> pd.DataFrame:
        """`low` and `high` are blank for a method with no interval, and `trained_on` where that is unknown."""
        model, cohort = self.clinic.model, self.clinic.cohort
        ends = model.interval(self.past(), [self.horizon])
        low, high = (np.nan, np.nan) if ends is None else ends[:, :, self._place[0], 0]
        seen = model.has_seen(cohort.take(self._positions))
        columns = {
            "id": self.ids,
            "landmark": self.clinic.landmarks[self.rows],
            "horizon": self.horizon,
            "cause": self.cause,
            "risk": self.risk,
            "low": low,
            "high": high,
            "change": self.change,
        }
        if threshold is not None:
            columns |= {"threshold": threshold, "flagged": self.risk >= threshold}
        if has_dates(cohort):
            last = self.last_days.dt.date.to_numpy()
            columns |= {"last_visit": last, "as_of": self.clinic.day or last}
        if self.clinic.day:
            columns["assumes"] = "no event since the last contact"
        return pd.DataFrame(columns | {"trained_on": seen, "caution": self.cautions().text})

    @property
    def _positions(self) -> np.ndarray:
        return self.clinic.positions[self.rows]

    @property
    def _place(self) -> tuple[int, int]:
        return self.clinic.model.causes.index(self.cause), self.clinic.horizons.index(self.horizon)


def clinic_table(
    model: Model, cohort: Cohort, horizon: float, cause: str | None = None, day: date | None = None
) -> pd.DataFrame:
    """The patients under follow-up, highest risk first. The cause is by default the commonest in training."""
    return Clinic.of(model, cohort, [horizon], day).everyone(cause or model.causes[0], horizon).ordered("risk").table()


def groups_of(cohort: Cohort) -> list[tuple[str, str]]:
    """Each covariate and level that a list can be narrowed to, such as a centre."""
    levels = {name: column.cat.categories for name, column in cohort.visits.items() if column.dtype == "category"}
    return [(name, level) for name, own in levels.items() if len(own) <= MOST_LEVELS for level in own]


def _last_two(model: Model, cohort: Cohort, horizons: np.ndarray) -> np.ndarray:
    """The risks at the latest visit and at the one before it: (2, patients, causes, horizons)."""
    pairs = [np.empty((2, 0, len(model.causes), len(horizons)))]
    for batch in cohort.batches(VISITS_AT_ONCE):
        last = batch.bounds[1:] - 1
        pairs.append(model.predict_every_visit(batch, horizons)[[last, last - 1]])
        pairs[-1][1, batch.visit_counts == 1] = np.nan
    return np.concatenate(pairs, axis=1)
