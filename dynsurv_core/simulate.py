"""A simulated cystic fibrosis registry whose true risks are known. No patient in it is real.

It has the shape of the registry in section V of the Dynamic-DeepHit paper: adults, age as the clock, up to seven
roughly yearly visits, about 8% respiratory and 2% other deaths. The hazards change only at visits and depend only
on what the visits record, so a patient's true risk is a function of the recorded history.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from dynsurv_core.cohort import CENSORED, SIMULATED_ID, Cohort
from dynsurv_core.errors import InputError

State = dict[str, np.ndarray]

NAME = "Cystic fibrosis registry (simulated)"
CAUSES = ("respiratory death", "other death")
MOST_VISITS = 7
MOST_PATIENTS = 1_000_000
SHORTEST_GAP, LONGEST_GAP = 0.75, 1.25

LUNG, LITRES = "FEV1 (% predicted)", "FEV1 volume (L)"
HOSPITAL, HOME = "IV antibiotics in hospital (days)", "IV antibiotics at home (days)"
HEIGHT, WEIGHT, BMI = "Height (cm)", "Weight (kg)", "BMI (kg/m²)"
SUGAR, CRP = "HbA1c (mmol/mol)", "C-reactive protein (mg/L)"
CEPACIA, OXYGEN, CIRRHOSIS, CANCER = "Burkholderia cepacia", "Continuous oxygen", "Liver cirrhosis", "Cancer"
FALL, LOSS, SWING = "fall in FEV1 since the previous visit", "share of first weight lost", "swing in HbA1c"

# For each condition: its share at entry, the yearly chances that it starts and ends, and how far poor lungs favour it.
CONDITIONS = {
    CEPACIA: (0.06, 0.008, 0.03, 0.0),
    OXYGEN: (0.03, 0.01, 0.15, 0.8),
    CIRRHOSIS: (0.07, 0.012, 0.0, 0.0),
    CANCER: (0.025, 0.008, 0.05, 0.0),
    "Pseudomonas aeruginosa": (0.55, 0.12, 0.08, 0.5),
    "Aspergillus": (0.15, 0.07, 0.35, 0.2),
    "Nocturnal oxygen": (0.05, 0.02, 0.2, 0.8),
    "Dornase alfa": (0.5, 0.12, 0.06, 0.4),
    "Hypertonic saline": (0.2, 0.08, 0.12, 0.2),
    "Oral hypoglycaemic agents": (0.06, 0.015, 0.15, 0.0),
    "Gastrointestinal bleeding": (0.02, 0.015, 0.7, 0.0),
    "Bone fracture": (0.02, 0.02, 0.9, 0.2),
    "Colonic stricture": (0.02, 0.004, 0.1, 0.0),
}

# The change in log hazard for one unit, counted from `TYPICAL`. Nothing else bears on the hazards, but for age.
LEVEL_EFFECTS = {
    CAUSES[0]: {LUNG: -0.05, HOSPITAL: 0.035, BMI: -0.16, CEPACIA: 1.6, OXYGEN: 1.6},
    CAUSES[1]: {CIRRHOSIS: 1.9, CANCER: 2.3},
}
HISTORY_EFFECTS = {CAUSES[0]: {FALL: 0.06, LOSS: 6.0}, CAUSES[1]: {SWING: 0.07}}
TYPICAL = {LUNG: 65.0, BMI: 22.0}
LOG_HAZARD_AT_30 = (-6.15, -6.85)
LOG_HAZARD_PER_YEAR = (0.01, 0.045)


def simulate(patients: int, seed: int = 0, missing: float = 0.08) -> Cohort:
    """`missing` is the share of measurements left blank; it does not change who the patients are or what happens."""
    if not 1 <= patients <= MOST_PATIENTS:
        raise InputError(f"Simulate between 1 and {MOST_PATIENTS:,} patients.")
    rng = np.random.default_rng(seed)
    state = _at_entry(patients, rng)
    late = rng.random(patients) < 0.42
    end = state["time"] + np.where(late, rng.uniform(0.2, 6.5, patients), np.inf)
    event = np.full(patients, CENSORED, object)
    ids = pd.Series(np.arange(1, patients + 1)).astype(str).str.zfill(len(str(patients))).radd(SIMULATED_ID)
    visits = []
    for _ in range(MOST_VISITS):
        recorded = {name: values for name, values in state.items() if name not in (FALL, LOSS, SWING)}
        visits.append(pd.DataFrame({"id": ids, **recorded})[state["time"] < end])
        following = _next_visit(state, rng.uniform(SHORTEST_GAP, LONGEST_GAP, patients), rng)
        waits = rng.exponential(1 / _hazards(state))
        when = (state["time"] + waits.min(axis=1) + 0.0005).round(3).clip(state["time"] + 0.001)
        dies = when < np.minimum(following["time"], end)
        end[dies], event[dies] = when[dies], np.array(CAUSES)[waits.argmin(axis=1)][dies]
        state = following
    table = pd.concat(visits)
    table["event_time"], table["event"] = np.minimum(end, state["time"]).round(3)[table.index], event[table.index]
    for measured in ([LUNG, LITRES], [WEIGHT, BMI], [SUGAR], [CRP], [HOME], ["Aspergillus"]):
        table.loc[rng.random(len(table)) < missing, measured] = np.nan
    return Cohort.from_tidy(table, name=NAME, time_unit="years", clock="Age")


def true_risks(cohort: Cohort, horizons: list[float], futures: int = 200, seed: int = 0) -> np.ndarray:
    """(patients, `CAUSES`, horizons), averaged over that many futures of each patient.

    The cohort is a simulated one with `missing=0`, or its past at a landmark.
    """
    rng = np.random.default_rng(seed)
    last, first = cohort.bounds[1:] - 1, cohort.bounds[:-1]
    now, before, entry = (
        {name: np.repeat(cohort.visits[name].to_numpy()[rows], futures) for name in cohort.visits.columns[1:]}
        for rows in (last, np.maximum(last - 1, first), first)
    )
    state = now | _history(now, before) | {LOSS: 1 - now[WEIGHT] / entry[WEIGHT]}
    landmark = np.repeat(cohort.landmarks, futures)
    risks, alive = np.zeros((len(landmark), len(CAUSES), len(horizons))), np.ones((len(landmark), 1, len(horizons)))
    while (state["time"] < landmark + max(horizons)).any():
        gap = rng.uniform(np.clip(landmark - state["time"], SHORTEST_GAP, LONGEST_GAP), LONGEST_GAP)
        following = _next_visit(state, gap, rng)
        start, stop = (np.clip((each["time"] - landmark)[:, None, None], 0, horizons) for each in (state, following))
        hazards = _hazards(state)[:, :, None]
        total = hazards.sum(axis=1, keepdims=True)
        dying = alive * -np.expm1(-total * (stop - start))
        risks, alive, state = risks + dying * hazards / total, alive - dying, following
    return risks.reshape(len(cohort), futures, len(CAUSES), len(horizons)).mean(axis=1)


def _hazards(state: State) -> np.ndarray:
    """(patients, causes), from this visit to the next."""
    log_hazards = np.array(LOG_HAZARD_AT_30) + np.outer(state["time"] - 30, LOG_HAZARD_PER_YEAR)
    for index, cause in enumerate(CAUSES):
        for name, effect in (LEVEL_EFFECTS[cause] | HISTORY_EFFECTS[cause]).items():
            log_hazards[:, index] += effect * (state[name] - TYPICAL.get(name, 0))
    return np.exp(log_hazards)


def _at_entry(patients: int, rng: np.random.Generator) -> State:
    male, mild = rng.random(patients) < 0.54, rng.random(patients) < 0.15
    age = np.minimum(18 + rng.gamma(1.3, 9, patients), 75)
    lung = np.clip(rng.normal(68 - 0.25 * (age - 30) + 8 * mild, 20), 15, 125)
    height = rng.normal(np.where(male, 174, 161), 6.5).round()
    state = {
        "time": age.round(3),
        "Sex": np.where(male, "male", "female"),
        "Mutation class": np.where(mild, "IV or V", rng.choice(["I", "II", "III"], patients, p=[0.15, 0.77, 0.08])),
        "Age at diagnosis (years)": np.minimum(rng.exponential(np.where(mild, 9, 2)), 17).round(1),
        "Pancreatic insufficiency": (rng.random(patients) < np.where(mild, 0.35, 0.92)).astype(float),
        HEIGHT: height,
        LUNG: lung.round(),
        WEIGHT: (np.clip(rng.normal(22 + 0.04 * (lung - 65), 2.8), 14, 35) * (height / 100) ** 2).round(1),
        SUGAR: rng.lognormal(np.log(42), 0.18, patients).round(),
    }
    state |= _follow_from_lungs(state, 0.0, rng)
    for name, (share, _, _, favour) in CONDITIONS.items():
        state[name] = _occurs(share, favour, state, rng).astype(float)
    return state | _history(state, state) | {LOSS: np.zeros(patients)}


def _next_visit(before: State, gap: np.ndarray, rng: np.random.Generator) -> State:
    state = before | {
        "time": (before["time"] + gap).round(3),
        LUNG: np.clip(rng.normal(before[LUNG] - 1.4 * gap, 5), 12, 130).round(),
        WEIGHT: (before[WEIGHT] * rng.lognormal(0, 0.035, len(gap))).round(1),
        SUGAR: np.maximum(rng.normal(43 + 0.8 * (before[SUGAR] - 43), 0.13 * before[SUGAR]), 20).round(),
    }
    state |= _follow_from_lungs(state, before[HOSPITAL], rng)
    for name, (_, starts, ends, favour) in CONDITIONS.items():
        state[name] = np.where(before[name], rng.random(len(gap)) >= ends, _occurs(starts, favour, state, rng)) * 1.0
    return state | _history(state, before) | {LOSS: 1 - (1 - before[LOSS]) * state[WEIGHT] / before[WEIGHT]}


def _follow_from_lungs(state: State, days_before: np.ndarray | float, rng: np.random.Generator) -> State:
    poor = (65 - state[LUNG]) / 20
    predicted_litres = 0.042 * state[HEIGHT] - 0.025 * state["time"] - np.where(state["Sex"] == "male", 2.4, 2.9)
    return {
        LITRES: (state[LUNG] / 100 * np.maximum(predicted_litres, 1) * rng.lognormal(0, 0.1, len(poor))).round(2),
        BMI: (state[WEIGHT] / (state[HEIGHT] / 100) ** 2).round(1),
        HOSPITAL: np.minimum(rng.gamma(0.6, 11 * np.exp(0.45 * poor) + 0.4 * days_before), 120).round(),
        HOME: np.minimum(rng.gamma(0.6, 18 * np.exp(0.35 * poor)), 150).round(),
        CRP: rng.lognormal(1.6 + 0.3 * poor, 0.8).round(1) + 0.5,
    }


def _occurs(chance: float, favour: float, state: State, rng: np.random.Generator) -> np.ndarray:
    return rng.random(len(state[LUNG])) < expit(np.log(chance / (1 - chance)) + favour * (65 - state[LUNG]) / 20)


def _history(now: State, before: State) -> State:
    return {FALL: before[LUNG] - now[LUNG], SWING: abs(now[SUGAR] - before[SUGAR])}
