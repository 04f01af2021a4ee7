"""A whole cohort's incidence curves, for its summary."""

import numpy as np
import pandas as pd

from dynsurv_core.cohort import Cohort
from dynsurv_core.evaluation.aalen_johansen import aalen_johansen

FEWEST_FOLLOWED = 5
MOST_STEPS = 400


def cohort_incidence(cohort: Cohort) -> pd.DataFrame:
    """`cause, time, incidence, followed`, from each patient's first visit until too few are left to say.

    Counting from the first visit means that everyone enters at zero, whatever the cohort's clock.
    """
    followed = cohort.follow_up > 0
    cause = pd.Index(cohort.causes).get_indexer(cohort.outcomes["event"][followed]) + 1
    curves = aalen_johansen(cohort.follow_up[followed], cause, len(cohort.causes))
    steps = np.flatnonzero(curves.at_risk >= min(FEWEST_FOLLOWED, followed.sum()))
    steps = steps[np.linspace(0, len(steps) - 1, min(len(steps), MOST_STEPS)).round().astype(int)]
    times, at_risk = np.append(0, curves.times[steps]), np.append(followed.sum(), curves.at_risk[steps])
    return pd.DataFrame(
        {
            "cause": np.repeat(cohort.causes, len(times)),
            "time": np.tile(times, len(cohort.causes)),
            "incidence": curves.at(times).ravel(),
            "followed": np.tile(at_risk, len(cohort.causes)),
        }
    )
