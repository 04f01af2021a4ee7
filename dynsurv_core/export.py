"""Tables as CSV that a spreadsheet cannot mistake for formulas."""

import pandas as pd

FORMULA_START = r"'*[=+\-@\t\r]"
"""A cell that starts so gets one more leading apostrophe, which intake takes off again. So does what follows a
semicolon, where the spreadsheets of many countries begin a new cell."""


def to_csv(table: pd.DataFrame) -> str:
    by_place = pd.DataFrame({place: _inert(column) for place, (_, column) in enumerate(table.items())})
    return by_place.to_csv(index=False, header=_inert(pd.Series(table.columns)).tolist(), lineterminator="\n")


def _inert(column: pd.Series) -> pd.Series:
    """A negative number stays a number, even in a column that also holds text."""
    if pd.api.types.is_numeric_dtype(column):
        return column
    text = column.astype(str)
    risky = text.str.contains(f"(?:^|;){FORMULA_START}")
    if risky.any():
        risky &= ~column.astype(object).map(pd.api.types.is_number).to_numpy(bool)
        text = text.mask(risky, text.str.replace(f"(^|;)({FORMULA_START})", r"\1'\2", regex=True))
    return text
