"""The cohort's SHAP summary: the contributions to a sample of patients' risks from their last visits."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dynsurv_core.cohort import Cohort
from dynsurv_core.estimators.model import Horizons, Model
from dynsurv_core.explanation.contributions import Background, Contributions, background, contributions
from dynsurv_core.explanation.shapley import CELLS
from dynsurv_core.explanation.trajectory import last_known
from dynsurv_core.progress import Progress, Step, unwatched

MOST_PATIENTS = 150
CELLS_EACH = CELLS // 32
"""Each patient has other walks, so their errors mostly cancel in the average."""


@dataclass(frozen=True, eq=False)
class Overview:
    background: Background
    patients: tuple[Contributions, ...]

    def table(self, horizon: float) -> pd.DataFrame:
        """`id, cause, covariate, value, contribution`; the value is the latest known."""
        first, at = self.patients[0], self.background.horizons.index(horizon)
        ids = [each.patient.ids[0] for each in self.patients]
        index = pd.MultiIndex.from_product([ids, first.causes, first.names], names=["id", "cause", "covariate"])
        latest = (last_known(each.patient.visits) for each in self.patients)
        values = [known[name] for known in latest for name in first.names * len(first.causes)]
        parts = np.array([each.parts[:, :, at].T for each in self.patients])
        return pd.DataFrame({"value": np.array(values, object), "contribution": parts.ravel()}, index).reset_index()


def overview(
    model: Model, cohort: Cohort, horizons: Horizons, progress: Progress = unwatched, most: int = MOST_PATIENTS
) -> Overview:
    average, sample, patients = background(model, cohort, horizons), cohort.sample(most), []
    for position in range(len(sample)):
        progress(Step(position / len(sample), "Explaining each patient"))
        patients.append(contributions(model, sample.take(np.array([position])), average, CELLS_EACH, seed=position))
    return Overview(average, tuple(patients))


def ranked(table: pd.DataFrame) -> pd.DataFrame:
    """`cause, rank, covariate, mean_size` from `Overview.table`, by the average size of the contributions."""
    sizes = table["contribution"].abs().groupby([table["cause"], table["covariate"]], sort=False).mean()
    ranks = sizes.groupby("cause").rank(method="first", ascending=False).astype(int)
    ranking = pd.DataFrame({"rank": ranks, "mean_size": sizes}).reset_index()
    order = np.lexsort((ranking["rank"], pd.factorize(ranking["cause"])[0]))
    return ranking.take(order).reset_index(drop=True)[["cause", "rank", "covariate", "mean_size"]]
