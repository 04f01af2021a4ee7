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


def summaries(histories: Histories, columns: tuple[Column, ...], visits: np.ndarray) -> np.ndarray:
    """(these visits, summaries), from each visit and the earlier ones. A blank leaves every summary as it was."""
    changing, numbers, selective = np.array([(each.changing, not each.binary, each.selective) for each in columns]).T
    level = histories.values[visits]
    bent = level.compress(numbers, axis=1)
    past = dict(zip((*OF_ANY_CHANGING, *OF_CHANGING_NUMBERS), _running(histories, changing, visits), strict=True))
    return np.hstack(
        [
            level,
            np.minimum(bent - LOW, 0),
            np.maximum(bent - HIGH, 0),
            np.maximum(bent - VERY_HIGH, 0),
            *(past[kind] for kind in OF_ANY_CHANGING),
            *(past[kind].compress(numbers[changing], axis=1) for kind in OF_CHANGING_NUMBERS),
            histories.measured_yet(selective)[visits],
        ]
    )


def _running(histories: Histories, changing: np.ndarray, visits: np.ndarray) -> list[np.ndarray]:
    """All second visits at once, then all third ones, with the longest histories in front."""
    level, blank = (each.compress(changing, axis=1) for each in (histories.values, histories.blank))
    rows = histories.bounds[np.argsort(-histories.counts, kind="stable")]
    before, measured = level[rows], ~blank[rows]
    states = [np.stack([before] * 3 + [np.zeros_like(before)] * 3)]
    order = [rows]
    for count in np.bincount(histories.position)[1:]:
        rows, before, measured, state = rows[:count] + 1, before[:count], measured[:count], states[-1][:, :count].copy()
        smoothed, highest, lowest, since_first, since_previous, swing = state
        now, known = level[rows], ~blank[rows]
        again = known & measured
        change = (now - before) * again
        np.copyto(state[:3], now, where=~measured)
        smoothed += SMOOTHING * (now - smoothed) * again
        np.maximum(highest, now, out=highest)
        np.minimum(lowest, now, out=lowest)
        since_first += change
        since_previous += change - since_previous * again
        swing += SMOOTHING * (abs(change) - swing) * again
        before, measured = now, measured | known
        states.append(state)
        order.append(rows)
    return list(np.concatenate(states, axis=1).take(np.argsort(np.concatenate(order))[visits], axis=1))
