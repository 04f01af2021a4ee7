from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dynsurv_core.estimators.fine_gray import FineGray, SubdistributionSets
from dynsurv_core.estimators.landmarks import Episodes
from dynsurv_core.estimators.partial_likelihood import Regression
from dynsurv_core.evaluation.aalen_johansen import aalen_johansen
from tests.estimators.test_cox import one_visit_each
from tests.evaluation.cohorts import cohort_of, gap_to_truth

CASES, CRR = (pd.read_csv(Path(__file__).parent / "r" / f"fine_gray_{name}.csv") for name in ("cases", "answers"))
CRR = CRR.set_index(["cause", "grouped"])


@pytest.mark.parametrize("cause", [1, 2])
def test_without_a_penalty_the_coefficients_and_risks_are_those_of_cmprsk(cause):
    cohort = one_visit_each(CASES.time, CASES.status, x=CASES.x, treated=CASES.treated)
    model, r = FineGray(ridge=0).fit(cohort), CRR.loc[cause, 0]
    index = model.causes.index(str(cause))
    for column, coefficient in zip(model.columns, model.weights["coefficients"][index], strict=False):
        assert coefficient / column.spread == pytest.approx(r[column.covariate], abs=1e-5)
    # The baseline is a smooth line through cmprsk's steps.
    np.testing.assert_allclose(model.predict(cohort, [5])[:3, index, 0], list(r.filter(like="risk")), atol=0.02)


@pytest.mark.parametrize("cause", [1, 2])
def test_censoring_by_group_agrees_with_cmprsk(cause):
    rows, patient = CASES.sort_values("time"), np.arange(len(CASES))
    episodes = Episodes(patient, 0 * patient, patient, rows.time.to_numpy(), rows.status.to_numpy(), np.ones(len(rows)))
    sets = SubdistributionSets(episodes, cause, rows.group.to_numpy())
    fit = Regression.fit(sets, rows[["x", "treated"]].to_numpy(), patient, 0, np.zeros(2))
    np.testing.assert_allclose(fit.coefficients, list(CRR.loc[cause, 1][["x", "treated"]]), atol=1e-6)


def test_risks_come_close_to_the_truth():
    assert gap_to_truth(FineGray().fit(cohort_of(3000))) < 0.02


def test_heavily_tied_times_keep_the_level_of_both_causes():
    rng = np.random.default_rng(0)
    waits = rng.exponential([1.0, 2.0], (3000, 2))
    time, status = np.ceil(waits.min(axis=1)), waits.argmin(axis=1) + 1
    cohort = one_visit_each(time, status, noise=rng.normal(size=3000))
    risks = FineGray().fit(cohort).predict(cohort, [1, 2]).mean(axis=0)
    np.testing.assert_allclose(risks, aalen_johansen(time, status, 2).at([1, 2]), atol=0.005)


def test_raw_risks_that_sum_above_one_are_capped():
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=(2, 500))
    waits = rng.exponential(np.exp(-2 * np.column_stack([first, second])))
    cohort = one_visit_each(waits.min(axis=1), waits.argmin(axis=1) + 1, first=first, second=second)
    total = FineGray().fit(cohort).predict(cohort, [5]).sum(axis=1)
    assert total.max() == pytest.approx(1, abs=1e-6)
