"""From a grid of cells to a table: find the headings among titles, notes and empty rows."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from dynsurv_core.errors import InputError
from dynsurv_core.intake.findings import counted
from dynsurv_core.intake.job import Job
from dynsurv_core.intake.text import MISSING, plain, trimmed

HEAD_ROWS = 200
LONGEST_HEADING = 500
REDCAP_COMPLETE = "Complete?"
"""An export with labels has a column of this name for each form."""
Rows = Sequence[Sequence[str]]


def find_headings(rows: Rows) -> int:
    """The fullest row before the data begins. Data begins with the first wide row that holds numbers."""
    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows[:HEAD_ROWS]]
    widest = max(map(len, filled))
    wide = [number for number, cells in enumerate(filled) if len(cells) > widest / 2]
    data = next((number for number in wide if 4 * sum(map(_is_figure, filled[number])) >= len(filled[number])), None)
    above = [number for number in wide if data is None or number < data][:5]
    return max(above, key=lambda number: len(set(filled[number])) + (number == above[0]) / 2, default=wide[0])


def read_units(headings: Sequence[str], rows: Rows, job: Job) -> bool:
    """Whether the first of the rows under the headings is no data but units, or headings in other words."""
    if len(rows) < 2 or any(map(_is_figure, rows[0])):
        return False
    over_numbers = {
        heading.strip(): cell.strip().strip("()[]")
        for heading, cell, *below in zip(headings, *(row for row in rows[:6] if len(row) >= len(rows[0])), strict=False)
        if cell.strip().lower() not in MISSING and any(map(_is_figure, below))
    }
    if len(over_numbers) < 2:
        return False
    job.units |= {heading: unit for heading, unit in over_numbers.items() if len(unit) < 12 and unit != heading}
    job.note("The row under the headings holds words over columns of numbers, and was read as their units.")
    return True


def with_headings(cells: pd.DataFrame, headings: Sequence[object], name: str, job: Job) -> pd.DataFrame:
    """Name the columns, and take out empty rows and the columns without a name of their own."""
    titles = trimmed(pd.Series([str(heading) for heading in headings], dtype=str))
    if titles.str.len().max() > LONGEST_HEADING:
        raise InputError(f"{name} has a heading of over {LONGEST_HEADING} characters. Is it a table? Shorten it.")
    columns: dict[str, pd.Series] = {}
    filled = np.zeros(len(cells), bool)
    for position, (title, (_, column)) in enumerate(zip(titles, cells.items(), strict=True)):
        if not title or re.fullmatch(r"Unnamed: \d+", title):
            if values := int(plain(column).count()):
                report = job.caution if position else job.note
                report(f"Column {position + 1} of {name} has no heading, and was left out ({counted(values, 'cell')}).")
        elif title not in columns:
            columns[title] = column
            filled |= column.notna().to_numpy()
        elif column.equals(columns[title]) or title == REDCAP_COMPLETE:
            job.note(f'{name} has the column "{title}" twice; one copy was left out.')
        else:
            raise InputError(f'{name} has two different columns headed "{title}". Rename or remove one.')
    table = pd.DataFrame(columns, index=cells.index, copy=False)
    return table if filled.all() else table[filled]


def _is_figure(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+<>]?[.,]?\d[\d.,/:\- TZe+]*|\d\d?[- ]?[A-Za-z]{3}[- ]?\d+", cell.strip()))
