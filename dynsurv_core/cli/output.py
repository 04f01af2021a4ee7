"""What commands print. Results go to standard output; notes and progress go to standard error."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click
import pandas as pd
import rich.console
import rich.progress

from dynsurv_core.errors import InputError
from dynsurv_core.export import to_csv
from dynsurv_core.files import write_whole
from dynsurv_core.progress import Progress, Step

MOST_ROWS = 60


def say(text: str, err: bool = False) -> None:
    """Control characters in users' text would otherwise steer the terminal."""
    try:
        click.echo(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text), err=err)
    except BrokenPipeError:
        raise  # As after `| head`. Click ends quietly.
    except OSError as error:
        raise InputError(f"The output could not be written: {error.strerror}.") from error


def show(table: pd.DataFrame, out: Path | None) -> None:
    """Write the table to `out`, or else print it."""
    if out:
        refuse_to_replace_an_input(out)
        write_whole(out, to_csv(table).encode())
        say(f"Wrote {len(table):,} rows to {out}.", err=True)
        return
    say(table.head(MOST_ROWS).to_string(index=False, na_rep="", float_format=lambda number: f"{number:.4g}"))
    if len(table) > MOST_ROWS:
        say(f"... and {len(table) - MOST_ROWS:,} more rows. --out writes them all.")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal; elsewhere, a line as each stage begins."""
    console = rich.console.Console(stderr=True)
    columns = (rich.progress.TextColumn("{task.description}", markup=False), rich.progress.BarColumn())
    stages: set[str] = set()
    with rich.progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=1)

        def report(step: Step) -> None:
            bar.update(task, completed=step.fraction, description=step.stage)
            if not console.is_terminal and step.stage not in stages:
                stages.add(step.stage)
                say(f"{step.fraction:4.0%} {step.stage}", err=True)

        yield report


def refuse_to_replace_an_input(out: Path) -> None:
    given = click.get_current_context().params
    inputs = (*given.get("files", ()), given.get("model_path"))
    for path in filter(None, inputs):
        with suppress(OSError):  # Reading or writing will name whatever is wrong with either path.
            if out.samefile(path):
                raise InputError(f"{out} is one of this command's inputs, and would be lost. Write to another file.")
