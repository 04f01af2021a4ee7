"""The moments from which risks count, and how training draws them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from dynsurv_core.cohort import Cohort
from dynsurv_core.estimators.hazards import interval_of
from dynsurv_core.estimators.histories import Histories

SHARE_AT_VISITS = 0.2
MOST_COARSE_TIMES = 50
"""With more different times of events than this, too few events share one for the ties to bias a hazard."""
GOLDEN_RATIO = (1 + 5**0.5) / 2
ORDINARY_VISITS = 20


@dataclass(frozen=True, eq=False)
class Landmarks:
    visit: np.ndarray
    """The row of the latest visit at each landmark. A method may use that row and the patient's earlier ones."""
    time: np.ndarray

    def __len__(self) -> int:
        return len(self.visit)

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(**{name: values[rows] for name, values in vars(self).items()})


@dataclass(frozen=True, eq=False)
class Episodes(Landmarks):
    """Landmarks, with what followed each."""

    patient: np.ndarray
    remaining: np.ndarray
    """From the landmark to the outcome; above 0."""
    cause: np.ndarray
    """0 for censored, else 1 + the position on the cause axis."""
    weight: np.ndarray

    def events(self, causes: int, grid: np.ndarray) -> np.ndarray:
        """(landmarks, causes, intervals): 1 where the event fell."""
        marks = np.zeros((len(self), 1 + causes, len(grid)), np.float32)
        marks[np.arange(len(self)), self.cause, interval_of(self.remaining, grid)] = 1
        return marks[:, 1:]


@dataclass(frozen=True, eq=False)
class Followed:
    """Histories with their outcomes, for training. Every patient is followed beyond the first visit."""

    histories: Histories
    end: np.ndarray
    cause: np.ndarray

    @classmethod
    def of(cls, cohort: Cohort, histories: Histories, causes: tuple[str, ...]) -> Self:
        cause = cohort.outcomes["event"].map({name: index + 1 for index, name in enumerate(causes)}).fillna(0)
        return cls(histories, cohort.outcomes["event_time"].to_numpy(), cause.to_numpy(int))

    def __len__(self) -> int:
        return len(self.end)

    def take(self, patients: np.ndarray) -> Self:
        return type(self)(self.histories.take(patients), self.end[patients], self.cause[patients])

    @property
    def entry(self) -> np.ndarray:
        return self.histories.times[self.histories.bounds[:-1]]

    @property
    def coarse_tick(self) -> float:
        """The step between the events' times if they are heavily tied, on the clock or counted from entry; else 0."""
        ended = self.cause > 0
        since_entry = np.append(0, self.end[ended] - self.entry[ended]).astype(np.float32)  # Drops rounding errors.
        for times in map(np.unique, (since_entry, self.end[ended])):
            if 1 < len(times) <= min(MOST_COARSE_TIMES, ended.sum() / 2):
                return float(np.median(np.diff(times)))
        return 0.0

    def untied(self) -> Self:
        """With each event moved back half a tick of the clock, since it happened within the tick that records it.

        Where times are coarse, hazards in continuous time would otherwise come out too low. Heavily tied events are
        spread evenly over the tick instead, or the hazard would have a spike at its middle.
        """
        ticks = np.diff(np.unique(self.end))
        room = self.end - self.histories.times[self.histories.last]
        if tick := self.coarse_tick:
            back = np.minimum(tick, room) * (np.arange(len(self)) * GOLDEN_RATIO % 1)
        else:
            back = np.minimum(np.median(ticks), room) / 2 if len(ticks) else 0
        return type(self)(self.histories, self.end - back * (self.cause > 0), self.cause)

    def fifths(self, rng: np.random.Generator) -> np.ndarray:
        """A number from 0 to 4 for each patient, with every cause spread evenly."""
        return np.argsort(np.lexsort((rng.random(len(self)), self.cause))) % 5

    def episodes(self, visit: np.ndarray, time: np.ndarray, weight: np.ndarray) -> Episodes:
        patient = self.histories.patient[visit]
        episodes = Episodes(visit, time, patient, self.end[patient] - time, self.cause[patient], weight)
        return episodes.take(episodes.remaining > 0)

    def at_last_visits(self) -> Episodes:
        visit = self.histories.last
        return self.episodes(visit, self.histories.times[visit], np.ones(len(visit)))

    def draw(self, count: int, rng: np.random.Generator) -> Episodes:
        """About `count` landmarks, chosen without looking at the future, and in order of patient.

        Any moment at risk is as likely as any other, and so is any visit. Were landmarks drawn at a patient's last
        visit, or a fixed number for each patient, their place would tell how soon follow-up ends.
        The weights sum to about the number of patients.
        """
        times, histories = self.histories.times, self.histories
        until = np.append(times[1:], 0.0)
        until[histories.last] = self.end
        # Where patients are seen only once, nearly every risk is asked for at that visit.
        share = max(SHARE_AT_VISITS, 0.9 * np.mean(histories.counts == 1) ** 2)
        between, offset = _evenly(until - times, max(1, round(count * (1 - share))), rng)
        at_visits = max(1, round(count * share))
        chance = _visit_chances(histories)
        at, _ = _evenly(chance, min(at_visits, round(chance.sum())), rng)
        weight = np.append(np.ones(len(between)), np.full(len(at), at_visits / len(at)))
        visit, time = np.append(between, at), np.append(times[between] + offset, times[at])
        # A rare cause that follows no landmark would have no hazard at all, so it gets its patients' first visits.
        missed = histories.bounds[:-1][(self.cause > 0) & ~np.isin(self.cause, self.cause[histories.patient[visit]])]
        visit, time = np.append(visit, missed), np.append(time, times[missed])
        weight = np.append(weight, np.full(len(missed), at_visits / chance.sum()))
        order = np.argsort(visit, kind="stable")
        return self.episodes(visit[order], time[order], weight[order] * len(self) / weight.sum())


def _visit_chances(histories: Histories) -> np.ndarray:
    """1, but ever less once a patient's visits so far are far more than others have, and 1% of the whole cohort's.

    One patient with thousands of visits would otherwise decide what follows a fresh visit.
    """
    usual, many = np.quantile(histories.counts, [0.5, 0.95], method="lower")
    ordinary = max(ORDINARY_VISITS, 3 * many, usual * len(histories) / 100)
    return np.minimum(ordinary / (histories.position + 1), 1) ** 2


def _evenly(lengths: np.ndarray, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Lay the lengths end to end and draw one point from each of `count` equal parts: its piece, and how far in."""
    ends = np.cumsum(lengths)
    points = (np.arange(count) + rng.random(count)) * (ends[-1] / count)
    piece = np.minimum(np.searchsorted(ends, points, side="right"), len(ends) - 1)
    return piece, np.maximum(points - (ends - lengths)[piece], 0)
