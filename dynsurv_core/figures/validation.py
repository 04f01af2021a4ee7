"""Calibration curves, decision curves, and figures with their intervals."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dynsurv_core.figures.theme import FAINT, NEUTRAL, inert, new_figure

ROUND_RATIOS = (0.01, 0.03, 0.1, 0.25, 0.5, 1, 2, 4, 10, 30, 100)


def calibration_figure(groups: pd.DataFrame, labels: dict[str, str], colour: str) -> go.Figure:
    """`groups` is the calibration table for one cell. The first method in `labels` has the colour and the intervals."""
    groups = groups[groups["method"].isin(labels)]
    top = min(1.06 * groups[["expected", "high"]].to_numpy().max(), 1.02)
    axis = {"range": [-top / 50, top], "tickformat": ".0%" if top > 0.06 else ".1%", "zeroline": False}
    figure = new_figure(380, xaxis=axis | {"title": "Predicted risk"}, yaxis=axis | {"title": "Observed risk"})
    figure.add_scatter(x=[0, top], y=[0, top], mode="lines", name="Perfect", line_color=FAINT, hoverinfo="skip")
    for place, (method, label) in reversed(list(enumerate(labels.items()))):
        rows = groups[groups["method"] == method]
        figure.add_scatter(
            x=rows["expected"],
            y=rows["observed"],
            error_y=None if place else _bars(rows, "observed"),
            customdata=rows[["low", "high"]],
            hovertemplate="Predicted %{x:.1%}<br>Observed %{y:.1%} (%{customdata[0]:.1%} to %{customdata[1]:.1%})",
            **_style(place, label, colour),
        )
    return figure


def decision_figure(points: pd.DataFrame, labels: dict[str, str], colour: str) -> go.Figure:
    """`points` is the decision table for one cell."""
    points = points[points["method"].isin(labels)]
    observed, last = (points["caught"] + points["missed"]).min(), points["threshold"].max()
    figure = new_figure(
        380,
        xaxis={"title": "Act on patients whose risk is at least", "tickformat": ".0%" if last > 0.06 else ".1%"},
        yaxis={"title": "Net benefit per 100 patients", "range": [-15 * observed, 125 * observed]},
    )
    thresholds = np.linspace(0, last, 60)
    for name, benefit, dash in (
        ("Act on all", observed - (1 - observed) * thresholds / (1 - thresholds), "solid"),
        ("Act on none", 0 * thresholds, "dash"),
    ):
        line = {"color": FAINT, "dash": dash, "width": 3}
        figure.add_scatter(x=thresholds, y=100 * benefit, mode="lines", name=name, line=line, hoverinfo="skip")
    for place, (method, label) in reversed(list(enumerate(labels.items()))):
        rows = points[points["method"] == method].set_index("threshold").select_dtypes("number") * 100
        figure.add_scatter(
            x=rows.index,
            y=rows["net_benefit"],
            error_y=None if place else _bars(rows, "net_benefit"),
            customdata=rows[["flagged", "caught", "missed"]],
            hovertemplate="At %{x:.1%}, of 100 patients %{customdata[0]:.0f} are flagged:<br>"
            "%{customdata[1]:.1f} events are caught and %{customdata[2]:.1f} missed",
            **_style(place, label, colour),
        )
    return figure


def hazard_ratio_figure(ratios: pd.DataFrame, labels: list[str], colour: str) -> go.Figure:
    """One cause's hazard ratios, from top to bottom, on a log scale."""
    ends = np.log10([min(ratios["low"].min(), 0.5), max(ratios["high"].max(), 2)]).clip(-2, 2) * 1.05
    places = list(range(len(ratios)))
    figure = new_figure(
        90 + 26 * len(ratios),
        xaxis={"type": "log", "range": ends, "tickvals": ROUND_RATIOS, "title": "← lower hazard · higher hazard →"},
        yaxis={
            "tickvals": places,
            "ticktext": list(map(inert, labels)),
            "range": [len(ratios) - 0.5, -0.5],
            "zeroline": False,
        },
        margin={"l": 10, "r": 10, "t": 10, "b": 10},
    )
    figure.add_vline(1, line_color=NEUTRAL, line_width=1)
    figure.add_scatter(
        x=ratios["hazard_ratio"],
        y=places,
        error_x=_bars(ratios, "hazard_ratio"),
        mode="markers",
        marker={"color": colour, "size": 9},
        customdata=ratios[["low", "high"]],
        hovertemplate="%{x:.2f} (%{customdata[0]:.2f} to %{customdata[1]:.2f})<extra></extra>",
    )
    return figure


def _bars(rows: pd.DataFrame, column: str) -> dict[str, object]:
    return {
        "array": rows["high"] - rows[column],
        "arrayminus": rows[column] - rows["low"],
        "width": 0,
        "thickness": 1.5,
    }


def _style(place: int, label: str, colour: str) -> dict[str, object]:
    line = {"color": NEUTRAL, "dash": "dot", "width": 1.5} if place else {"color": colour}
    marker = {"symbol": "diamond-open" if place else "circle", "size": 7}
    return {"name": inert(label), "mode": "lines+markers", "line": line, "marker": marker, "legendrank": place}
