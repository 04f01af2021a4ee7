import subprocess
import sys

import pandas as pd
import pytest
from click.testing import CliRunner

from dynsurv_core import store
from dynsurv_core.cli import main
from dynsurv_core.samples import SAMPLES

LIVER = SAMPLES["liver"]
VISITS = pd.read_csv(LIVER.path)


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def predict(tmp_path):
    def predict(table, *options):
        table.to_csv(tmp_path / "in.csv", index=False)
        result = run("predict", LIVER.model_path(), tmp_path / "in.csv", "--out", tmp_path / "out.csv", *options)
        return result, pd.read_csv(tmp_path / "out.csv") if result.exit_code == 0 else None

    return predict


def test_a_simulated_cohort_trains_one_file_that_is_replaced_only_by_force(tmp_path):
    cohort, model = tmp_path / "cohort.csv", tmp_path / "models" / "mine"
    assert "simulated" in run("simulate", "--patients", 200, "--out", cohort).stderr
    train = ("train", cohort, "--out", model, "--time-unit", "years", "--set", "steps=2", "--set", "cell=lstm")
    assert run(*train).exit_code == 0
    assert list(model.parent.iterdir()) == [model]
    assert store.load(model).settings.cell == "lstm"
    assert store.load(model).card.description.name == "cohort.csv (simulated)"
    assert (run(*train).exit_code, run(*train, "--force").exit_code) == (2, 0)
    assert "would be lost" in run("train", cohort, "--out", cohort, "--force").stderr
    assert '"colour"' in run(*train, "--force", "--set", "colour=red").stderr


def test_risks_are_given_for_exactly_those_at_risk_at_each_landmark(predict):
    _, risks = predict(VISITS, "--at", "1,5", "--horizons", "1,3")
    assert list(risks)[:5] == ["id", "landmark", "horizon", "cause", "risk"]
    for landmark in (1, 5):
        at_risk = set(VISITS.id[VISITS.event_time > landmark])
        assert sorted(risks.id[risks.landmark == landmark]) == sorted([*at_risk] * 4)


def test_one_new_patient_gets_the_risks_that_they_have_among_all(predict):
    _, everyone = predict(VISITS, "--at", "every-visit", "--horizons", "2")
    _, alone = predict(VISITS[VISITS.id == 7].drop(columns=["event", "event_time"]), "--horizons", "2")
    assert len(everyone) == 2 * len(VISITS)
    assert alone.risk.tolist() == pytest.approx(everyone.risk[everyone.id == 7].tail(2).tolist(), abs=1e-5)


def test_another_scale_stops_a_prediction_only_if_the_prediction_uses_it(predict):
    bilirubin = VISITS["Bilirubin (mg/dL)"]
    later_in_micromoles = VISITS.assign(**{bilirubin.name: bilirubin.where(VISITS.time == 0, bilirubin * 17.1)})
    assert "--accept-scale" in predict(later_in_micromoles, "--horizons", "2")[0].stderr
    assert predict(later_in_micromoles, "--horizons", "2", "--accept-scale")[0].exit_code == 0
    assert predict(later_in_micromoles, "--horizons", "2", "--at", "0")[0].exit_code == 0


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (VISITS, ("--horizons", "20"), "longest follow-up"),
        (VISITS, ("--horizons", "soon"), "not a list of numbers"),
        (VISITS, ("--horizons", "-1"), "not negative"),
        (VISITS, ("--horizons", "1", "--at", "99"), "No patient is at risk"),
        (VISITS.drop(columns="Ascites"), ("--horizons", "1"), "Ascites"),
        (VISITS.assign(**{"AST (U/L)": "raised"}), ("--horizons", "1"), "AST (U/L)"),
    ],
)
def test_what_cannot_be_used_is_named(predict, table, options, message):
    result, _ = predict(table, *options)
    assert result.exit_code == 2
    assert message in result.stderr


def test_help_loads_none_of_the_heavy_libraries():
    code = (
        "import sys; from dynsurv_core.cli import main; main(['--help'], standalone_mode=False);"
        "sys.exit(bool({'torch', 'pandas', 'streamlit'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=False).returncode == 0
