"""Every feature in turn, through Python and the command line. features.py and scale.py report them."""

import os
import subprocess
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.registry import registry, write
from tests.browser.driver import DYNSURV

CLICK, CONTRIBUTIONS, INFLUENCE, HELP, EVERY_VISIT_RATIO = 0.3, 1.0, 5.0, 0.5, 3.0
HORIZON, PATIENT = 3, "7"


class Timing(NamedTuple):
    feature: str
    seconds: float
    target: float | None = None


class Files(NamedTuple):
    folder: Path
    cohort: Path
    others: Path
    """As many patients again, new to a model of the first."""

    @classmethod
    def simulate(cls, folder: Path, **shape: int) -> "Files":
        os.environ["DYNSURV_HOME"] = str(folder / "home")  # No tour touches the user's saved models.
        names = ("simulated.csv", "simulated-others.csv")
        return cls(folder, *(write(registry(**shape, seed=seed), folder / name) for seed, name in enumerate(names)))


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return median(once() for _ in range(repeats))


def python(files: Files, methods: tuple[str, ...] = ()) -> Iterator[Timing]:
    """Imports are not counted; the commands include them."""
    import dynsurv
    from dynsurv_core.estimators import DEFAULT_METHOD, method_class
    from dynsurv_core.explanation.contributions import explain
    from dynsurv_core.reports.model import model_report
    from dynsurv_core.reports.patient import patient_summary

    warnings.simplefilter("ignore", dynsurv.DataWarning)
    made, path = {}, files.folder / "python.dynsurv"
    yield Timing("read", seconds(lambda: made.update(cohort=dynsurv.read(files.cohort, time_unit="years"))))
    cohort, others = made["cohort"], dynsurv.read(files.others, time_unit="years")
    for method in dict.fromkeys((DEFAULT_METHOD, "cox", *methods)):
        method_class(method)
        yield Timing(f"train {method}", seconds(lambda name=method: made.update({name: dynsurv.train(cohort, name)})))
    model = made[DEFAULT_METHOD]
    last = seconds(lambda: model.predict(cohort, [HORIZON]), 5)
    yield Timing(f"risks at the last visit, {'with' if model.attention_counts else 'without'} the network", last)
    every = seconds(lambda: model.predict_every_visit(cohort, [HORIZON]), 5)
    yield Timing("risks at every visit", every, EVERY_VISIT_RATIO * last)
    last = seconds(lambda: dynsurv.predict(model, cohort, [HORIZON]))
    yield Timing("table with intervals and cautions, last visit", last)
    every = seconds(lambda: dynsurv.predict(model, cohort, [HORIZON], "every-visit"))
    yield Timing("table with intervals and cautions, every visit", every, EVERY_VISIT_RATIO * last)
    for feature, work, target in (
        ("save and load", lambda: (dynsurv.save(model, path, True), dynsurv.load(path)), None),
        ("contributions", lambda: explain(model, cohort, PATIENT, HORIZON), CONTRIBUTIONS),
        ("influence", lambda: dynsurv.influence(model, cohort, HORIZON), INFLUENCE),
        ("attention", lambda: dynsurv.attention(model, cohort), None),
        ("hazard ratios", lambda: dynsurv.hazard_ratios(made["cox"]), None),
        ("patient's summary", lambda: patient_summary(model, cohort, PATIENT, HORIZON), None),
        ("model's report", lambda: model_report(model, cohort), None),
        ("evaluate", lambda: dynsurv.evaluate(model, others), None),
        ("recalibrate", lambda: dynsurv.recalibrate(model, others), None),
        ("compare, Cox alone in 2 folds", lambda: dynsurv.compare(cohort, ["cox"], folds=2), None),
    ):
        yield Timing(feature, seconds(work), target)


def commands(files: Files) -> Iterator[Timing]:
    def run(*words: object) -> None:
        if (done := subprocess.run([*DYNSURV, *map(str, words)], capture_output=True, text=True)).returncode:
            raise RuntimeError(done.stderr)

    model, table, page = (files.folder / name for name in ("command.dynsurv", "table.csv", "report.html"))
    own, others, horizon = (model, files.cohort), (model, files.others), ("--horizon", HORIZON)
    yield Timing("--help", seconds(lambda: run("--help"), 3), HELP)
    for feature, *words in (
        ("simulate 1,000 patients", "--patients", 1000, "--out", table),
        ("check", files.cohort),
        ("train", files.cohort, "--time-unit", "years", "--force", "--out", model),
        ("predict", *own, "--horizons", HORIZON, "--out", table),
        ("predict every visit", *own, "--horizons", HORIZON, "--at", "every-visit", "--out", table),
        ("explain", *own, *horizon, "--patient", PATIENT),
        ("report a patient", *own, *horizon, "--patient", PATIENT, "--out", page),
        ("influence", *own, *horizon),
        ("attention", *own),
        ("evaluate", *others),
        ("recalibrate", *others, "--force", "--out", files.folder / "recalibrated.dynsurv"),
        ("compare Cox alone in 2 folds", files.cohort, "--methods", "cox", "--folds", 2),
    ):
        yield Timing(feature, seconds(partial(run, feature.split()[0], *words)))
