"""Independent tasks, such as folds and trials, side by side: on this machine's cores or on a Dask cluster."""

import threading
import time
from collections.abc import Callable, Generator, Sequence
from contextvars import ContextVar
from functools import partial
from itertools import takewhile
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from dynsurv_core import workers
from dynsurv_core.progress import Progress, Step

Result = TypeVar("Result")
Work = Callable[[Progress], Result]

FEWEST_TO_SEND = 4
"""The task in hand begins again in a worker, which fewer tasks would not repay."""
TICK_SECONDS = 0.1

_in_task = ContextVar("in_task", default=False)


class _Stop(BaseException):
    """Not an Exception, so that no task takes it for a failure of its own."""


def results(
    tasks: Sequence[tuple[str, Work[Result]]],
    progress: Progress,
    scheduler: str | None = None,
    ahead: Callable[[float], float] | None = None,
) -> Generator[Result, None, None]:
    """For each stage and its work, the result: in order, and the same wherever it ran.

    Without a `scheduler`, tasks run in this process until one shows that what is left is worth sending to workers.
    Where these tasks are not all of the work, `ahead` gives its seconds from those of one task.
    A task's own tasks run where it does. Closing the generator, or raising from `progress`, stops the rest.
    """
    done, nested, worth = 0, _in_task.get(), workers.seconds_worth_sending()

    def report(share: float = 0) -> None:
        progress(Step((done + share) / len(tasks), tasks[done][0]))

    def watch(began: float, step: Step) -> None:
        report(step.fraction)
        left, spent = len(tasks) - done, time.thread_time() - began
        if not nested and left >= FEWEST_TO_SEND and (ahead(spent) if ahead else spent * left) > worth:
            raise _Stop

    while done < len(tasks) and not scheduler:
        try:
            result = _run(tasks[done][1], partial(watch, time.thread_time()))
        except _Stop:
            if nested:
                raise
            break
        yield result
        done += 1
    if done < len(tasks):
        with workers.cluster(scheduler) if scheduler else workers.processes() as pool:
            for result in _sent([work for _, work in tasks[done:]], pool, report):
                yield result
                done += 1


def _sent(works: list[Work[Result]], pool: workers.Pool, tick: Callable[[], None]) -> Generator[Result, None, None]:
    """Joblib waits in a thread of its own, so that this one can report, and be cancelled, between results."""
    arrived: SimpleQueue[Any] = SimpleQueue()

    def collect() -> None:
        calls = (delayed(_run_in_worker)(work, pool.wanted) for work in takewhile(lambda _: pool.is_open(), works))
        try:
            for outcome in Parallel(return_as="generator", batch_size=1, pre_dispatch="n_jobs", **pool.options)(calls):
                arrived.put(outcome)
        except BaseException as error:
            arrived.put(pool.lost(error))

    threading.Thread(target=collect, daemon=True).start()
    for _ in works:
        while True:
            tick()
            try:
                outcome = arrived.get(timeout=TICK_SECONDS)
                break
            except Empty:
                continue
        if isinstance(outcome, BaseException):
            raise outcome
        yield outcome


def _run_in_worker(work: Work[Result], wanted: Callable[[], bool]) -> Result | BaseException:
    """An error is returned. If it were raised, Dask would log its text, and joblib would kill other users' tasks."""

    def watch(_: Step) -> None:
        if not wanted():
            raise _Stop

    try:
        watch(Step(0, ""))
        return _run(work, watch)
    except (Exception, _Stop) as error:
        return error


def _run(work: Work[Result], progress: Progress) -> Result:
    """On one thread everywhere, since the number of threads changes the order of sums."""
    token = _in_task.set(True)
    try:
        with threadpool_limits(1):
            return work(progress)
    finally:
        _in_task.reset(token)
