"""The latent-class joint model: a patient's unknown class sets both their markers' usual trends and their hazards."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from dynsurv_core.estimators.joint_model import JointModel, JointSettings
from dynsurv_core.estimators.landmarks import Followed
from dynsurv_core.estimators.mixed_model import Moments, Posterior

RINGS = 3


class LatentClassSettings(JointSettings):
    classes: int = Field(3, ge=1, le=10)


@dataclass(frozen=True)
class Classes:
    """The candidates are the classes. Each has two links: its log hazard ratio at the first visit, and its drift."""

    count: int

    @property
    def links(self) -> int:
        return 2 * self.count

    def candidates(self, posterior: Posterior) -> tuple[np.ndarray, np.ndarray]:
        lines = np.kron([1.0, 0, 0, 1], np.eye(self.count))
        return np.broadcast_to(lines, (len(posterior.means), *lines.shape)), posterior.log_likelihood

    def moments(self, posterior: Posterior, lines: np.ndarray, weights: np.ndarray) -> Moments:
        totals = weights[..., None] * posterior.means
        within = weights.sum(axis=1)[:, None, None] * posterior.covariance
        return Moments(weights, totals, totals.mT @ posterior.means + within)


class LatentClassJoint(JointModel):
    method = "latent-class-joint"
    settings_class = LatentClassSettings
    search_space: ClassVar[dict[str, tuple[Any, ...]]] = {"classes": (2, 3, 4, 5)}

    def _starts(self, followed: Followed) -> np.ndarray:
        """The likelihood has several peaks, so the classes start in a row, and in a ring turned three ways.

        They differ in level and slope along the way in which the last values of those with an event stand out.
        """
        histories, count, ended = followed.histories, self._hidden().count, followed.cause > 0
        follow_up = followed.end - followed.entry
        last = histories.values[histories.last][:, self.weights["markers"]]
        direction = (ended - ended.mean() * follow_up / follow_up.mean()) @ last
        direction /= np.abs(direction).max(initial=1e-9)
        angles = 2 * np.pi * (np.arange(count) + np.arange(RINGS if count > 1 else 0)[:, None] / RINGS) / count
        row = np.outer(np.linspace(-1, 1, count), [1, 1])
        return np.kron([row, *np.stack([np.cos(angles), np.sin(angles)], axis=2)], direction)

    def _hidden(self) -> Classes:
        return Classes(self.settings.classes if self.markers else 1)
