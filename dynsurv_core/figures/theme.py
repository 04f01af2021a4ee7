"""The look that every figure shares.

Each colour stands out at least 3 to 1 from both a white and a near-black page, and no figure sets a colour for its
text or background. So one figure serves the light theme, the dark theme and paper.
"""

import html
import textwrap
from collections.abc import Iterable
from itertools import cycle
from typing import Any

import plotly.graph_objects as go

CAUSE_COLOURS = ("#D55E00", "#1F83C6", "#009E73", "#C771A1", "#B58900", "#A0694B")
"""After Okabe and Ito's palette for colour-blind readers."""
ATTENTION = "#8464D6"
NEUTRAL = "#78828F"
"""For whatever is not a cause."""
FAINT = "rgba(128, 135, 145, 0.35)"
"""For reference lines."""
MARGIN = {"l": 78, "r": 20, "t": 42, "b": 64}
"""Room for the usual ticks and axis titles. Plotly widens a margin that is too small, but then draws all over again."""


def cause_colours(causes: Iterable[str]) -> dict[str, str]:
    """By position. Pages pass `workspace.causes`, so that a cause has one colour on all of them."""
    return dict(zip(causes, cycle(CAUSE_COLOURS)))


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red}, {green}, {blue}, {opacity})"


def inert(text: str, width: int | None = None) -> str:
    """Users' text for any title, name, tick or hover label, wrapped at `width` characters if that is given.

    Plotly would otherwise act on tags, on `%{...}` and on `$...$`.
    """
    lines = textwrap.wrap(text, width, max_lines=3, placeholder="…") if width else [text]
    return "<br>".join(html.escape(line, quote=False).replace("%{", "%&#123;").replace("$", "&#36;") for line in lines)


def new_figure(height: int, **layout: Any) -> go.Figure:
    """An empty figure with its legend above. `layout` adds to that, or overrides it."""
    shared = {
        "height": height,
        "margin": MARGIN,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "font": {"size": 13}},
        "hoverlabel": {"namelength": -1},
        "font": {"size": 13},
    }
    return go.Figure(layout=shared | layout)
