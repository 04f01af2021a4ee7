"""A patient's risk beside another: as it would be with other values, or among other patients'."""

import numpy as np
import plotly.graph_objects as go

from dynsurv_core.description import Description
from dynsurv_core.explanation.standing import Standing
from dynsurv_core.explanation.what_if import Outlook
from dynsurv_core.explanation.wording import fine_percent
from dynsurv_core.figures.steps import risk_title
from dynsurv_core.figures.theme import NEUTRAL, inert, new_figure, translucent
from dynsurv_core.figures.trajectory import band, interval_hover

BINS = 30


def outlook_figure(reference: Outlook, typed: Outlook, cause: str, words: Description, colour: str) -> go.Figure:
    """Both curves of one cause, each from its own visit."""
    index = typed.causes.index(cause)
    figure = new_figure(
        360,
        hovermode="x",
        xaxis={"title": {"text": inert(f"Time since the visit ({words.time_unit})")}, "hoverformat": ".3~g"},
        yaxis={"title": {"text": inert(f"Risk of {words.cause_label(cause)}", 40)}, "tickformat": ".1~%"},
    )
    for each, line in ((typed, {"color": colour, "width": 3}), (reference, {"color": NEUTRAL, "dash": "dash"})):
        curve = {"x": each.elapsed, "y": each.curves[index], "name": each.name, "mode": "lines", "line": line}
        if each.bands is None:
            figure.add_scatter(**curve, hovertemplate="%{y:.1%}")
            continue
        low, high = each.bands[:, index]
        figure.add_scatter(**curve, text=interval_hover(low, high), hovertemplate="%{y:.1%}%{text}")
        figure.add_scatter(**band(each.elapsed, low, high, str(line["color"]), in_legend=each is typed))
    return figure


def standing_figure(standing: Standing, cause: str, words: Description, colour: str) -> go.Figure:
    """A histogram of the others' risks, with a line at this patient's."""
    index = standing.causes.index(cause)
    peers, risk = standing.peers[:, index], standing.risk[index]
    counts, edges = np.histogram(peers, BINS, (0, max(peers.max(), risk, 0.001)))
    top = 1.08 * counts.max() / len(peers)
    figure = new_figure(
        320,
        dragmode=False,
        xaxis={"title": {"text": risk_title(cause, standing.horizon, words)}, "tickformat": ".1~%"},
        yaxis={"title": {"text": "Share of the others"}, "tickformat": ".0%", "range": [0, top]},
    )
    figure.add_bar(
        x=(edges[:-1] + edges[1:]) / 2,
        y=counts / len(peers),
        width=0.92 * edges[1],
        name="Others at risk at the same time",
        marker={"color": translucent(NEUTRAL, 0.7)},
        hovertemplate="%{y:.0%} have a risk near %{x:.1%}<extra></extra>",
    )
    line = {"mode": "lines", "line": {"color": colour, "width": 3}, "hoverinfo": "name"}
    figure.add_scatter(x=[risk, risk], y=[0, top], name=f"This patient, {fine_percent(risk)}", **line)
    if standing.interval is not None:
        figure.add_scatter(**band(standing.interval[:, index], np.zeros(2), np.full(2, top), colour, in_legend=True))
    return figure
