from click.testing import CliRunner

from dynsurv_core.cli import main
from tests.evaluation.cohorts import visit_table


def dynsurv(*arguments, exit_code=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


def trained_model(folder):
    """A Cox model of the cohort in home.csv."""
    visit_table(300).to_csv(folder / "home.csv", index=False)
    dynsurv("train", folder / "home.csv", "--method", "cox", "--time-unit", "years", "--out", folder / "model")
    return folder / "model"
