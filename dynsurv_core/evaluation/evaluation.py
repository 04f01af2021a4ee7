"""Forecasts, scored and judged."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from dynsurv_core.cohort import CENSORED
from dynsurv_core.evaluation.curves import curves
from dynsurv_core.evaluation.forecasts import Forecasts
from dynsurv_core.evaluation.groups import subgroups
from dynsurv_core.evaluation.scores import score
from dynsurv_core.evaluation.verdict import Verdict
from dynsurv_core.progress import Progress, part
from dynsurv_core.validation import Basis, Validation

OPENINGS: dict[Basis, str] = {
    "cross-validation": "Cross-validated on {}",
    "later period": "Tested on {} from a later period",
    "other patients": "Tested on {} that it had never seen",
    "overlap unknown": "Scored on {}, who may have helped to train it",
    "training patients": "Not a validation: scored on {}, and the model learned from some or all of them",
}


@dataclass(frozen=True, eq=False)
class Evaluation:
    validation: Validation
    """The part that names no patient, and that a model can keep."""
    forecasts: Forecasts

    @classmethod
    def of(cls, forecasts: Forecasts, basis: Basis, progress: Progress, notes: tuple[str, ...] = ()) -> Self:
        cohort, scores = forecasts.cohort, score(forecasts, part(progress, 0, 0.7))
        verdict = Verdict(scores, tuple(forecasts.risks), cohort.description)
        events = cohort.outcomes["event"].ne(CENSORED).sum()
        opening = OPENINGS[basis].format(f"{len(cohort):,} patients ({events:,} with an event)")
        calibration, decisions = curves(forecasts, part(progress, 0.7, 1))
        validation = Validation(
            line=f"{opening}: {verdict.clause}.",
            headline=verdict.headline,
            details=(*verdict.details, f"{opening}.", *notes),
            standing=verdict.standing,
            miscalibrated=verdict.miscalibrated,
            basis=basis,
            from_entry=forecasts.plan.from_entry,
            scores=scores,
            calibration=calibration,
            decisions=decisions,
        )
        if basis == "training patients":
            headline = "This is not a validation"
            validation = validation.but(line=f"{opening}.", headline=headline, details=notes, standing="unknown")
        elif basis == "overlap unknown":
            validation = validation.but(headline=f"{verdict.headline}, if none of them helped to train it")
        return cls(validation, forecasts)

    def table(self) -> pd.DataFrame:
        """`method, cause, landmark, horizon, metric, value, low, high, events, patients, note, basis`."""
        return self.validation.score_table()

    def by(self, column: str) -> pd.DataFrame:
        """The same table within each subgroup, which the first column, `group`, names."""
        tables = {
            group: self.validation.but(scores=score(self.forecasts.take(members))).score_table()
            for group, members in subgroups(self.forecasts.cohort, column).items()
        }
        return pd.concat(tables, names=["group"]).reset_index("group").reset_index(drop=True)
