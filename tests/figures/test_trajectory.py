import numpy as np
import pytest

from dynsurv_core.cohort import Cohort
from dynsurv_core.explanation.trajectory import trajectory
from dynsurv_core.figures.theme import ATTENTION, FAINT, cause_colours
from dynsurv_core.figures.trajectory import trajectory_figure
from tests.explanation.known_model import COHORT, MODEL, risk, visits

ALL = ["dose", "shield", "ward", "never"]


def figure(cohort, patient, fixed_horizon=False, **replay):
    course = trajectory(MODEL, cohort, patient, 2, **replay)
    return trajectory_figure(course, cohort.description, cause_colours(MODEL.causes), ALL, fixed_horizon)


def named(figure):
    return {trace.name: trace for trace in figure.data}


def test_the_star_sits_on_the_curve_of_its_cause_at_the_time_of_the_event():
    star = named(figure(COHORT, "2"))["Event: relapse"]
    assert (star.marker.symbol, star.x[0]) == ("star", 6)
    assert star.y[0] == pytest.approx(risk(0.05, 0.1, 4), abs=1e-6)


def test_censoring_is_a_dotted_line_and_curves_restart_at_visits():
    traces = named(figure(COHORT, "3"))
    censoring, death = traces["Last known free of any event"], traces["Death"]
    assert (censoring.line.dash, censoring.x) == ("dot", (6, 6))
    assert death.x[death.y == 0].tolist() == [0, 1, 2]
    assert np.nanmax(death.y) == pytest.approx(risk(0.12, 0.1, 2), abs=1e-6)


@pytest.mark.parametrize("fixed_horizon", [False, True])
@pytest.mark.parametrize("known", [1, 2])
def test_a_replay_is_the_figure_of_a_file_that_ends_there(fixed_horizon, known):
    past = visits().drop(columns=["event", "event_time"]).query(f"time < {known}")
    then = figure(Cohort.from_tidy(past, time_unit="years"), "1", fixed_horizon)
    assert figure(COHORT, "1", fixed_horizon, visits=known).to_json() == then.to_json()


def test_an_event_of_a_cause_that_the_model_does_not_know_still_gets_its_star():
    assert "Event: stroke" in named(figure(Cohort.from_tidy(visits(2).assign(event="stroke")), "1"))


@pytest.mark.parametrize("counts", [True, False])
def test_attention_that_affects_no_risk_is_muted_and_says_so(monkeypatch, counts):
    monkeypatch.setattr(type(MODEL), "attention_counts", counts)
    drawn = figure(COHORT, "3")
    assert drawn.data[-1].y == pytest.approx([4 / 9, 5 / 9])
    assert drawn.data[-1].marker.color == (ATTENTION if counts else FAINT)
    assert ("no bearing" in drawn.layout.annotations[-1].text) != counts


@pytest.mark.parametrize("fixed_horizon", [False, True])
def test_the_shading_reaches_the_ends_of_the_interval(monkeypatch, fixed_horizon):
    assert "90% interval" not in named(figure(COHORT, "3", fixed_horizon))

    def with_interval(model, cohort, horizons, every_visit):
        risks = model.predict_every_visit(cohort, horizons)
        return risks, np.multiply.outer([0.5, 2], risks)

    monkeypatch.setattr(type(MODEL), "predict_with_interval", with_interval)
    shading = figure(COHORT, "3", fixed_horizon).select_traces({"name": "90% interval"})
    death = next(shading)
    ends = set(death.y[death.x == np.nanmax(death.x)])
    assert sorted(ends) == pytest.approx([0.5 * risk(0.12, 0.1, 2), 2 * risk(0.12, 0.1, 2)], abs=1e-6)
