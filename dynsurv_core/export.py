"""Tables as CSV that a spreadsheet cannot mistake for formulas."""

import pandas as pd

FORMULA_START = r"'*[=+\-@\t\r]"
"""Text that starts so is written with one more leading apostrophe, which intake takes off again."""


def to_csv(table: pd.DataFrame) -> str:
    text = {name: _inert(table[name]) for name in table if not pd.api.types.is_numeric_dtype(table[name])}
    headings = _inert(pd.Series(table.columns)).tolist()
    return pd.DataFrame({**dict(table.items()), **text}).to_csv(index=False, header=headings, lineterminator="\n")


def _inert(column: pd.Series) -> pd.Series:
    text = column.astype(str)
    return text.mask(text.str.match(FORMULA_START), "'" + text)
