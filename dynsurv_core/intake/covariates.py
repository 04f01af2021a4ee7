"""Each covariate as floats or as a category."""

import re

import numpy as np
import pandas as pd

from dynsurv_core.description import Kind
from dynsurv_core.errors import InputError
from dynsurv_core.intake.findings import counted, examples, quoted
from dynsurv_core.intake.job import Job
from dynsurv_core.intake.names import key
from dynsurv_core.intake.numbers import Numbers, missing_codes, read_numbers
from dynsurv_core.intake.reshape import mixed_units
from dynsurv_core.intake.text import (
    NO,
    YES,
    as_category,
    distinct,
    flags,
    glimpse,
    is_missing,
    spellings,
    spread,
    tally,
)

FEW_VALUES = 6
"""With fewer distinct numbers than this, the likes of >2 and 3a are grades, not measurements."""
_SYNONYMS = {**dict.fromkeys(YES, "yes"), **dict.fromkeys(NO, "no")}
_SEXES = {"m": "male", "male": "male", "man": "male", "f": "female", "female": "female", "woman": "female"}


def typed(column: pd.Series, ids: pd.Series, job: Job) -> pd.Series:
    """With a model at hand, as that model knows the covariate."""
    kind: Kind | None = job.like.description.covariate(str(column.name)).kind if job.like else None
    if kind == "categorical" or (kind is None and _mostly_words(column)):
        truth = kind is None and distinct(glimpse(column))[1].str.lower().isin(["true", "false"]).all()
        marks = flags(column) if truth else None
        return _categories(column, ids, job) if marks is None else pd.Series(marks, column.index)
    if kind == "binary" and column.dtype == "str" and (marks := flags(column)) is not None:
        return pd.Series(marks, column.index)
    numbers = read_numbers(column, job)
    if kind is None and not _measurements(numbers):
        return _categories(column, ids, job)
    _report(column, numbers, ids, job)
    return pd.Series(_without_codes(str(column.name), numbers.values, ids, job), column.index, copy=False)


def as_floats(column: pd.Series) -> np.ndarray:
    """The values of a typed covariate, with each category as its code."""
    return (column.cat.codes.where(column.notna()) if column.dtype == "category" else column).to_numpy(float)


def _mostly_words(column: pd.Series) -> bool:
    """Spares reading a million names or notes as numbers one by one."""
    if column.dtype != "str":
        return False
    text = glimpse(column).str.strip()
    text = text[~is_missing(text)]
    return bool(len(text) and text.str.match("[A-Za-z]").mean() > 0.9 and not text.str.lower().eq("none").all())


def _measurements(numbers: Numbers) -> bool:
    if not (numbers.stray.any() or numbers.bounded.any() or numbers.units):
        return True
    known = ~np.isnan(numbers.values)
    share = numbers.stray.sum() / max(numbers.stray.sum() + known.sum(), 1)
    if len(pd.unique(numbers.values[known & ~numbers.bounded])) >= FEW_VALUES:
        return share <= 0.2
    fractions = (numbers.values[known] % 1 != 0).any() and (known & ~numbers.bounded).any()
    return share <= 0.02 and (fractions or not (numbers.bounded.any() or numbers.units))


def _report(column: pd.Series, numbers: Numbers, ids: pd.Series, job: Job) -> None:
    name = str(column.name)

    def cells(which: np.ndarray) -> str:
        rows = np.flatnonzero(which)
        first = rows[:1000]
        return f"{counted(len(rows), 'cell')} ({quoted(column.iloc[first].unique(), 4)}; {examples(ids.iloc[first])})"

    if numbers.stray.any():
        if job.like and name not in job.remembered.with_stray_text:
            row = int(numbers.stray.argmax())
            raise InputError(
                f'The column "{name}" should hold numbers, but has {quoted([column.iloc[row]])} on '
                f"{job.place(column.index[row])} (patient {ids.iloc[row]}). Correct it, or leave the cell empty."
            )
        job.learned["with_stray_text"] = (*job.learned.get("with_stray_text", ()), name)
        job.caution(f'"{name}" holds numbers, so other text was read as missing in {cells(numbers.stray)}.', name)
    if numbers.bounded.any():
        job.note(f'In "{name}", a result beyond a limit was read as that limit in {cells(numbers.bounded)}.', name)
    if numbers.worded.any():
        job.note(f'In "{name}", words for "missing" were read as blanks in {cells(numbers.worded)}.', name)
    if len(numbers.units) > 1 and not job.keeps(name):
        raise mixed_units(name, numbers.units)
    if numbers.units:
        job.units[name] = numbers.units[0]
        job.note(f'In "{name}", the unit "{numbers.units[0]}" was taken off the numbers.', name)


def _without_codes(name: str, values: np.ndarray, ids: pd.Series, job: Job) -> np.ndarray:
    if job.keeps(name):
        return values
    trained = job.like.training.covariates[name].percentiles if job.like else {}
    found = [code for code in missing_codes(values, list(trained.values())) if not _usual(code, trained)]
    codes = sorted({*found, *job.remembered.missing_codes.get(name, ())})
    if not (codes and (coded := np.isin(values, codes)).any()):
        return values
    job.learned.setdefault("missing_codes", {})[name] = tuple(codes)
    job.caution(
        f'In "{name}", {" and ".join(f"{code:g}" for code in np.unique(values[coded]))} stands apart from the other '
        f"values and was read as missing in {counted(coded.sum(), 'cell')} ({examples(ids[coded])}). "
        "If it is a real value, keep the column as it stands (--keep).",
        name,
    )
    return np.where(coded, np.nan, values)


def _usual(value: float, trained: dict[int, float]) -> bool:
    return bool(trained) and trained[0] <= value <= trained[100]


def _categories(column: pd.Series, ids: pd.Series, job: Job) -> pd.Series:
    name = str(column.name)
    codes, text = distinct(column)
    levels = pd.Series(job.like.training.covariates[name].levels if job.like else (), dtype=str)
    if job.keeps(name):
        return as_category(codes, text.mask(text == ""), column.index)
    # Beside "+", a "-" is a result.
    signs = text.eq("-") & text.str.fullmatch(r"\++").any()
    blank = is_missing(text) & ~signs & ~text.isin(levels)
    if (worded := spread(blank & (text != ""), codes, False)).any():
        job.note(
            f'In "{name}", {quoted(text[blank & (text != "")], 4)} was read as a blank in '
            f"{counted(worded.sum(), 'cell')} ({examples(ids[worded])}).",
            name,
        )
    text = text.mask(blank)
    if len(text) > 1000:
        return as_category(codes, text, column.index)
    both = pd.concat([text, levels], ignore_index=True)
    counts = np.append(tally(codes, len(text)), np.full(len(levels), len(column) + 1))
    spelt = spellings(both, counts, _likeness(both))[: len(text)].mask(text.isin(levels), text)
    if (changed := spread(text.notna() & (spelt != text), codes, False)).any():
        first = codes[changed.argmax()]
        job.note(
            f'In "{name}", spellings were made alike, such as "{text[first]}" to "{spelt[first]}", in '
            f"{counted(changed.sum(), 'cell')} ({examples(ids[changed])}).",
            name,
        )
    return as_category(codes, spelt, column.index)


def _likeness(text: pd.Series) -> pd.Series:
    """Equal for spellings of one category. In genotypes such as Aa and aa, the capitals are the meaning."""
    if any(re.fullmatch(r"([A-Z])[a-z]", each) and each[0].lower() == each[1] for each in text.dropna()):
        return text
    lower = text.str.lower().str.replace(r"^(\d+)\.0$|(\w\w)\.$", r"\1\2", regex=True)
    for synonyms in (_SYNONYMS, _SEXES):
        if lower.dropna().isin(synonyms).all():
            return lower.map(synonyms).astype(str)
    return lower.map(lambda each: key(each) if re.fullmatch(r"[^\W\d]+([ _-][^\W\d]+)*", each) else each, "ignore")
