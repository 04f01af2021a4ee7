import shutil

import pytest
from click.testing import CliRunner

from dynsurv_core import store
from dynsurv_core.cli import main
from dynsurv_core.explanation.wording import percent
from dynsurv_core.samples import SAMPLES
from tests.reports.pages import text

LIVER = SAMPLES["liver"]


def run(*options, model=LIVER.model_path()):  # noqa: B008
    return CliRunner().invoke(main, ["report", *map(str, (model, LIVER.path, *options))])


def test_a_patients_summary_gives_the_models_risk_at_that_visit(tmp_path):
    assert run("--patient", 2, "--horizon", 3, "--visit", 4, "--out", tmp_path / "a.html").exit_code == 0
    risk = store.load(LIVER.model_path()).predict_every_visit(LIVER.cohort().patient("2"), [3])[3, 0, 0]
    assert f"Replay of visit 4: {percent(risk)} risk of death" in text((tmp_path / "a.html").read_text("utf-8"))


def test_without_a_patient_it_is_the_models_report(tmp_path):
    assert run("--out", tmp_path / "a.html").exit_code == 0
    assert "TRIPOD+AI" in (tmp_path / "a.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "name", "message"),
    [
        (("--patient", "x"), "a.html", "no patient"),
        (("--horizon", 3), "a.html", "Add --patient"),
        ((), "a.pdf", ".html"),
    ],
)
def test_what_cannot_be_written_is_refused(tmp_path, options, name, message):
    result = run(*options, "--out", tmp_path / name)
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert message in result.stderr


def test_an_input_is_never_overwritten(tmp_path):
    model = shutil.copy(LIVER.model_path(), tmp_path / "model.html")
    assert "would be lost" in run("--out", model, model=model).stderr
    assert model.read_bytes() == LIVER.model_path().read_bytes()
