"""Fine and Gray's regression on the last known values: each cause's risk is 1 - exp(-baseline * exp(linear term))."""

import numpy as np

from dynsurv_core.estimators.cox import MOST_INTERVALS, RIDGES, CoxSettings
from dynsurv_core.estimators.hazards import hazards_from_risks, quantile_grid
from dynsurv_core.estimators.landmarking import LandmarkModel
from dynsurv_core.estimators.landmarks import Episodes, Followed
from dynsurv_core.estimators.model import Weights
from dynsurv_core.estimators.partial_likelihood import Regression, RiskSets
from dynsurv_core.progress import Progress, Step, part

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
        since_entry = episodes.time - followed.histories.times[followed.histories.bounds[episodes.patient]]
        group = np.searchsorted(np.quantile(since_entry, np.arange(CENSORING_GROUPS) / CENSORING_GROUPS), since_entry)
        coefficients, curves = np.zeros((len(self.causes), len(centre))), {}
        for cause in np.unique(episodes.cause[episodes.cause > 0]):
            sets, case = SubdistributionSets(episodes, cause, group), episodes.cause == cause
            report = part(progress, (cause - 1) / len(self.causes), cause / len(self.causes))
            coefficients[cause - 1] = self._regression(sets, inputs, episodes.patient, report).coefficients
            intervals = min(int(np.sqrt(len(np.unique(episodes.patient[case])))), MOST_INTERVALS)
            knots = np.append(quantile_grid(episodes.remaining[case], intervals), episodes.remaining[-1])
            curves[cause - 1] = knots, sets.baseline(inputs @ coefficients[cause - 1], case, knots)
        edges = np.unique(np.concatenate([knots for knots, _ in curves.values()]))
        baseline = np.zeros((len(self.causes), len(edges) - 1))
        baseline[list(curves)] = [np.interp(edges[1:], *curve) for curve in curves.values()]
        return {
            "centre": centre,
            "coefficients": coefficients,
            "grid": edges[:-1],
            "ends": edges[1:],
            "cumulative_baseline": baseline,
        }

    def _regression(self, sets: RiskSets, inputs: np.ndarray, patient: np.ndarray, progress: Progress) -> Regression:
        """Lighten the ridge for as long as held-out patients would gain."""
        fits: list[Regression] = []
        for ridge in RIDGES if self.settings.ridge is None else (self.settings.ridge,):
            progress(Step(len(fits) / len(RIDGES), "Fitting the Fine-Gray model"))
            start = fits[-1].coefficients if fits else np.zeros(inputs.shape[1])
            fit = Regression.fit(sets, inputs, patient, ridge, start)
            if fits and fit.held_out_likelihood < fits[-1].held_out_likelihood:
                break
            fits.append(fit)
        return fits[-1]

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
