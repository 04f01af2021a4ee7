import pandas as pd
import pytest
from click.testing import CliRunner

from dynsurv_core.cli import main
from dynsurv_core.samples import SAMPLES

LIVER = SAMPLES["liver"]


def run(command, *options, method="dynamic-hazard"):
    return CliRunner().invoke(main, list(map(str, (command, LIVER.model_path(method), LIVER.path, *options))))


def test_contributions_lead_from_the_average_of_predict_to_the_patients_row_of_predict(tmp_path):
    result = run("explain", "--patient", 104, "--horizon", 5, "--out", tmp_path / "why.csv")
    run("predict", "--horizons", 5, "--at", "every-visit", "--out", tmp_path / "risks.csv")
    why, risks = pd.read_csv(tmp_path / "why.csv"), pd.read_csv(tmp_path / "risks.csv")
    assert list(why)[:5] == ["cause", "covariate", "contribution", "base", "risk"]
    assert "no current risk" in result.stderr
    for cause, rows in why.groupby("cause"):
        own = risks[risks["cause"] == cause]
        last = own[own["id"] == 104].iloc[-1]
        assert rows["base"].iloc[0] == pytest.approx(own["risk"].mean(), abs=1e-5)
        assert rows["base"].iloc[0] + rows["contribution"].sum() == pytest.approx(last["risk"], abs=1e-5)
        assert rows.iloc[0, 4:].tolist() == pytest.approx(last[["risk", "low", "high"]].tolist(), abs=1e-5)


def test_an_unknown_patient_is_named():
    result = run("explain", "--patient", "nobody", "--horizon", 5)
    assert (result.exit_code, 'no patient "nobody"' in result.stderr) == (2, True)


def test_predict_says_when_the_method_has_no_interval():
    said = [
        "gives no interval" in run("predict", "--horizons", 5, method=method).stderr
        for method in ("dynamic-hazard", "dynamic-deephit")
    ]
    assert said == [False, True]
