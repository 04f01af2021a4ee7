"""One patient's risks above their covariates and the model's attention, all on one time axis."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from dynsurv_core.description import Covariate, Description
from dynsurv_core.explanation.trajectory import Trajectory
from dynsurv_core.explanation.wording import capital, value_words
from dynsurv_core.figures.theme import ATTENTION, FAINT, MARGIN, NEUTRAL, inert, new_figure, translucent

Trace = dict[str, Any]

RISK_HEIGHT, PANEL_HEIGHT, GAP = 230, 58, 34
MOST_FAINT_CURVES = 32


def trajectory_figure(
    trajectory: Trajectory,
    words: Description,
    colours: dict[str, str],
    covariates: Sequence[str] = (),
    fixed_horizon: bool = False,
) -> go.Figure:
    """Each cause's risk starting afresh at every visit or, with `fixed_horizon`, its value at the horizon."""
    times, within = trajectory.times, words.duration(trajectory.horizon)
    title = f"Risk within {within} of each visit" if fixed_horizon else "Risk as it builds up from each visit"
    risks = _at_horizon(trajectory, words, colours) if fixed_horizon else _afresh(trajectory, words, colours)
    top = max(0.05, 1.12 * max(np.nanmax(trace["y"]) for trace in risks))
    axis = {"tickformat": ".0%", "range": [-0.03 * top, min(top, 1.04)]}
    panels = [(title, [*risks, *_outcome(trajectory, words, colours, fixed_horizon)], axis)]
    panels += [_covariate_panel(trajectory, words.covariate(name)) for name in covariates]
    last = max(times[-1] + (not fixed_horizon) * trajectory.spans[-1], (trajectory.outcome or times[-1:])[0])
    width = last - times[0] or trajectory.horizon
    if trajectory.attention is not None:
        panels.append(_attention_panel(times[:-1], trajectory.attention, width, trajectory.attention_counts))

    height = RISK_HEIGHT + (len(panels) - 1) * (PANEL_HEIGHT + GAP)
    layout: dict[str, Any] = {"annotations": [], "shapes": []}
    traces, upper = [], 1.0
    for number, (title, own, axis) in enumerate(panels, 1):
        lower = max(0.0, upper - (PANEL_HEIGHT if number > 1 else RISK_HEIGHT) / height)
        suffix = str(number) if number > 1 else ""
        layout[f"yaxis{suffix}"] = {"domain": [lower, upper], "zeroline": False, "fixedrange": True, **axis}
        traces += [trace | {"yaxis": f"y{suffix}"} for trace in own]
        place = {"xref": "paper", "yref": "paper", "x": 0, "y": upper, "xanchor": "left", "yanchor": "bottom"}
        layout["annotations"].append({"text": f"<b>{inert(title)}</b>", "showarrow": False, **place})
        layout["shapes"].append(_vertical_lines(times, lower, upper))
        upper = lower - GAP / height
    layout["xaxis"] = {
        "title": {"text": inert(f"{words.clock} ({words.time_unit})")},
        "anchor": f"y{suffix}",
        "range": [times[0] - 0.02 * width, times[0] + 1.03 * width],
        "showgrid": False,
        "zeroline": False,
    }
    legend = {"orientation": "h", "x": 0, "y": 1 + 26 / height, "yanchor": "bottom", "itemclick": False}
    figure = new_figure(height + 120, legend=legend, margin=MARGIN | {"l": 50, "t": 67}, **layout)
    return figure.add_traces(traces)


def band(x: np.ndarray, low: np.ndarray, high: np.ndarray, colour: str, in_legend: bool = False) -> Trace:
    """The shading of an interval. A blank in `x` ends one patch and starts another."""
    pieces = np.split(np.arange(len(x)), np.flatnonzero(np.isnan(x)))
    pieces = [piece[~np.isnan(x[piece])] for piece in pieces]
    return {
        "x": np.concatenate([(*x[piece], *x[piece[::-1]], np.nan) for piece in pieces]),
        "y": np.concatenate([(*high[piece], *low[piece[::-1]], np.nan) for piece in pieces]),
        "name": "90% interval",
        "mode": "none",
        "fill": "toself",
        "fillcolor": translucent(colour, 0.16),
        "showlegend": in_legend,
        "legendrank": 1001,
        "hoverinfo": "skip",
    }


def interval_hover(low: np.ndarray, high: np.ndarray) -> list[str]:
    return [f" ({start:.1%} to {end:.1%})" for start, end in zip(low, high, strict=True)]


def _with_interval(trace: Trace, ends: Sequence[np.ndarray], in_legend: bool) -> list[Trace]:
    """A line of risks, whose hover label has a place for `text`. `ends` is empty for a method with no interval."""
    if not ends:
        return [trace | {"hovertemplate": trace["hovertemplate"].replace("%{text}", "")}]
    shading = band(trace["x"], ends[0], ends[1], trace["line"]["color"], in_legend)
    return [shading, trace | {"text": interval_hover(ends[0], ends[1])}]


def _afresh(trajectory: Trajectory, words: Description, colours: dict[str, str]) -> list[Trace]:
    """Solid while a prediction stood; faint from there to its horizon, or to the event."""
    traces, lines, end = [], [], trajectory.times[-1] + trajectory.spans[-1]
    for index, cause in enumerate(trajectory.causes):
        name, curves = _name(cause, words), trajectory.curves[:, index]
        if trajectory.risks.size <= MOST_FAINT_CURVES:
            faint = _lines(trajectory, curves, np.minimum(trajectory.horizon, end - trajectory.times))
            line = {"color": translucent(colours[cause], 0.25), "width": 1}
            traces.append({**faint, "line": line, "showlegend": False, "hoverinfo": "skip"})
        solid = _lines(trajectory, curves, trajectory.spans) | {
            "name": name,
            "legendrank": index + 1,
            "line": {"color": colours[cause], "width": 2.6},
            "hovertemplate": f"%{{y:.1%}}%{{text}} within %{{customdata:.3g}} {inert(words.time_unit)} of the visit",
        }
        bands = () if trajectory.bands is None else trajectory.bands[:, :, index]
        ends = [_lines(trajectory, each, trajectory.spans)["y"] for each in bands]
        *shading, solid = _with_interval(solid, ends, index == 0)
        traces += shading
        lines.append(solid)
    return [*traces, *reversed(lines)]  # The first cause is on top. Plotly's zorder would slow the drawing by a fifth.


def _lines(trajectory: Trajectory, curves: np.ndarray, spans: np.ndarray) -> Trace:
    """A line from each visit for its span, with breaks between."""
    x, y, since = [], [], []
    for time, curve, span in zip(trajectory.times, curves, spans, strict=True):
        elapsed = np.append(trajectory.elapsed[trajectory.elapsed < span], [span, np.nan])
        x.append(time + elapsed)
        y.append(np.interp(elapsed, trajectory.elapsed, curve))
        since.append(elapsed)
    return {"x": np.concatenate(x), "y": np.concatenate(y), "customdata": np.concatenate(since), "mode": "lines"}


def _at_horizon(trajectory: Trajectory, words: Description, colours: dict[str, str]) -> list[Trace]:
    traces = []
    for index, cause in enumerate(trajectory.causes):
        line = {
            "x": trajectory.times,
            "y": trajectory.risks[:, index],
            "name": _name(cause, words),
            "mode": "lines+markers",
            "line": {"color": colours[cause], "width": 2.6},
            "marker": {"size": 8},
            "hovertemplate": "%{y:.1%}%{text}",
        }
        ends = [] if trajectory.intervals is None else list(trajectory.intervals[:, :, index])
        if ends and len(trajectory.times) == 1:  # One visit has no width to shade.
            line["error_y"] = {"array": ends[1] - line["y"], "arrayminus": line["y"] - ends[0], "thickness": 1}
        traces += _with_interval(line, ends, index == 0)
    return traces


def _outcome(trajectory: Trajectory, words: Description, colours: dict[str, str], fixed_horizon: bool) -> list[Trace]:
    """The legend's key to the grey lines; and a star at the event, or a dotted line at censoring."""
    key = {"x": [None], "y": [None], "mode": "lines", "line": {"color": FAINT, "width": 1.5}, "name": "Visit"}
    if trajectory.outcome is None:
        return [key]
    time, cause = trajectory.outcome
    if not trajectory.had_event:
        line = {"color": NEUTRAL, "dash": "dot", "width": 2}
        name = "Last known free of any event"
        return [key, {"x": [time, time], "y": [0, 1], "mode": "lines", "line": line, "name": name, "hoverinfo": "name"}]
    level = 0.0
    if cause in trajectory.causes:
        curve = trajectory.curves[-1, trajectory.causes.index(cause)]
        level = np.interp(trajectory.horizon if fixed_horizon else trajectory.spans[-1], trajectory.elapsed, curve)
    marker = {"symbol": "star", "size": 19, "color": colours.get(cause, NEUTRAL)}
    name = f"Event: {inert(words.cause_label(cause))}"
    star = {"x": [time], "y": [level], "mode": "markers", "marker": marker, "name": name, "hoverinfo": "name+x"}
    return [key, star | {"cliponaxis": False}]


def _covariate_panel(trajectory: Trajectory, covariate: Covariate) -> tuple[str, list[Trace], dict[str, Any]]:
    values = trajectory.patient.visits[covariate.name].dropna()
    if values.empty:
        return f"{covariate.title}: not measured", [{"x": [None], "y": [None], "showlegend": False}], {"visible": False}
    text = [inert(value_words(covariate, value), 24) for value in values]
    trace = {
        "x": trajectory.times[values.index],
        "y": text if covariate.kind == "categorical" else values.to_numpy(),
        "text": text,
        "mode": "lines+markers",
        "line": {"color": NEUTRAL, "shape": "linear" if covariate.kind == "numeric" else "hv"},
        "showlegend": False,
        "cliponaxis": False,
        "hovertemplate": f"%{{text}} {inert(covariate.unit)}<extra></extra>",
    }
    axes: dict[str, dict[str, Any]] = {
        "numeric": {"nticks": 4},
        "binary": {"tickvals": [0, 1], "ticktext": ["no", "yes"], "autorangeoptions": {"include": [-0.2, 1.2]}},
        "categorical": {"type": "category"},
    }
    return covariate.title, [trace], axes[covariate.kind]


def _attention_panel(
    times: np.ndarray, weights: np.ndarray, width: float, counts: bool
) -> tuple[str, list[Trace], dict[str, Any]]:
    title = "The model's attention to each earlier visit" + ("" if counts else ": no bearing on this model's risks")
    colour = ATTENTION if counts else FAINT
    bars = {"type": "bar", "x": times, "y": weights, "width": width / 100, "marker": {"color": colour}}
    bars |= {"showlegend": False, "hovertemplate": "%{y:.0%}<extra></extra>"}
    return title, [bars], {"tickformat": ".0%", "nticks": 3}


def _vertical_lines(times: np.ndarray, lower: float, upper: float) -> dict[str, Any]:
    """One path, since a shape for each of a thousand visits would be slow."""
    path = "".join(f"M{time:f},{lower:f}L{time:f},{upper:f}" for time in times)
    line = {"color": FAINT, "width": 1}
    return {"type": "path", "path": path, "xref": "x", "yref": "paper", "line": line, "layer": "below"}


def _name(cause: str, words: Description) -> str:
    return inert(capital(words.cause_label(cause)))
