import os
import socket
import sys
import threading
import time
from functools import partial
from pathlib import Path

import dask
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster
from threadpoolctl import threadpool_info

from dynsurv_core import parallel, workers
from dynsurv_core.errors import InputError
from dynsurv_core.estimators.cox import Cox
from dynsurv_core.evaluation.comparison import compare
from dynsurv_core.evaluation.search import search
from dynsurv_core.progress import Step, unwatched
from dynsurv_core.samples import SAMPLES
from tests.evaluation.cohorts import cohort_of, visit_table
from tests.evaluation.commands import dynsurv


class Cancelled(BaseException):
    pass


class Searchable(Cox):
    search_space = {"ridge": (0.1, 1.0, 10.0, 1e5)}  # noqa: RUF012


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """On loopback alone. Its worker is a process that spills whatever it stores."""
    with (
        dask.config.set({"distributed.worker.memory.target": 1e-9, "distributed.worker.profile.enabled": False}),
        LocalCluster(
            host="127.0.0.1",
            n_workers=1,
            threads_per_worker=2,
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=str(tmp_path_factory.mktemp("spilled")),
        ) as started,
    ):
        processes = (psutil.Process(), psutil.Process(started.workers[0].pid))
        listening = {each.laddr.ip for one in processes for each in one.net_connections() if each.status == "LISTEN"}
        assert listening == {"127.0.0.1"}
        yield started


@pytest.fixture(params=["processes", "cluster"])
def scheduler(request, monkeypatch):
    """Where the work goes, however small it is."""
    monkeypatch.setattr(workers, "cpu_count", lambda: 2)
    monkeypatch.setattr(workers, "seconds_worth_sending", lambda: -1)
    return request.getfixturevalue("cluster").scheduler_address if request.param == "cluster" else None


@pytest.fixture(scope="module")
def small():
    return cohort_of(120)


@pytest.fixture(scope="module")
def serial(small):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(workers, "cpu_count", lambda: 1)
        return compare(small, folds=2).table(), search(Searchable, {}, small, 600, unwatched, None)


def run(work, count=4, progress=unwatched, scheduler=None):
    def task(index, report):
        report(Step(0, ""))
        return work(index, report)

    return list(parallel.results([(f"task {i}", partial(task, i)) for i in range(count)], progress, scheduler))


def where(index, report):
    return index, os.getpid(), {library["num_threads"] for library in threadpool_info()}


def test_folds_and_methods_give_the_serial_results(scheduler, small, serial):
    found = compare(small, folds=2, scheduler=scheduler).table()
    pd.testing.assert_frame_equal(found, serial[0], check_exact=True)


def test_a_search_tries_and_chooses_what_a_serial_one_does(scheduler, small, serial):
    chosen, record = search(Searchable, {}, small, 600, unwatched, scheduler)
    assert (chosen, record) == serial[1]
    assert record.trials == 5


def test_a_search_too_short_to_repay_the_workers_starts_none(small, monkeypatch):
    monkeypatch.setattr(workers, "seconds_worth_sending", lambda: 0.05)
    monkeypatch.setattr(workers, "processes", None)
    monkeypatch.setattr("dynsurv_core.evaluation.search.monotonic", lambda: 0)
    assert search(Searchable, {}, small, 0.04, unwatched, None)[1].trials == 5


def test_results_come_in_order_from_other_processes_of_one_thread(scheduler):
    indices, processes, threads = zip(*run(where, 6, scheduler=scheduler), strict=True)
    assert indices == tuple(range(6))
    assert os.getpid() not in processes
    assert set().union(*threads) == {1}


def test_quick_tasks_stay_in_this_process():
    assert {process for _, process, _ in run(where)} == {os.getpid()}


def test_slow_tasks_move_to_the_workers_after_the_first_has_shown_it(monkeypatch):
    def busy(index, report):
        began = time.thread_time()
        while index and time.thread_time() - began < 0.05:
            report(Step(0, ""))
        return os.getpid()

    monkeypatch.setattr(workers, "cpu_count", lambda: 2)
    monkeypatch.setattr(workers, "seconds_worth_sending", lambda: 0.15)
    assert [process == os.getpid() for process in run(busy, 5)] == [True, False, False, False, False]


def test_a_tasks_own_tasks_stay_in_its_process(scheduler):
    def outer(index, report):
        workers.seconds_worth_sending = lambda: -1  # In the worker.
        return {process for _, process, _ in run(where, progress=report)} == {os.getpid()}

    assert run(outer, scheduler=scheduler) == [True] * 4


def test_an_error_arrives_as_itself(scheduler):
    def work(index, report):
        raise InputError(f"Task {index} is wrong.")

    with pytest.raises(InputError, match="Task 0 is wrong"):
        run(work, scheduler=scheduler)


def test_cancelling_stops_running_tasks_and_starts_no_more(scheduler, tmp_path):
    def endless(index, report):
        (tmp_path / f"began {index}").touch()
        try:
            for _ in range(3000):
                report(Step(0, ""))
                time.sleep(0.01)
        except BaseException:
            (tmp_path / f"stopped {index}").touch()
            raise

    def cancel_once_begun(step):
        if len(list(tmp_path.iterdir())) == 2:
            raise Cancelled

    with pytest.raises(Cancelled):
        run(endless, 8, cancel_once_begun, scheduler)
    assert len(run(where, scheduler=scheduler)) == 4  # The workers are free again.
    assert sorted(path.name for path in tmp_path.iterdir()) == ["began 0", "began 1", "stopped 0", "stopped 1"]


def test_one_users_failure_spares_anothers_work(scheduler):
    found = []
    other = threading.Thread(target=lambda: found.extend(run(lambda i, _: time.sleep(0.1) or i, scheduler=scheduler)))
    other.start()
    with pytest.raises(ZeroDivisionError):
        run(lambda *_: 1 / 0, scheduler=scheduler)
    other.join()
    assert found == [0, 1, 2, 3]


def test_large_arrays_reach_a_worker_through_no_file(scheduler, cluster):
    values, folder = np.full(300_000, 7.0), Path(cluster.worker_spec[0]["options"]["local_directory"])

    def work(index, report):
        large_files = [path for path in folder.rglob("*") if path.is_file() and path.stat().st_size > 5000]
        return type(values), large_files

    assert run(work, scheduler=scheduler) == [(np.ndarray, [])] * 4


def test_a_killed_process_gives_a_plain_message(monkeypatch):
    monkeypatch.setattr(workers, "cpu_count", lambda: 2)
    monkeypatch.setattr(workers, "seconds_worth_sending", lambda: -1)
    with pytest.raises(InputError, match="lack of memory"):
        run(lambda *_: os._exit(1))


def test_the_commands_send_their_folds_to_the_cluster(cluster, tmp_path):
    def finished():
        with Client(cluster, set_as_default=False) as client:
            return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    visit_table(120).to_csv(tmp_path / "visits.csv", index=False)
    before, flags = finished(), (tmp_path / "visits.csv", "--scheduler", cluster.scheduler_address)
    dynsurv("compare", *flags, "--methods", "cox", "--folds", 2)
    dynsurv("train", *flags, "--method", "cox", "--validate", "--out", tmp_path / "model")
    assert finished() - before == 2 + 5


def test_a_cluster_with_another_version_is_refused(cluster, small, monkeypatch):
    here = os.getpid()
    monkeypatch.setattr(workers, "version", lambda _: "1.0" if os.getpid() == here else "0.9")
    with pytest.raises(InputError, match=r"Install DynSurv 1\.0"):
        compare(small, ["cox"], scheduler=cluster.scheduler_address)


def test_an_unreachable_scheduler_is_refused_before_any_training(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # Ours, and never listening.
        flags = ("--validate", "--scheduler", f"tcp://127.0.0.1:{closed.getsockname()[1]}")
        result = dynsurv("train", SAMPLES["liver"].path, *flags, "--out", tmp_path / "model", exit_code=2)
    assert result.stderr.startswith("No Dask scheduler answers")
    assert not (tmp_path / "model").exists()


def test_without_dask_the_message_says_how_to_get_it(cluster, small, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"pip install .\.\[all\]"):
        compare(small, ["cox"], scheduler=cluster.scheduler_address)
