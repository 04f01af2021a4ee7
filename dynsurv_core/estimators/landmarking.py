"""The wrapper of methods that see one row a landmark: it draws the landmarks, and counts time from them."""

from abc import abstractmethod

import numpy as np

from dynsurv_core.estimators.hazards import interval_of
from dynsurv_core.estimators.histories import Histories
from dynsurv_core.estimators.landmarks import Episodes, Followed, Landmarks
from dynsurv_core.estimators.latest import latest_inputs
from dynsurv_core.estimators.model import Model, Weights
from dynsurv_core.progress import Progress

FEWEST_LANDMARKS, MOST_LANDMARKS = 6_000, 200_000


class LandmarkModel(Model):
    landmarks_a_patient = 5
    has_rule_for_ties = True
    """Such a rule serves at visits. Landmarks drawn between the ticks of a coarse clock hide the ties from it."""

    @abstractmethod
    def _fit_rows(
        self, inputs: np.ndarray, episodes: Episodes, followed: Followed, rng: np.random.Generator, progress: Progress
    ) -> Weights:
        """As `_fit`. The episodes, and their rows of `inputs`, come in rising order of the time that remains."""

    @abstractmethod
    def _hazards_of_rows(self, inputs: np.ndarray) -> np.ndarray:
        """(rows, causes, intervals)"""

    def _fit(self, followed: Followed, rng: np.random.Generator, progress: Progress) -> Weights:
        # With one visit each there is nothing to update, and the textbook model says all that landmarks could.
        from_visit = bool((followed.histories.counts == 1).all())
        if not self.has_rule_for_ties or (followed.coarse_tick and not from_visit):
            followed = followed.untied()
        count = int(np.clip(self.landmarks_a_patient * len(followed), FEWEST_LANDMARKS, MOST_LANDMARKS))
        episodes = followed.at_last_visits() if from_visit else followed.draw(count, rng)
        episodes = episodes.take(np.argsort(episodes.remaining, kind="stable"))
        inputs = latest_inputs(followed.histories, episodes, self.card.training)
        return self._fit_rows(inputs, episodes, followed, rng, progress) | {"from_visit": np.array([from_visit])}

    def _hazards(self, histories: Histories, landmarks: Landmarks) -> np.ndarray:
        if not self.weights["from_visit"].item():
            return self._hazards_of_rows(latest_inputs(histories, landmarks, self.card.training))
        at_visit = Landmarks(landmarks.visit, histories.times[landmarks.visit])
        hazards = self._hazards_of_rows(latest_inputs(histories, at_visit, self.card.training))
        edges = np.append(self.grid, self.card.training.longest_follow_up)
        return after_waiting(hazards, edges, landmarks.time - at_visit.time)


def after_waiting(hazards: np.ndarray, edges: np.ndarray, waited: np.ndarray) -> np.ndarray:
    """The mean hazards between the same edges, counted afresh after each row has been free of events that long."""
    spent, times = hazards * np.diff(edges), waited[:, None] + edges
    interval = interval_of(times, edges[:-1])[:, None]
    before, rate = (np.take_along_axis(each, interval, axis=2) for each in (np.cumsum(spent, axis=2) - spent, hazards))
    return np.maximum(np.diff(before + rate * (times[:, None] - edges[interval])), 0) / np.diff(edges)
