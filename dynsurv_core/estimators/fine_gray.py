"""Fine and Gray's regression on the last known values: each cause's risk is 1 - exp(-baseline * exp(linear term))."""

import numpy as np

from dynsurv_core.estimators.cox import CoxSettings, cumulative_baselines
from dynsurv_core.estimators.hazards import hazards_from_risks
from dynsurv_core.estimators.landmarking import LandmarkModel
from dynsurv_core.estimators.landmarks import Episodes, Followed
from dynsurv_core.estimators.model import Weights
from dynsurv_core.estimators.partial_likelihood import Regression, RiskSets
from dynsurv_core.progress import Progress, part

CENSORING_GROUPS = 6


class FineGray(LandmarkModel):
    method = "fine-gray"
    settings_class = CoxSettings

    def _fit_rows(
        self, inputs: np.ndarray, episodes: Episodes, followed: Followed, rng: np.random.Generator, progress: Progress
    ) -> Weights:
        centre = inputs.mean(axis=0, dtype=float)
        inputs = inputs - centre
        # The longer a patient has been followed, the sooner the study closes on them.
        since_entry = episodes.time - followed.entry[episodes.patient]
        group = np.searchsorted(np.quantile(since_entry, np.arange(CENSORING_GROUPS) / CENSORING_GROUPS), since_entry)
        causes = len(self.causes)
        coefficients = np.zeros((causes, len(centre)))
        sets: list[RiskSets] = [SubdistributionSets(episodes, cause + 1, group) for cause in range(causes)]
        for cause in np.unique(episodes.cause[episodes.cause > 0]) - 1:
            report = part(progress, cause / causes, (cause + 1) / causes)
            fit = Regression.best(sets[cause], inputs, episodes.patient, self.settings.ridge, report)
            coefficients[cause] = fit.coefficients
        edges, baseline = cumulative_baselines(episodes, sets, inputs @ coefficients.T)
        return {
            "centre": centre,
            "coefficients": coefficients,
            "grid": edges[:-1],
            "ends": edges[1:],
            "cumulative_baseline": baseline[:, 1:],
        }

    def _hazards_of_rows(self, inputs: np.ndarray) -> np.ndarray:
        relative = np.exp((inputs - self.weights["centre"]) @ self.weights["coefficients"].T)
        risks = -np.expm1(-relative[..., None] * self.weights["cumulative_baseline"])
        return hazards_from_risks(risks, self.weights["ends"])


class SubdistributionSets(RiskSets):
    """Whoever had another cause stays at risk, weighted by the chance that they would not have been censored since.

    That chance is Kaplan and Meier's, within the row's group.
    """

    def __init__(self, episodes: Episodes, cause: int, group: np.ndarray) -> None:
        super().__init__(episodes.remaining, episodes.cause == cause, episodes.weight)
        competing, event_times = ~np.isin(episodes.cause, (0, cause)), self.time[self.events]
        self._groups = []
        for each in np.unique(group[competing]):
            rows, members = np.flatnonzero(competing & (group == each)), episodes.take(group == each)
            at_rows, at_events = (_uncensored_before(times, members) for times in (self.time[rows], event_times))
            rows_before = np.searchsorted(self.time[rows], event_times)
            events_by = np.searchsorted(event_times, self.time[rows], "right")
            self._groups.append((rows, at_rows, at_events, rows_before, events_by))

    def _over_rows_at_risk(self, by_row: np.ndarray) -> np.ndarray:
        sums = super()._over_rows_at_risk(by_row)
        for rows, at_rows, at_events, rows_before, _ in self._groups:
            sums += at_events * _running_sums(by_row[rows] / at_rows)[rows_before]
        return sums

    def _over_time_at_risk(self, by_event: np.ndarray) -> np.ndarray:
        sums = super()._over_time_at_risk(by_event)
        for rows, at_rows, at_events, _, events_by in self._groups:
            running = _running_sums(at_events * by_event)
            sums[rows] += (running[-1] - running[events_by]) / at_rows
        return sums


def _uncensored_before(times: np.ndarray, episodes: Episodes) -> np.ndarray:
    """(times, 1); 0 once nobody is followed. The episodes come in rising order of time."""
    followed = np.cumsum(episodes.weight[::-1])[::-1]
    distinct, first = np.unique(episodes.remaining, return_index=True)
    lost = np.add.reduceat(episodes.weight * (episodes.cause == 0), first)
    return np.concatenate([[1], np.cumprod(1 - lost / followed[first])[:-1], [0]])[
        np.searchsorted(distinct, times), None
    ]


def _running_sums(values: np.ndarray) -> np.ndarray:
    """Of the first 0, 1, 2... rows."""
    return np.pad(np.cumsum(values, axis=0), ((1, 0), (0, 0)))
