from itertools import count

import pytest

from dynsurv_core import store
from dynsurv_core.errors import InputError
from dynsurv_core.evaluation import plan, search
from dynsurv_core.evaluation.comparison import compare
from dynsurv_core.evaluation.external import evaluate
from dynsurv_core.evaluation.recalibration import recalibrate
from dynsurv_core.evaluation.training import train, validated
from tests.evaluation.cohorts import cohort_of, pooled


@pytest.fixture(scope="module")
def small():
    return cohort_of(150, seed=2)


def test_a_search_finds_the_setting_that_is_right(dial, small):
    model = train(small, "dial", search_seconds=60)
    assert model.settings.boost == 1
    assert (model.card.search.trials, model.card.search.settings) == (4, ("boost",))


def test_a_setting_that_the_user_gives_is_not_searched(dial, small):
    model = train(small, "dial", {"boost": 0.2}, search_seconds=60)
    assert (model.settings.boost, model.card.search, len(dial.fits)) == (0.2, None, 1)


def test_a_search_stops_in_mid_trial_when_time_is_up(dial, small, monkeypatch):
    monkeypatch.setattr(search, "monotonic", count().__next__)
    model = train(small, "dial", search_seconds=2)
    assert (model.settings.boost, model.card.search.trials, len(dial.fits)) == (4, 0, 2)


def test_validation_searches_afresh_in_each_fold_and_never_on_its_scoring_patients(dial, small):
    model = train(small, "dial", search_seconds=60)
    dial.fits.clear()
    validated(model, small)
    per_fold = 4 * search.INNER_FOLDS + 1
    assert len(dial.fits) == 5 * per_fold
    for start in range(0, len(dial.fits), per_fold):
        *trials, final = dial.fits[start : start + per_fold]
        assert len(final) == 120
        assert all(trial < final for trial in trials)


def test_validation_uses_the_models_own_settings_against_cox(dial, home):
    validation = validated(train(home, "dial", {"boost": 3}), home).card.validation
    assert validation.standing == "worse"
    assert pooled(validation, "expected_to_observed", "dial").low > 1.5


def test_a_model_file_keeps_the_validation_and_no_patient(tmp_path):
    cohort = cohort_of(150, prefix="patient-")
    model = validated(train(cohort, "cox"), cohort)
    store.save(model, tmp_path / "model")
    kept = store.load(tmp_path / "model").card.validation
    assert kept == model.card.validation
    assert kept.line.startswith("Cross-validated on 150 patients")
    assert b"patient-" not in (tmp_path / "model").read_bytes()
    assert kept.calibration_table()["patients"].min() >= 10


def test_cross_validation_on_another_cohort_is_not_passed_off_as_the_models(model, small):
    with pytest.raises(InputError, match="only on the cohort that trained it"):
        validated(model, small)


def test_a_large_cohort_is_sampled_and_the_verdict_says_so(dial, model, small, monkeypatch):
    monkeypatch.setattr(plan, "MOST_PATIENTS", 100)
    monkeypatch.setattr(plan, "ENOUGH_EVENTS", 10)
    note = "To be quick, this rests on 100 of the 150 patients, drawn at random."
    for validation in (
        validated(train(small, "cox"), small).card.validation,
        compare(small, ["cox"], folds=2).validation,
        recalibrate(model, small).card.validation,
    ):
        assert validation.line.startswith("Cross-validated on 100 patients")
        assert note in validation.details
    assert "on 150 patients" in compare(small, ["cox"], folds=2, all_patients=True).validation.line
    assert note in evaluate(model, small, quick=True).validation.details
    assert "on 150 patients" in evaluate(model, small).validation.line


def test_rare_events_make_the_sample_larger(small, monkeypatch):
    monkeypatch.setattr(plan, "MOST_PATIENTS", 10)
    assert plan.sampled(small, 0) == (small, ())
    monkeypatch.setattr(plan, "ENOUGH_EVENTS", small.outcomes["event"].ne("censored").sum() / 2)
    assert len(plan.sampled(small, 0)[0]) == 75
