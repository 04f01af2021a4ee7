import pandas as pd

from dynsurv_core.samples import SAMPLES
from tests.evaluation.cohorts import visit_table
from tests.evaluation.commands import dynsurv


def test_cox_joins_the_methods_and_the_verdict_comes_first(tmp_path):
    result = dynsurv("compare", SAMPLES["liver"].path, "--folds", 2, "--out", tmp_path / "scores.csv")
    assert result.stdout.startswith("Dynamic hazard ")
    assert "Against Cox:" in result.stdout
    overall = pd.read_csv(tmp_path / "scores.csv").query("cause.isna()").set_index(["metric", "method"])["value"]
    assert list(overall["pooled_c_index"].index) == ["dynamic-hazard", "cox"]
    assert overall["pooled_c_index"].between(0.78, 0.88).all()


def test_the_terminal_shows_table_one_and_says_where_events_are_too_few():
    result = dynsurv("compare", SAMPLES["liver"].path, "--methods", "cox", "--at", "1,3", "--horizons", "1,5")
    assert "Concordance, with 95% intervals" in result.stdout
    assert "Fewer than 5 events" in result.stdout


def test_a_file_with_dates_can_be_split_into_periods(tmp_path):
    table = visit_table(400)
    entry = pd.Timestamp("2000-01-15") + pd.to_timedelta(table["id"].factorize()[0] // 100 * 730, unit="D")
    for column in ("time", "event_time"):
        table[column] = entry + pd.to_timedelta((table[column] * 365).apply("ceil"), unit="D")
    table.to_csv(tmp_path / "dated.csv", index=False)
    result = dynsurv("compare", tmp_path / "dated.csv", "--methods", "cox", "--since", "2005-01-01")
    assert "Tested on 100 patients" in result.stdout


def test_a_mistyped_subgroup_is_refused_before_any_training():
    result = dynsurv("compare", SAMPLES["liver"].path, "--by", "gender", exit_code=2)
    assert 'no covariate "gender"' in result.stderr
    assert "fold" not in result.stderr
