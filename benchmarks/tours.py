"""Every feature in turn, through Python, the command line and the dashboard. features.py and scale.py report them."""

import os
import shutil
import subprocess
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from playwright.sync_api import expect, sync_playwright

from benchmarks.registry import registry, write
from tests.browser.driver import DYNSURV, Dashboard, free_port, serving

CLICK, CONTRIBUTIONS, INFLUENCE, HELP, EVERY_VISIT_RATIO = 0.3, 1.0, 5.0, 0.5, 3.0
HORIZON, PATIENT = 3, "7"
PATIENCE_MS = 300_000

# From the user's last input to the frame that follows the last change to the page. A progress bar is no answer.
STOPWATCH = """
for (const input of ['pointerdown', 'change'])
    addEventListener(input, event => window.asked = event.timeStamp, true);
new MutationObserver(changes => {
    const place = ({target}) => target.nodeType == Node.TEXT_NODE ? target.parentElement : target;
    if (changes.map(place).some(at => at?.closest('[data-testid=stMain]') && !at.closest('[data-testid=stProgress]')))
        requestAnimationFrame(() => setTimeout(() => window.painted = performance.now()));
}).observe(document, {childList: true, characterData: true, subtree: true});
"""
SETTLED = "() => window.painted > window.asked && performance.now() - window.painted > 250"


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
        ("compare, 2 folds", lambda: dynsurv.compare(cohort, folds=2), None),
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
        ("compare", files.cohort),
    ):
        yield Timing(feature, seconds(partial(run, feature.split()[0], *words)))


def dashboard(files: Files) -> Iterator[Timing]:
    port = free_port()
    quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)  # An error on a page still ends the tour.
    with serving(port, **quiet), sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": 1366, "height": 1000}
        )
        page.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        page.add_init_script(STOPWATCH)
        yield from _clicks(Dashboard(page, f"http://127.0.0.1:{port}"), files)


def _clicks(user: Dashboard, files: Files) -> Iterator[Timing]:
    page = user.page

    def timed(feature: str, target: float | None, *actions: Callable[[], None], until: str = "") -> Timing:
        """The median over the actions."""
        found = []
        for act in actions:
            act()
            if until:
                user.shows(until)
                user.idle()
            page.wait_for_function(SETTLED, polling=50, timeout=10_000)
            found.append(page.evaluate("window.painted - window.asked") / 1000)
        return Timing(feature, median(found), target)

    def press(name: str, role: str = "button") -> Callable[[], None]:
        return lambda: user.click(name, role)

    def go(title: str) -> Callable[[], None]:
        return lambda: user.go(title)

    next_patient, horizons = [press("Next")] * 3, [press(length, "radio") for length in ("1", "2", "3")]
    yield timed("open, the server's first user", None, lambda: (user.open(), page.evaluate("window.asked = 0")))
    user.go("Data")
    yield timed("upload and audit", None, lambda: user.upload(files.cohort), until="Cohort: simulated.csv")
    user.click("years", "radio")
    user.go("Models")
    began = time.perf_counter()
    training = timed("train", None, press("Train"), until="Model: Dynamic hazard on simulated")
    yield training
    yield timed("Patient, first view with influence, while validating", None, go("Patient"))
    if page.get_by_role("button", name="Cancel").count():
        yield timed("next patient, while validating", CLICK, *next_patient)
    user.shows("Cross-validated on")
    yield Timing("validate in the background", time.perf_counter() - began - training.seconds)
    user.idle()
    yield timed("next patient", CLICK, *next_patient)
    yield timed("new horizon", CLICK, *horizons)
    yield timed("Why, first view", CONTRIBUTIONS, press("Why", "tab"))
    yield timed("Why, next patient", CONTRIBUTIONS, *next_patient)
    yield timed("What changed", CONTRIBUTIONS, press("What changed", "tab"))
    for tab in ("What if", "In context", "Visits", "Trajectory"):
        yield timed(tab, CLICK, press(tab, "tab"))
    titles = [*user.titles()[1:], "Patient"]
    for title in titles[:-1]:
        yield timed(f"{title}, first view", INFLUENCE if title == "Influence" else CLICK, go(title))
    for title in titles:
        yield timed(f"{title}, again", CLICK, go(title))
        if title in ("Clinic", "Influence"):
            yield timed(f"{title}, new horizon", CLICK, *horizons)
    user.go("Influence")
    yield timed("SHAP summary", None, press("SHAP summary", "tab"), until="Each dot is one patient")
    user.go("Data")
    user.upload(files.others)
    user.shows("Cohort: simulated-others.csv")
    yield timed("Patient, first view of other patients", INFLUENCE, go("Patient"))
    yield timed("score other patients", None, go("Validation"), until="that it had never seen")
    yield timed("score subgroups", None, press("Subgroups", "tab"))
    yield timed("recalibrate", None, press("Recalibrate to this cohort"), until=", recalibrated")
