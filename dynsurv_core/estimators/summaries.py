"""Running summaries of each covariate's past, which a small cohort could not teach a recurrent network."""

from typing import NamedTuple

import numpy as np

from dynsurv_core.estimators.histories import Column, Histories

SMOOTHING = 0.4
"""The weight of the newest value in a smoothed one."""
LOW, HIGH, VERY_HIGH = -0.7, 0.5, 1.5
"""In standard deviations, where the effect of a level may bend."""
OF_ANY_CHANGING = ("smoothed", "highest")
OF_CHANGING_NUMBERS = ("lowest", "since first", "since previous", "swing")


class Summary(NamedTuple):
    kind: str
    column: int


def summary_layout(columns: tuple[Column, ...]) -> list[Summary]:
    """What each output of `summaries` holds."""
    numbers = [index for index, column in enumerate(columns) if not column.binary]
    changing = [index for index, column in enumerate(columns) if column.changing]
    changing_numbers = [index for index in changing if not columns[index].binary]
    kinds = {"level": range(len(columns)), "below": numbers, "above": numbers, "far above": numbers}
    kinds |= dict.fromkeys(OF_ANY_CHANGING, changing)
    kinds |= dict.fromkeys(OF_CHANGING_NUMBERS, changing_numbers)
    kinds["tested"] = [index for index, column in enumerate(columns) if column.selective]
    return [Summary(kind, index) for kind, indices in kinds.items() for index in indices]


def summaries(histories: Histories, columns: tuple[Column, ...]) -> np.ndarray:
    """(visits, summaries), from each visit and the earlier ones. A blank leaves every summary as it was."""
    changing = np.flatnonzero([column.changing for column in columns])
    numbers = np.array([not column.binary for column in columns])
    level = histories.values
    past = _running(level[:, changing], histories.blank[:, changing], histories)
    return np.hstack(
        [
            level,
            np.minimum(level[:, numbers] - LOW, 0),
            np.maximum(level[:, numbers] - HIGH, 0),
            np.maximum(level[:, numbers] - VERY_HIGH, 0),
            *(past[kind] for kind in OF_ANY_CHANGING),
            *(past[kind][:, numbers[changing]] for kind in OF_CHANGING_NUMBERS),
            histories.measured_yet(np.flatnonzero([column.selective for column in columns])),
        ]
    )


def _running(level: np.ndarray, blank: np.ndarray, histories: Histories) -> dict[str, np.ndarray]:
    kinds = (*OF_ANY_CHANGING, *OF_CHANGING_NUMBERS)
    past = np.zeros((len(kinds), *level.shape), np.float32)
    past[:3] = level
    measured = ~blank
    rows = histories.bounds[:-1]
    for position in range(1, histories.counts.max()):
        rows = rows[histories.counts[histories.patient[rows]] > position] + 1
        smoothed, highest, lowest, since_first, _, swing = before = past[:, rows - 1]
        now = level[rows]
        change = now - level[rows - 1]
        updated = (
            smoothed + SMOOTHING * (now - smoothed),
            np.maximum(highest, now),
            np.minimum(lowest, now),
            since_first + change,
            change,
            swing + SMOOTHING * (abs(change) - swing),
        )
        past[:, rows] = np.where(measured[rows - 1], np.where(blank[rows], before, updated), past[:, rows])
        measured[rows] |= measured[rows - 1]
    return dict(zip(kinds, past, strict=True))
