"""Cells as text. The work is done on a column's distinct values, which are few."""

import string

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute

from dynsurv_core.export import FORMULA_START

MISSING = (
    *("", ".", "..", "...", "?", "??", "*", "/", "_", "-", "--", "---", "–", "—"),
    *("na", "n/a", "n.a", "n.a.", "n/d", "n.d.", "n/k", "nan", "nat", "<na>", "null", "\\n"),
    *("missing", "unk", "unknown", "no data", "not done", "not known", "not available", "not measured"),
    *("not recorded", "not applicable", "not tested", "not assessed", "not reported"),
    *("#n/a", "#null!", "#value!", "#div/0!", "#ref!", "#name?", "#num!"),
    *(f".{letter}" for letter in string.ascii_lowercase),  # Stata and SAS have a code for each reason.
)
_MISSING = pa.array(MISSING)
YES = ("yes", "y", "true", "1")
NO = ("no", "n", "false", "0")


def distinct(column: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Each cell's position among the distinct values (-1 if empty), and those values as trimmed text."""
    codes, values = pd.factorize(column)
    text = pd.Series(np.asarray(values) if column.dtype == "category" else values).astype(str)
    if pd.api.types.is_numeric_dtype(column):
        return codes, text.str.removesuffix(".0")
    return codes, trimmed(text)


def trimmed(text: pd.Series) -> pd.Series:
    odd = ~text.str.fullmatch(r"[0-9A-Za-z.,:/@_\-]*")
    if not odd.any():
        return text
    clean = text[odd].str.normalize("NFC").str.replace("[\u200b\ufeff]", "", regex=True)
    clean = clean.str.replace("[\\s\x00-\x1f\x7f\xa0\u202f]+", " ", regex=True).str.strip()
    clean = clean.str.replace(r'^=?"([^"]*)"$', r"\1", regex=True)
    return text.mask(odd, clean.str.replace(f"(^|;)'({FORMULA_START})", r"\1\2", regex=True))


def is_missing(text: pd.Series) -> pd.Series:
    found = pyarrow.compute.is_in(pyarrow.compute.utf8_lower(pa.array(text, pa.large_string())), _MISSING)
    return pd.Series(found.to_numpy(zero_copy_only=False), text.index)


def glimpse(column: pd.Series, cells: int = 200) -> pd.Series:
    """Some filled cells from all along the column: enough to tell what kind of thing it holds."""
    known = column.iloc[:0]
    if len(column) > 100 * cells:  # Slices cost nothing, whereas picking single cells copies the whole column.
        known = pd.concat(
            [column.iloc[start : start + cells // 10] for start in range(0, len(column), len(column) // 10)]
        )
    known = (known if known.count() >= cells // 4 else column).dropna()
    return known.iloc[:: max(len(known) // cells, 1)]


def spread(values: np.ndarray | pd.Series, codes: np.ndarray, empty: object = np.nan) -> np.ndarray:
    """From one value for each distinct cell back to one for each cell."""
    return np.append(np.asarray(values), np.array([empty]))[codes]


def as_category(codes: np.ndarray, text: pd.Series, index: pd.Index) -> pd.Series:
    merged, levels = pd.factorize(text)
    return pd.Series(pd.Categorical.from_codes(spread(merged, codes, -1), levels), index)


def as_text(codes: np.ndarray, text: pd.Series, index: pd.Index) -> pd.Series:
    return pd.Series(text.astype(str).array.take(codes, allow_fill=True), index)


def words(column: pd.Series) -> pd.Series:
    """As a category, with the words for "missing" blank."""
    codes, text = distinct(column)
    return as_category(codes, text.mask(is_missing(text)), column.index)


def plain(column: pd.Series) -> pd.Series:
    """As text in which only an empty cell is blank: "NA" may be a patient's initials, or sodium."""
    codes, text = distinct(column)
    return as_text(codes, text.mask(text == ""), column.index)


def spellings(text: pd.Series, counts: np.ndarray, keys: pd.Series) -> pd.Series:
    """Each value as the commonest of those that share its key."""
    ranked = pd.DataFrame({"text": text, "key": keys, "count": counts}).groupby(["key", "text"])["count"].sum()
    ranked = ranked.reset_index().sort_values(["count", "text"], ascending=False).drop_duplicates("key")
    return keys.map(ranked.set_index("key")["text"]).astype(str)


def tally(codes: np.ndarray, size: int) -> np.ndarray:
    return np.bincount(codes + 1, minlength=size + 1)[1:]


def flags(column: pd.Series) -> np.ndarray | None:
    """As 1, 0 and blank, or None if the column holds anything but yes and no."""
    codes, text = distinct(column)
    text = text.str.lower().str.replace(r"[.,]0+$", "", regex=True)
    yes, no = text.isin([*YES, "checked", "x"]), text.isin([*NO, "unchecked"])
    return spread(np.select([yes, no], [1, 0], np.nan), codes) if (yes | no | is_missing(text)).all() else None
