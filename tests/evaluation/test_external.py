import copy
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from dynsurv_core import store
from dynsurv_core.errors import InputError
from dynsurv_core.evaluation.external import evaluate
from dynsurv_core.evaluation.groups import subgroups
from dynsurv_core.evaluation.recalibration import recalibrate
from tests.evaluation.cohorts import as_cohort, cohort_of, gap_to_truth, pooled, visit_table

AWAY = visit_table(500, seed=5, prefix="away")


def figures(evaluation):
    return evaluation.table()[["value", "low", "high"]].to_numpy()


def without_record(model):
    stranger = copy.copy(model)
    stranger.seen = None
    return stranger


def test_another_centre_is_a_validation(model):
    verdict = evaluate(model, as_cohort(AWAY)).validation
    assert (verdict.basis, verdict.standing) == ("other patients", "useful")
    assert "500 patients" in verdict.line


def test_only_the_past_of_those_at_risk_counts(model):
    spoiled = AWAY.assign(marker=AWAY["marker"].where((AWAY["time"] <= 2) & (AWAY["event_time"] > 2), 9.0))
    plain, other = (evaluate(model, as_cohort(table), [2], [3]) for table in (AWAY, spoiled))
    np.testing.assert_array_equal(figures(plain), figures(other))
    assert plain.table()["patients"].eq((AWAY.groupby("id")["event_time"].first() > 2).sum()).all()


def test_scoring_the_same_patients_twice_does_not_narrow_the_interval(model):
    once, twice = (pooled(evaluate(model, as_cohort(AWAY), at, [3]), "brier") for at in ([1], [1, 1 + 1e-9]))
    assert (twice.low, twice.high) == pytest.approx((once.low, once.high))


def test_training_patients_get_figures_but_no_verdict(model, home):
    evaluation = evaluate(model, home)
    assert evaluation.validation.headline == "This is not a validation"
    assert "useful" not in str(evaluation.validation.details) + evaluation.validation.line
    assert set(evaluation.table()["basis"]) == {"training patients"}
    assert pooled(evaluation, "c_index").value > 0.6


def test_training_patients_can_be_left_out_of_a_mixed_file(model, home):
    mixed = as_cohort(pd.concat([AWAY, home.sample(50).tidy()]))
    assert evaluate(model, mixed).validation.basis == "training patients"
    np.testing.assert_allclose(
        figures(evaluate(model, mixed, unseen_only=True)), figures(evaluate(model, as_cohort(AWAY)))
    )
    with pytest.raises(InputError, match="cross-validate instead"):
        evaluate(model, home, unseen_only=True)


def test_an_unknown_overlap_is_said_in_the_headline(model, home):
    verdict = evaluate(without_record(model), home).validation
    assert verdict.basis == "overlap unknown"
    assert verdict.headline.endswith("if none of them helped to train it")


def test_outcomes_under_other_names_are_refused(model):
    with pytest.raises(InputError, match=r'"died".*"death"'):
        evaluate(model, as_cohort(AWAY.replace({"event": {"death": "died"}})))


def test_too_few_events_give_no_verdict_and_no_number(model):
    evaluation = evaluate(model, as_cohort(AWAY).sample(6), [0], [1])
    assert evaluation.validation.headline == "Too few events to judge"
    assert evaluation.table()["value"].isna().all()


def test_a_later_period_goes_by_the_date_of_the_first_visit(model):
    table = AWAY.assign(entry=AWAY["id"].factorize()[0] % 2 * 1.0)
    cohort = as_cohort(
        table.assign(time=table["time"] + table["entry"], event_time=table["event_time"] + table["entry"])
    )
    dated = replace(cohort, origins=pd.Series(pd.Timestamp("2010-01-01"), cohort.ids))
    assert set(evaluate(model, dated, since=date(2010, 6, 1)).forecasts.cohort.ids) == set(
        table.query("entry == 1")["id"]
    )
    with pytest.raises(InputError, match="the latest is on 2011-01-01"):
        evaluate(model, dated, since=date(2012, 1, 1))


def test_a_subgroup_scores_as_its_own_file_would(model):
    groups = evaluate(model, as_cohort(AWAY), [1], [3]).by("sex").dropna(subset="horizon")
    women = evaluate(model, as_cohort(AWAY.query("sex == 'female'")), [1], [3]).table().dropna(subset="horizon")
    assert list(groups["group"].unique()) == ["female", "male"]
    np.testing.assert_allclose(groups.query("group == 'female'")["high"], women["high"])


def test_ages_fall_into_round_bands_that_hold_everyone_once():
    table = visit_table(91)
    age = 20.3 + table["id"].factorize()[0] * 2 / 3
    groups = subgroups(as_cohort(table.assign(age=np.where(table["id"] == "p90", np.nan, age))), "age")
    assert list(groups) == ["under 40", "40 to under 60", "60 and over", "(not recorded)"]
    assert (np.sum(list(groups.values()), axis=0) == 1).all()


@pytest.fixture(scope="module")
def sicker():
    return cohort_of(2500, seed=6, effect=0.5, rate=0.25, prefix="sick")


@pytest.fixture(scope="module")
def adjusted(model, sicker):
    return recalibrate(model, sicker)


def test_recalibration_brings_the_risks_to_the_new_truth(model, adjusted):
    before, after = (gap_to_truth(each, effect=0.5, rate=0.25) for each in (model, adjusted))
    assert after < 0.03 < 0.15 < before


def test_a_recalibrated_model_has_seen_both_cohorts_and_has_a_new_validation(model, adjusted, home, sicker, tmp_path):
    store.save(adjusted, tmp_path / "model")
    loaded = store.load(tmp_path / "model")
    assert loaded.has_seen(home).all()
    assert loaded.has_seen(sicker).all()
    assert not model.has_seen(sicker).any()
    assert loaded.card.validation == adjusted.card.validation
    assert "2,500 patients" in loaded.card.validation.line


def test_a_second_recalibration_builds_on_the_first(adjusted):
    back = recalibrate(adjusted, cohort_of(2500, seed=8, prefix="back"))
    assert gap_to_truth(back) < 0.03


def test_recalibration_does_not_turn_an_unknown_overlap_into_none(model, home):
    assert recalibrate(without_record(model), as_cohort(AWAY)).has_seen(home) is None


def test_recalibration_needs_new_patients_and_enough_events(model, home):
    with pytest.raises(InputError, match="learned from all"):
        recalibrate(model, home)
    with pytest.raises(InputError, match="at least 20 events"):
        recalibrate(model, as_cohort(AWAY).sample(15))
