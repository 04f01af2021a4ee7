"""Numbers as people and laboratories write them: 1,5 and 1 234 and <0.5 and 14 mg/dL."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute

from dynsurv_core.intake.findings import Ambiguity
from dynsurv_core.intake.job import ROWS_A_TABLE, Job
from dynsurv_core.intake.text import distinct, glimpse, is_missing, spread
from dynsurv_core.reading import Decimal

LARGEST = 1e30
SAMPLE = 300
_SURE = {
    "point": r"[<>=+\- ]*(?:\d+\.(?:\d\d?|\d{4,})|(?:0?|\d{4,})\.\d+|\d{1,3}(?:,\d{3})+(?:\.\d+|,\d{3}))",
    "comma": r"[<>=+\- ]*(?:\d+,(?:\d\d?|\d{4,})|(?:0?|\d{4,}),\d+|\d{1,3}(?:\.\d{3})+(?:,\d+|\.\d{3}))",
}
_EITHER = r"[1-9]\d{0,2}[.,]\d{3}"
_DRESSED = (
    r"^(?P<bound>[<>≤≥]?)=? ?(?P<sign>[-+]?)(?P<digits>[.,]?\d[\d.,]*)(?P<power>[eE][-+]?\d{1,3})?"
    r" ?(?P<unit>\*+|%|°?[A-Za-zμ]{1,6}\d?(?:/[A-Za-zμ0-9.²]{1,8}){0,2})?$"
)
_NO_NUMBER = "none|nil|nd|nk|nr|nt|pending|blank"
_LABORATORY_FLAGS = ("h", "l", "hh", "ll", "*", "**")


@dataclass(frozen=True)
class Numbers:
    """All arrays have one entry a cell."""

    values: np.ndarray
    stray: np.ndarray
    """Text that is neither a number nor a word for "missing"."""
    bounded: np.ndarray
    """Such as <0.5, whose value is the bound."""
    worded: np.ndarray
    """A word for "missing"."""
    units: list[str] = field(default_factory=list)


def decimal_mark(table: pd.DataFrame) -> Decimal | None:
    """The mark that most of a table's telling cells use."""
    rows = table.iloc[:: max(len(table) // SAMPLE, 1)]
    text = [column for _, column in rows.items() if column.dtype == "str"]
    return _mark(pd.concat(text, ignore_index=True)) if text else None


def read_numbers(column: pd.Series, job: Job) -> Numbers:
    none = np.zeros(len(column), bool)
    shown = [job.decimals[table] for table in _tables(column)] if column.dtype == "str" else []
    expected = [job.asked.decimal] if job.asked.decimal else [each or job.remembered.decimal for each in shown]
    if (values := _quickly(column, "comma" in expected)) is not None:
        stray = np.abs(values) > LARGEST
        return Numbers(np.where(stray, np.nan, values) if stray.any() else values, stray, none, none)

    codes, text = distinct(column)
    missing = (is_missing(text) | text.str.lower().str.fullmatch(_NO_NUMBER)).to_numpy()
    mark = job.asked.decimal or _mark(glimpse(text))
    mark = mark or (next(filter(None, shown)) if len(set(shown) - {None}) == 1 else job.remembered.decimal)
    simple = text.str.fullmatch(r"-?[0-9]+(?:,[0-9]+)?" if mark == "comma" else r"-?[0-9]+(?:\.[0-9]+)?").to_numpy()
    values, bounded = np.full(len(text), np.nan), np.zeros(len(text), bool)
    values[simple] = _floats(text[simple].str.replace(",", "."))
    dressed = text[~simple & ~missing & text.str.contains("[0-9０-９]") & (text.str.len() < 40)]
    units: dict[str, str] = {}
    for position, cell in dressed.items():
        if parts := re.match(_DRESSED, _undressed(cell)):
            number = _digits(parts["digits"], mark, str(column.name))
            values[position] = float(f"{parts['sign']}{number}{parts['power'] or ''}") if number else np.nan
            bounded[position] = bool(parts["bound"])
            if parts["unit"]:
                units.setdefault(parts["unit"].lower(), parts["unit"])
    values[np.abs(values) > LARGEST] = np.nan
    if mark == "comma" and not np.isnan(values).all():
        job.learned["decimal"] = mark

    def cells(which: np.ndarray) -> np.ndarray:
        return spread(which, codes, False) if which.any() else none

    return Numbers(
        values=spread(values, codes),
        stray=cells(np.isnan(values) & ~missing),
        bounded=cells(bounded),
        worded=cells(missing & (text != "").to_numpy()),
        units=[unit for lower, unit in units.items() if len(units) == 1 or lower not in _LABORATORY_FLAGS],
    )


def missing_codes(values: np.ndarray, usual: list[float]) -> list[float]:
    """The likes of -999 and 9999, where they stand apart from the column's other values and from `usual` ones."""
    nines = [9, 99, 99.9, 99.99, 777, 888, 999, 999.9, 999.99, 7777, 8888, 9999, 9999.9, 77777, 88888, 99999]
    codes = [*range(-8, 0), -77, -88, 999999, 9999999, -999999, -9999999, *nines, *(-code for code in nines)]
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if not ((low < 0 and low in codes) or high in codes or high > 999):
        return []
    coded = pd.Series(values).isin(codes).to_numpy()
    if not coded.any():
        return []
    others = np.append(values[~coded & ~np.isnan(values)], usual)
    if not len(others):
        return [-999.0] if (values == -999).any() else []
    found = []
    low, high = others.min(), others.max()
    for code, count in sorted(pd.Series(values[coded]).value_counts().items(), key=lambda pair: abs(pair[0])):
        if -9 < code < 0:
            apart = low > 0 and high >= 5 - code and count >= 3
        elif code < 0:
            apart = code < 3 * low - 2 * max(high, 0) or (low >= 0 and (code <= -88 or count >= 3))
        elif code == 9:
            apart = high <= 2 and low >= 0 and set(np.unique(others)) in ({0, 1}, {1, 2})
        else:
            spike = code >= 999 and count >= 10 and count > 5 * (np.abs(others / code - 1) < 0.05).sum()
            apart = spike or (len(others) >= 5 and code >= (1.5 if count >= 3 else 3) * high)
        if apart:
            found.append(float(code))
        else:
            low, high = min(low, code), max(high, code)
    return found


def _tables(column: pd.Series) -> np.ndarray:
    ends = column.index[[0, -1]] // ROWS_A_TABLE
    return ends[:1] if ends[0] == ends[1] else pd.unique(column.index[column.notna()] // ROWS_A_TABLE)


def _quickly(column: pd.Series, commas: bool) -> np.ndarray | None:
    """Most columns hold nothing but plain numbers."""
    if column.dtype != "str":
        return column.to_numpy(float)
    if not (commas and column.str.contains(".", regex=False).any()):
        with suppress(pa.ArrowInvalid):
            _floats(glimpse(column))  # Failing on the whole column is slow.
            return _floats(column)
    return None


def _floats(text: pd.Series) -> np.ndarray:
    return pyarrow.compute.cast(pa.array(text), pa.float64()).to_numpy(zero_copy_only=False)


def _mark(text: pd.Series) -> Decimal | None:
    points, commas = (text.str.fullmatch(_SURE[mark]).sum() for mark in ("point", "comma"))
    return "comma" if commas > points else "point" if points else None


def _undressed(cell: str) -> str:
    cell = unicodedata.normalize("NFKC", cell).replace("−", "-").replace("–", "-")
    cell = re.sub(r"(?<=\d)[ '’](?=\d{3}(?!\d))", "", cell)
    return re.sub(r"^([\d.,]+)-$", r"-\1", cell)


def _digits(digits: str, mark: Decimal | None, column: str) -> str | None:
    """With a point for the decimal mark and nothing between thousands, or None if it is no number."""
    if re.fullmatch(r"\d+\.?", digits):
        return digits
    if not re.fullmatch(_EITHER, digits):
        mark = "point" if re.fullmatch(_SURE["point"], digits) else "comma"
        if not re.fullmatch(_SURE[mark], digits):
            return None
    elif mark is None:
        raise Ambiguity(
            f'In "{column.strip()}", is the comma of {digits} a decimal mark, or is the decimal mark a point?',
            "decimal",
            ("comma", "point"),
            "Say which with --decimal comma or --decimal point.",
        )
    return digits.replace(",", "") if mark == "point" else digits.replace(".", "").replace(",", ".")
