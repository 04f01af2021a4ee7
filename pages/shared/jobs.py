"""Long work in the background, while the pages stay usable."""

import threading
from collections.abc import Callable
from typing import Generic, Literal, TypeVar

from dynsurv_core.errors import InputError
from dynsurv_core.progress import Progress, Step

Result = TypeVar("Result")
Subject = Literal["cohort", "model"]


class _Cancelled(BaseException):
    """Not an Exception, so that a library which carries on after a failed trial does not swallow it."""


class Job(Generic[Result]):
    """Made by `Workspace.start`. Every page shows its progress, its cancel button and, if it fails, the reason."""

    def __init__(
        self,
        title: str,
        work: Callable[[Progress], Result],
        then: Callable[[Result], None] | None = None,
        stale_with: tuple[Subject, ...] = (),
    ) -> None:
        self.title = title
        self.stale_with = stale_with
        self.step = Step(0, "Starting")
        self.losses: list[float] = []
        self.result: Result | None = None
        """None until the work has succeeded."""
        self.error: str | None = None
        self.cancelled = False
        self._then = then
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def cancel(self) -> None:
        """The work stops when it next reports its progress, and its result is never used."""
        if self.running:
            self.cancelled = True

    def hand_over(self) -> None:
        """Call `then`, once. This happens as a page starts, so that nothing changes under a page that is half drawn."""
        if self._then and self.result is not None:
            then, self._then = self._then, None
            then(self.result)

    def _run(self, work: Callable[[Progress], Result]) -> None:
        try:
            result = work(self._report)
            self.result = None if self.cancelled else result
        except _Cancelled:
            pass
        except InputError as error:
            self.error = str(error)
        except Exception as error:  # Shown and not logged, since the text may quote a patient's values.
            self.error = f"{type(error).__name__}: {error}"

    def _report(self, step: Step) -> None:
        if self.cancelled:
            raise _Cancelled
        self.step = step
        if step.loss is not None:
            self.losses.append(step.loss)
