"""The files and flags of every command that reads a cohort."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from dynsurv_core.card import Card
    from dynsurv_core.cohort import Cohort
    from dynsurv_core.intake import Intake

Command = TypeVar("Command", bound=Callable[..., Any])

_PARAMETERS = (
    click.argument("files", metavar="FILE...", nargs=-1, required=True, type=Path),
    click.option("--id", metavar="COLUMN", help="The column that names the patient."),
    click.option("--time", metavar="COLUMN", help="The time or date of the visit."),
    click.option("--event-time", metavar="COLUMN", help="The time or date of the event, or of the last contact."),
    click.option("--event", metavar="COLUMN", help="The outcome; or several columns, one flag a cause."),
    click.option("--censored", metavar="VALUE,...", help='The outcomes that mean "no event".'),
    click.option("--time-unit", metavar="WORD", help="The unit of the times, such as days. Dates become years."),
    click.option("--origin", metavar="COLUMN", help="Count time from this date, such as birth or diagnosis."),
    click.option("--date-order", type=click.Choice(["day-first", "month-first"]), help="How to read 03/04/2020."),
    click.option("--decimal", type=click.Choice(["point", "comma"]), help="The decimal mark, as in 1.250 or 1,250."),
    click.option("--keep", metavar="COLUMN,...", help="Use these columns as they stand, whatever the audit finds."),
    click.option("--drop", metavar="COLUMN,...", help="Leave these columns out."),
)

accept_scale_option = click.option(
    "--accept-scale", is_flag=True, help="Go on although a covariate's scale differs from training."
)


def cohort_input(command: Command) -> Command:
    """The command receives `files`, and the flags as keywords to hand to `read_cohort`."""
    for parameter in reversed(_PARAMETERS):
        command = parameter(command)
    return command


def read_files(files: Sequence[Path], like: "Card | None" = None, **flags: Any) -> "Intake":
    from dynsurv_core.commas import words
    from dynsurv_core.intake import read
    from dynsurv_core.reading import Reading

    given = {name: value for name, value in flags.items() if value is not None}
    lists = {name: words(given[name]) for name in ("censored", "keep", "drop") if name in given}
    return read(*files, reading=Reading.model_validate(given | lists), like=like)


def read_cohort(files: Sequence[Path], like: "Card | None" = None, **flags: Any) -> "Cohort":
    """Print the findings that matter to standard error.

    Given `accept_scale`, true or false, all visits are judged against `like`. A command that uses only some of the
    visits leaves it out, and calls `check_drift` on those.
    """
    from dynsurv_core.cli.output import say
    from dynsurv_core.intake import Level
    from dynsurv_core.intake.drift import check_drift

    accept_scale = flags.pop("accept_scale", None)
    intake = read_files(files, like, **flags)
    drift = check_drift(intake.cohort, like, accept_scale) if like and accept_scale is not None else []
    for finding in (*intake.findings, *drift):
        if finding.level < Level.NOTE:
            say(str(finding), err=True)
    return intake.cohort
