"""A random survival forest for competing risks (Ishwaran and others, 2014), on the last known values.

Each tree grows on a bootstrap sample of patients, with a few landmarks of each. A node tries random cuts of random
inputs, and takes the one with the largest sum, over causes, of the log-rank chi-square. A leaf keeps only its patients'
events and time at risk in each interval. A prediction pools these over the trees, so that a leaf whose patients all
left early has no say in later risks.
"""

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from dynsurv_core.estimators.hazards import interval_of, quantile_grid
from dynsurv_core.estimators.landmarking import LandmarkModel
from dynsurv_core.estimators.landmarks import Episodes, Followed
from dynsurv_core.estimators.model import Settings, Weights
from dynsurv_core.estimators.trees import Nodes, Rows, find_leaves, grow
from dynsurv_core.progress import Progress, Step

BINS = 64
MOST_INTERVALS = 16
LANDMARKS_A_PATIENT = 3
"""In one tree."""
FEWEST_ROWS, MOST_ROWS = 300, 30_000
"""In one tree. Small trees grow together, up to the same limit."""
COHORT_SHARE = 0.02
"""The whole cohort's say in each prediction, so that no hazard is 0, or unknown, by chance."""


class ForestSettings(Settings):
    trees: int = Field(128, ge=1, le=1000)
    candidates: int = Field(16, ge=1, le=200)
    """How many random cuts a node tries."""
    leaf_patients: int | None = Field(None, ge=5)
    """The fewest different patients in a leaf. By default, more for a larger cohort."""


class Forest(LandmarkModel):
    method = "forest"
    settings_class = ForestSettings
    search_space = {"candidates": (4, 16, 48), "leaf_patients": (5, 15, 50)}  # noqa: RUF012
    landmarks_a_patient = 20
    has_rule_for_ties = False

    def _fit_rows(
        self, inputs: np.ndarray, episodes: Episodes, followed: Followed, rng: np.random.Generator, progress: Progress
    ) -> Weights:
        settings, order = self.settings, np.argsort(episodes.patient, kind="stable")
        inputs, episodes = inputs[order], episodes.take(order)
        intervals = min(int(np.sqrt(np.count_nonzero(followed.cause))), MOST_INTERVALS)
        grid, edges = quantile_grid(episodes.remaining[episodes.cause > 0], intervals), _bin_edges(inputs)
        interval, widths = interval_of(episodes.remaining, grid), np.append(np.diff(grid), 0)
        into = episodes.remaining - grid[interval]
        rows = Rows(_codes(inputs, edges), episodes.patient, episodes.cause, interval, into, widths, len(self.causes))
        size = min(max(LANDMARKS_A_PATIENT * len(followed), FEWEST_ROWS), len(episodes), MOST_ROWS)
        fewest = settings.leaf_patients or max(5, round(min(len(followed), MOST_ROWS) ** 0.5 / 5))
        together, parts, roots, nodes, leaves = MOST_ROWS // size, [], [], 0, 0
        for done in range(0, settings.trees, together):
            progress(Step(done / settings.trees, "Growing the trees"))
            samples = [_bootstrap(episodes, size, rng) for _ in range(min(together, settings.trees - done))]
            grown = grow(rows, samples, settings.candidates, fewest, rng)
            parts.append(grown._replace(below=grown.below + np.where(grown.input < 0, leaves, nodes)))
            roots.append(nodes + np.arange(len(samples)))
            nodes, leaves = nodes + len(grown.input), leaves + len(grown.leaves)
        everyone = rows.totals(np.arange(len(episodes)), episodes.weight, np.zeros(len(episodes), int))[0]
        forest = {name: np.concatenate([getattr(each, name) for each in parts]) for name in Nodes._fields}
        cohort = everyone / episodes.weight.sum()
        return forest | {"grid": grid, "edges": edges, "roots": np.concatenate(roots), "cohort": cohort}

    def _hazards_of_rows(self, inputs: np.ndarray) -> np.ndarray:
        nodes, roots = Nodes(*(self.weights[name] for name in Nodes._fields)), self.weights["roots"]
        leaf = find_leaves(nodes, roots, _codes(inputs, self.weights["edges"])).ravel()
        share, starts = np.full(len(leaf), 1 / len(roots), np.float32), np.arange(len(inputs) + 1) * len(roots)
        reached = csr_array((share, leaf, starts), (len(inputs), len(nodes.leaves)))
        pooled = reached @ nodes.leaves.reshape(len(nodes.leaves), -1)
        pooled = pooled.reshape(len(inputs), *nodes.leaves.shape[1:]) + COHORT_SHARE * self.weights["cohort"]
        return pooled[:, 1:] / pooled[:, :1]


def _bootstrap(episodes: Episodes, size: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """About `size` rows, less those of the patients left out, with their weights."""
    _, patient, counts = np.unique(episodes.patient, return_inverse=True, return_counts=True)
    drawn = np.bincount(rng.integers(len(counts), size=len(counts)), minlength=len(counts))[patient]
    # Those with few landmarks keep more of them, or one patient with a vast follow-up could have a tree alone.
    chance = np.clip(size / (2 * len(counts) * counts[patient]), size / len(episodes), 1)
    rows = np.flatnonzero((drawn > 0) & (rng.random(len(episodes)) < chance))
    weight = (episodes.weight * drawn / chance)[rows]
    return rows, weight / weight.mean()


def _bin_edges(inputs: np.ndarray) -> np.ndarray:
    """(inputs, BINS), midway between quantiles; an input with fewer distinct ones repeats its last edge."""
    edges = []
    for column in inputs.T:
        levels = np.unique(np.quantile(column, np.linspace(0, 1, BINS + 1), method="inverted_cdf"))
        between = (levels[1:] + levels[:-1]) / 2 if len(levels) > 1 else levels
        edges.append(np.pad(between, (0, BINS - len(between)), "edge"))
    return np.stack(edges)


def _codes(inputs: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return np.column_stack([np.searchsorted(*pair).astype(np.int8) for pair in zip(edges, inputs.T, strict=True)])
