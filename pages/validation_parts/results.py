"""A verdict, and the figures behind it."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
import streamlit as st

from dynsurv_core.description import Description
from dynsurv_core.estimators import method_label
from dynsurv_core.evaluation.evaluation import Evaluation
from dynsurv_core.evaluation.groups import FIRST_VISIT
from dynsurv_core.evaluation.metrics import METRICS
from dynsurv_core.evaluation.scores import REFERENCE
from dynsurv_core.evaluation.tables import by_cell, summary
from dynsurv_core.explanation.wording import capital
from dynsurv_core.figures.validation import calibration_figure, decision_figure
from dynsurv_core.validation import Validation
from pages.shared import Workspace, escape, folded_table, show_figure, table_with_download

Option = TypeVar("Option")

ALERTS = {"better": st.success, "useful": st.success, "worse": st.warning, "ranks only": st.warning}
TABS = ("Calibration and decisions", "Scores", "Subgroups")


def show_verdict(validation: Validation) -> None:
    doubtful = validation.miscalibrated or validation.basis == "overlap unknown"
    alert = (
        st.error
        if validation.standing == "not useful"
        else st.warning
        if doubtful
        else ALERTS.get(validation.standing, st.info)
    )
    details = "\n".join(f"- {escape(detail)}" for detail in validation.details)
    alert(f"#### {escape(validation.headline or validation.line)}\n{details}")


def show_details(
    workspace: Workspace, validation: Validation, words: Description, evaluation: Evaluation | None = None
) -> None:
    """Subgroups need each patient's risks, which only a fresh `evaluation` has."""
    if validation.standing == "unknown":
        return
    curves, table, groups = st.tabs(TABS, key="validation-tab", on_change="rerun")
    if curves.open:
        with curves:
            _curves(workspace, validation, words)
    if table.open:
        with table:
            _scores(validation, words)
    if groups.open:
        with groups:
            _subgroups(workspace, evaluation, words)
    with st.expander("How this is worked out"):
        st.markdown(
            "At each **landmark**, the patients still free of events get a risk from their visits so far, and it is "
            "set against what happened within the **horizon**. *Error* is the Brier score: the mean squared gap "
            "between risk and outcome, with censoring allowed for. The verdict rests on one figure that is fixed in "
            "advance, the error over all causes, landmarks and horizons, and not on the best-looking row. Intervals "
            "count each patient once, however many visits they had. They cover the luck of which patients were "
            "scored, but not that of training."
        )


def _landmark_words(validation: Validation, words: Description) -> str:
    return f"{'Time since the first visit' if validation.from_entry else words.clock} ({words.time_unit})"


def _curves(workspace: Workspace, validation: Validation, words: Description) -> None:
    groups, points = validation.calibration_table(), validation.decision_table()
    if groups.empty:
        st.info("There are too few patients to draw curves.")
        return
    methods, horizons = list(groups["method"].unique()), sorted(groups["horizon"].unique())
    landmarks = [None, *sorted(groups["landmark"].dropna().unique())]
    with st.container(horizontal=True, gap="medium"):
        cause = choice("Cause", list(groups["cause"].unique()), lambda each: capital(words.cause_label(each)))
        horizon = choice(f"Risk within ({words.time_unit})", horizons, "{:g}".format, default=-1)
        landmark = choice(_landmark_words(validation, words), landmarks, lambda at: "Any" if at is None else f"{at:g}")
        method = choice("Method", [each for each in methods if each != REFERENCE] or methods, method_label)
    labels = {each: method_label(each) for each in (method, REFERENCE) if each in methods}
    colour = workspace.colour(cause)
    panels = (
        (
            groups,
            calibration_figure,
            "calibration",
            "Do the risks come true?",
            "Groups of patients should lie on the diagonal.",
        ),
        (
            points,
            decision_figure,
            "decisions",
            "Would acting on them help?",
            "Yes, where it beats acting on all and on none.",
        ),
    )
    for column, (table, draw, name, question, hint) in zip(st.columns(2, gap="medium"), panels, strict=True):
        at = table["landmark"].isna() if landmark is None else table["landmark"] == landmark
        rows = table[at & (table["cause"] == cause) & (table["horizon"] == horizon)]
        with column:
            st.markdown(f"**{question}** {hint}")
            if rows["method"].eq(method).any():
                show_figure(draw(rows, labels, colour), name)
            else:
                st.info("There are too few events or patients here to draw this.")
            folded_table("The figures", table, f"{name}.csv", rows)


def _scores(validation: Validation, words: Description) -> None:
    st.markdown("**Over all causes, landmarks and horizons**, with 95% intervals")
    scores = validation.score_table()
    table_with_download(summary(scores), "summary.csv")
    metric = st.selectbox("For each cause, landmark and horizon", METRICS, format_func=lambda name: METRICS[name].label)
    st.caption(METRICS[metric].meaning)
    cells = by_cell(scores, metric, words).rename(columns={"Landmark": _landmark_words(validation, words)})
    table_with_download(scores, "scores.csv", cells, height="content")


def _subgroups(workspace: Workspace, evaluation: Evaluation | None, words: Description) -> None:
    if not evaluation:
        st.info("A model's record holds nothing about single patients. For subgroups, choose “Compare methods” above.")
        return
    cohort = evaluation.forecasts.cohort
    covariates = sorted(cohort.covariates, key=lambda covariate: covariate.kind != "categorical")
    titles = {covariate.name: covariate.title for covariate in covariates}
    if np.ptp(cohort.entry_times):
        titles[FIRST_VISIT] = f"{words.clock} at the first visit"
    column = st.selectbox("Split the patients by", titles, format_func=titles.__getitem__)
    with st.spinner("Scoring each subgroup"):
        scores = workspace.cached(evaluation.by, column)
    table_with_download(scores, "subgroups.csv", summary(scores))
    st.caption("By each patient's first known value. Small subgroups differ by chance alone: mind the intervals.")


def choice(label: str, options: list[Option], text: Callable[[Option], str], default: int = 0) -> Option:
    """Nothing is shown where there is nothing to choose."""
    if len(options) == 1:
        return options[0]
    texts = [escape(text(option)) for option in options]
    places = range(len(options))
    place = st.segmented_control(
        escape(label), places, default=places[default], format_func=texts.__getitem__, required=True
    )
    return options[place]
