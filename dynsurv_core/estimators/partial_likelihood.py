"""Cox's partial likelihood for weighted rows, with Efron's rule for tied times, and the baseline hazard after it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from dynsurv_core.progress import Progress, Step

NEWTON_STEPS = 30
RIDGES = tuple(4096 / 2.0**step for step in range(13))


class RiskSets:
    """Who is still followed at each event. Rows come in rising order of time."""

    def __init__(self, time: np.ndarray, event: np.ndarray, weight: np.ndarray) -> None:
        self.time, self.weight, self.events = time, weight, np.flatnonzero(event)
        self.event_times, self._tie_start, self._tie, self._tie_size = np.unique(
            time[self.events], return_index=True, return_inverse=True, return_counts=True
        )
        self._first_row = np.searchsorted(time, self.event_times)
        self._events_passed = np.searchsorted(time[self.events], time, "right")
        # Efron: by the k-th of d tied events, the share k / d of each of those d patients has gone.
        self._gone = ((np.arange(len(self.events)) - self._tie_start[self._tie]) / self._tie_size[self._tie])[:, None]
        self._event_weight = self._mean_of_ties(weight[self.events, None])

    def log_likelihood(self, log_hazard: np.ndarray) -> float:
        gained = self.weight[self.events] @ log_hazard[self.events]
        return float(gained - np.sum(self._event_weight * np.log(self._exposed(log_hazard))))

    def derivatives(self, inputs: np.ndarray, log_hazard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gradient of the log likelihood in the coefficients of `inputs`, and the information matrix."""
        hazard, steps, means = self._terms(inputs, log_hazard)
        expected = hazard * self._over_time_at_risk(steps)
        gradient = self.weight[self.events] @ inputs[self.events] - expected[:, 0] @ inputs
        rows, means = np.sqrt(expected) * inputs, np.sqrt(self._event_weight) * means
        return gradient, rows.T @ rows - means.T @ means

    def scores(self, inputs: np.ndarray, log_hazard: np.ndarray) -> np.ndarray:
        """Each row's part in the gradient: (rows, inputs)."""
        hazard, steps, means = self._terms(inputs, log_hazard)
        scores = hazard * (self._over_time_at_risk(steps * means) - inputs * self._over_time_at_risk(steps))
        scores[self.events] += self.weight[self.events, None] * (inputs[self.events] - self._mean_of_ties(means))
        return scores

    def baseline(self, log_hazard: np.ndarray, counted: np.ndarray, times: np.ndarray) -> np.ndarray:
        """By each time, the cumulative hazard of the `counted` events at a log hazard of 0.

        Built on the events of all causes, so that a patient lost to a competing cause at a tied time has partly gone.
        """
        steps = (self.weight * counted)[self.events] * self._mean_of_ties(1 / self._exposed(log_hazard))[:, 0]
        return np.append(0, np.cumsum(steps))[np.searchsorted(self.time[self.events], times, "right")]

    def _terms(self, inputs: np.ndarray, log_hazard: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row's weighted hazard; at each event, the step of the baseline and the mean inputs of those at risk."""
        hazard, exposed = (self.weight * np.exp(log_hazard))[:, None], self._exposed(log_hazard)
        return hazard, self._event_weight / exposed, self._over_rows_at_risk(hazard * inputs) / exposed

    def _exposed(self, log_hazard: np.ndarray) -> np.ndarray:
        return self._over_rows_at_risk((self.weight * np.exp(log_hazard))[:, None])

    def _over_rows_at_risk(self, by_row: np.ndarray) -> np.ndarray:
        """Sums for each event."""
        followed = np.cumsum(np.add.reduceat(by_row, self._first_row)[::-1], axis=0)[::-1]
        return followed[self._tie] - self._gone * self._sum_of_ties(by_row[self.events])

    def _over_time_at_risk(self, by_event: np.ndarray) -> np.ndarray:
        """Sums for each row."""
        sums = np.pad(np.cumsum(by_event, axis=0), ((1, 0), (0, 0)))[self._events_passed]
        sums[self.events] -= self._sum_of_ties(self._gone * by_event)
        return sums

    def _sum_of_ties(self, by_event: np.ndarray) -> np.ndarray:
        untied = len(self._tie_start) == len(by_event)
        return by_event if untied else np.add.reduceat(by_event, self._tie_start)[self._tie]

    def _mean_of_ties(self, by_event: np.ndarray) -> np.ndarray:
        return self._sum_of_ties(by_event) / self._tie_size[self._tie, None]


@dataclass(frozen=True, eq=False)
class Regression:
    coefficients: np.ndarray
    covariance: np.ndarray
    """The sandwich estimate, with each patient's rows as one cluster."""
    held_out_likelihood: float
    """About the log likelihood if each patient were scored by a fit that left them out."""

    @classmethod
    def best(
        cls, sets: RiskSets, inputs: np.ndarray, patient: np.ndarray, ridge: float | None, progress: Progress
    ) -> Self:
        """Unless a ridge is given, lighten it for as long as held-out patients would gain."""
        fits: list[Self] = []
        for each in RIDGES if ridge is None else (ridge,):
            progress(Step(len(fits) / len(RIDGES), "Weighing the covariates"))
            fit = cls.fit(sets, inputs, patient, each, fits[-1].coefficients if fits else np.zeros(inputs.shape[1]))
            if fits and fit.held_out_likelihood < fits[-1].held_out_likelihood:
                break
            fits.append(fit)
        return fits[-1]

    @classmethod
    def fit(cls, sets: RiskSets, inputs: np.ndarray, patient: np.ndarray, ridge: float, start: np.ndarray) -> Self:
        """Maximise the log likelihood less ridge / 2 times the squared coefficients, by Newton's method."""

        def objective(coefficients: np.ndarray) -> float:
            with np.errstate(all="ignore"):  # A step that overflows is simply halved.
                value = sets.log_likelihood(inputs @ coefficients) - ridge / 2 * coefficients @ coefficients
            return value if np.isfinite(value) else -np.inf

        coefficients, reached = start, objective(start)
        for _ in range(NEWTON_STEPS):
            gradient, information = sets.derivatives(inputs, inputs @ coefficients)
            # Without a ridge, the indicators of a covariate's levels are collinear.
            inverse = np.linalg.pinv(information + ridge * np.eye(len(start)), rtol=1e-10, hermitian=True)
            gradient = gradient - ridge * coefficients
            step = inverse @ gradient
            if step @ gradient < 1e-6:
                coefficients = coefficients + step
                break
            while (tried := objective(coefficients + step)) < reached:
                step = step / 2
            coefficients, reached = coefficients + step, tried
        log_hazard = inputs @ coefficients
        scores = np.column_stack([np.bincount(patient, column) for column in sets.scores(inputs, log_hazard).T])
        spread = inverse @ (scores.T @ scores)
        # A fit that spends about as many degrees of freedom as it has events flattens the very scores that measure it.
        spent = np.sum(inverse * information) / (len(np.unique(patient[sets.events])) + 1)
        optimism = np.trace(spread) / max(1 - spent**2, 0.01) ** 2
        return cls(coefficients, spread @ inverse, sets.log_likelihood(log_hazard) - optimism)
