"""The labelled rows of a figure with one bar, or one line of dots, for each covariate."""

from typing import Any

from dynsurv_core.figures.theme import inert


def row_axis(labels: list[str]) -> dict[str, Any]:
    """Rows from the top down, at y = 0, 1, 2."""
    ticks = {"tickvals": list(range(len(labels))), "ticktext": labels}
    return ticks | {"range": [len(labels) - 0.4, -0.6], "showgrid": False, "zeroline": False, "automargin": True}


def row_label(name: str, detail: str) -> str:
    return f"<b>{inert(_short(name, 42))}</b>  {inert(_short(detail))}"


def _short(text: str, most: int = 30) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
