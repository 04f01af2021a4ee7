"""Text with commas, semicolons, tabs or bars between the cells."""

import csv
import io
from collections import Counter
from itertools import islice

import charset_normalizer
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from dynsurv_core.errors import InputError
from dynsurv_core.intake.findings import counted
from dynsurv_core.intake.headings import HEAD_ROWS, find_headings, read_units, with_headings
from dynsurv_core.intake.job import Job
from dynsurv_core.intake.limits import Allowance

SEPARATORS = {"\t": 1, ";": 1, "|": 1, ",": 0.6, " ": 0.001}
"""With how much each counts: commas also occur inside numbers, and spaces inside anything."""
ENCODINGS = ["utf_16", "utf_8", "cp1252"]
"""Any bytes pass for cp1252, so it comes last."""
HEAD_BYTES = 2**20


def read_delimited(name: str, content: bytes, job: Job, allowance: Allowance) -> pd.DataFrame:
    """Every cell as text, indexed by its row in the file."""
    encoding = _encoding(name, content)
    head = content[:HEAD_BYTES].decode(encoding, errors="ignore").removeprefix("\ufeff")
    try:
        separator = max(SEPARATORS, key=lambda each: SEPARATORS[each] * _usual_width(_rows(head, each)[0])[1])
        rows, line_ends = _rows(head, separator)
        if not any(cell.strip() for row in rows for cell in row):
            return pd.DataFrame()
        top = find_headings(rows)
        headings = rows[top]
        top += read_units(headings, rows[top + 1 :], job)
        named = max(position for position, heading in enumerate(headings) if heading.strip()) + 1
        width = max(named, _usual_width(rows[top + 1 :])[0])
        lines = content.count(b"\n" if "\n" in head or "\r" not in head else b"\r") + (content[-1] not in b"\r\n\0")
        allowance.spend_cells(name, lines, width)
        if lines <= line_ends[top]:
            return pd.DataFrame()
        cells, uneven = _parse(content, encoding, separator, width, line_ends[top])
        if len(cells) + len(uneven) + line_ends[top] < lines:
            _refuse_open_quote(name, cells, uneven, separator)
        cells = _with_uneven(name, cells, uneven, separator, named, None if content[-1] in b"\r\n\0" else lines, job)
    except (csv.Error, pa.ArrowException, UnicodeError) as error:
        raise InputError(
            f"{name} could not be read as a table. Look for a quotation mark that is never closed, "
            "or save it again as CSV (UTF-8) or as an Excel workbook."
        ) from error
    if (beyond := cells.iloc[:, len(headings) :].notna().any(axis=1)).any():
        raise _too_long(name, beyond.idxmax(), width, len(headings))
    return with_headings(cells, [*headings, *[""] * width][:width], name, job)


def _encoding(name: str, content: bytes) -> str:
    matches = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=10)
    match = min(matches, key=lambda each: ENCODINGS.index(each.encoding), default=None)
    if match is None or (match.encoding != "utf_16" and b"\0\0" in content[:1000]):
        raise InputError(f"{name} is not a kind of table that can be read. Save it as CSV (UTF-8) or as a workbook.")
    return match.encoding


def _rows(head: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each ends."""
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator)
    try:
        rows = [(row, reader.line_num) for row in islice(reader, HEAD_ROWS)]
    except csv.Error:
        if separator == ",":
            raise
        rows = []
    return [row for row, _ in rows], [line for _, line in rows]


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The commonest number of cells above one, and how many separators such rows hold."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width = max(widths, key=lambda each: (widths[each], each), default=1)
    return width, widths[width] * (width - 1)


def _parse(content: bytes, encoding: str, separator: str, width: int, skip: int) -> tuple[pd.DataFrame, dict[int, str]]:
    """The rows of the usual width, and the text of the others by row number."""
    uneven: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven[row.number] = row.text
        return "skip"

    names = [str(position) for position in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(content),
        pyarrow.csv.ReadOptions(
            column_names=names, skip_rows=skip, use_threads=False, block_size=2 * HEAD_BYTES, encoding=encoding
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.large_string()), null_values=[""], strings_can_be_null=True
        ),
    )
    numbers = np.arange(len(table) + len(uneven)) + skip + 1
    return table.to_pandas().set_axis(numbers[~np.isin(numbers, list(uneven))]), uneven


def _refuse_open_quote(name: str, cells: pd.DataFrame, uneven: dict[int, str], separator: str) -> None:
    """A cell may span lines, but not lines that look like rows."""
    rows_inside = f"[\r\n](?:[^\r\n{separator}]*[{separator}]){{{min(cells.shape[1] - 1, 50)}}}"
    for column in (pd.Series(uneven, dtype=str), *(cells[each] for each in cells)):
        if (swallowed := column.str.contains(rows_inside)).any():
            raise InputError(
                f"Row {swallowed.idxmax()} of {name} opens a quotation mark that swallows the rows after it. "
                "Close or remove it."
            )


def _with_uneven(
    name: str, cells: pd.DataFrame, uneven: dict[int, str], separator: str, named: int, unended: int | None, job: Job
) -> pd.DataFrame:
    """Spreadsheets may leave off a row's last, empty cells. A cell too many has shifted others, so it is refused."""
    width = cells.shape[1]
    rows = dict(zip(uneven, csv.reader(uneven.values(), delimiter=separator), strict=False))
    rows = {number: row for number, row in rows.items() if "".join(row).strip(" \t\x1a")}
    for number, row in rows.items():
        if len(row) > width:
            raise _too_long(name, number, len(row), named)
        if number == unended and 1 < len(row) < named and len(rows) == 1:
            raise InputError(f"{name} stops in the middle of row {number}, as if it was cut short. Export it again.")
    if short := [number for number, row in rows.items() if 1 < len(row) < named]:
        job.caution(
            f"{counted(len(short), 'row')} of {name} had fewer cells than there are headings, such as row {short[0]}. "
            "The last columns were read as empty there; check that no cell is missing from the middle."
        )
    if not rows:
        return cells
    padded = [[cell or None for cell in row] + [None] * (width - len(row)) for row in rows.values()]
    return pd.concat([cells, pd.DataFrame(padded, list(rows), cells.columns, dtype=str)]).sort_index()


def _too_long(name: str, row: int, cells: int, headings: int) -> InputError:
    return InputError(
        f"Row {row} of {name} has {cells} cells under {headings} headings. "
        "Put quotation marks round a cell that holds the separator, or add the missing heading."
    )
