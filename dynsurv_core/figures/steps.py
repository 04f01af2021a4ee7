"""Waterfalls: the steps, in percentage points, that lead from one risk to another."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dynsurv_core.description import Description
from dynsurv_core.explanation.change import Change
from dynsurv_core.explanation.contributions import TIME, Contributions
from dynsurv_core.explanation.reasons import history_words, part_label, step_words
from dynsurv_core.explanation.wording import fine_percent, interval_words, points_words
from dynsurv_core.figures.rows import row_axis, row_label
from dynsurv_core.figures.theme import FAINT, NEUTRAL, inert, new_figure, translucent

MOST_STEPS = 8


class End(NamedTuple):
    name: str
    risk: float
    low: float = np.nan
    high: float = np.nan


def contributions_figure(
    result: Contributions, cause: str, horizon: float, words: Description, colour: str
) -> go.Figure:
    rows = result.table(horizon).loc[lambda table: table["cause"] == cause]
    labels = [
        row_label(part_label(name, words), history_words(result.patient, name, words)) for name in rows["covariate"]
    ]
    ends = rows.iloc[0]
    start, end = End("Average", ends["base"]), End("This patient", *ends[["risk", "risk_low", "risk_high"]])
    return _waterfall(start, rows["contribution"].set_axis(labels), end, risk_title(cause, horizon, words), colour)


def change_figure(change: Change, cause: str, horizon: float, words: Description, colour: str) -> go.Figure:
    rows = change.table().loc[lambda table: table["cause"] == cause]
    labels = [
        row_label("Time passing", words.duration(change.gap))
        if name == TIME
        else row_label(words.covariate(name).label, step_words(words.covariate(name), start, end))
        for name, start, end in rows[["covariate", "from", "to"]].to_numpy()
    ]
    start, end = (
        End(name, *rows.iloc[0][[risk, f"{risk}_low", f"{risk}_high"]])
        for name, risk in (("Previous visit", "previous_risk"), ("This visit", "risk"))
    )
    return _waterfall(start, rows["contribution"].set_axis(labels), end, risk_title(cause, horizon, words), colour)


def risk_title(cause: str, horizon: float, words: Description) -> str:
    return inert(f"Risk of {words.cause_label(cause)} within {words.duration(horizon)}")


def _waterfall(start: End, steps: pd.Series, end: End, title: str, colour: str) -> go.Figure:
    """`steps` has its labels as the index, and the largest first."""
    if len(rest := steps.iloc[MOST_STEPS:]) > 1:
        steps = pd.concat([steps.iloc[:MOST_STEPS], pd.Series({f"The other {len(rest)} together": rest.sum()})])
    sizes, rows = steps.to_numpy(), np.arange(1, len(steps) + 1)
    levels = start.risk + np.append(0, np.cumsum(sizes))
    least, most = (pick([0, *levels, start.high, end.high]) for pick in (np.nanmin, np.nanmax))
    figure = new_figure(
        160 + 30 * len(steps),
        dragmode=False,
        barmode="overlay",
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "itemclick": False, "itemdoubleclick": False},
        xaxis={"title": {"text": title}, "tickformat": ".1~%", "range": [least, 1.22 * most], "showgrid": True},
        yaxis=row_axis([f"<b>{start.name}</b>", *steps.index, f"<b>{end.name}</b>"]),
    )
    links = {"x": np.repeat(levels, 3), "y": np.add.outer(np.arange(len(levels)), [0, 1, np.nan]).ravel()}
    figure.add_scatter(**links, mode="lines", line={"color": FAINT}, showlegend=False, hoverinfo="skip", zorder=-1)
    for name, own, fill in (
        ("Raises the risk", sizes > 0, colour),
        ("Lowers it", sizes <= 0, translucent(colour, 0.12)),
    ):
        marker = {"color": fill, "line": {"color": colour, "width": 1.5}}
        bars = {"x": sizes[own], "base": levels[:-1][own], "y": rows[own], "width": 0.62, "orientation": "h"}
        figure.add_bar(
            **bars, name=f"{name} (percentage points)" if fill == colour else name, marker=marker, hoverinfo="skip"
        )
    _write(figure, np.maximum(levels[:-1], levels[1:]), rows, [points_words(size) for size in sizes])
    for row, each in ((0, start), (len(steps) + 1, end)):
        _mark(figure, row, each, in_legend=each is end)
    return figure


def _mark(figure: go.Figure, row: int, end: End, in_legend: bool) -> None:
    text = f"<b>{fine_percent(end.risk)}</b>"
    if not np.isnan(end.low):
        text += f" ({interval_words(end.low, end.high)})"
        line = {"mode": "lines", "line": {"color": NEUTRAL, "width": 2}, "hoverinfo": "skip"}
        figure.add_scatter(x=[end.low, end.high], y=[row, row], name="90% interval", showlegend=in_legend, **line)
    marker = {"color": NEUTRAL, "size": 14, "symbol": "diamond"}
    figure.add_scatter(
        x=[end.risk], y=[row], mode="markers", marker=marker, showlegend=False, hoverinfo="skip", cliponaxis=False
    )
    _write(figure, np.fmax([end.risk], end.high), np.array([row]), [text])


def _write(figure: go.Figure, x: np.ndarray, rows: np.ndarray, texts: list[str]) -> None:
    place = {"mode": "text", "textposition": "middle right", "cliponaxis": False}
    figure.add_scatter(
        x=x + 0.012 * np.ptp(figure.layout.xaxis.range), y=rows, text=texts, showlegend=False, hoverinfo="skip", **place
    )
