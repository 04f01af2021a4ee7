import pandas as pd
import pytest

from dynsurv_core.concordance import concordance
from tests.evaluation.cohorts import visit_table
from tests.evaluation.commands import dynsurv, trained_model


@pytest.fixture
def model(tmp_path):
    return trained_model(tmp_path)


@pytest.fixture
def away(tmp_path):
    table = visit_table(300, seed=1, prefix="away")
    number = table["id"].factorize()[0]
    table = table.assign(centre=pd.Series(number % 2).map({0: "North", 1: "=South"}), index=table["marker"].round(1))
    table.rename(columns={"index": "Mayo score"}).to_csv(tmp_path / "away.csv", index=False)
    return tmp_path / "away.csv"


def test_the_table_scores_the_very_risks_that_predict_gives(model, away, tmp_path):
    cell = ("--at", 1, "--horizons", "0.01,3")
    result = dynsurv("evaluate", model, away, *cell, "--out", tmp_path / "scores.csv")
    dynsurv("predict", model, away, *cell, "--out", tmp_path / "risks.csv")
    assert result.stdout.startswith("The Cox model is useful")
    scores = pd.read_csv(tmp_path / "scores.csv")
    assert list(scores)[:8] == ["method", "cause", "landmark", "horizon", "metric", "value", "low", "high"]
    assert scores.query("horizon == 0.01")["value"].isna().all()
    death = scores.query("cause == 'death' and horizon == 3").set_index("metric")
    assert (death["low"] < death["value"]).all()
    assert (death["value"] < death["high"]).all()
    risks = pd.read_csv(tmp_path / "risks.csv").query("cause == 'death' and horizon == 3")
    risks = risks.join(pd.read_csv(away).groupby("id").first(), on="id")
    case = (risks["event"] == "death") & (risks["event_time"] <= 4)
    expected = concordance(risks["event_time"].to_numpy(), case.to_numpy(), risks["risk"].to_numpy())
    assert death.loc["c_index", "value"] == pytest.approx(expected, abs=1e-4)


def test_the_training_file_is_scored_but_never_called_a_validation(model, tmp_path):
    result = dynsurv("evaluate", model, tmp_path / "home.csv", "--out", tmp_path / "scores.csv")
    assert result.stdout.startswith("This is not a validation")
    assert "dynsurv compare" in result.stderr
    assert set(pd.read_csv(tmp_path / "scores.csv")["basis"]) == {"training patients"}


def test_subgroups_and_clinical_scores_may_come_from_columns_that_the_model_does_not_use(model, away, tmp_path):
    dynsurv("evaluate", model, away, "--by", "centre", "--score", "Mayo score", "--out", tmp_path / "scores.csv")
    overall = pd.read_csv(tmp_path / "scores.csv").query("metric == 'pooled_c_index' and cause == 'death'")
    assert set(overall["group"]) == {"(everyone)", "North", "'=South"}
    assert set(overall["method"]) == {"cox", "score: Mayo score"}
    assert overall["value"].gt(0.6).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--horizons", 50), "longest follow-up"),
        (("--at", "soon"), "not a list of numbers"),
        (("--by", "ward"), "ward"),
    ],
)
def test_unusable_options_exit_2_with_the_reason(model, away, options, message):
    assert message in dynsurv("evaluate", model, away, *options, exit_code=2).stderr
