"""Excel workbooks, and the files of Stata, SAS and SPSS."""

import io
import re
import zipfile
from collections.abc import Iterator

import pandas as pd

from dynsurv_core.errors import InputError
from dynsurv_core.intake import limits
from dynsurv_core.intake.headings import HEAD_ROWS, find_headings, read_units, with_headings
from dynsurv_core.intake.job import Job
from dynsurv_core.intake.limits import Allowance
from dynsurv_core.intake.text import is_missing

STATISTICAL = {".dta": "dta", ".sav": "sav", ".zsav": "sav", ".sas7bdat": "sas7bdat", ".xpt": "xport"}
_CELL = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{1,7})(\d{1,10})["']""")


def read_workbook(name: str, content: bytes, job: Job, allowance: Allowance) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each visible sheet that holds anything."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        for title in sheets:
            sheet = book.get_sheet_by_name(title, load_merged_cells=False)
            place = f"{name}, sheet {title}" if len(sheets) > 1 else name
            allowance.spend_cells(place, sheet.height, sheet.width)
            rows = [[_text(cell) for cell in row] for row in sheet.to_python()]
            if not any(cell.strip() for row in rows[:HEAD_ROWS] for cell in row):
                continue
            top = find_headings(rows)
            data = top + 1 + read_units(rows[top], rows[top + 1 :], job)
            cells = pd.DataFrame(rows[data:], columns=range(len(rows[top])), dtype=str)
            cells.index += data + 1 + (sheet.start or (0, 0))[0]
            yield place, with_headings(cells.mask(cells == ""), rows[top], place, job)
    except CalamineError as error:
        raise damaged(name) from error


def check_extent(name: str, archive: zipfile.ZipFile) -> None:
    """A sheet is read as a full rectangle, so one stray cell far away could take all the memory there is."""
    for member in archive.infolist():
        rows = columns = 0
        with archive.open(member) as part:
            tail = b""
            while block := part.read(2**22):
                if cells := _CELL.findall(tail + block):
                    letters, numbers = map(set, zip(*cells, strict=True))
                    rows, columns = max(rows, *map(int, numbers)), max(columns, *map(_column_number, letters))
                tail = block[-40:]
                if rows * columns > limits.MOST_WORKBOOK_CELLS:
                    raise InputError(
                        f"{name} has a sheet that spans {rows:,} rows and {columns:,} columns, past the limit of "
                        f"{limits.MOST_WORKBOOK_CELLS:,} cells for a workbook. Delete stray cells, or save it as CSV."
                    )


def read_statistical(name: str, kind: str, content: bytes, job: Job, allowance: Allowance) -> pd.DataFrame:
    """Coded values come as their labels, and values declared missing as blanks."""
    import pyreadstat

    read = getattr(pyreadstat, f"read_{kind}")
    try:
        _, about = read(io.BytesIO(content), metadataonly=True)
        # Some of these files do not state their length, so reading stops one row past the limit.
        most_rows = about.number_rows or min(limits.MOST_CELLS // max(about.number_columns, 1) + 1, len(content))
        allowance.spend_cells(name, about.number_rows or 0, about.number_columns)
        width = sum(about.variable_storage_width.values())
        allowance.spend_bytes(name, max((about.number_rows or 0) * width - len(content), 0))
        frame, about = read(io.BytesIO(content), row_limit=most_rows)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as error:
        raise damaged(name) from error
    limits.check_shape(name, *frame.shape)
    job.labels |= {column: label for column, label in about.column_names_to_labels.items() if label}
    for column, labels in about.variable_value_labels.items():
        frame[column] = _labelled(frame[column], labels, job)
    return read_frame(name, frame, job)


def _labelled(column: pd.Series, labels: dict[float | str, str], job: Job) -> pd.Series:
    """A scale may label only its ends, such as 0 "none" and 10 "worst", and those are numbers like the rest."""
    name, text = str(column.name), column.map(labels)
    plain = column[text.isna()].dropna()
    if job.like and name in job.needed:
        trained = job.like.training.covariates[name].percentiles
        plain = pd.Series([trained[0], trained[100]]) if trained else plain[:0]
    elif plain.nunique() < 3:
        plain = plain[:0]
    if len(plain) and pd.api.types.is_numeric_dtype(column):
        margin = (plain.max() - plain.min()) / 2
        floor = plain.min() - margin if plain.min() < 0 else 0
        text = text.mask(column.between(floor, plain.max() + margin) & ~is_missing(text.astype(str)))
    return text.astype(object).fillna(column)


def read_frame(name: str, frame: pd.DataFrame, job: Job) -> pd.DataFrame:
    """Numbers stay numbers, and all else becomes text."""
    if any(level is not None and level not in frame for level in frame.index.names):
        frame = frame.reset_index()
    columns = [_cells(column.reset_index(drop=True)) for _, column in frame.items()]
    cells = pd.DataFrame(dict(enumerate(columns)), copy=False)
    return with_headings(cells.set_axis(cells.index + 1), list(frame.columns), name, job)


def damaged(name: str) -> InputError:
    return InputError(
        f"{name} is damaged, protected by a password, or not what its name says. Save it again, as CSV or .xlsx."
    )


def _cells(column: pd.Series) -> pd.Series:
    if pd.api.types.is_float_dtype(column) or pd.api.types.is_bool_dtype(column):
        return column.astype(float)
    if column.dtype == object or column.dtype == "category":
        column = column.astype(object).map(_text, na_action="ignore")
    text = column.astype(str)
    return text.mask(text == "")


def _text(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    text = str(cell).removesuffix(".0")
    # A stored number is beyond doubt, so it must not look like 1.234, which some read as a thousand and more.
    return text + "0" if text[-4:-3] == "." and "e" not in text else text


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters.upper())))
