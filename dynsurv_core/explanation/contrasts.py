"""How two groups of patients differ in their latest values: Fig. 3 of the Dynamic-DeepHit paper."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from dynsurv_core.explanation.attention import FEWEST_IN_GROUP, Groups

MOST_LEVELS = 10
SIGNIFICANT = 0.05


@dataclass(frozen=True, eq=False)
class Contrasts:
    """Each table is in order of `p`. `p_adjusted` is Benjamini and Hochberg's, over the tests of both."""

    continuous: pd.DataFrame
    """Welch's t-test; each group's mean with its 95% interval, and the mean and standard deviation of both together."""
    binary: pd.DataFrame
    """Fisher's exact test; the odds ratio of being long-term, with Woolf's 95% interval. A category has a `level`."""

    @property
    def tests(self) -> int:
        return len(self.continuous) + len(self.binary)

    @property
    def significant(self) -> int:
        return sum(int((table["p_adjusted"] < SIGNIFICANT).sum()) for table in (self.continuous, self.binary))


def contrasts(groups: Groups) -> Contrasts:
    """A covariate that is constant, or known for too few of either group, is not tested."""
    latest = groups.cohort.visits.groupby("id", sort=False).last()
    means, odds = [], []
    for covariate in groups.cohort.covariates:
        known = latest[covariate.name].notna().to_numpy()
        values, long_term = latest[covariate.name][known], groups.long_term[known]
        if min(long_term.sum(), (~long_term).sum()) < FEWEST_IN_GROUP or values.nunique() < 2:
            continue
        if covariate.kind == "numeric":
            means.append((covariate.name, *_means(values.to_numpy(), long_term)))
        else:
            odds += [(covariate.name, level, *_odds(present, long_term)) for level, present in _indicators(values)]
    intervals = [f"{group}_{part}" for group in ("long_term", "short_term") for part in ("mean", "low", "high")]
    tables = (
        pd.DataFrame(means, columns=["covariate", "mean", "sd", *intervals, "p"]),
        pd.DataFrame(
            odds,
            columns=["covariate", "level", "long_term_share", "short_term_share", "odds_ratio", "low", "high", "p"],
        ),
    )
    adjusted = stats.false_discovery_control([row[-1] for row in (*means, *odds)])
    for table, own in zip(tables, np.split(np.atleast_1d(adjusted), [len(means)]), strict=True):
        table["p_adjusted"] = own
    return Contrasts(*(table.sort_values("p", kind="stable", ignore_index=True) for table in tables))


def _means(values: np.ndarray, long_term: np.ndarray) -> tuple[float, ...]:
    summaries = [(each.mean(), each.std(ddof=1), len(each)) for each in (values[long_term], values[~long_term])]
    intervals = []
    for mean, sd, count in summaries:
        reach = stats.t.ppf(0.975, count - 1) * sd / np.sqrt(count)
        intervals += [mean, mean - reach, mean + reach]
    test = stats.ttest_ind_from_stats(*summaries[0], *summaries[1], equal_var=False)
    return values.mean(), values.std(ddof=1), *intervals, test.pvalue


def _indicators(values: pd.Series) -> Iterator[tuple[str, np.ndarray]]:
    """Each common category against the rest; of two, only the rarer, since the other is the same test."""
    if values.dtype != "category":
        yield "", values.to_numpy() == 1
        return
    levels = values.value_counts().loc[lambda count: count > 0].index
    for level in levels[1:] if len(levels) == 2 else levels[:MOST_LEVELS]:
        yield level, (values == level).to_numpy()


def _odds(present: np.ndarray, long_term: np.ndarray) -> tuple[float, ...]:
    counts = np.array([[(row & column).sum() for column in (long_term, ~long_term)] for row in (present, ~present)])
    cells = counts + 0.5 * (counts == 0).any()  # Haldane's correction keeps the ratio finite.
    ratio = cells[0, 0] * cells[1, 1] / (cells[0, 1] * cells[1, 0])
    factor = np.exp(stats.norm.ppf(0.975) * np.sqrt((1 / cells).sum()))
    return *counts[0] / counts.sum(axis=0), ratio, ratio / factor, ratio * factor, stats.fisher_exact(counts).pvalue
