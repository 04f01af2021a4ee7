"""Which covariates a joint model follows as markers."""

import numpy as np

from dynsurv_core.errors import InputError
from dynsurv_core.estimators.histories import Column, Histories
from dynsurv_core.estimators.landmarks import Followed
from dynsurv_core.estimators.latest import clock_inputs
from dynsurv_core.estimators.partial_likelihood import Regression, RiskSets
from dynsurv_core.profile import Profile

CHOSEN_MARKERS, MOST_MARKERS = 3, 8
FEWEST_VALUES = 6
"""A grade with fewer distinct values than this is no line with normal noise."""
LEAST_PERSISTENCE = 0.3
"""The correlation of successive values. Below it there is hardly a line to follow."""
LANDMARKS_A_PATIENT = 4
RIDGE = 10.0
SMALLEST_GAIN = 0.05
"""A further marker must add this share of what the first one did."""
SMALLEST_NEW_SHARE = 0.5
"""Of a further marker's variance. A near copy of another would have its noise counted as independent."""


def named_markers(names: tuple[str, ...], columns: tuple[Column, ...]) -> np.ndarray:
    """Their positions among the columns."""
    usable = {column.covariate: at for at, column in enumerate(columns) if column.changing and column.level is None}
    for name in names:
        if name not in usable:
            choice = f"Choose from {', '.join(usable)}, or leave" if usable else "Leave"
            raise InputError(
                f'"{name}" cannot be a marker: this cohort has no column of that name with numbers that change '
                f'between visits. {choice} the setting "markers" out.'
            )
    return np.unique([usable[name] for name in names])


def choose_markers(
    followed: Followed, columns: tuple[Column, ...], training: Profile, rng: np.random.Generator
) -> np.ndarray:
    """The positions of the columns whose latest values add most to what the first visit says of the risks.

    A Cox regression on all the latest values scores drawn landmarks. Markers are then added one at a time, each the
    one that explains most of what is left of those scores.
    """
    histories = followed.histories
    candidates = [at for at, column in enumerate(columns) if column.changing and _is_marker(histories, at)]
    if not candidates:
        return np.zeros(0, int)
    episodes = followed.draw(LANDMARKS_A_PATIENT * len(followed), rng)
    episodes = episodes.take(np.argsort(episodes.remaining, kind="stable"))
    clock, latest = clock_inputs(histories, episodes, training), histories.values[episodes.visit]
    inputs = np.hstack([latest, clock], dtype=float)
    inputs -= inputs.mean(axis=0)
    scores = []
    for cause in np.setdiff1d(episodes.cause, 0):
        sets = RiskSets(episodes.remaining, episodes.cause == cause, episodes.weight)
        fit = Regression.fit(sets, inputs, episodes.patient, RIDGE, np.zeros(inputs.shape[1]))
        scores.append(inputs @ fit.coefficients * np.sqrt(np.sum(followed.cause == cause)))
    first = histories.values[histories.bounds[episodes.patient]]
    known = np.column_stack([first, clock, np.ones(len(episodes))])
    left = np.column_stack([inputs[:, candidates], *scores])
    left -= known @ np.linalg.lstsq(known, left)[0]
    return np.sort(np.array(candidates)[_forward_selection(*np.split(left, [len(candidates)], axis=1))])


def _forward_selection(inputs: np.ndarray, targets: np.ndarray) -> list[int]:
    chosen, least, whole = [], 0.0, (inputs**2).sum(axis=0)
    for _ in range(CHOSEN_MARKERS):
        sizes = (inputs**2).sum(axis=0) + 1e-9
        gains = ((inputs.T @ targets) ** 2).sum(axis=1) / sizes * (sizes > SMALLEST_NEW_SHARE * whole)
        best = int(gains.argmax())
        if gains[best] <= least:
            break
        chosen.append(best)
        least = max(least, SMALLEST_GAIN * gains[best])
        inputs = inputs - np.outer(inputs[:, best], inputs[:, best] @ inputs / sizes[best])
    return chosen


def _is_marker(histories: Histories, column: int) -> bool:
    """False for a coarse grade, for noise, and for a clock such as age, which moves one way and in step with time."""
    known = ~histories.blank[:, column]
    values, patient = histories.values[known, column].astype(float), histories.patient[known]
    again = np.diff(patient) == 0
    changes = np.diff(values)[again]
    if len(np.unique(values)) < FEWEST_VALUES or not changes.any():
        return False
    if np.var(changes) > 2 * (1 - LEAST_PERSISTENCE) * np.var(values):
        return False
    first = np.searchsorted(patient, patient)
    moved, waited = values - values[first], histories.times[known] - histories.times[known][first]
    one_way = min(np.sum(changes > 0), np.sum(changes < 0)) <= 0.02 * np.count_nonzero(changes)
    return not (one_way and (moved @ waited) ** 2 > 0.7 * (moved @ moved) * (waited @ waited))
