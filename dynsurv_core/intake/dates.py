"""Dates in their many spellings, as days since 1970."""

import re
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute

from dynsurv_core.errors import InputError
from dynsurv_core.intake.findings import Ambiguity
from dynsurv_core.intake.job import Job
from dynsurv_core.intake.names import BIRTH, key, means, unit_of_time
from dynsurv_core.intake.text import distinct, glimpse, is_missing, spread

_MONTHS = (
    "jan|ene|gen|jän",
    "feb|fév|fev",
    "mar|mär|mrz|mrt",
    "apr|avr|abr",
    "may|mai|mei|mag",
    "jun|juin|giu",
    "jul|juil|lug",
    "aug|aoû|ago",
    "sep|set",
    "oct|okt|ott|out",
    "nov",
    "dec|dez|déc|dic",
)
_PART = r"[0-9]{1,4}|[a-zäéû]{3,10}"
_DATE = (
    rf"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<a>{_PART})[-/., ]+(?P<b>{_PART})[-/., ]+(?P<c>[0-9]{{1,4}})"
    r"(?:[t :,]+(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2})(?:[.,][0-9]+)?)? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?:(?P<east>[+-][0-9]{2}):?(?P<east_minutes>[0-9]{2})?)?)?$"
)
_NO_DATE = r"(?:0000-00-00|9999-12-31|9999-09-09|1900-01-01|1899-12-3[01]|31.12.9999|12.31.9999|01.01.1900)(?:\D.*)?"
_SPREADSHEET_1970 = 25569
_SAYS_DATE = "(?<!up)date(?!d)|datum|fecha|timestamp|(^|_)(dt|dod)($|_)"
_RESPELLINGS = (  # In order: 1st, 1 de mayo, 1日, 01may2020, 01052020, 202005011030, 20200501, 10.30 as a time.
    (r"([0-9])(?:st|nd|rd|th|er)\b", r"\1"),
    (" de | of |[年月]", " "),
    ("[日.]$", ""),
    (r"^([0-9]{1,2})([a-z]{3})([0-9]{2})", r"\1 \2 \3"),
    (r"^([0-9]{1,2})([0-9]{2})((?:19|20)[0-9]{2})$", r"\1 \2 \3"),
    (r"^((?:19|20)[0-9]{2})([01][0-9])([0-3][0-9])t?([0-2][0-9])([0-5][0-9])([0-5][0-9])?$", r"\1 \2 \3 \4:\5"),
    (r"^((?:18|19|20)[0-9]{2})([01][0-9])([0-3][0-9])$", r"\1 \2 \3"),
    (r"([ ./][0-9]{4} [0-9]{1,2})[.h]([0-9]{2})(?:\.[0-9]{2})?$", r"\1:\2"),
)


def holds_dates(column: pd.Series, heading: str) -> bool:
    """Numbers count as dates only under a heading that says so."""
    says_date = re.search(_SAYS_DATE, key(heading)) or means(heading, BIRTH)
    text = distinct(glimpse(column))[1]
    text = text[~is_missing(text)]
    if not text.str.contains("[0-9]{2}" if says_date else "[-/., a-zA-Z].*[-/., a-zA-Z][0-9]").any():
        return False
    dated = _spelt(text).str.fullmatch(_DATE) & ~text.str.fullmatch(r"[0-9]{1,3}([., ])[0-9]{3}[., ][0-9]+")
    if says_date:
        dated |= ~np.isnan(_numbered(text))
    return bool(dated.mean() > 0.5)


def holds_times_as_dates(column: pd.Series, job: Job) -> bool:
    """Of a column that is known to hold times: whatever the heading, no follow-up lasts 38,000 or 20,040,407."""
    heading = str(column.name)
    if holds_dates(column, heading):
        return True
    if unit_of_time(heading) or (job.like and job.like.description.clock == "Time"):
        return False
    text = distinct(glimpse(column))[1]
    text = text[~is_missing(text)]
    return bool(len(text) and text.str.fullmatch(r"(?:[34][0-9]{4}|[0-9]{7,14})(?:\.[0-9]+)?").all())


def read_dates(columns: dict[str, pd.Series], job: Job, time_of_day: bool) -> dict[str, np.ndarray]:
    """A column that cannot tell day from month takes the order that the other columns show."""
    texts = {name: distinct(column) for name, column in columns.items()}
    parts = {name: _parts(text) for name, (_, text) in texts.items()}
    shown = {name: _order(str(columns[name].name), parts[name], texts[name][1]) for name in columns}
    orders = set(shown.values()) - {None}
    agreed = next(iter(orders)) if len(orders) == 1 else None if orders else job.remembered.date_order
    days = {}
    for name, (codes, text) in texts.items():
        heading, order = columns[name].name, job.asked.date_order or shown[name] or agreed
        unclear = parts[name]["either"] & (parts[name]["a"] != parts[name]["b"])
        if unclear.any():
            if order is None:
                raise Ambiguity(
                    f'In "{heading}", does the day or the month come first in dates such as {text[unclear].iloc[0]}?',
                    "date_order",
                    ("day-first", "month-first"),
                    "Say which with --date-order day-first or --date-order month-first.",
                )
            job.learned.setdefault("date_order", order)
            job.note(f'The dates in "{heading}" were read with the {order.replace("-", " ")}.')
        values = _days(parts[name], order == "month-first", time_of_day)
        numbered = _numbered(text)
        if (np.isnan(values) & ~np.isnan(numbered)).any():
            values = np.where(np.isnan(values), numbered if time_of_day else np.floor(numbered), values)
            job.note(f'The numbers in "{heading}" were read as dates, as a spreadsheet or database stores them.')
        blank = (is_missing(text) | text.str.fullmatch(_NO_DATE)).to_numpy()
        if (wrong := spread(np.isnan(values) & ~blank, codes, False)).any():
            row = int(wrong.argmax())
            raise InputError(
                f'"{text[codes[row]][:60]}" in "{heading}", {job.place(columns[name].index[row])}, is not a whole '
                f"date{f' with the {order}'.replace('-', ' ') if order else ''}. Write it like 2020-12-31."
            )
        days[name] = spread(np.where(blank, np.nan, values), codes)
    return days


def _spelt(text: pd.Series) -> pd.Series:
    """With something between the day, the month and the year."""
    text = text.str.lower()
    for written, spelt in _RESPELLINGS:
        text = text.str.replace(written, spelt, regex=True)
    return text


def _parts(text: pd.Series) -> pd.DataFrame:
    """`a` and `b` are the day and the month, in an order that is open where `either` is set."""
    found = pyarrow.compute.extract_regex(pa.array(_spelt(text)), _DATE)
    raw = pa.Table.from_struct_array(found).to_pandas().astype(str)
    parts = pd.DataFrame({name: _values(raw[name]) for name in raw})
    year_first = raw["a"].str.fullmatch("[0-9]{4}")
    month_first = raw["a"].str.match("[^0-9]")
    a, b, c = parts["a"], parts["b"], parts["c"]
    short = ~year_first & (raw["c"].str.len() == 2)
    century = np.where(c + 2000 > date.today().year + 1, 1900, 2000)
    parts["year"] = a.where(year_first, c.where(~short, c + century))
    parts["a"], parts["b"] = c.where(year_first, b.where(month_first, a)), a.where(month_first, b)
    parts["either"] = ~year_first & ~month_first & raw["b"].str.fullmatch("[0-9]+") & ~text.str.fullmatch(_NO_DATE)
    hour = parts["hour"].mask(raw["half"].isin(["am", "pm"]), parts["hour"] % 12 + 12 * (raw["half"] == "pm"))
    east = parts["east"].fillna(0) + np.copysign(parts["east_minutes"].fillna(0) / 60, parts["east"].fillna(0))
    parts["of_day"] = ((hour - east + parts["minute"] / 60 + parts["second"].fillna(0) / 3600) / 24).fillna(0)
    return parts


def _values(part: pd.Series) -> np.ndarray:
    codes, words = pd.factorize(part)
    return spread(np.array([_value(word) for word in words], float), codes)


def _value(word: str) -> float:
    if re.fullmatch(r"[+-]?\d+", word):
        return float(word)
    return next((number for number, names in enumerate(_MONTHS, 1) if re.match(names, word)), np.nan)


def _order(name: str, parts: pd.DataFrame, text: pd.Series) -> str | None:
    last = parts["c"][parts["either"]]
    if 28 < last.max() <= 31 and last.min() < 20 and date.today().year - 2000 < last.max():
        raise InputError(
            f'The dates in "{name}", such as {text[last.idxmax()]}, seem to begin with a year of two digits. '
            "Write them like 2020-12-31."
        )
    converted, left = parts["a"][~parts["either"]].dropna(), parts.loc[parts["either"], ["a", "b"]].max(axis=1)
    if min(len(converted), len(left)) >= 10 and converted.max() <= 12 < left.min():
        raise InputError(
            f'In "{name}", only the dates up to the 12th of a month were rewritten ({text[converted.index[0]]}, but '
            f"{text[left.index[0]]}), so a spreadsheet has likely swapped their day and month. Export them again."
        )
    day_first, month_first = (parts["either"] & parts[part].between(13, 31) for part in "ab")
    if (day_first & ~month_first).any() and (month_first & ~day_first).any():
        raise InputError(
            f'"{name}" has dates with the day first ({text[day_first].iloc[0]}) and with the month first '
            f"({text[month_first].iloc[0]}). Write them all one way, best like 2020-12-31."
        )
    return "day-first" if day_first.any() else "month-first" if month_first.any() else None


def _days(parts: pd.DataFrame, month_first: bool, time_of_day: bool) -> np.ndarray:
    swap = parts["either"] & month_first
    year_month_day = [parts["year"], parts["a"].where(swap, parts["b"]), parts["b"].where(swap, parts["a"])]
    year, month, day = np.nan_to_num(np.array(year_month_day, float)).astype(int)
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1)
    real = (year >= 1800) & (year <= 2200) & (month >= 1) & (month <= 12) & (days.astype(months.dtype) == months)
    return np.where(real, days.astype(float) + time_of_day * parts["of_day"].to_numpy(), np.nan)


def _numbered(text: pd.Series) -> np.ndarray:
    """A spreadsheet's count of days, or a count of seconds or milliseconds since 1970."""
    number = text.where(text.str.fullmatch(r"[0-9]{4,13}(?:\.[0-9]+)?")).astype(float).to_numpy()
    return np.select(
        [number > 1e11, number > 1e8, (number > 3000) & (number < 80_000)],
        [number / 864e5, number / 864e2, number - _SPREADSHEET_1970],
        np.nan,
    )
