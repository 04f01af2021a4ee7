"""A model whose risks can be worked by hand, and a cohort for it."""

import math

import numpy as np
import pandas as pd

from dynsurv_core.cohort import Cohort
from dynsurv_core.estimators.model import Model


class Known(Model):
    """Constant hazards. Death: 0.02 a unit of the latest dose. Relapse: 0.1, halved by a shield, doubled on ward b."""

    method = "cox"
    has_attention = True

    def _fit(self, followed, rng, progress):
        return {"grid": np.zeros(1)}

    def _hazards(self, histories, landmarks):
        value = {
            column.level or column.covariate: histories.values[landmarks.visit, index] * column.spread + column.centre
            for index, column in enumerate(self.columns)
        }
        relapse = 0.1 * (1 - value["shield"] / 2) * (1 + value["b"] - value["c"] / 2)
        return np.stack([0.02 * value["dose"], relapse], axis=1)[:, :, None]

    def _attention(self, histories):
        """In proportion to the dose."""
        index = [column.covariate for column in self.columns].index("dose")
        pull = histories.values[:, index] * self.columns[index].spread + self.columns[index].centre
        pull[histories.bounds[1:] - 1] = 0
        return (pull / np.maximum(np.add.reduceat(pull, histories.bounds[:-1]), 1e-9)[histories.patient])[None]


def risk(own, other, horizon):
    """The textbook incidence under two constant hazards."""
    return own / (own + other) * (1 - math.exp(-(own + other) * horizon))


def visits(patients=60):
    """Patient p has visits at 0, 1 and 2, with doses p % 8 + 1, 2 and 3; death, relapse or censoring follows at 6."""
    patient, time = np.divmod(np.arange(3 * patients), 3)
    return pd.DataFrame(
        {
            "id": patient,
            "time": time,
            "event_time": 6.0,
            "event": np.array(["death", "death", "relapse", "censored"])[patient % 4],
            "dose": patient % 8 + time + 1,
            "shield": (patient % 30 == 0) * 1,
            "ward": np.array(["a", "b", "c"])[patient % 3],
            "noise": np.sin(np.arange(3 * patients)),
            "never": np.nan,
        }
    )


COHORT = Cohort.from_tidy(visits(), time_unit="years")
MODEL = Known().fit(COHORT)
