"""The latent-class joint model: a patient's unknown class sets both their markers' usual trends and their hazards."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from dynsurv_core.estimators.joint_model import JointModel, JointSettings
from dynsurv_core.estimators.landmarks import Followed
from dynsurv_core.estimators.mixed_model import Moments, Posterior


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

    def _start(self, followed: Followed) -> tuple[Classes, np.ndarray]:
        """The classes start in a row, along the way in which the last values of those with an event stand out."""
        classes = self.settings.classes if self.markers else 1
        last = followed.histories.values[followed.histories.last][:, self.weights["markers"]]
        rate = np.mean(followed.cause > 0)
        follow_up = followed.end - followed.histories.times[followed.histories.bounds[:-1]]
        direction = ((followed.cause > 0) - rate * follow_up / follow_up.mean()) @ last
        direction /= np.abs(direction).max(initial=1e-9)
        return Classes(classes), np.outer(np.linspace(-1, 1, classes), np.tile(direction, 2))

    def _hidden(self) -> Classes:
        return Classes(len(self.weights["centres"]))
