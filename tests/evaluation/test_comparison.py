from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dynsurv_core.concordance import concordance
from dynsurv_core.errors import InputError
from dynsurv_core.evaluation.comparison import compare
from dynsurv_core.evaluation.evaluation import Evaluation
from dynsurv_core.evaluation.forecasts import Forecasts
from dynsurv_core.evaluation.plan import Plan
from dynsurv_core.evaluation.tables import by_cell
from dynsurv_core.progress import unwatched
from tests.evaluation.cohorts import as_cohort, cohort_of, pooled, true_risk, visit_table


def judged(cohort, **risks_of_death):
    """Each method is a function from the marker to the risk of death within 3 years, at landmarks 0 and 1."""
    marker = cohort.visits["marker"].to_numpy()[cohort.bounds[:-1]]
    risks = {name: np.tile(risk(marker)[None, :, None, None], (2, 1, 1, 2)) for name, risk in risks_of_death.items()}
    forecasts = Forecasts(cohort, Plan((0, 1), (3,)), ("death",), np.array([3.0]), risks)
    return Evaluation.of(forecasts, "cross-validation", unwatched).validation


def blurred(marker):
    return true_risk(0.6 * marker + 0.5 * np.sin(1e4 * marker))


@pytest.fixture(scope="module")
def large():
    return cohort_of(3000, seed=1)


def test_the_true_risks_beat_blurred_ones_and_are_well_calibrated(large):
    verdict = judged(large, rival=true_risk, cox=blurred)
    saved = 1 - pooled(verdict, "brier", "rival").value / pooled(verdict, "brier").value
    assert (verdict.standing, verdict.headline) == ("better", "rival is better than Cox")
    assert f"better than Cox ({saved:.1%} less error)" in verdict.line
    assert "well calibrated" in verdict.line


def test_the_verdict_is_on_the_first_method_and_not_on_the_best(large):
    verdict = judged(large, first=blurred, best=true_risk, cox=lambda marker: true_risk(0.9 * marker))
    assert verdict.standing == "worse"
    assert any(detail.startswith("Also tried") and "best" in detail for detail in verdict.details)


def test_equal_methods_show_no_clear_difference(large):
    assert judged(large, rival=true_risk, cox=true_risk).standing == "no clear difference"


@pytest.mark.parametrize(
    ("risk", "fault"),
    [
        (lambda marker: 0.7 * true_risk(marker), "underestimates the risk of death by"),
        (lambda marker: true_risk(marker) ** 0.7, "overestimates the risk of death by"),
        (lambda marker: true_risk(1.8 * marker - 0.3), "too extreme"),
    ],
)
def test_miscalibration_is_named_in_the_headline(large, risk, fault):
    verdict = judged(large, cox=risk)
    assert fault in verdict.line
    assert verdict.headline.endswith("its risks are miscalibrated")


def test_good_ranking_with_risks_far_too_high_is_not_called_useful_or_useless(large):
    verdict = judged(large, cox=lambda marker: true_risk(marker + 2))
    assert verdict.standing == "ranks only"
    assert "overestimates the risk of death" in verdict.line


def test_a_certain_but_tiny_gain_is_not_useful():
    verdict = judged(cohort_of(20_000, effect=0.1), cox=lambda marker: true_risk(marker, effect=0.1))
    assert pooled(verdict, "ipa").low > 0
    assert verdict.standing == "not useful"


def test_less_error_than_a_bad_cox_model_does_not_make_noise_useful(large):
    verdict = judged(
        large, rival=lambda marker: 0.27 + np.sin(1e4 * marker) / 100, cox=lambda marker: true_risk(-marker)
    )
    assert pooled(verdict, "brier_difference", "rival").high < 0
    assert verdict.headline.startswith("No model is useful")


@pytest.mark.parametrize("seed", range(3))
def test_on_pure_noise_no_model_is_useful(dial, seed):
    verdict = compare(cohort_of(250, seed, effect=0), [dial(boost=1)], seed=seed).validation
    assert verdict.standing == "not useful"
    assert verdict.headline.startswith("No model is useful")


def test_every_patient_is_held_out_exactly_once(dial, home):
    compare(home, ["dial"], folds=3)
    assert len(dial.fits) == 3
    assert sorted(patient for fit in dial.fits for patient in set(home.ids) - fit) == sorted(home.ids)


def test_a_cause_absent_from_a_fold_is_given_no_risk_and_no_figure(dial):
    table = visit_table(200)
    table.loc[table["id"] == "p3", "event"] = "accident"
    evaluation = compare(as_cohort(table), [], [0], [3])
    scores = evaluation.table().query("horizon == 3")
    accident, forecasts = scores[scores["cause"] == "accident"], evaluation.forecasts
    assert accident["value"].isna().all()
    assert set(accident["note"]) == {"Fewer than 5 events"}
    assert scores.query("cause == 'death'")["value"].notna().all()
    assert not forecasts.risks["cox"][0, forecasts.cohort.ids.get_loc("p3"), forecasts.causes.index("accident")].any()


def test_table_one_has_each_method_and_its_paired_difference(dial, home):
    scores = compare(home, ["dial"], [1], [2]).table()
    value = scores.query("cause == 'death' and horizon == 2").set_index(["method", "metric"])["value"]
    assert value["dial", "brier_difference"] == pytest.approx(value["dial", "brier"] - value["cox", "brier"])
    table = by_cell(scores, "brier", home.description)
    assert list(table) == ["Cause", "Landmark", "Horizon", "Events", "Dial", "Cox", "Dial − Cox"]
    assert table["Cox"][0].startswith(f"{value['cox', 'brier']:.4f} (")


def test_a_clinical_score_is_ranked_by_its_last_value_whichever_way_it_runs(dial):
    table = visit_table(300).assign(reserve=lambda table: table["noise"] / 2 - table["marker"])
    evaluation = compare(as_cohort(table), [], [1.5], [3], clinical_scores=["reserve"])
    last = table.query("time <= 1.5 < event_time").groupby("id").last()
    case = ((last["event"] == "death") & (last["event_time"] <= 4.5)).to_numpy()
    scores = evaluation.table().query("method == 'score: reserve' and cause == 'death' and horizon == 3")
    assert list(scores["metric"]) == ["c_index", "c_index_difference", "auc", "auc_difference"]
    assert scores["value"].iloc[0] == pytest.approx(
        concordance(last["event_time"].to_numpy(), case, -last["reserve"].to_numpy())
    )
    assert "lower values meaning more risk of death" in evaluation.validation.details[-1]


def test_a_later_period_is_scored_by_a_model_of_the_earlier_one(dial, home):
    origins = pd.Series(pd.date_range("2000-01-01", periods=len(home), freq="W-SAT"), home.ids)
    evaluation = compare(replace(home, origins=origins), ["dial"], since=date(2007, 1, 6))
    assert dial.fits == [set(home.ids[origins < "2007-01-06"])]
    assert set(evaluation.forecasts.cohort.ids) == set(home.ids) - dial.fits[0]
    assert "from a later period" in evaluation.validation.line


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda cohort: cohort.sample(22), {}, "Cross-validation.*at least 20 patients"),
        (lambda cohort: cohort.without_outcomes(), {}, "nothing to score"),
        (lambda cohort: cohort, {"methods": ["coxx"]}, 'no method "coxx"'),
        (lambda cohort: cohort, {"since": date(2020, 1, 1)}, "no dates"),
        (lambda cohort: cohort, {"clinical_scores": ["sex"]}, "must be a number"),
        (lambda cohort: cohort, {"clinical_scores": ["meld"]}, 'no covariate "meld"'),
    ],
)
def test_what_cannot_be_compared_is_refused_with_the_reason(home, change, options, message):
    with pytest.raises(InputError, match=message):
        compare(change(home), **{"methods": []} | options)


@settings(derandomize=True, deadline=None, max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    patients=st.integers(30, 80),
    renamed=st.sampled_from(
        [{}, {"relapse": "death"}, {"censored": "relapse"}, {"censored": "death", "relapse": "death"}]
    ),
    coarseness=st.sampled_from([1e-3, 1, 20]),
    last_visit=st.sampled_from([0, 5]),
    landmarks=st.sampled_from([None, [0, 4, 30]]),
)
def test_odd_cohorts_give_ordered_intervals_or_a_reason(dial, patients, renamed, coarseness, last_visit, landmarks):
    table = visit_table(patients, seed=patients).replace({"event": renamed}).query(f"time <= {last_visit}")
    table = table.assign(event_time=np.ceil(table["event_time"] / coarseness) * coarseness)
    evaluation = compare(as_cohort(table), [], landmarks, clinical_scores=["noise"])
    scores = pd.concat([evaluation.table(), evaluation.by("sex")])
    assert scores["value"].isna().eq(scores["note"] != "").all()
    assert scores.dropna(subset="value").eval("low <= value <= high").all()
