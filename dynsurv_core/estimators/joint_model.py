"""What the two joint models have in common: the way from histories to the likelihood, and from estimates to hazards."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
from pydantic import Field

from dynsurv_core.estimators.event_model import Hazards, Outcomes, Pieces
from dynsurv_core.estimators.histories import Histories
from dynsurv_core.estimators.joint_likelihood import Hidden, Likelihood, normalised
from dynsurv_core.estimators.landmarks import Followed, Landmarks
from dynsurv_core.estimators.markers import MOST_MARKERS, choose_markers, named_markers
from dynsurv_core.estimators.mixed_model import Measurements, Trends
from dynsurv_core.estimators.model import Model, Names, Settings, Weights
from dynsurv_core.progress import Progress, Step

MOST_PATIENTS = 15_000
LANDMARKS_AT_ONCE = 256
FIRST_PIECE_CUTS = np.array([0, 1 / 8, 1 / 4, 1 / 2])
"""The grid of the forecast is the baseline's pieces, with the first cut finer for the sake of short horizons."""


class JointSettings(Settings):
    markers: Names = Field((), max_length=MOST_MARKERS)
    """The covariates whose trends are followed. By default, training chooses up to three."""


class JointModel(Model):
    """Inside, time counts from each patient's first visit, in units of the average follow-up."""

    settings_class: ClassVar[type[Settings]] = JointSettings

    @abstractmethod
    def _starts(self, followed: Followed) -> np.ndarray:
        """Centres of the effects from which to climb: (starts, classes, effects). Called once markers are known."""

    @abstractmethod
    def _hidden(self) -> Hidden:
        """What links this method's markers to its hazards."""

    @property
    def markers(self) -> tuple[str, ...]:
        return tuple(self.columns[at].covariate for at in self.weights["markers"])

    @property
    def caveat(self) -> str:
        labels = ", ".join(self.card.description.covariate(name).label for name in self.markers)
        return f"This joint model follows {labels or 'no marker'}. Every other covariate counts as at the first visit."

    def _fit(self, followed: Followed, rng: np.random.Generator, progress: Progress) -> Weights:
        followed, weight = _sample(followed, rng)
        histories, names = followed.histories, self.settings.markers
        progress(Step(0, "Choosing the markers"))
        entry = followed.entry
        unit = np.mean(followed.end - entry)
        low, high = np.quantile(entry, [0.01, 0.99])
        self.weights = {
            "markers": named_markers(names, self.columns)
            if names
            else choose_markers(followed, self.columns, self.card.training, rng),
            "unit": np.array([unit]),
            "entry": np.array([low, high, entry.clip(low, high).mean(), max(entry.clip(low, high).std(), unit / 4)]),
        }
        pieces = Pieces.of((followed.end - entry) / unit, followed.cause)
        measured, covariates, follow_up = self._inputs(histories, Landmarks(histories.last, followed.untied().end))
        starts = [Trends.start(centres, covariates.shape[1]) for centres in self._starts(followed)]
        outcomes = Outcomes(follow_up, followed.cause)
        likelihood = Likelihood(self._hidden(), measured, covariates, outcomes, pieces, weight)
        estimate = likelihood.maximise(starts, len(self.causes), progress)
        ends = np.append(pieces.starts[1:] * unit, self.card.training.longest_follow_up)
        grid = np.append(FIRST_PIECE_CUTS * ends[0], ends[:-1])
        fitted = {"grid": grid, "coefficients": estimate.coefficients}
        return self.weights | estimate.trends._asdict() | vars(pieces) | fitted

    def _hazards(self, histories: Histories, landmarks: Landmarks) -> np.ndarray:
        measured, covariates, now = self._inputs(histories, landmarks)
        trends, hidden = Trends(*(self.weights[name] for name in Trends._fields)), self._hidden()
        pieces, unit = Pieces(self.weights["starts"], self.weights["middles"]), self.weights["unit"].item()
        ends = np.append(self.grid[1:], self.card.training.longest_follow_up) / unit
        forecasts = []
        for start in range(0, len(landmarks), LANDMARKS_AT_ONCE):
            rows = slice(start, start + LANDMARKS_AT_ONCE)
            lines, log_likelihood = hidden.candidates(trends.posterior(measured.take(rows), covariates[rows]))
            hazards = Hazards(pieces, self.weights["coefficients"], covariates[rows], lines)
            # Having come this far without an event speaks for the safer candidates.
            chances, _ = normalised(log_likelihood - hazards.accrued(now[rows]).sum(axis=(0, 1)))
            forecasts.append(hazards.forecast(chances, now[rows], ends))
        return np.concatenate(forecasts) / unit

    def _inputs(self, histories: Histories, landmarks: Landmarks) -> tuple[Measurements, np.ndarray, np.ndarray]:
        """The markers so far, the other covariates and the clock as at the first visit, and the time since then."""
        markers, unit = self.weights["markers"], self.weights["unit"]
        first = histories.bounds[histories.patient]
        measured = Measurements.up_to(
            landmarks.visit, histories, markers, (histories.times - histories.times[first]) / unit
        )
        first = first[landmarks.visit]
        low, high, mean, spread = self.weights["entry"]
        entry = (histories.times[first].clip(low, high) - mean) / spread
        covariates = np.column_stack([np.delete(histories.values[first], markers, axis=1), entry, entry**2 / 2])
        return measured, covariates, (landmarks.time - histories.times[first]) / unit


def _sample(followed: Followed, rng: np.random.Generator) -> tuple[Followed, np.ndarray]:
    """At most `MOST_PATIENTS`, and their weights. The commonest outcomes are thinned first, so rare ones stay whole."""
    counts = np.bincount(followed.cause)
    most = np.searchsorted(
        np.minimum.outer(np.arange(1, MOST_PATIENTS + 1), counts).sum(axis=1), MOST_PATIENTS, "right"
    )
    kept = [rng.permutation(np.flatnonzero(followed.cause == cause))[:most] for cause in range(len(counts))]
    sample = followed.take(np.sort(np.concatenate(kept)))
    weight = np.maximum(counts / most, 1)[sample.cause]
    return sample, weight / weight.min()
