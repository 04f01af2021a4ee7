import numpy as np
import pandas as pd
import pytest

from dynsurv_core.cohort import Cohort
from dynsurv_core.estimators.histories import Column, Histories, learn_columns
from dynsurv_core.estimators.summaries import summaries, summary_layout
from dynsurv_core.profile import Profile


def learned(values):
    cohort = Cohort.from_tidy(pd.DataFrame({"id": range(len(values)), "time": 0, "x": values}))
    columns = learn_columns(cohort, Profile.of(cohort))
    return columns, Histories.of(cohort, columns, Profile.of(cohort)).values


def test_a_skewed_positive_covariate_is_logged_and_standardised():
    normal = np.random.default_rng(0).normal(size=500)
    _, values = learned(np.exp(normal))
    assert np.corrcoef(values[:, 0], normal)[0, 1] > 0.999
    assert (values.mean(), values.std()) == pytest.approx((0, 1), abs=1e-4)


def test_one_typing_error_does_not_flatten_the_other_values():
    _, values = learned(np.append(np.random.default_rng(0).normal(size=500), 1e9))
    assert values[:-1].std() > 0.7


def test_a_constant_gives_no_input_and_two_categories_give_one():
    assert learned([3.0] * 9)[0] == ()
    assert [column.level for column in learned(["f", "f", "f", "m", "m"])[0]] == ["m"]


def test_summaries_worked_by_hand_skip_blanks_and_stay_within_the_patient():
    table = pd.DataFrame({"id": [1] + [2] * 5, "time": range(6), "x": [4, np.nan, 1, 3, np.nan, 2]})
    cohort, columns = Cohort.from_tidy(table), (Column(covariate="x", high=9, binary=False, changing=True),)
    kinds = [summary.kind for summary in summary_layout(columns)]
    histories = Histories.of(cohort, columns, Profile.of(cohort))
    found = pd.DataFrame(summaries(histories, columns, np.arange(6)), columns=kinds)
    by_hand = {
        "level": [4, 0, 1, 3, 3, 2],
        "smoothed": [4, 0, 1, 1.8, 1.8, 1.88],
        "highest": [4, 0, 1, 3, 3, 3],
        "lowest": [4, 0, 1, 1, 1, 1],
        "since first": [0, 0, 0, 2, 2, 1],
        "since previous": [0, 0, 0, 2, 2, -1],
        "swing": [0, 0, 0, 0.8, 0.8, 0.88],
    }
    np.testing.assert_allclose(found[list(by_hand)], pd.DataFrame(by_hand), atol=1e-6)
