"""One patient on one page. Everything that a cohort can make long or many is bounded here, so that it fits."""

from typing import NamedTuple

import numpy as np

from dynsurv_core.cohort import Cohort
from dynsurv_core.description import Description
from dynsurv_core.errors import InputError
from dynsurv_core.estimators import METHODS
from dynsurv_core.estimators.model import Model
from dynsurv_core.explanation.change import change
from dynsurv_core.explanation.contributions import TIME, Contributions, background, contributions
from dynsurv_core.explanation.reasons import change_sentence, part_label
from dynsurv_core.explanation.trajectory import Trajectory, last_known, one_patient, trajectory
from dynsurv_core.explanation.wording import amount_words, capital, context_sentence, listed, risk_sentence
from dynsurv_core.figures.theme import NEUTRAL, cause_colours
from dynsurv_core.horizons import default_horizon, horizon_choices
from dynsurv_core.intake.drift import check_drift
from dynsurv_core.intake.findings import Level
from dynsurv_core.reports.charts import Axis, Chart, people
from dynsurv_core.reports.rendering import render, shortened, simulated, width

MOST_CAUSES, MOST_SHADED, MOST_CAUTIONS, LONGEST_LABEL = 4, 2, 6, 44
LONGEST_ANSWER = 240
"""Beyond this, the table alone gives the risks."""
DRIVERS = {1: 7, 2: 7, 3: 4, 4: 4}
"""How many are named, by the number of causes shown."""


class Driver(NamedTuple):
    label: str
    value: str
    points: float


class Cause(NamedTuple):
    letter: str
    """Tells the causes apart on a printer without colour."""
    label: str
    colour: str
    people: int
    risks: np.ndarray
    """Along the chart, ending with the latest risk."""
    intervals: np.ndarray | None = None
    average: float = 0
    drivers: tuple[Driver, ...] = ()


def patient_summary(
    model: Model,
    cohort: Cohort,
    patient_id: str,
    horizon: float | None = None,
    visits: int | None = None,
    words: Description | None = None,
) -> str:
    """As HTML. Given `visits`, it knows the first so many visits and nothing later. `words` default to the model's."""
    whole, training = one_patient(cohort, patient_id), model.card.training
    if visits is not None and not 1 <= visits <= len(whole.visits):
        raise InputError(f'Patient "{patient_id}" has no visit {visits}. Choose from 1 to {len(whole.visits)}.')
    words = _brief(words or model.card.description, (*model.causes, *cohort.causes))
    horizon = default_horizon(training, words.time_unit) if horizon is None else horizon
    if not horizon > 0:
        raise InputError("A horizon must be longer than 0.")
    briefly = model.with_card(description=_brief(model.card.description, ()))  # Cautions quote the card's labels.
    course = trajectory(briefly, whole, patient_id, horizon, visits)
    horizons = sorted({*horizon_choices(training, words.time_unit), horizon})  # As on the Patient page.
    reasons = contributions(model, course.patient, background(model, cohort, horizons))
    times, causes = _course(course, reasons, words)
    shaded = model.has_intervals and len(causes) <= MOST_SHADED
    highest = max(np.max(each.intervals if shaded and each.intervals is not None else each.risks) for each in causes)
    ending = course.outcome if course.outcome and course.outcome[0] > times[-1] and len(course.times) > 1 else None
    likeliest, moved = model.causes[course.risks[-1].argmax()], change(model, course.patient, horizon)
    seen, answer = model.has_seen(whole), risk_sentence(course, words)
    return render(
        "patient.html",
        patient_id=patient_id,
        cohort_name=cohort.description.name,
        card=model.card,
        method=METHODS[model.method].label,
        words=words,
        course=course,
        answer=answer if course.had_event or width(answer) <= LONGEST_ANSWER else None,
        context=None if course.had_event else context_sentence(course, words),
        likeliest=words.cause_label(likeliest),
        change=moved and change_sentence(moved, likeliest, words),
        causes=causes,
        shaded=shaded,
        times=times,
        ending=ending,
        chart=Chart(Axis.of_numbers(times[0], (ending or times[-1:])[0]), Axis.of_risks(highest)),
        seen=None if seen is None else bool(seen[0]),
        from_training=reasons.background.from_training,
        cautions=[
            *_differences(model, cohort),
            *filter(None, [shortened(briefly.caveat, LONGEST_ANSWER)]),
            *course.cautions,
        ],
        most_cautions=MOST_CAUTIONS,
        simulated_patient=simulated(cohort),
        simulated_model=simulated(model.card),
    )


def _differences(model: Model, cohort: Cohort) -> list[str]:
    """What the dashboard says of the whole cohort, such as another unit. Its own messages name other patients."""
    findings = [each for each in check_drift(cohort, model.card, accept_scale=True) if each.level < Level.NOTE]
    names = list(dict.fromkeys(shortened(each.column or "the visit times", LONGEST_LABEL // 2) for each in findings))
    where = listed(names if len(names) <= 3 else [*names[:2], f"{len(names) - 2} other columns"])
    return [f"This file differs from the training data in {where}. Check its units and coding."] if names else []


def _brief(words: Description, causes: tuple[str, ...]) -> Description:
    return words.but(
        covariates=tuple(
            each.but(label=shortened(each.label, LONGEST_LABEL), unit=shortened(each.unit, LONGEST_LABEL // 2))
            for each in words.covariates
        ),
        cause_labels={cause: shortened(words.cause_label(cause), LONGEST_LABEL) for cause in causes},
        clock=shortened(words.clock, LONGEST_LABEL),
    )


def _course(course: Trajectory, reasons: Contributions, words: Description) -> tuple[np.ndarray, list[Cause]]:
    """The chart's times; and this patient's likeliest causes, in the model's order, then any others as one.

    One visit makes no line from visit to visit, so its risks are drawn as they build up to the horizon.
    """
    times, risks, intervals = course.times, course.risks, course.intervals
    if len(times) == 1:
        steps = course.elapsed <= course.horizon
        times, risks = times + course.elapsed[steps], course.curves[0].T[steps]
        intervals = None if course.bands is None else course.bands[:, 0].swapaxes(1, 2)[:, steps]
    shown = np.sort(np.argsort(-risks[-1], kind="stable")[:MOST_CAUSES])
    others = np.delete(risks, shown, axis=1)
    counts, at = (
        people(np.append(risks[-1, shown], others[-1].sum())),
        reasons.background.horizons.index(course.horizon),
    )
    causes = [
        Cause(
            letter=letter,
            label=capital(words.cause_label(cause)),
            colour=colour,
            people=count,
            risks=risks[:, index],
            intervals=None if intervals is None else intervals[:, :, index],
            average=reasons.base[index, at],
            drivers=_drivers(reasons, 100 * reasons.parts[:, index, at], DRIVERS[len(shown)], words),
        )
        for letter, index, count, (cause, colour) in zip(
            "ABCD", shown, counts, cause_colours(course.causes[index] for index in shown).items(), strict=False
        )
    ]
    return times, causes + [Cause("+", "Any other cause", NEUTRAL, counts[-1], others.sum(axis=1))] * bool(others.size)


def _drivers(reasons: Contributions, points: np.ndarray, most: int, words: Description) -> tuple[Driver, ...]:
    """The largest, then the rest as one, so that they lead from the average to the patient's risk."""
    order, latest = np.argsort(-np.abs(points), kind="stable"), last_known(reasons.patient.visits)
    drivers = []
    for index in order[:most]:
        name = reasons.names[index]
        value = "" if name == TIME else amount_words(words.covariate(name), latest[name])
        drivers.append(Driver(part_label(name, words), value, points[index]))
    return (*drivers, *[Driver("Everything else", "", points[order[most:]].sum())] * (len(order) > most))
