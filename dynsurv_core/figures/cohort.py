"""A cohort at a glance: how often each cause happened, and what was left blank."""

import pandas as pd
import plotly.graph_objects as go

from dynsurv_core.description import Description
from dynsurv_core.explanation.wording import capital, number_words
from dynsurv_core.figures.theme import ATTENTION, NEUTRAL, inert, new_figure, translucent

MOST_COVARIATES = 40


def incidence_figure(table: pd.DataFrame, words: Description, colours: dict[str, str]) -> go.Figure:
    """From `cohort_incidence`."""
    figure = new_figure(
        340,
        showlegend=True,
        hovermode="x unified",
        xaxis={"title": inert(f"Time since the first visit ({words.time_unit})"), "hoverformat": ".3~r"},
        yaxis={"title": "Patients who have had it", "tickformat": ".0%", "rangemode": "tozero"},
    )
    for cause, curve in table.groupby("cause", sort=False):
        figure.add_scatter(
            x=curve["time"],
            y=curve["incidence"],
            customdata=curve["followed"],
            name=inert(capital(words.cause_label(str(cause)))),
            mode="lines",
            line={"shape": "hv", "color": colours[str(cause)], "width": 2.5},
            hovertemplate="%{y:.1%} (%{customdata:,} still followed)",
        )
    return figure


def missingness_figure(table: pd.DataFrame, words: Description) -> go.Figure:
    """From `missingness`: bars by covariate, and beside them a map by time. The emptiest covariates come first."""
    blanks = (table["blank"] * table["visits"]).groupby(table["covariate"]).sum()
    overall = blanks / table.groupby("covariate")["visits"].sum()
    overall = overall[overall > 0].nlargest(MOST_COVARIATES)
    by_time = table.pivot(index="covariate", columns=["start", "stop"], values="blank").loc[overall.index]
    rows = list(range(len(overall)))
    labels = [inert(words.covariate(name).label, 40) for name in overall.index]
    figure = new_figure(
        110 + 28 * len(rows),
        xaxis={"domain": [0, 0.3], "range": [0, 1.15], "title": "Blank, over all visits", "showticklabels": False},
        xaxis2={
            "domain": [0.34, 1],
            "title": inert(f"Blank, by {words.clock.lower()} ({words.time_unit})"),
            "tickvals": list(range(by_time.shape[1])),
            "ticktext": [f"{number_words(start)} to {number_words(stop)}" for start, stop in by_time.columns],
        },
        yaxis={"tickvals": rows, "ticktext": labels, "autorange": "reversed", "showgrid": False},
    )
    figure.add_bar(
        x=overall,
        y=rows,
        orientation="h",
        marker_color=NEUTRAL,
        texttemplate="%{x:.1%}",
        textposition="outside",
        hoverinfo="skip",
    )
    return figure.add_heatmap(
        z=by_time,
        y=rows,
        xaxis="x2",
        zmin=0,
        zmax=1,
        xgap=2,
        ygap=2,
        colorscale=[translucent(ATTENTION, 0.06), translucent(ATTENTION, 0.8)],
        showscale=False,
        text=by_time.map("{:.0%}".format),
        texttemplate="%{text}",
        textfont={"size": 12},
        hoverinfo="skip",
    )
