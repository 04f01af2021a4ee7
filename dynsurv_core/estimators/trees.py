"""Survival trees for competing risks, grown a level at a time and many at once, so that NumPy does all the looping."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

STEADYING = 0.1
"""Added to each variance, so that one early event among a few patients does not win a split by itself."""


@dataclass(frozen=True, eq=False)
class Rows:
    """What the trees learn from, in order of patient."""

    codes: np.ndarray
    """(rows, inputs): the bin of each value."""
    patient: np.ndarray
    cause: np.ndarray
    interval: np.ndarray
    """The one in which follow-up ends..."""
    into: np.ndarray
    """...and how far into it."""
    widths: np.ndarray
    """Of the intervals."""
    causes: int

    def totals(self, row: np.ndarray, weight: np.ndarray, node: np.ndarray) -> np.ndarray:
        """(nodes, 1 + causes, intervals): the time at risk, and then the events of each cause."""
        shape = (node[-1] + 1, 1 + self.causes, len(self.widths))
        cell = node * shape[1] * shape[2] + self.interval[row]
        totals = np.bincount(cell + self.cause[row] * shape[2], weight, np.prod(shape)).reshape(shape)
        ending = totals.sum(axis=1)
        passing = np.cumsum(ending[:, ::-1], axis=1)[:, ::-1] - ending
        partly = np.bincount(cell, weight * self.into[row], np.prod(shape)).reshape(shape)[:, 0]
        totals[:, 0] = passing * self.widths + partly
        return totals


class Nodes(NamedTuple):
    """Several trees. The first nodes are their roots."""

    input: np.ndarray
    """The one that a node splits on; -1 for a leaf."""
    cut: np.ndarray
    """The highest bin that goes to the first child."""
    below: np.ndarray
    """The first child, with the second after it; for a leaf, its place in `leaves`."""
    leaves: np.ndarray
    """`Rows.totals`, over the weight of the leaf's rows."""


def grow(
    rows: Rows, samples: list[tuple[np.ndarray, np.ndarray]], candidates: int, fewest: int, rng: np.random.Generator
) -> Nodes:
    """One tree for each sample of (rows in rising order, their weights). A leaf has at least `fewest` patients."""
    row, weight = (np.concatenate(each) for each in zip(*samples, strict=True))
    sizes = np.array([len(sample) for sample, _ in samples])
    levels, nodes, leaves = [], 0, 0
    while len(sizes):
        node, bounds = np.repeat(np.arange(len(sizes)), sizes), np.append(0, np.cumsum(sizes))
        totals = rows.totals(row, weight, node)
        inputs = rng.integers(rows.codes.shape[1], size=(len(sizes), candidates))
        cuts = rows.codes[row[bounds[:-1, None] + rng.integers(sizes[:, None], size=inputs.shape)], inputs]
        cuts = cuts - rng.integers(2, size=cuts.shape, dtype=np.int8)
        first = rows.codes.take(row[:, None] * rows.codes.shape[1] + inputs[node]) <= cuts[node]
        measures = [_patient_shares(rows.patient[row], node), *_observed_and_expected(rows, row, weight, node, totals)]
        gain = _log_rank(measures, first, bounds, fewest)
        best, splits = gain.argmax(axis=1), gain.max(axis=1) > 0
        chosen, nodes = (np.arange(len(sizes)), best), nodes + len(sizes)
        below = np.where(splits, nodes + 2 * (np.cumsum(splits) - 1), leaves + np.cumsum(~splits) - 1)
        shares = totals[~splits] / np.bincount(node, weight)[~splits, None, None]
        levels.append((np.where(splits, inputs[chosen], -1), cuts[chosen], below, shares.astype(np.float32)))
        leaves += len(shares)
        going = np.flatnonzero(splits[node])
        child = below[node[going]] - nodes + ~first[going, best[node[going]]]
        going = going[np.argsort(child, kind="stable")]
        row, weight, sizes = row[going], weight[going], np.bincount(child)
    return Nodes(*map(np.concatenate, zip(*levels, strict=True)))


def find_leaves(nodes: Nodes, roots: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """(rows, trees): places in `nodes.leaves`."""
    found = np.empty(len(codes) * len(roots), int)
    moving, node = np.arange(len(found)), np.repeat(roots, len(codes))
    start = np.tile(np.arange(len(codes)) * codes.shape[1], len(roots))
    while len(moving):
        column, found[moving] = nodes.input.take(node), (below := nodes.below.take(node))
        node = below + (codes.take(start + column) > nodes.cut.take(node))
        further = np.flatnonzero(column >= 0)
        moving, node, start = moving.take(further), node.take(further), start.take(further)
    return found.reshape(len(roots), len(codes)).T


def _patient_shares(patient: np.ndarray, node: np.ndarray) -> np.ndarray:
    """A patient's rows in a node share 1 between them, so the sum over any rows never overstates their patients."""
    run = np.cumsum((np.diff(patient, prepend=-1) != 0) | (np.diff(node, prepend=-1) != 0))
    return 1 / np.bincount(run)[run]


def _observed_and_expected(
    rows: Rows, row: np.ndarray, weight: np.ndarray, node: np.ndarray, totals: np.ndarray
) -> list[np.ndarray]:
    """For each cause in turn: each row's events, and those expected of it under the hazards of its whole node."""
    rates = totals[:, 1:].transpose(1, 0, 2) / np.maximum(totals[:, 0], 1e-300)
    before = np.cumsum(rates * rows.widths, axis=2) - rates * rows.widths
    cell, cause, into = node * len(rows.widths) + rows.interval[row], rows.cause[row], rows.into[row]
    return [
        weight * events
        for index in range(rows.causes)
        for events in (cause == index + 1, before[index].take(cell) + rates[index].take(cell) * into)
    ]


def _log_rank(measures: list[np.ndarray], first: np.ndarray, bounds: np.ndarray, fewest: int) -> np.ndarray:
    """(nodes, candidates): the causes' log-rank chi-squares, summed; 0 where a child would have too few patients."""
    columns, sides = np.arange(len(first)), first.astype(float)
    left = np.stack([csr_array((measure, columns, bounds)) @ sides for measure in measures])
    right = np.stack([np.add.reduceat(measure, bounds[:-1]) for measure in measures])[..., None] - left
    observed, expected, expected_right = left[1::2], left[2::2], right[2::2]
    variance = expected * expected_right / (expected + expected_right + 1e-12)
    chi_square = ((observed - expected) ** 2 / (variance + STEADYING)).sum(axis=0)
    return np.where(np.minimum(left[0], right[0]) > fewest - 1e-6, chi_square, 0)
