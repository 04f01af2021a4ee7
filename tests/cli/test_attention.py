import pandas as pd
from click.testing import CliRunner

from dynsurv_core import store
from dynsurv_core.cli import main
from dynsurv_core.estimators.cox import Cox
from dynsurv_core.samples import SAMPLES

LIVER = SAMPLES["liver"]


def attention(model, *options):
    return CliRunner().invoke(main, list(map(str, ("attention", model, LIVER.path, *options))))


def test_everyone_is_listed_and_those_with_three_visits_have_a_group(tmp_path):
    result = attention(LIVER.model_path("dynamic-deephit"), "--out", tmp_path / "out.csv")
    assert "Chance alone" in result.stderr
    groups = pd.read_csv(tmp_path / "out.csv", index_col="id")["group"]
    assert groups.notna().to_dict() == (pd.read_csv(LIVER.path).groupby("id").size() >= 3).to_dict()
    assert set(groups.dropna()) <= {"long-term", "short-term"}


def test_a_method_without_attention_says_so(tmp_path):
    store.save(Cox(ridge=10).fit(LIVER.cohort().sample(80)), tmp_path / "cox")
    result = attention(tmp_path / "cox")
    assert result.exit_code == 2
    assert "has no attention" in result.stderr
