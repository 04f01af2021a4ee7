import pandas as pd
from click.testing import CliRunner

from dynsurv_core import simulate
from dynsurv_core.cli import main
from dynsurv_core.samples import SAMPLES


def influence(sample, *options):
    arguments = ("influence", SAMPLES[sample].model_path(), SAMPLES[sample].path, *options)
    return CliRunner().invoke(main, list(map(str, arguments)))


def test_bilirubin_raises_the_risk_of_death_and_albumin_lowers_it(tmp_path):
    assert influence("liver", "--horizon", 5, "--out", tmp_path / "out.csv").exit_code == 0
    table = pd.read_csv(tmp_path / "out.csv")
    assert list(table)[:4] == ["cause", "rank", "covariate", "change"]
    death = table[table["cause"] == "death"].set_index("covariate")
    assert death["rank"].tolist() == list(range(1, 16))
    assert death["change"].abs().is_monotonic_decreasing
    assert death.loc["Bilirubin (mg/dL)", "change"] > 0.2
    assert death.loc["Albumin (g/dL)", "change"] < -0.1


def test_the_planted_drivers_of_the_simulated_registry_lead_with_the_right_signs(tmp_path):
    result = influence("cystic-fibrosis", "--horizon", 5, "--out", tmp_path / "out.csv")
    assert "drawn at random" in result.stderr
    table = pd.read_csv(tmp_path / "out.csv").set_index(["cause", "covariate"])
    for cause, effects in simulate.LEVEL_EFFECTS.items():
        planted = table.loc[cause].loc[list(effects)]
        assert (planted["change"] * pd.Series(effects) > 0).all()
        assert planted["rank"].max() <= len(effects) + 3


def test_a_horizon_beyond_the_follow_up_is_refused():
    result = influence("liver", "--horizon", 40)
    assert result.exit_code == 2
    assert "longest follow-up" in result.stderr
