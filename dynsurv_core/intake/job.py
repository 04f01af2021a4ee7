"""What the steps of one reading share: the user's wishes, the model's memory, and what has been found so far."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from dynsurv_core.card import Card
from dynsurv_core.intake.findings import Finding, Level
from dynsurv_core.intake.names import named
from dynsurv_core.reading import Decimal, Reading

ROWS_A_TABLE = 2**32
"""A row's index is its table's number times this, plus its number in the file."""


@dataclass
class Job:
    asked: Reading
    like: Card | None = None
    findings: list[Finding] = field(default_factory=list)
    learned: dict[str, Any] = field(default_factory=dict)
    """Fields of the Reading that the file itself settled."""
    tables: list[str] = field(default_factory=list)
    decimals: list[Decimal | None] = field(default_factory=list)
    """The decimal mark that each table shows."""
    labels: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)

    @property
    def remembered(self) -> Reading:
        """How the model's training file was read. Unlike `asked`, it yields to what this file plainly shows."""
        return self.like.description.reading if self.like else Reading()

    @property
    def needed(self) -> list[str]:
        return [each.name for each in self.like.description.covariates] if self.like else []

    @property
    def changing(self) -> list[str]:
        """Those of `needed` that changed from visit to visit in training."""
        return [name for name, each in self.like.training.covariates.items() if each.changing] if self.like else []

    def keeps(self, column: str) -> bool:
        return any(named(name, [column]) for name in (*self.asked.keep, *self.remembered.keep))

    def drops(self, column: str) -> bool:
        return any(named(name, [column]) for name in self.asked.drop)

    def free(self, columns: Iterable[str]) -> list[str]:
        """The columns whose role may be inferred."""
        needed = set(self.needed)
        return [name for name in columns if not (name in needed or self.keeps(name) or self.drops(name))]

    def place(self, row: int) -> str:
        table, number = divmod(int(row), ROWS_A_TABLE)
        return f"row {number}" + (f" of {self.tables[table]}" if len(self.tables) > 1 else "")

    def note(self, message: str, column: str | None = None) -> None:
        self.findings.append(Finding(Level.NOTE, message, column))

    def caution(self, message: str, column: str | None = None, serious: bool = False) -> None:
        self.findings.append(Finding(Level.SERIOUS if serious else Level.CAUTION, message, column))

    def leave_out(self, column: str, reason: str, level: Level = Level.CAUTION, keepable: bool = True) -> None:
        self.findings.append(Finding(level, f'"{column}" was left out: {reason}.', column, left_out=keepable))
