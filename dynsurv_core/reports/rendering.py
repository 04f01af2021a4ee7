"""From a template to a page, in which users' text stays text."""

from datetime import date
from importlib.metadata import version
from typing import Any
from unicodedata import east_asian_width

from jinja2 import Environment, PackageLoader, StrictUndefined

from dynsurv_core.card import Card
from dynsurv_core.cohort import Cohort
from dynsurv_core.explanation.wording import capital, interval_words, listed, percent, validation_sentence


def width(text: str) -> float:
    """Roughly, in average lower-case letters."""
    wide = sum(each in "MWmw@" or east_asian_width(each) in "WF" for each in text)
    return len(text) + 0.7 * wide + 0.4 * sum(map(str.isupper, text)) + 0.25 * sum(map(str.isdigit, text))


def shortened(text: str, most: int) -> str:
    """To about that `width`. The middle gives way, since long labels often differ only at the end."""
    if width(text) <= most:
        return text
    cuts = (f"{text[: 2 * third]}…{text[-third:]}" for third in range(min(most, len(text)) // 3, 0, -1))
    return next((cut for cut in cuts if width(cut) <= most), "…")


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
    "validation_sentence": validation_sentence,
}


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(today=date.today(), version=version("dynsurv"), **values)


def simulated(source: Cohort | Card) -> bool:
    """Intake puts the word in the name of any cohort that `simulate` made."""
    return "simulated" in source.description.name.lower()
