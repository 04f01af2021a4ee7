from functools import cache

import numpy as np
import pandas as pd
import pytest

from dynsurv_core import simulate
from dynsurv_core.cohort import Cohort
from dynsurv_core.explanation.contributions import TIME, background, contributions, explain
from dynsurv_core.explanation.overview import overview, ranked
from dynsurv_core.explanation.reasons import base_sentence, why_sentence
from dynsurv_core.explanation.shapley import walk
from dynsurv_core.samples import SAMPLES
from dynsurv_core.store import load
from dynsurv_core.variants import copies, names_of, values_of
from tests.explanation.known_model import COHORT, MODEL, Known, risk, visits


def parts(result, cause, horizon):
    return result.table(horizon).set_index(["cause", "covariate"])["contribution"][cause]


def test_two_covariates_get_the_shapley_values_worked_by_hand():
    patient, start = (Cohort.from_tidy(visits(1).assign(dose=d, shield=s)) for d, s in ((8, 1), (2, 0)))
    shares = walk(MODEL, patient, values_of(MODEL, start)[:, None], MODEL.predict(patient, [2])[0], [2])
    neither, dose, shield, both = (risk(0.02 * d, 0.1 * (1 - s / 2), 2) for d, s in ((2, 0), (8, 0), (2, 1), (8, 1)))
    expected = {"dose": (dose - neither + both - shield) / 2, "shield": (shield - neither + both - dose) / 2}
    assert shares[0, :, 0, 0] == pytest.approx([expected.get(name, 0) for name in names_of(MODEL)], abs=1e-6)


def test_the_base_is_the_average_risk_at_a_visit_and_what_the_model_ignores_gets_nothing():
    result = explain(MODEL, COHORT, "7", 2)
    relapse = (
        0.1 * (1 - COHORT.visits["shield"] / 2) * COHORT.visits["ward"].map({"a": 1, "b": 2, "c": 0.5}).astype(float)
    )
    average = np.mean([risk(0.02 * dose, other, 2) for dose, other in zip(COHORT.visits["dose"], relapse, strict=True)])
    assert result.base[0, 0] == pytest.approx(average, abs=1e-6)
    assert parts(result, "death", 2)[["noise", "never", TIME]].tolist() == pytest.approx([0, 0, 0], abs=1e-6)
    assert why_sentence(result, "death", 2, COHORT.description) == (
        f"The risk of death is {risk(0.2, 0.2, 2):.0%}, against an average of {average:.0%}. It is raised most by dose."
    )


def test_a_file_of_one_patient_is_explained_against_training_and_says_so():
    alone, among = explain(MODEL, COHORT.patient("7"), "7", 2), explain(MODEL, COHORT, "7", 2)
    assert alone.base == pytest.approx(among.base, abs=0.01)
    assert alone.parts == pytest.approx(among.parts, abs=0.02)
    assert "simulated" in base_sentence(alone.background)
    assert "180 visits of 60 patients" in base_sentence(among.background)


def test_neither_the_order_of_the_file_nor_the_other_horizons_change_an_explanation():
    shuffled = Cohort.from_tidy(visits().sample(frac=1, random_state=0).iloc[:, ::-1])
    other = contributions(MODEL, shuffled.patient("7"), background(MODEL, shuffled, [1, 2, 5]))
    assert parts(other, "death", 2).to_dict() == pytest.approx(
        parts(explain(MODEL, COHORT, "7", 2), "death", 2).to_dict()
    )


def test_a_cohort_of_identical_patients_leaves_nothing_to_explain():
    same = Cohort.from_tidy(visits().assign(dose=3, shield=0, ward="a", noise=0))
    assert explain(MODEL, same, "7", 2).parts == pytest.approx(0, abs=1e-6)


def test_a_history_counts_though_the_latest_value_is_that_of_everyone():
    class Swings(Known):
        def _hazards(self, histories, landmarks):
            noise = histories.values[:, [column.covariate for column in self.columns].index("noise")]
            swing = np.abs(np.diff(noise, prepend=0)) * (histories.position > 0)
            return super()._hazards(histories, landmarks) * (1 + swing[landmarks.visit, None, None])

    table = visits().assign(dose=3, shield=0, ward="a", noise=0.0)
    table.loc[(table["id"] == 7) & (table["time"] == 1), "noise"] = COHORT.visits["noise"].std(ddof=0)
    own = parts(explain(Swings().fit(COHORT), Cohort.from_tidy(table), "7", 2), "death", 2)
    assert own["noise"] == pytest.approx(risk(0.12, 0.2, 2) - risk(0.06, 0.1, 2), abs=0.002)


@cache
def registry():
    model, cohort = load(SAMPLES["cystic-fibrosis"].model_path()), simulate.simulate(600, seed=77, missing=0)
    return model, cohort, background(model, cohort, [3])


def planted(cause, changes):
    """The contributions to a typical simulated patient's risk, once they are given those histories."""
    model, cohort, average = registry()
    typical = {
        name: column.mode()[0] if column.nunique() < 9 else column.median()
        for name, column in cohort.visits.iloc[:, 2:].items()
    }
    table = pd.DataFrame(typical | {"id": "x", "time": [30.0, 31.0, 32.0, 33.0]} | changes)
    return parts(contributions(model, Cohort.from_tidy(table), average), cause, 3)


@pytest.mark.parametrize(
    ("cause", "name"), [(cause, name) for cause, effects in simulate.LEVEL_EFFECTS.items() for name in effects]
)
def test_each_planted_driver_is_named_first_for_a_patient_in_whom_it_is_extreme(cause, name):
    worst = registry()[1].visits[name].quantile(0.995 if simulate.LEVEL_EFFECTS[cause][name] > 0 else 0.005)
    assert planted(cause, {name: worst}).idxmax() == name


def test_the_cohorts_summary_is_led_by_planted_drivers():
    model, cohort, _ = registry()
    table = overview(model, cohort, [3], most=40).table(3)
    ranking = ranked(table).set_index(["cause", "rank"])["covariate"]
    assert table["id"].nunique() == 40
    assert ranking[simulate.CAUSES[0], 1] == simulate.LUNG
    assert set(ranking[simulate.CAUSES[0]].head(3)) <= set(simulate.LEVEL_EFFECTS[simulate.CAUSES[0]])
    lungs = table[(table["cause"] == simulate.CAUSES[0]) & (table["covariate"] == simulate.LUNG)]
    assert lungs["value"].astype(float).corr(lungs["contribution"], method="spearman") < -0.7


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning", "ignore::DeprecationWarning")
def test_the_walks_agree_with_the_exact_values_of_the_shap_package():
    import shap

    model, cohort = load(SAMPLES["liver"].model_path()), SAMPLES["liver"].cohort().at(0)
    patient, own, other = cohort.patient("1"), *(values_of(model, cohort.patient(each)) for each in ("1", "2"))

    def death(masks):
        values = np.where(masks.T[:, :, None], own[:, None], other[:, None])
        return model.predict(copies(model, patient, values), [5])[:, 0, 0]

    theirs = shap.KernelExplainer(death, np.zeros((1, 15))).shap_values(np.ones(15), nsamples=2**15, l1_reg=0)
    walked = walk(model, patient, other[:, None].repeat(256, axis=1), model.predict(patient, [5])[0], [5])
    assert abs(theirs).max() > 0.2
    np.testing.assert_allclose(walked.mean(axis=0)[:, 0, 0], theirs, atol=0.01)
