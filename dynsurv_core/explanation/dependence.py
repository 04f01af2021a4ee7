"""Partial dependence: equations 11 and 12 and Table II of the Dynamic-DeepHit paper.

A covariate is set to one value at every visit of every patient, and their risks from the last visit are averaged.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from dynsurv_core.card import Card
from dynsurv_core.cohort import Cohort
from dynsurv_core.errors import InputError
from dynsurv_core.estimators.histories import MOST_LEVELS
from dynsurv_core.estimators.model import Horizons, Model
from dynsurv_core.progress import Progress, Step, unwatched
from dynsurv_core.variants import copies, names_of, values_of

MOST_VISITS, MOST_VALUES = 1_000_000, 20_000_000
"""Over all copies of the cohort. Beyond either, patients are sampled."""
FEWEST_SAMPLED = 30
CELLS_AT_ONCE = 2_000_000
WHOLE, CENTRAL, LEVELS = ("change", "from", "to"), ("change_5_to_95", "from_5", "to_95"), ("from_level", "to_level")


class Setting(NamedTuple):
    covariate: str
    value: float | str


@dataclass(frozen=True, eq=False)
class Dependence:
    settings: tuple[Setting, ...]
    risks: np.ndarray
    """The average risk: (settings, causes, horizons)."""
    causes: tuple[str, ...]
    horizons: tuple[float, ...]
    patients: int
    """How many were averaged over: fewer than the cohort has, if it was sampled."""

    def table(self, horizon: float) -> pd.DataFrame:
        """`covariate, value, cause, risk`"""
        risks = self.risks[:, :, self.horizons.index(horizon)]
        rows = [
            (*setting, *pair)
            for setting, by_cause in zip(self.settings, risks, strict=True)
            for pair in zip(self.causes, by_cause, strict=True)
        ]
        return pd.DataFrame(rows, columns=["covariate", "value", "cause", "risk"])


@dataclass(frozen=True, eq=False)
class Influence(Dependence):
    """The dependence on every covariate, at the ends of its range in training."""

    card: Card

    def ranking(self, horizon: float, central: bool = False) -> pd.DataFrame:
        """`cause, rank, covariate`, `change, from, to`, the same for the central range, and `from_level, to_level`.

        A change is the risk at `to` less the risk at `from`, so plus means "raises the risk". The order is by the
        size of `change` or, if `central`, of `change_5_to_95`. Categories run from the lowest risk to the highest.
        """
        rows = []
        for index, cause in enumerate(self.causes):
            risk = dict(zip(self.settings, self.risks[:, index, self.horizons.index(horizon)], strict=True))
            for name, profile in sorted(self.card.training.covariates.items()):
                row = {"cause": cause, "covariate": name, "change": 0.0, "change_5_to_95": 0.0}
                for (change, *ends), percents in ((WHOLE, (0, 100)), (CENTRAL, (5, 95))):
                    points = [(risk[Setting(name, value)], value) for value in _ends(self.card, name, *percents)]
                    if points:
                        low, high = (min(points), max(points)) if profile.levels else points
                        row[change] = high[0] - low[0]
                        row |= zip(LEVELS if profile.levels else ends, (low[1], high[1]), strict=True)
                rows.append(row)
        table = pd.DataFrame(rows, columns=["cause", "covariate", *WHOLE, *CENTRAL, *LEVELS])
        size = table["change_5_to_95" if central else "change"].abs()
        table.insert(1, "rank", size.groupby(table["cause"]).rank(method="first", ascending=False).astype(int))
        return table.take(np.lexsort((table["rank"], pd.factorize(table["cause"])[0]))).reset_index(drop=True)

    def leading(self, horizon: float) -> list[str]:
        """Covariates by their largest effect on any cause; those that never change come last."""
        table = self.ranking(horizon)
        size = table["change"].abs().groupby(table["covariate"]).max()
        return sorted(size.index, key=lambda name: (not self.card.training.covariates[name].changing, -size[name]))


def influence(
    model: Model, cohort: Cohort, horizons: Horizons, most_visits: int = MOST_VISITS, progress: Progress = unwatched
) -> Influence:
    """More horizons cost next to nothing more."""
    card = model.card
    settings = [
        Setting(name, value)
        for name in card.training.covariates
        for value in dict.fromkeys([*_ends(card, name, 0, 100), *_ends(card, name, 5, 95)])
    ]
    return Influence(**vars(_dependence(model, cohort, settings, horizons, most_visits, progress)), card=card)


def dependence_curve(
    model: Model, cohort: Cohort, covariate: str, horizons: Horizons, most_visits: int = MOST_VISITS
) -> Dependence:
    """Across one covariate's range in training, with more points where more patients are."""
    if covariate not in model.card.training.covariates:
        raise InputError(f'The model has no covariate "{covariate}".')
    values = _ends(model.card, covariate, 0, 100)
    if values and model.card.description.covariate(covariate).kind == "numeric":
        known = np.array(list(model.card.training.covariates[covariate].percentiles.values()))
        values = np.union1d(known, (known[1:] + known[:-1]) / 2).tolist()
    return _dependence(model, cohort, [Setting(covariate, value) for value in values], horizons, most_visits, unwatched)


def for_cause(ranking: pd.DataFrame, cause: str, central: bool = False) -> pd.DataFrame:
    """One cause's `cause, rank, covariate, change, from, to`, over either range; the ends are numbers or levels."""
    rows, (change, *ends) = ranking[ranking["cause"] == cause], CENTRAL if central else WHOLE
    start, end = (
        rows[level].astype(object).where(rows[level].notna(), rows[number])
        for level, number in zip(LEVELS, ends, strict=True)
    )
    return rows[["cause", "rank", "covariate"]].assign(**{"change": rows[change], "from": start, "to": end})


def _ends(card: Card, name: str, low: int, high: int) -> Sequence[float | str]:
    """Every category, or two percentiles; the whole range for a yes or no, and where the percentiles are equal."""
    profile, binary = card.training.covariates[name], card.description.covariate(name).kind == "binary"
    known = profile.percentiles
    if not known:
        return profile.levels[:MOST_LEVELS]
    return (known[0], known[100]) if binary or known[low] == known[high] else (known[low], known[high])


def _dependence(
    model: Model, cohort: Cohort, settings: list[Setting], horizons: Horizons, most_visits: int, progress: Progress
) -> Dependence:
    model.check_covariates(cohort)
    horizons = model.check_horizons(horizons)
    if not len(cohort):
        raise InputError("There is no patient to average over.")
    most_visits = min(most_visits, MOST_VALUES // len(model.card.training.covariates))
    cohort = cohort.sample(max(FEWEST_SAMPLED, most_visits * len(cohort) // (len(cohort.visits) * len(settings) or 1)))
    at_once = max(1, CELLS_AT_ONCE // cohort.visits.size)
    risks = np.empty((len(settings), len(model.causes), len(horizons)))
    for start in range(0, len(settings), at_once):
        progress(Step(start / len(settings), "Varying each covariate"))
        some = settings[start : start + at_once]
        each = model.predict(_copies(model, cohort, some), horizons)
        risks[start : start + at_once] = each.reshape(len(some), len(cohort), *risks.shape[1:]).mean(axis=1)
    return Dependence(tuple(settings), risks, model.causes, tuple(horizons.tolist()), len(cohort))


def _copies(model: Model, cohort: Cohort, settings: list[Setting]) -> Cohort:
    """One cohort that holds a copy of the patients for each setting."""
    names, values = names_of(model), np.repeat(values_of(model, cohort)[:, None], len(settings), axis=1)
    for copy, (name, value) in enumerate(settings):
        levels = model.card.training.covariates[name].levels
        values[names.index(name), copy] = levels.index(value) if levels else value
    return copies(model, cohort, values)
