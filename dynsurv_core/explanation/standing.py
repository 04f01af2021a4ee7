"""Where a patient stands among the others who were at risk at the same time on the cohort's clock."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dynsurv_core.cohort import Cohort
from dynsurv_core.estimators.model import Model

FEWEST_PEERS, MOST_PEERS = 10, 2000


@dataclass(frozen=True, eq=False)
class Standing:
    causes: tuple[str, ...]
    landmark: float
    horizon: float
    risk: np.ndarray
    """The patient's, by cause."""
    interval: np.ndarray | None
    """(2, causes)"""
    peers: np.ndarray
    """(patients, causes): the others' risks from that landmark, on what was known by then. At most `MOST_PEERS`."""
    at_risk: int
    """How many others there were."""

    @property
    def enough(self) -> bool:
        return self.at_risk >= FEWEST_PEERS

    @property
    def share_below(self) -> np.ndarray:
        """By cause. An equal risk counts as half below."""
        return np.where(np.isclose(self.peers, self.risk, atol=0), 0.5, self.peers < self.risk).mean(axis=0)

    def table(self) -> pd.DataFrame:
        """One row a cause."""
        low, high = (np.nan, np.nan) if self.interval is None else self.interval
        quartiles = np.percentile(self.peers, (25, 50, 75), axis=0)
        return pd.DataFrame(
            {"cause": self.causes, "landmark": self.landmark, "horizon": self.horizon}
            | {"risk": self.risk, "low": low, "high": high, "others": self.at_risk, "share_below": self.share_below}
            | dict(zip(("others_25", "others_median", "others_75"), quartiles, strict=True))
        )


def standing(model: Model, cohort: Cohort, patient: Cohort, horizon: float) -> Standing:
    """`patient` is a cohort of one, and its landmark is the time in question."""
    landmark, (risks, ends) = patient.landmarks[0], model.predict_with_interval(patient, [horizon])
    entries = replace(cohort, visits=cohort.visits[["id", "time"]].take(cohort.bounds[:-1]))  # Quick to cut.
    others = entries.at(pd.Series(landmark, cohort.ids).mask(cohort.ids == patient.ids[0]))
    peers = cohort.take(cohort.ids.get_indexer(others.sample(MOST_PEERS).ids)).at(landmark)
    return Standing(
        causes=model.causes,
        landmark=landmark,
        horizon=horizon,
        risk=risks[0, :, 0],
        interval=None if ends is None else ends[:, 0, :, 0],
        peers=model.predict(peers, [horizon])[..., 0],
        at_risk=len(others),
    )
