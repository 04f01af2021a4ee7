"""The attention groups: the two forest plots of the paper's Fig. 3, and the weights themselves."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dynsurv_core.description import Description
from dynsurv_core.explanation.attention import GROUPS, Groups
from dynsurv_core.explanation.contrasts import SIGNIFICANT
from dynsurv_core.figures.theme import ATTENTION, NEUTRAL, inert, new_figure, translucent

MOST_ROWS = 300
MOST_VISITS_BACK = 20


def means_figure(continuous: pd.DataFrame, words: Description) -> go.Figure:
    """Each group's mean and 95% interval, in standard deviations from the mean of both."""
    labels = [words.covariate(name).label for name in continuous["covariate"]]
    figure = _forest(continuous, labels, {"title": {"text": "Standard deviations from the overall mean"}}, 0)
    for group, colour, symbol, shift in zip(
        GROUPS, (ATTENTION, NEUTRAL), ("circle", "square"), (-0.14, 0.14), strict=True
    ):
        values = continuous[[f"{group.replace('-', '_')}_{part}" for part in ("mean", "low", "high")]].to_numpy(float)
        scaled = (values - continuous[["mean"]].to_numpy(float)) / continuous[["sd"]].to_numpy(float)
        _add_intervals(
            figure, scaled, values, shift, name=group.capitalize(), marker={"color": colour, "symbol": symbol}
        )
    return figure


def odds_figure(binary: pd.DataFrame, words: Description) -> go.Figure:
    """The odds ratio of being long-term, and its 95% interval."""
    labels = [
        words.covariate(name).label + (f": {level}" if level else "")
        for name, level in zip(binary["covariate"], binary["level"], strict=True)
    ]
    values = binary[["odds_ratio", "low", "high"]].to_numpy(float)
    wide = len(values) and values.max() / values.min() > 100
    ticks = [0.001, 0.01, 0.1, 1, 10, 100, 1000] if wide else [0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50]
    axis = {"type": "log", "tickvals": ticks, "ticktext": [f"{tick:g}" for tick in ticks]}
    figure = _forest(binary, labels, axis | {"title": {"text": "Odds ratio of being long-term"}}, 1)
    _add_intervals(figure, values, values, 0, name="Odds ratio", marker={"color": ATTENTION})
    return figure


def weights_figure(groups: Groups) -> go.Figure:
    """A row a patient, long-term first and then by number of visits; evenly thinned to `MOST_ROWS`.

    The shade is the weight as a multiple of an even share: the plain weight would mostly show the number of visits.
    """
    order = np.lexsort((-groups.cohort.visit_counts, ~groups.long_term))
    order = order[np.linspace(0, len(order) - 1, min(len(order), MOST_ROWS)).astype(int)]
    weights, long_term = groups.by_visits_back(MOST_VISITS_BACK).take(order), groups.long_term[order].sum()
    multiples = weights.to_numpy() * (groups.cohort.visit_counts[order, None] - 1)
    sizes, middles = (long_term, len(order) - long_term), ((long_term - 1) / 2, (long_term + len(order) - 1) / 2)
    ticks = {middle: group.capitalize() for group, size, middle in zip(GROUPS, sizes, middles, strict=True) if size}
    figure = new_figure(
        400,
        margin={"l": 112, "r": 120, "t": 10, "b": 72},
        xaxis={"title": {"text": "Visits before the latest"}, "dtick": 1, "autorange": "reversed"},
        yaxis={"tickvals": [*ticks], "ticktext": [*ticks.values()], "autorange": "reversed", "showgrid": False},
    )
    figure.update_yaxes(zeroline=False, title={"text": "One row a patient"})
    figure.add_heatmap(
        z=multiples,
        customdata=weights.to_numpy(),
        x=weights.columns,
        text=[[inert(patient)] * weights.shape[1] for patient in weights.index],
        zmin=0,
        zmax=max(2, np.nanpercentile(multiples, 99)),
        colorscale=[[0, translucent(ATTENTION, 0.06)], [1, translucent(ATTENTION, 1)]],
        colorbar={"title": {"text": "Attention"}, "ticksuffix": " × even", "thickness": 12},
        hoverongaps=False,
        hovertemplate="Patient %{text}: %{customdata:.0%} of the attention<extra></extra>",
    )
    return figure.add_hline(long_term - 0.5, line={"color": NEUTRAL, "width": 2})


def _forest(table: pd.DataFrame, labels: list[str], axis: dict[str, Any], no_difference: float) -> go.Figure:
    """Names on the left and corrected p-values on the right, in bold where significant."""
    rows = {"tickvals": list(range(len(table))), "range": [len(table) - 0.5, -0.5], "zeroline": False}
    p_values = [
        ("<b>{}</b>" if p < SIGNIFICANT else "{}").format("p &lt; 0.001" if p < 0.001 else f"p = {p:.2g}")
        for p in table["p_adjusted"]
    ]
    figure = new_figure(
        100 + 34 * len(table),
        showlegend=True,
        xaxis=axis | {"zeroline": False},
        yaxis=rows | {"ticktext": [inert(label, 30) for label in labels]},
        yaxis2=rows | {"ticktext": p_values, "overlaying": "y", "side": "right", "showgrid": False, "automargin": True},
    )
    line = {"color": NEUTRAL, "dash": "dash", "width": 1}
    return figure.add_scatter(
        x=[no_difference] * 2, y=rows["range"], yaxis="y2", mode="lines", line=line, showlegend=False, hoverinfo="skip"
    )


def _add_intervals(figure: go.Figure, drawn: np.ndarray, stated: np.ndarray, shift: float, **trace: Any) -> None:
    """Both arrays are (rows, estimate and its low and high ends)."""
    middle, low, high = drawn.T
    figure.add_scatter(
        x=middle,
        y=np.arange(len(drawn)) + shift,
        mode="markers",
        error_x={"array": high - middle, "arrayminus": middle - low, "width": 0, "color": trace["marker"]["color"]},
        customdata=stated,
        hovertemplate="%{customdata[0]:.3~r} (%{customdata[1]:.3~r} to %{customdata[2]:.3~r})",
        marker_size=8,
        **trace,
    )
