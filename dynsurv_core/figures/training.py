"""How training is going."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from dynsurv_core.figures.theme import FAINT, NEUTRAL, new_figure

MOST_POINTS = 1000


def loss_figure(losses: Sequence[float]) -> go.Figure:
    """Each step sees other patients, so a smoothed line runs over the faint raw one."""
    figure = new_figure(
        230,
        showlegend=False,
        margin={"l": 10, "r": 10, "t": 10, "b": 10},
        xaxis={"title": {"text": "Training step"}},
        yaxis={"title": {"text": "Loss (lower is better)"}},
    )
    raw, every = pd.Series(list(losses), dtype=float), len(losses) // MOST_POINTS + 1
    for values, colour in ((raw, FAINT), (raw.ewm(span=10 * every).mean(), NEUTRAL)):
        figure.add_scatter(x0=1, dx=every, y=values[::every], mode="lines", line={"color": colour}, hoverinfo="x+y")
    return figure
