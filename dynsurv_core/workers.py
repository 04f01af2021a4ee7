"""Where joblib sends tasks: processes on this machine, or a Dask cluster. Neither writes a task's patients to disk."""

import ctypes
import math
import os
import platform
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager, suppress
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from joblib import ParallelBackendBase, cpu_count
from joblib.parallel import LokyBackend

from dynsurv_core.errors import InputError

MOST_PROCESSES = 3
"""Unless the user names a number. Each holds its own copy of the patients: about 0.7 GB of a registry."""
WORTH_STARTING, WORTH_SENDING = 8.0, 1.0
"""The seconds of work that repay starting the processes, and sending it to processes that are running."""
IDLE_SECONDS = 60
CONNECT_SECONDS = 10.0
AUTOGROUP = Path("/proc/self/autogroup")

_running_until = 0.0

# Joblib replaces a process that has idled or grown, which loses nothing.
warnings.filterwarnings("ignore", "A worker stopped while some jobs were given to the executor")


class Pool(NamedTuple):
    options: dict[str, Any]
    """For `joblib.Parallel`."""
    is_open: Callable[[], bool]
    wanted: Callable[[], bool]
    """The same question, as a task asks it in its worker."""
    lost: Callable[[BaseException], BaseException]
    """What to raise for a failure of the pool itself."""


def seconds_worth_sending() -> float:
    if cpu_count() == 1:
        return math.inf
    # Work in the background leaves early, since here it would hold the interpreter from the dashboard's pages.
    return WORTH_SENDING if time.monotonic() < _running_until or _in_background() else WORTH_STARTING


def _in_background() -> bool:
    return threading.current_thread() is not threading.main_thread()


@contextmanager
def processes() -> Iterator[Pool]:
    """Every caller shares one set, so that two users' validations take turns on the cores."""
    global _running_until
    _return_freed_memory()
    options = {
        "backend": LokyBackend(inner_max_num_threads=1, nesting_level=0),
        "n_jobs": cpu_count() if "LOKY_MAX_CPU_COUNT" in os.environ else min(cpu_count(), MOST_PROCESSES),
        "max_nbytes": None,  # Or large arrays would go through temporary files.
        "idle_worker_timeout": IDLE_SECONDS,
        "initializer": _stand_back,
        "initargs": (_niceness(),),
    }
    with TemporaryDirectory(prefix="dynsurv-") as flag:  # It stays empty; its removal tells the tasks to stop.
        is_open = Path(flag).exists
        try:
            yield Pool(options, is_open, is_open, _process_lost)
        finally:
            _running_until = time.monotonic() + IDLE_SECONDS


def _return_freed_memory() -> None:
    """Glibc keeps what threads have freed: 0.7 GB after training on a registry, which the workers now need."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


@cache
def _niceness() -> int:
    """Work begun in the background gives way to its foreground. Settled once, since a change would restart the set."""
    return 10 if _in_background() else 0


def _stand_back(niceness: int) -> None:
    """In a new process: end silently on Ctrl-C, and do not outlive the parent."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if hasattr(os, "nice"):
        os.nice(niceness)
    if niceness and AUTOGROUP.exists():
        _give_way_to_other_sessions(niceness)
    threading.Thread(target=_end_with, args=(os.getppid(),), daemon=True).start()


def _give_way_to_other_sessions(niceness: int) -> None:
    """Linux shares the cores among sessions before it looks at a process's niceness, and the browser is in another."""
    os.setsid()
    for _ in range(2 * MOST_PROCESSES):  # It takes ten such changes a second.
        with suppress(OSError):
            AUTOGROUP.write_text(str(niceness))
            return
        time.sleep(0.11)


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def _process_lost(error: BaseException) -> BaseException:
    if not isinstance(error, BrokenExecutor):
        return error
    return InputError(
        "A worker process was stopped, most likely for lack of memory. "
        "Close other programs, or set LOKY_MAX_CPU_COUNT=1 to work in one process."
    )


@contextmanager
def cluster(address: str) -> Iterator[Pool]:
    """Refuses, before any patient is sent, a cluster that is out of reach or would give other results."""
    try:
        import dask
        import distributed
    except ImportError as error:
        raise InputError('A scheduler needs Dask. In DynSurv\'s folder, run: pip install ".[all]"') from error

    def lost(error: BaseException) -> BaseException:
        if not isinstance(error, OSError | CancelledError | distributed.KilledWorker):
            return error
        return InputError(f"The Dask cluster at {address} dropped the work. Check its workers' memory, and try again.")

    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f'No Dask scheduler answers at "{address}". Check that it runs, and give its address like tcp://HOST:8786.'
        ) from error
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        _check_workers(client, address)
        backend = _Cluster(client)
        try:
            yield Pool({"backend": backend, "n_jobs": -1}, lambda: client.status == "running", _still_assigned, lost)
        finally:
            if client.status == "running":
                client.cancel(backend.futures)


def _check_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError as error:
        raise InputError(f"The Dask cluster at {address} has no workers. Start some with `dask worker`.") from error
    installed = partial(version, "dynsurv")
    try:
        found = {client.run_on_scheduler(installed), *client.run(installed).values()}
    except ImportError:
        found = set()
    if found != {installed()}:
        raise InputError(f"Install DynSurv {installed()} on the scheduler at {address} and on each of its workers.")


def _still_assigned() -> bool:
    """Dask cannot interrupt a task, but marks it when the client has cancelled it or has gone."""
    import distributed

    worker = distributed.get_worker()
    return worker.state.tasks[worker.get_current_task()].state != "cancelled"


class _Cluster(ParallelBackendBase):
    """Joblib's own Dask backend puts arguments in the workers' stores, which spill to disk, and waits for ever on a
    task whose worker was killed. Here the patients travel inside the task, which Dask keeps in memory."""

    supports_retrieve_callback = True

    def __init__(self, client: Any) -> None:
        super().__init__(nesting_level=0)
        self.client = client
        self.futures: list[Any] = []

    def effective_n_jobs(self, n_jobs: int) -> int:
        return max(sum(self.client.nthreads().values()), 2)  # Given 1, joblib would do the work here.

    def submit(self, func: Callable[[], Any], callback: Callable[[Any], None]) -> Any:
        self.futures.append(future := self.client.submit(func, pure=False))
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Any) -> Any:
        result = future.result()
        future.release()
        return result
