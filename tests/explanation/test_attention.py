import numpy as np
import pandas as pd
import pytest

from dynsurv_core.cohort import Cohort
from dynsurv_core.explanation.attention import Groups, attention_groups, group_risks, group_table
from dynsurv_core.explanation.contrasts import contrasts
from tests.explanation.known_model import MODEL, risk


def cohort_of(histories, **columns):
    rows = [(patient, time, dose) for patient, doses in enumerate(histories) for time, dose in enumerate(doses)]
    table = pd.DataFrame(rows, columns=["id", "time", "dose"]).assign(shield=0, ward="a", noise=0.5, never=np.nan)
    return Cohort.from_tidy(table.assign(**{name: np.array(values)[table["id"]] for name, values in columns.items()}))


def groups_of(favourites, counts, sharpness=0.9, bears_on_risk=True, **columns):
    """`favourites` is (members, patients): the position of the visit that gets the largest weight."""
    weights = [
        np.concatenate(
            [
                [*(sharpness * (np.arange(count - 1) == best) + (1 - sharpness) / (count - 1)), 0]
                for best, count in zip(member, counts, strict=True)
            ]
        )
        for member in favourites
    ]
    return Groups(cohort_of([[1] * count for count in counts], **columns), np.array(weights), bears_on_risk)


def test_long_term_means_the_largest_weight_precedes_the_next_to_last_visit():
    cohort = cohort_of([[9, 1, 5], [1, 2, 9], [4], [3, 3, 3, 1], [9, 1], [1, 8, 2, 10]])
    groups = attention_groups(MODEL, cohort)
    table = group_table(groups, cohort).fillna("")
    assert table["group"].tolist() == ["long-term", "short-term", "", "short-term", "", "long-term"]
    assert groups.chance_share == pytest.approx((1 / 2 + 1 / 2 + 2 / 3 + 2 / 3) / 4)
    assert groups.by_visits_back(5).loc["0"].tolist() == pytest.approx([0.1, 0.9, np.nan], nan_ok=True)
    long_term = group_risks(MODEL, groups, [1, 2]).iloc[1]
    assert long_term[["group", "patients", "mean_visits", "cause"]].tolist() == ["long-term", 2, 3.5, "death"]
    assert long_term["mean_risk"] == pytest.approx((risk(0.1, 0.1, 2) + risk(0.2, 0.1, 2)) / 2, abs=1e-6)


def test_one_visit_each_gives_no_groups():
    cohort = cohort_of([[1], [2]])
    groups = attention_groups(MODEL, cohort)
    assert group_table(groups, cohort)["group"].isna().all()
    assert "no groups" in groups.verdict.text


def test_members_that_choose_at_random_are_called_noise_though_long_histories_make_them_agree():
    counts = np.tile([3, 30], 300)
    groups = groups_of(np.random.default_rng(0).integers(0, counts - 1, (5, 600)), counts)
    assert groups.agreement[0] > 0.68
    assert groups.kappa == pytest.approx(0, abs=0.05)
    assert "noise" in groups.verdict.text
    assert not groups.verdict.trusted


def test_kappa_of_a_case_worked_by_hand():
    groups = groups_of([[0, 0, 1, 1], [0, 1, 1, 1]], [3] * 4)
    assert groups.agreement == pytest.approx((3 / 4, 1 / 2 * 1 / 4 + 1 / 2 * 3 / 4))
    assert groups.kappa == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("members", "change", "words"),
    [
        (5, {}, "more than noise"),
        (5, {"sharpness": 0.01}, "almost evenly"),
        (5, {"bears_on_risk": False}, "affects no risk"),
        (1, {}, "one network"),
    ],
)
def test_agreeing_members_are_trusted_only_if_their_attention_matters(members, change, words):
    verdict = groups_of([[0, 1] * 10] * members, [3] * 20, **change).verdict
    assert words in verdict.text
    assert verdict.trusted == (words == "more than noise")


def test_the_tests_give_textbook_answers():
    """Student's sleep data, for which R's t.test gives p = 0.07939; and a table of 8, 2 against 2, 8."""
    sleep = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0, 2, 1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]
    shield = [1] * 8 + [0] * 2 + [1] * 2 + [0] * 8
    result = contrasts(groups_of([[0] * 10 + [1] * 10], [3] * 20, noise=sleep, shield=shield))
    means, odds = result.continuous.iloc[0], result.binary.iloc[0]
    fisher = 2 * (45**2 + 10**2 + 1) / 184_756
    assert (result.tests, result.significant) == (2, 1)
    assert [means["p"], means["p_adjusted"]] == pytest.approx([0.07939] * 2, abs=1e-5)
    assert means["long_term_mean":"long_term_high"].tolist() == pytest.approx([0.75, -0.5298, 2.0298], abs=1e-4)
    assert [odds["p"], odds["p_adjusted"]] == pytest.approx([fisher, 2 * fisher])
    reach = np.exp(1.95996 * 1.25**0.5)
    assert odds["odds_ratio":"high"].tolist() == pytest.approx([16, 16 / reach, 16 * reach], rel=1e-4)


def test_groups_that_a_covariate_splits_perfectly_still_get_finite_figures():
    split = [0] * 10 + [1] * 10
    result = contrasts(groups_of([split], [3] * 20, noise=np.array(split) + 0.5, ward=np.array(["a", "b"])[split]))
    assert result.significant == result.tests == 2
    assert np.isfinite(result.binary[["odds_ratio", "low", "high"]]).all(axis=None)


def test_a_tiny_group_is_not_compared():
    groups = groups_of([[0] * 2 + [1] * 18] * 2, [3] * 20, noise=np.arange(20.0))
    assert contrasts(groups).tests == 0
    assert "too few" in groups.verdict.text
