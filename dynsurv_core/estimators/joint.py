"""The shared random effects joint model: each cause's hazard depends on the markers' current true values."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from dynsurv_core.estimators.joint_model import JointModel
from dynsurv_core.estimators.landmarks import Followed
from dynsurv_core.estimators.mixed_model import Moments, Posterior

NODES = 64


@dataclass(frozen=True, eq=False)
class RandomEffects:
    """The candidates are the same nodes for everyone, moved to where each patient's markers put their effects."""

    nodes: np.ndarray
    """(candidates, effects), standard normal."""

    @property
    def links(self) -> int:
        return self.nodes.shape[1] // 2

    def candidates(self, posterior: Posterior) -> tuple[np.ndarray, np.ndarray]:
        lines = posterior.means + self.nodes @ np.linalg.cholesky(posterior.covariance).mT
        return lines, posterior.log_likelihood + np.full(len(self.nodes), -np.log(len(self.nodes)))

    def moments(self, posterior: Posterior, lines: np.ndarray, weights: np.ndarray) -> Moments:
        return Moments(
            weights.sum(axis=1, keepdims=True), weights[:, None] @ lines, lines.mT * weights[:, None] @ lines
        )


class Joint(JointModel):
    method = "joint"

    def _starts(self, followed: Followed) -> np.ndarray:
        effects = 2 * len(self.markers)
        self.weights["nodes"] = normal_nodes(NODES, effects)
        return np.zeros((1, 1, effects))

    def _hidden(self) -> RandomEffects:
        return RandomEffects(self.weights["nodes"])


def normal_nodes(count: int, dimensions: int) -> np.ndarray:
    """Evenly spread points in mirrored pairs, with exactly the mean and covariance of a standard normal."""
    from scipy.stats import qmc  # Slow to import, and a loaded model has its nodes.

    if not dimensions:
        return np.zeros((1, 0))
    half = ndtri(qmc.Sobol(dimensions, rng=0).random(count // 2))
    half = np.linalg.solve(np.linalg.cholesky(half.T @ half / len(half)), half.T).T
    return np.vstack([half, -half])
