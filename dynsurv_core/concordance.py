"""Equation 10 of Dynamic-DeepHit, in n log n: of the pairs (a case, anyone followed for longer), the share in which
the case has the higher risk. Equal risks count a half; equal times make no pair."""

import math

import numpy as np


def concordance(time: np.ndarray, case: np.ndarray, risk: np.ndarray) -> float:
    """`case` marks those with the cause by the horizon. NaN if there is no pair."""
    right, pairs = outranked(time[case], risk[case], time, risk)
    return float(right.sum() / pairs.sum()) if pairs.any() else math.nan


def outranked(
    time: np.ndarray, risk: np.ndarray, other_time: np.ndarray, other_risk: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each patient, how many of the others with a later time have a lower risk, and how many have a later time."""
    order = np.argsort(-other_time, kind="stable")
    later = np.searchsorted(-other_time[order], -time)
    # Only the order between the two groups matters, so the smaller group's risks serve as the scale for both.
    scale = np.unique(min(risk, other_risk, key=len))
    rank, other_rank = (
        np.searchsorted(scale, values) + np.searchsorted(scale, values, "right") for values in (risk, other_risk[order])
    )
    return _count_lower(other_rank, later, rank, bits=(2 * len(scale)).bit_length()), later


def _count_lower(values: np.ndarray, stop: np.ndarray, limit: np.ndarray, bits: int) -> np.ndarray:
    """For each limit, how many of values[:stop] are lower, plus half of those equal to it (a wavelet matrix).

    From the highest bit down, the values are split stably by that bit, and start:stop follows those that match
    the limit so far.
    """
    start, lower = np.zeros_like(stop), np.zeros_like(stop)
    for bit in reversed(range(bits)):
        clear, limit_set = (values >> bit) & 1 == 0, (limit >> bit) & 1 == 1
        clear_before = np.append(0, np.cumsum(clear))
        clear_start, clear_stop = clear_before[start], clear_before[stop]
        lower += limit_set * (clear_stop - clear_start)
        start = np.where(limit_set, clear_before[-1] + start - clear_start, clear_start)
        stop = np.where(limit_set, clear_before[-1] + stop - clear_stop, clear_stop)
        values = np.append(values.compress(clear), values.compress(~clear))
    return lower + (stop - start) / 2
