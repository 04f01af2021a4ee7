"""The options and the output that `evaluate` and `compare` share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dynsurv_core.cli.options import out_option
from dynsurv_core.commas import numbers, words

if TYPE_CHECKING:
    from dynsurv_core.evaluation.evaluation import Evaluation
    from dynsurv_core.validation import Validation


def _parsed(parse: Callable[[Any], Any], default: Any = None) -> Callable[..., Any]:
    return lambda _context, _option, given: default if given is None else parse(given)


_OPTIONS = (
    click.option(
        "--at", "landmarks", metavar="T,...", callback=_parsed(numbers), help="Landmarks; else chosen from the data."
    ),
    click.option("--horizons", metavar="H,...", callback=_parsed(numbers), help="Horizons; else chosen from the data."),
    click.option(
        "--since",
        type=click.DateTime(["%Y-%m-%d"]),
        callback=_parsed(lambda moment: moment.date()),
        help="Score only the patients first seen on or after this date.",
    ),
    click.option("--by", metavar="COLUMN", help="Score each subgroup by this column, such as sex, age or centre."),
    click.option(
        "--score",
        "clinical_scores",
        metavar="COLUMN,...",
        callback=_parsed(words, ()),
        help="Rank patients by these existing clinical scores too.",
    ),
    out_option,
)


def scoring_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def say_verdict(validation: "Validation") -> None:
    from dynsurv_core.cli.output import say

    say("\n".join((f"{validation.headline}.", *(f"  {detail}" for detail in validation.details))))


def show_evaluation(evaluation: "Evaluation", by: str | None, out: Path | None) -> None:
    """The verdict; then every figure into `out`, or else the main ones on the terminal."""
    import pandas as pd

    from dynsurv_core.cli.output import say, show
    from dynsurv_core.evaluation.metrics import METRICS
    from dynsurv_core.evaluation.tables import by_cell, summary

    whole, groups = evaluation.table(), evaluation.by(by) if by else None
    say_verdict(evaluation.validation)
    if out:
        show(whole if groups is None else pd.concat([whole.assign(group="(everyone)"), groups]), out)
        return
    tables = {"Over all causes, landmarks and horizons": summary(whole)}
    if groups is None:
        tables[METRICS["c_index"].label] = by_cell(whole, "c_index", evaluation.forecasts.cohort.description)
    else:
        tables[f"By {by}"] = summary(groups)
    for title, table in tables.items():
        say(f"\n{title}, with 95% intervals:")
        show(table, None)
    say("\n--out writes every metric for every cell.", err=True)
