"""A simulated registry of any size and width, for timing. No patient in it is real."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv


def registry(patients: int, covariates: int = 30, visits: int = 10, seed: int = 0) -> pd.DataFrame:
    """`visits` a patient on average. Three flags, three categories, and drifting markers with a tenth blank.

    Four markers foretell the outcome, two of them in ways that are not linear.
    """
    rng = np.random.default_rng(seed)
    counts = rng.integers(1, 2 * visits, patients // 2)
    patient = np.repeat(np.arange(2 * len(counts)), np.append(counts, 2 * visits - counts))
    last = np.flatnonzero(np.diff(patient, append=-1))
    times = pd.Series(rng.uniform(0.2, 1, len(patient))).groupby(patient).cumsum()
    times = (times - times.groupby(patient).transform("first")).round(3).to_numpy()
    cause = rng.choice(3, len(last), p=[0.7, 0.2, 0.1])
    ends = (times[last] + rng.uniform(0.05, 1, len(last))).round(3)
    columns = {
        "id": patient + seed * 10_000_000,
        "time": times,
        "event_time": ends[patient],
        "event": np.array(["censored", "death", "transplant"])[cause][patient],
    }
    nearness, side = np.exp((times - ends[patient]) / 2), rng.choice([-2, 2], len(last))[patient]
    death, transplant = (nearness * (cause[patient] == index) for index in (1, 2))
    signals = {0: 1.5 * death, 1: -1.5 * transplant, 2: side * death, 3: side * death}
    for number in range(covariates - 6):
        level = rng.normal(size=len(last))[patient] + rng.normal(0, 0.5, len(patient)) + signals.get(number, 0)
        values = np.exp(number % 5 + 0.4 * level).round(2)
        columns[f"marker {number}"] = np.where(rng.random(len(patient)) < 0.1, np.nan, values)
    for number in range(3):
        columns[f"flag {number}"] = rng.integers(0, 2, len(patient))
        columns[f"grade {number}"] = rng.choice(["mild", "moderate", "severe"], len(patient))
    return pd.DataFrame(columns)


def write(table: pd.DataFrame, path: Path, separator: str = ",") -> Path:
    options = pyarrow.csv.WriteOptions(delimiter=separator, quoting_style="none")
    pyarrow.csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), path, options)
    return path
