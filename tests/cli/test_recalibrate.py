import pytest

from dynsurv_core import store
from tests.evaluation.cohorts import gap_to_truth, visit_table
from tests.evaluation.commands import dynsurv, trained_model


@pytest.fixture
def inputs(tmp_path):
    visit_table(500, seed=1, rate=0.25, prefix="sick").to_csv(tmp_path / "sick.csv", index=False)
    return trained_model(tmp_path), tmp_path / "sick.csv"


def test_a_model_that_underestimates_is_put_right_in_a_new_file(inputs, tmp_path):
    assert "underestimates the risk of death" in dynsurv("evaluate", *inputs).stdout
    assert "underestimates" not in dynsurv("recalibrate", *inputs, "--out", tmp_path / "new").stdout
    assert gap_to_truth(store.load(tmp_path / "new"), rate=0.25) < 0.05 < gap_to_truth(store.load(inputs[0]), rate=0.25)
    assert "not a validation" in dynsurv("evaluate", tmp_path / "new", inputs[1]).stdout


def test_neither_input_is_ever_replaced(inputs):
    for path in inputs:
        before = path.read_bytes()
        dynsurv("recalibrate", *inputs, "--out", path, "--force", exit_code=2)
        assert path.read_bytes() == before
