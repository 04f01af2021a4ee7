"""What intake found, changed or left out, and the questions that only the user can answer."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from itertools import islice

from dynsurv_core.errors import InputError

EXAMPLES = 3
LONGEST_QUOTE = 60


class Level(IntEnum):
    """The worst sorts first."""

    SERIOUS = 0
    CAUTION = 1
    NOTE = 2


@dataclass(frozen=True)
class Finding:
    level: Level
    message: str
    """Plain text that quotes the user's own, so it must never be rendered as markup."""
    column: str | None = None
    left_out: bool = False
    """Whether `column` was left out; `Reading.keep` brings it back."""

    def __str__(self) -> str:
        return f"{self.level.name.capitalize()}: {self.message}"


class Ambiguity(InputError):
    """The file can be read in more than one way. Setting `field` of the Reading to a choice settles it."""

    def __init__(self, question: str, field: str, choices: Iterable[str], remedy: str) -> None:
        super().__init__(f"{question} {remedy}")
        self.question, self.field, self.choices = question, field, tuple(choices)


class ScaleMismatch(InputError):
    """Covariates are plainly on another scale than in training. `accept_scale` goes on regardless."""

    def __init__(self, findings: list[Finding]) -> None:
        lines = [finding.message for finding in findings]
        super().__init__("\n".join([*lines, "Convert the values or, if they are right, add --accept-scale."]))
        self.findings = findings


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(dict.fromkeys(findings), key=lambda finding: finding.level)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def quoted(words: Iterable[object], most: int = 8) -> str:
    shown = [str(word) for word in islice(words, most + 1)]
    cut = [f'"{word[:LONGEST_QUOTE]}{"..." * (len(word) > LONGEST_QUOTE)}"' for word in shown[:most]]
    return ", ".join(cut) + " and more" * (len(shown) > most)


def examples(ids: Iterable[object]) -> str:
    """For example "patient 7" or "patients 7, 12, 31 and others"."""
    distinct: dict[str, None] = {}
    for each in ids:
        distinct[str(each)[:LONGEST_QUOTE]] = None
        if len(distinct) > EXAMPLES:
            return f"patients {', '.join(list(distinct)[:EXAMPLES])} and others"
    return f"patient{'s' * (len(distinct) > 1)} {', '.join(distinct)}"
