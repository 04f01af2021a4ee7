"""One softmax over causes and intervals, with one more output for "beyond the grid"."""

import numpy as np
from torch import Tensor

from dynsurv_core.estimators.hazards import exposure, incidence
from dynsurv_core.estimators.landmarks import Episodes
from dynsurv_core.estimators.networks import tensor


def masses_of(logits: Tensor, causes: int) -> Tensor:
    """(..., causes * intervals + 1) to the probability of each cause in each interval: (..., causes, intervals)."""
    return logits.softmax(dim=-1)[..., :-1].unflatten(-1, (causes, -1))


def starting_logits(episodes: Episodes, causes: int, ends: np.ndarray) -> Tensor:
    """Those of the average patient, so that training is spent on how patients differ."""
    grid = np.append(0, ends[:-1])
    events = np.tensordot(episodes.weight, episodes.events(causes, grid), 1)
    hazards = (events + 0.1) / (episodes.weight @ exposure(episodes.remaining, grid))
    masses = np.diff(incidence(hazards[None], grid, ends)[0], prepend=0)
    return tensor(np.log(np.append(masses, 1 - masses.sum()).clip(1e-6)))
