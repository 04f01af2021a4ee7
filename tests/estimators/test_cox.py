import numpy as np
import pandas as pd
import pytest

from dynsurv_core.cohort import Cohort
from dynsurv_core.errors import InputError
from dynsurv_core.estimators import method_class
from dynsurv_core.estimators.cox import Cox
from dynsurv_core.estimators.hazard_ratios import hazard_ratios
from dynsurv_core.estimators.partial_likelihood import Regression, RiskSets
from dynsurv_core.evaluation.aalen_johansen import aalen_johansen
from tests.evaluation.cohorts import as_cohort, cohort_of, frozen, gap_to_truth, visit_table

CASES, COXPH = frozen("cases"), frozen("cox")


def one_visit_each(time, status, **covariates):
    event = np.array(["censored", "1", "2"])[status]
    return as_cohort(
        pd.DataFrame({"id": range(len(time)), "time": 0, "event_time": time, "event": event, **covariates})
    )


def ratio(model, covariate, cause="death"):
    return hazard_ratios(model).set_index(["cause", "covariate"]).loc[cause, covariate]


@pytest.mark.parametrize("cause", [1, 2])
def test_without_a_penalty_the_ratios_and_robust_errors_are_those_of_coxph(cause):
    cohort = one_visit_each(CASES.time, CASES.status, x=CASES.x, treated=CASES.treated, centre=CASES.centre)
    ratios = hazard_ratios(Cox(ridge=0).fit(cohort)).query(f"cause == '{cause}'").set_index("comparison")
    ratios = ratios.loc[["per 1 more", "yes against no", "B against A", "C against A"]]
    r = COXPH.query(f"fit == 'plain' and cause == {cause}")
    np.testing.assert_allclose(np.log(ratios["hazard_ratio"]), r.coefficient, atol=1e-5)
    np.testing.assert_allclose(np.log(ratios["high"] / ratios["low"]) / (2 * 1.959964), r.error, rtol=1e-3)


def test_weighted_and_clustered_rows_agree_with_coxph():
    rows = CASES.sort_values("time")
    sets = RiskSets(rows.time.to_numpy(), rows.status.to_numpy() == 1, rows.weight.to_numpy())
    fit = Regression.fit(sets, rows[["x", "treated"]].to_numpy(), rows.patient.to_numpy(), 0, np.zeros(2))
    r = COXPH.query("fit == 'clustered'")
    np.testing.assert_allclose(fit.coefficients, r.coefficient, atol=1e-6)
    np.testing.assert_allclose(np.sqrt(np.diag(fit.covariance)), r.error, rtol=1e-3)


def test_repeating_each_visit_does_not_narrow_the_interval():
    table = visit_table(300).drop(columns="noise")
    repeated = pd.concat(table.assign(time=table["time"] + lag) for lag in (0, 0.1, 0.2)).query("time < event_time")
    once, thrice = (ratio(Cox().fit(as_cohort(each)), "marker") for each in (table, repeated))
    assert once.low < np.e < once.high
    assert thrice.high / thrice.low == pytest.approx(once.high / once.low, rel=0.03)


def test_a_skewed_value_is_given_per_doubling_and_a_plain_one_in_its_unit():
    table = visit_table(3000)
    skewed = Cox().fit(as_cohort(table.assign(marker=np.exp(table["marker"]))))
    plain = Cox().fit(
        as_cohort(table.assign(marker=130 + 20 * table["marker"]).rename(columns={"marker": "BP (mmHg)"}))
    )
    assert (ratio(skewed, "marker").comparison, ratio(plain, "BP (mmHg)").comparison) == (
        "per doubling",
        "per 20 mmHg more",
    )
    assert ratio(skewed, "marker").hazard_ratio == pytest.approx(2, rel=0.1)
    assert ratio(plain, "BP (mmHg)").hazard_ratio == pytest.approx(np.e, rel=0.1)


def test_the_chosen_ridge_spares_a_real_effect_and_shrinks_noise():
    table = visit_table(400)
    noise = np.random.default_rng(1).normal(size=(400, 15))[table["id"].factorize()[0]]
    model = Cox().fit(as_cohort(table.join(pd.DataFrame(noise).add_prefix("z"))))
    kept = np.linalg.norm(model.weights["coefficients"], axis=1) / np.linalg.norm(model.weights["log_ratios"], axis=1)
    assert model.causes == ("death", "relapse")
    assert kept[1] < 0.4 < 0.7 < kept[0]


def test_risks_come_close_to_the_truth():
    assert gap_to_truth(Cox().fit(cohort_of(3000))) < 0.02


def test_heavily_tied_times_keep_the_level_of_both_causes():
    rng = np.random.default_rng(0)
    waits = rng.exponential([1.0, 2.0], (3000, 2))
    time, status = np.ceil(waits.min(axis=1)), waits.argmin(axis=1) + 1
    cohort = one_visit_each(time, status, noise=rng.normal(size=3000))
    risks = Cox().fit(cohort).predict(cohort, [1, 2]).mean(axis=0)
    np.testing.assert_allclose(risks, aalen_johansen(time, status, 2).at([1, 2]), atol=0.005)


def test_with_one_visit_each_a_later_landmark_conditions_on_having_reached_it():
    rng = np.random.default_rng(0)
    cohort = one_visit_each(4 * rng.weibull(2, 5000), np.ones(5000, int), noise=rng.normal(size=5000))
    risk = Cox().fit(cohort).predict(cohort.at(3), [1]).mean()
    assert risk == pytest.approx(1 - np.exp((3 / 4) ** 2 - (4 / 4) ** 2), abs=0.02)


def test_a_covariate_that_separates_the_outcomes_still_gives_finite_ratios():
    model = Cox().fit(one_visit_each(CASES.time, CASES.status, telltale=CASES.status == 1))
    assert np.isfinite(hazard_ratios(model)[["hazard_ratio", "low", "high"]]).all(axis=None)


def test_other_methods_have_no_hazard_ratios():
    class Other:
        method = "forest"

    with pytest.raises(InputError, match="Only a Cox model"):
        hazard_ratios(Other())


@pytest.mark.parametrize("method", ["cox", "fine-gray", "dynamic-hazard"])
def test_more_covariates_than_events_do_not_give_confident_nonsense(method):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(400, 120))).add_prefix("x")
    wait = rng.exponential(size=400) * np.exp(1 - table.x0)
    table = table.assign(
        id=range(400), time=0, event_time=wait.clip(upper=3), event=np.where(wait < 3, "a", "censored")
    )
    model = method_class(method)().fit(Cohort.from_tidy(table[:80]))
    truth = -np.expm1(-2 * np.exp(table.x0[80:] - 1))
    assert np.mean((model.predict(Cohort.from_tidy(table[80:]), [2])[:, 0, 0] - truth) ** 2) < 1.1 * truth.var()
