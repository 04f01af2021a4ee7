"""In the liver cohort, a visit without an examination is usually the last before death. No model may learn that."""

from dataclasses import replace

import numpy as np
import pytest

from dynsurv_core import store
from dynsurv_core.estimators import method_class
from dynsurv_core.samples import SAMPLES, SHIPPED_METHODS

SKIPPED = ["Ascites", "Enlarged liver", "Spider angiomas", "Alkaline phosphatase (U/L)", "Cholesterol (mg/dL)"]


def rise_from_blanks(model, columns):
    """For each well patient, the half-year risk of death with these cells empty, less that with their last values."""
    cohort = SAMPLES["liver"].cohort()
    past = cohort.at(cohort.visits.groupby("id").nth(2).set_index("id").time)
    blank, last = past.visits.copy(), past.bounds[1:] - 1
    blank.loc[last, columns] = np.nan
    repeated = blank.copy()
    repeated.loc[last, columns] = blank.groupby("id")[columns].ffill().loc[last]
    before, after = (model.predict(replace(past, visits=each), [0.5])[:, 0, 0] for each in (repeated, blank))
    return (after - before)[before < 0.05]


@pytest.mark.parametrize("columns", [SKIPPED[:1], SKIPPED])
@pytest.mark.parametrize("method", SHIPPED_METHODS)
def test_empty_cells_do_not_alarm_a_well_patient(method, columns):
    rise = rise_from_blanks(store.load(SAMPLES["liver"].model_path(method)), columns)
    assert rise.mean() < 0.001
    assert rise.max() < 0.015


def test_a_network_that_is_shown_every_mask_does_take_alarm():
    network = method_class("dynamic-deephit")(masks="all", members=2, l1=0.02, early_stopping=False)
    model = network.fit(SAMPLES["liver"].cohort())
    assert rise_from_blanks(model, SKIPPED).mean() > 0.01
