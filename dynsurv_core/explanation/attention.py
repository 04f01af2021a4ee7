"""For whom the network looks far back: section VI-D of the Dynamic-DeepHit paper, and checks that it is not noise."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from dynsurv_core.cohort import Cohort
from dynsurv_core.estimators.model import Horizons, Model

LONG_TERM, SHORT_TERM = GROUPS = ("long-term", "short-term")
FEWEST_VISITS = 3
FEWEST_IN_GROUP = 5
TIE = 1e-6
EVEN_FOCUS = 1.1
RELIABLE_KAPPA = 0.4


@dataclass(frozen=True)
class Verdict:
    trusted: bool
    text: str


@dataclass(frozen=True, eq=False)
class Groups:
    """A patient is long-term if the largest weight is on a visit before the next-to-last. Ties go to the later."""

    cohort: Cohort
    """The patients with three or more visits."""
    member_weights: np.ndarray
    """(ensemble members, visits)"""
    bears_on_risk: bool

    @cached_property
    def weights(self) -> np.ndarray:
        return self.member_weights.mean(axis=0)

    @cached_property
    def long_term(self) -> np.ndarray:
        return self._long_term(self.weights)

    @property
    def labels(self) -> pd.Series:
        return pd.Series(np.where(self.long_term, LONG_TERM, SHORT_TERM), self.cohort.ids, dtype=str)

    @property
    def comparable(self) -> bool:
        return min(self.long_term.sum(), (~self.long_term).sum()) >= FEWEST_IN_GROUP

    @property
    def chance_share(self) -> float:
        """The long-term share if each patient's largest weight fell on an earlier visit drawn at random."""
        earlier = self.cohort.visit_counts - 1
        return float(np.mean((earlier - 1) / earlier))

    @property
    def focus(self) -> float:
        """The median patient's largest weight, as a multiple of an even share."""
        return float(np.median(self._largest(self.weights) * (self.cohort.visit_counts - 1)))

    @cached_property
    def agreement(self) -> tuple[float, float] | None:
        """How often two members put a patient in one group, and how often they would by chance; None for one member.

        Chance keeps each member's own long-term share at each number of visits, so that neither a common habit nor
        the length of a history passes for agreement about patients.
        """
        if len(self.member_weights) < 2:
            return None
        chosen = pd.DataFrame(np.transpose([self._long_term(weights) for weights in self.member_weights]), dtype=float)
        usual = chosen.groupby(self.cohort.visit_counts).transform("mean")
        return _alike(chosen), _alike(usual)

    @property
    def kappa(self) -> float | None:
        """Agreement beyond chance: 0 is none, 1 is complete."""
        if self.agreement is None:
            return None
        observed, chance = self.agreement
        return (observed - chance) / (1 - chance) if chance < 1 else 0.0

    @property
    def verdict(self) -> Verdict:
        noise = "Treat these groups as noise: "
        if not len(self.cohort):
            return Verdict(False, "No patient has three or more visits, so there are no groups.")
        if not self.bears_on_risk:
            return Verdict(False, f"{noise}training found no use for the network, so its attention affects no risk.")
        if self.focus < EVEN_FOCUS:
            return Verdict(False, f"{noise}the model weighs earlier visits almost evenly, so tiny differences decide.")
        if not self.comparable:
            return Verdict(False, f"One group has fewer than {FEWEST_IN_GROUP} patients, too few to compare.")
        if self.kappa is None:
            return Verdict(False, "These groups may be noise: the model is one network, with none to check it against.")
        if self.kappa < RELIABLE_KAPPA:
            return Verdict(False, f"{noise}the model's networks largely disagree on who belongs in which.")
        return Verdict(True, "These groups are more than noise: the model's networks agree on them well beyond chance.")

    def by_visits_back(self, most: int) -> pd.DataFrame:
        """The weights by id, with a column for 1 up to `most` visits before the last."""
        counts = self.cohort.visit_counts
        back = np.arange(1, min(most, counts.max() - 1) + 1)
        rows = np.maximum(self.cohort.bounds[1:, None] - 1 - back, 0)
        return pd.DataFrame(np.where(back < counts[:, None], self.weights[rows], np.nan), self.cohort.ids, back)

    def _largest(self, weights: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(weights, self.cohort.bounds[:-1])

    def _long_term(self, weights: np.ndarray) -> np.ndarray:
        return self._largest(weights) > weights[self.cohort.bounds[1:] - 2] + TIE


def attention_groups(model: Model, cohort: Cohort) -> Groups:
    weights, enough = model.attention(cohort), cohort.visit_counts >= FEWEST_VISITS
    return Groups(cohort.take(enough), weights[:, np.repeat(enough, cohort.visit_counts)], model.attention_counts)


def group_table(groups: Groups, cohort: Cohort) -> pd.DataFrame:
    """`id, group` for everyone in the cohort; the group is empty below three visits."""
    return groups.labels.reindex(cohort.ids).rename("group").rename_axis("id").reset_index()


def group_risks(model: Model, groups: Groups, horizons: Horizons) -> pd.DataFrame:
    """`group, patients, mean_visits, cause, horizon, mean_risk`, from the last visit."""
    risks, counts = model.predict(groups.cohort, horizons), groups.cohort.visit_counts
    rows = [
        (group, members.sum(), counts[members].mean(), cause, horizon, risks[members, index, at].mean())
        for group, members in zip(GROUPS, (groups.long_term, ~groups.long_term), strict=True)
        if members.any()
        for index, cause in enumerate(model.causes)
        for at, horizon in enumerate(horizons)
    ]
    return pd.DataFrame(rows, columns=["group", "patients", "mean_visits", "cause", "horizon", "mean_risk"])


def _alike(long_term: pd.DataFrame) -> float:
    """From each member's chance of calling each patient long-term, the chance that two give the same answer."""
    pairs = combinations(long_term.to_numpy().T, 2)
    return float(np.mean([one * other + (1 - one) * (1 - other) for one, other in pairs]))
