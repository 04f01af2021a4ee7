"""From a template to a page, in which users' text stays text."""

from datetime import date
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from dynsurv_core.card import Card
from dynsurv_core.cohort import Cohort
from dynsurv_core.explanation.wording import capital, interval_words, listed, percent


def shortened(text: str, most: int) -> str:
    """The middle gives way, since long labels often differ only at the end."""
    return text if len(text) <= most else f"{text[: 2 * most // 3]}…{text[2 * most // 3 - most + 1 :]}"


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "capital": capital,
    "interval": interval_words,
    "listed": lambda items: listed(list(items)),
    "percent": percent,
    "shortened": shortened,
    "thousands": "{:,}".format,
}


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(today=date.today(), version=version("dynsurv"), **values)


def simulated(source: Cohort | Card) -> bool:
    """By the cohort's name, or by the ids that `simulate` gives, which outlast a change of file name."""
    by_ids = isinstance(source, Cohort) and source.ids.str.startswith("SIM-").all()
    return bool(by_ids or "simulated" in source.description.name.lower())
