import pytest

from dynsurv_core.explanation.contributions import explain
from dynsurv_core.figures import steps
from tests.explanation.known_model import COHORT, MODEL


@pytest.mark.parametrize("most", [1, 8])
def test_each_bar_starts_where_the_last_ended_from_the_average_to_the_risk(monkeypatch, most):
    monkeypatch.setattr(steps, "MOST_STEPS", most)
    result = explain(MODEL, COHORT, "7", 2)
    figure = steps.contributions_figure(result, "relapse", 2, COHORT.description, "#000000")
    bars = sorted(
        bar for trace in figure.data if trace.type == "bar" for bar in zip(trace.y, trace.base, trace.x, strict=True)
    )
    assert len(bars) == (2 if most == 1 else 6)
    assert [start for _, start, _ in bars] + [result.risk[1, 0]] == pytest.approx(
        [result.base[1, 0]] + [start + size for _, start, size in bars]
    )
