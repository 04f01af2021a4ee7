"""How much intake reads. Each limit is checked before the memory is spent."""

from dynsurv_core.errors import InputError

MOST_BYTES = 1_000_000_000
MOST_CELLS = 200_000_000
MOST_WORKBOOK_CELLS = 20_000_000
"""A workbook's cell takes about ten times the memory of a cell of text."""
MOST_COLUMNS = 5_000
MOST_TABLES = 200
MOST_VISITS = 5_000


class Allowance:
    """The limits hold for all of a cohort's files together."""

    def __init__(self) -> None:
        self.bytes_left, self.cells, self.tables = MOST_BYTES, 0, 0

    def spend_bytes(self, name: str, size: int) -> None:
        self.bytes_left -= size
        if self.bytes_left < 0:
            raise InputError(
                f"{name} takes the input past the limit of {MOST_BYTES / 1e9:g} GB, unpacked size included. "
                "Export fewer columns or patients."
            )

    def spend_cells(self, name: str, rows: int, columns: int) -> None:
        check_shape(name, rows, columns, MOST_CELLS - self.cells)
        self.cells += rows * columns
        self.tables += 1
        if self.tables > MOST_TABLES:
            raise InputError(f"{name} takes the input past the limit of {MOST_TABLES} tables. Combine some of them.")


def check_shape(name: str, rows: int, columns: int, room: int | None = None) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(f"{name} has {columns:,} columns; the limit is {MOST_COLUMNS:,}. Export fewer columns.")
    if rows * columns > (MOST_CELLS if room is None else room):
        raise InputError(
            f"{name} has {rows:,} rows of {columns:,} columns, which takes the input past the limit of "
            f"{MOST_CELLS:,} cells. Export fewer columns or patients."
        )
