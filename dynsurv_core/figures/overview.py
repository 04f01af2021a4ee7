"""The cohort's SHAP summary, with a dot for each patient and covariate."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dynsurv_core.description import Description
from dynsurv_core.explanation.contributions import TIME
from dynsurv_core.explanation.reasons import part_label
from dynsurv_core.explanation.wording import amount_words, points_words
from dynsurv_core.figures.rows import row_axis, row_label
from dynsurv_core.figures.theme import FAINT, NEUTRAL, inert, new_figure

LOW_TO_HIGH = ("#2FA4B5", "#8464D6", "#E0457B")
"""No cause has any of these colours."""


def overview_figure(table: pd.DataFrame, ranking: pd.DataFrame, words: Description) -> go.Figure:
    """One cause's rows of an overview's table and of its ranking. A category, or a value never measured, is grey."""
    names, rng = list(ranking["covariate"]), np.random.default_rng(0)
    dots = table[table["covariate"].isin(names)]
    numbers = pd.to_numeric(dots["value"].mask(dots["value"].map(lambda value: isinstance(value, str))))
    places = numbers.groupby(dots["covariate"]).rank(method="dense").groupby(dots["covariate"])
    shade = places.transform(lambda place: (place - 1) / max(place.max() - 1, 1)).to_numpy()
    rows = pd.Index(names).get_indexer(dots["covariate"]) + rng.uniform(-0.28, 0.28, len(dots))
    hover = np.array(
        [
            inert(f"Patient {patient}: {_value(name, value, words)}, {points_words(part)} points")
            for patient, name, value, part in dots[["id", "covariate", "value", "contribution"]].to_numpy()
        ]
    )
    sizes = zip(names, ranking["mean_size"], strict=True)
    figure = new_figure(
        80 + 32 * len(names),
        margin={"l": 10, "r": 10, "t": 5, "b": 10},
        showlegend=False,
        dragmode=False,
        xaxis={
            "title": {"text": "Contribution to a patient's risk (percentage points)"},
            "zeroline": True,
            "zerolinecolor": FAINT,
        },
        yaxis=row_axis([row_label(part_label(name, words), f"±{100 * size:.1f}") for name, size in sizes]),
    )
    key = {"title": {"text": "Latest value"}, "tickvals": [0, 1], "ticktext": ["Low, or no", "High, or yes"]}
    scale = {"colorscale": LOW_TO_HIGH, "cmin": 0, "cmax": 1, "colorbar": key | {"thickness": 12, "len": 0.7}}
    for own, marker in (
        (np.isnan(shade), {"color": NEUTRAL}),
        (~np.isnan(shade), {"color": shade[~np.isnan(shade)], **scale}),
    ):
        x = 100 * dots["contribution"].to_numpy()[own]
        marker = marker | {"size": 6, "opacity": 0.8}
        figure.add_scatter(x=x, y=rows[own], mode="markers", marker=marker, hovertext=hover[own], hoverinfo="text")
    return figure


def _value(name: str, value: float | str | None, words: Description) -> str:
    return words.duration(float(value or 0)) if name == TIME else amount_words(words.covariate(name), value)
