"""Which covariates move a risk, and how."""

import pandas as pd
import plotly.graph_objects as go

from dynsurv_core.description import Covariate, Description
from dynsurv_core.explanation.wording import capital, points_words, range_words, value_words
from dynsurv_core.figures.rows import row_axis, row_label
from dynsurv_core.figures.theme import FAINT, inert, new_figure, translucent
from dynsurv_core.profile import CovariateProfile


def ranking_figure(ranking: pd.DataFrame, words: Description, colour: str, chosen: str | None = None) -> go.Figure:
    """One cause's rows of a ranking as signed bars. A bar's `y` is its position in `ranking`."""
    covariates = [words.covariate(name) for name in ranking["covariate"]]
    ranges = [range_words(*row) for row in zip(covariates, ranking["from"], ranking["to"], strict=True)]
    points, rows = 100 * ranking["change"].to_numpy(), list(range(len(ranking)))
    low, high = min(points.min(), 0), max(points.max(), 0)
    room = 0.16 * (high - low) or 1
    figure = new_figure(
        70 + 29 * len(ranking),
        margin={"l": 10, "r": 10, "t": 5, "b": 10},
        dragmode=False,
        xaxis={
            "title": {"text": "Change in average risk (percentage points)"},
            "range": [low - room * (low < 0), high + room],
            "zeroline": True,
            "zerolinecolor": FAINT,
        },
        yaxis=row_axis([row_label(each.label, text) for each, text in zip(covariates, ranges, strict=True)]),
    )
    return figure.add_bar(
        x=points,
        y=rows,
        orientation="h",
        marker={"color": [colour if chosen in (None, each.name) else translucent(colour, 0.55) for each in covariates]},
        unselected={"marker": {"opacity": 1}},
        text=[points_words(change) for change in ranking["change"]],
        textposition="outside",
        cliponaxis=False,
        hovertext=[inert(f"{each.label}: {text}") for each, text in zip(covariates, ranges, strict=True)],
        hoverinfo="text",
    )


def dependence_figure(
    curve: pd.DataFrame, covariate: Covariate, trained: CovariateProfile, words: Description, colours: dict[str, str]
) -> go.Figure:
    """The average risk of each cause against one covariate's value: lines for a number, bars otherwise."""
    numeric = covariate.kind == "numeric"
    figure = new_figure(
        400,
        showlegend=True,
        hovermode="x",
        xaxis={"title": {"text": inert(covariate.title, 60)}, "type": "linear" if numeric else "category"},
        yaxis={"title": {"text": "Average risk"}, "tickformat": ".1~%", "rangemode": "tozero"},
    )
    for cause, rows in curve.groupby("cause", sort=False):
        shared = {"y": rows["risk"], "name": inert(capital(words.cause_label(cause))), "hovertemplate": "%{y:.1%}"}
        if numeric:
            figure.add_scatter(x=rows["value"].astype(float), mode="lines", line={"color": colours[cause]}, **shared)
        else:
            labels = [inert(value_words(covariate, value)) for value in rows["value"]]
            figure.add_bar(x=labels, marker={"color": colours[cause]}, **shared)
    if numeric and trained.percentiles:
        band = {"fillcolor": "rgba(128, 135, 145, 0.14)", "line": {"width": 0}, "layer": "below", "showlegend": True}
        low, high = trained.percentiles[5], trained.percentiles[95]
        figure.add_shape(type="rect", x0=low, x1=high, y0=0, y1=1, yref="paper", name="90% of visits", **band)
    return figure
