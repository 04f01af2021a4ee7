"""One row a landmark, for the methods that see no history: the last known values, and the clock."""

import numpy as np

from dynsurv_core.estimators.histories import Histories
from dynsurv_core.estimators.landmarks import Landmarks
from dynsurv_core.profile import Profile

CLOCK_INPUTS = 3


def latest_inputs(histories: Histories, landmarks: Landmarks, training: Profile) -> np.ndarray:
    """(landmarks, columns + CLOCK_INPUTS)"""
    return np.hstack([histories.values[landmarks.visit], clock_inputs(histories, landmarks, training)])


def clock_inputs(histories: Histories, landmarks: Landmarks, training: Profile) -> np.ndarray:
    """The landmark, its square (so that a baseline can bend) and the time since the last visit, all of order 1."""
    earliest, latest = training.visit_times[0], training.last_known[99]
    clock = 4 * np.clip((landmarks.time - earliest) / (latest - earliest), 0, 1) - 1.5
    waited = landmarks.time - histories.times[landmarks.visit]
    return np.stack([clock, clock**2 / 2 - 0.5, in_gaps(waited, training)], axis=1).astype(np.float32)


def in_gaps(duration: np.ndarray, training: Profile) -> np.ndarray:
    """A duration on a log scale on which the usual gap between visits is about 0.7."""
    usual = training.visit_gaps.get(50) or training.follow_up[50] / 4
    return np.log1p(np.minimum(duration, training.longest_follow_up) / usual)
