"""Why a patient's risk has moved since the previous visit.

Time passes first: the latest visit takes place, but every measurement comes out as it last was. The new values then
share the rest of the change as Shapley values, so a value that has not changed gets none of it.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dynsurv_core.cohort import Cohort
from dynsurv_core.estimators.model import Model
from dynsurv_core.explanation.contributions import TIME, parts_table
from dynsurv_core.explanation.shapley import affordable_starts, walk
from dynsurv_core.explanation.trajectory import last_known
from dynsurv_core.variants import names_of, values_of

ORDERS = 32


@dataclass(frozen=True, eq=False)
class Change:
    patient: Cohort
    causes: tuple[str, ...]
    names: tuple[str, ...]
    """The covariates with a new value, then `TIME`."""
    parts: np.ndarray
    """(names, causes): they lead from the first of `risks` to the second."""
    risks: np.ndarray
    """(2, causes): at the previous visit and at the latest."""
    intervals: np.ndarray | None
    """(2 ends, 2 visits, causes)"""

    @property
    def gap(self) -> float:
        return self.patient.landmarks[0] - self.patient.times[-2]

    def table(self) -> pd.DataFrame:
        """`cause, covariate, contribution, from, to`, then `previous_risk` and `risk` with their intervals."""
        table = parts_table(self.causes, self.names, self.parts)
        for column, visits in (("from", self.patient.visits.iloc[:-1]), ("to", self.patient.visits)):
            values = last_known(visits)
            table[column] = pd.Series([values[name] for name in table["covariate"]], dtype=object)
        low, high = np.full((2, *self.risks.shape), np.nan) if self.intervals is None else self.intervals
        ends = {
            f"{when}risk{end}": risks[visit]
            for visit, when in enumerate(("previous_", ""))
            for end, risks in (("", self.risks), ("_low", low), ("_high", high))
        }
        return table.join(pd.DataFrame(ends, self.causes), on="cause")


def change(model: Model, patient: Cohort, horizon: float) -> Change | None:
    """For a cohort of one patient; None at a first visit."""
    if len(patient.visits) < 2:
        return None
    earlier = patient.without_outcomes().at(patient.times[-2])
    both = [model.predict_with_interval(each, [horizon]) for each in (earlier, patient)]
    risks, ends = np.concatenate([risk for risk, _ in both]), [ends for _, ends in both if ends is not None]

    own = values_of(model, patient)
    unchanged, measured = own.copy(), ~np.isnan(own[:, -1])
    unchanged[measured, -1] = pd.DataFrame(own[measured, :-1].T).ffill().iloc[-1]
    new = measured & (unchanged[:, -1] != own[:, -1])
    starts = np.repeat(unchanged[:, None], min(ORDERS, affordable_starts(model, patient)), axis=1)
    parts = walk(model, patient, starts, risks[1], [horizon]).mean(axis=0)[new]
    return Change(
        patient=patient,
        causes=model.causes,
        names=(*(name for name, is_new in zip(names_of(model), new, strict=True) if is_new), TIME),
        parts=np.concatenate([parts, [risks[1] - risks[0] - parts.sum(axis=0)]])[..., 0],
        risks=risks[..., 0],
        intervals=np.concatenate(ends, axis=1)[..., 0] if ends else None,
    )
