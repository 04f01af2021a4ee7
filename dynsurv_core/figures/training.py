"""How training is going."""

from collections.abc import Sequence

import plotly.graph_objects as go

from dynsurv_core.figures.theme import NEUTRAL, new_figure


def loss_figure(losses: Sequence[float]) -> go.Figure:
    figure = new_figure(
        230,
        margin={"l": 10, "r": 10, "t": 10, "b": 10},
        xaxis={"title": {"text": "Training step"}},
        yaxis={"title": {"text": "Loss (lower is better)"}},
    )
    return figure.add_scatter(x0=1, y=list(losses), mode="lines", line={"color": NEUTRAL}, hoverinfo="x+y")
