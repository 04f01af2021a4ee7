"""How long work tells its caller where it stands."""

from collections.abc import Callable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Step:
    fraction: float
    stage: str
    """In the user's words: "Training the network"."""
    loss: float | None = None
    """On the training patients, where the stage has a loss curve."""


Progress = Callable[[Step], None]
"""Called often. To cancel the work, raise from it."""


def unwatched(step: Step) -> None:
    """The progress of work that nobody watches."""


def part(progress: Progress, start: float, stop: float) -> Progress:
    """The progress of one part of the work, which runs from `start` to `stop` of the whole."""
    return lambda step: progress(replace(step, fraction=start + (stop - start) * step.fraction))
