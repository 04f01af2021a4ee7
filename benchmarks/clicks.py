"""Every feature through the dashboard, in Chromium. features.py and scale.py report them."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.stopwatch import answer_seconds, watched_user
from benchmarks.tours import CLICK, CONTRIBUTIONS, INFLUENCE, Files, Timing
from tests.browser.driver import Dashboard

Action = Callable[[], object]
REPEATS = 3
TABS = {"Why": CONTRIBUTIONS, "What changed": CONTRIBUTIONS, "What if": CLICK, "In context": CLICK, "Visits": CLICK}


class Tour:
    def __init__(self, user: Dashboard) -> None:
        self.user, self.page = user, user.page

    def timed(self, feature: str, target: float | None, *actions: Action, until: str = "") -> Timing:
        """The median over the actions."""
        return Timing(feature, median(answer_seconds(self.user, act, until) for act in actions), target)

    def rounds(self, suffix: str, actions: dict[str, Action], targets: dict[str, float]) -> Iterator[Timing]:
        """The actions in turn, several times over, since a tab or a page cannot be opened twice running."""
        rounds = [[answer_seconds(self.user, act) for act in actions.values()] for _ in range(REPEATS)]
        for name, found in zip(actions, zip(*rounds, strict=True), strict=True):
            yield Timing(f"{name}{suffix}", median(found), targets.get(name, CLICK))

    def press(self, name: str, role: str = "button") -> Action:
        return self.page.get_by_role(role, name=name, exact=True).click

    def go(self, title: str) -> Action:
        return self.page.get_by_test_id("stTopNavLink").filter(has_text=title, visible=True).first.click

    def upload(self, path: Path) -> Action:
        return partial(self.page.locator("input[type=file]").set_input_files, path)

    def skip(self, *actions: Action, until: str = "") -> None:
        """Steps on the way, which are timed elsewhere or not at all."""
        self.timed("", None, *actions, until=until)

    @property
    def next_patients(self) -> list[Action]:
        return [self.press("Next")] * 5

    @property
    def horizons(self) -> list[Action]:
        return [self.press(length, "radio") for length in ("1", "2", "3")]


def dashboard(files: Files) -> Iterator[Timing]:
    with watched_user() as user:
        tour = Tour(user)
        yield from _arriving(tour, files)
        yield from browsing(tour)
        yield from _other_patients(tour, files)


def _arriving(tour: Tour, files: Files) -> Iterator[Timing]:
    yield tour.timed("open, the server's first user", None, partial(tour.page.goto, tour.user.url), until="risk of")
    tour.skip(tour.go("Data"))
    yield tour.timed("upload and audit", None, tour.upload(files.cohort), until="Cohort: simulated.csv")
    tour.skip(tour.press("years", "radio"), tour.go("Models"))
    began = time.perf_counter()
    training = tour.timed("train", None, tour.press("Train"), until="Model: Dynamic hazard on simulated")
    yield training
    yield tour.timed("Patient with influence, first view, while validating", None, tour.go("Patient"))
    busy = tour.timed("next patient, while validating", CLICK, *tour.next_patients)
    if tour.page.get_by_test_id("stProgress").count():
        yield busy
    tour.skip(lambda: None, until="Cross-validated on")
    yield Timing("validate in the background", time.perf_counter() - began - training.seconds)


def browsing(tour: Tour) -> Iterator[Timing]:
    """From the Patient page. A first view is one click, so is noisier than the medians."""
    yield tour.timed("Patient, next patient", CLICK, *tour.next_patients)
    yield tour.timed("Patient, new horizon", CLICK, *tour.horizons)
    tabs = {f"{title} tab": tour.press(title, "tab") for title in (*TABS, "Trajectory")}
    targets = {f"{title} tab": target for title, target in TABS.items()}
    for name, target in targets.items():
        yield tour.timed(f"{name}, first view", target, tabs[name])
    tour.skip(tabs["Trajectory tab"])
    patients = {"": tour.press("Next")}  # So that no tab can answer from memory.
    yield from (each for each in tour.rounds("", patients | tabs, targets) if each.feature)
    pages = {title: tour.go(title) for title in (*tour.user.titles()[1:], "Patient")}
    for title in list(pages)[:-1]:
        yield tour.timed(f"{title}, first view", INFLUENCE if title == "Influence" else CLICK, pages[title])
        if title in ("Clinic", "Influence", "Attention"):
            yield tour.timed(f"{title}, new horizon", CLICK, *tour.horizons)
    tour.skip(pages["Patient"])
    yield from tour.rounds(", again", pages, {})


def _other_patients(tour: Tour, files: Files) -> Iterator[Timing]:
    tour.skip(tour.go("Influence"))
    yield tour.timed("SHAP summary", None, tour.press("SHAP summary", "tab"), until="Each dot is one patient")
    tour.skip(tour.go("Data"))
    tour.skip(tour.upload(files.others), until="Cohort: simulated-others.csv")
    yield tour.timed("Patient with influence, first view", INFLUENCE, tour.go("Patient"))
    yield tour.timed("score other patients", None, tour.go("Validation"), until="that it had never seen")
    yield tour.timed("score subgroups", None, tour.press("Subgroups", "tab"))
    yield tour.timed("recalibrate", None, tour.press("Recalibrate to this cohort"), until=", recalibrated")
