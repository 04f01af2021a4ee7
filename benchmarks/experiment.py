"""What the two papers' experiments share: their options, and a file of results that grows as fits finish."""

import argparse
import hashlib
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import dynsurv_core
from dynsurv_core.cohort import Cohort
from dynsurv_core.evaluation.forecasts import FOLDS, Forecasts
from dynsurv_core.evaluation.scores import score
from dynsurv_core.evaluation.training import train
from dynsurv_core.validation import Score


def options(description: str | None, rows: Iterable[str], results: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--methods", nargs="+", choices=list(rows), default=list(rows), help="the rows to run")
    parser.add_argument("--splits", type=int, choices=range(FOLDS + 1), default=FOLDS, help="0 only prints")
    parser.add_argument("--results", type=Path, default=Path(results), help="fits already in this file are not rerun")
    return parser


class Results:
    """Every score of every fit, in one CSV file. A run is named by a few columns of one's choosing.

    Rows that another state of the code wrote are ignored, so that one table never mixes the two.
    """

    def __init__(self, path: Path) -> None:
        sources = sorted(Path(dynsurv_core.__file__).parent.rglob("*.py"))
        self.path, self.code = path, "sha-" + hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:12]

    def table(self) -> pd.DataFrame:
        if not self.has({}):
            sys.exit(f"{self.path} holds no results of the code as it is now. Run at least one split.")
        return pd.read_csv(self.path).query("code == @self.code")

    def has(self, run: dict[str, Any]) -> bool:
        run = run | {"code": self.code}
        return self.path.exists() and pd.read_csv(self.path)[list(run)].eq(pd.Series(run)).all(axis=1).any()

    def add_fit(
        self, run: dict[str, Any], method: str, settings: dict[str, Any], training: Cohort, test: Forecasts
    ) -> None:
        start = time.process_time()
        model = train(training, method, settings)
        seconds = time.process_time() - start
        self.add(run, test, test.predicted_by(model), seconds)

    def add(self, run: dict[str, Any], test: Forecasts, risks: np.ndarray, seconds: float = 0) -> None:
        scores = pd.DataFrame(score(replace(test, risks={"": risks})), columns=Score._fields)
        scores = scores.assign(**run, code=self.code, fit_seconds=round(seconds, 1))
        scores.to_csv(self.path, mode="a", header=not self.path.exists(), index=False)
        print(*run.values(), f"{seconds:.1f} s", sep=", ", file=sys.stderr)


def over_splits(scores: pd.DataFrame, rows: Sequence[str], columns: list[str]) -> pd.DataFrame:
    """Mean ± standard deviation, for those of the rows that have been run."""
    values = scores.dropna(subset="value").groupby(["method", *columns])["value"]
    text = values.mean().map("{:.3f}".format) + values.std().dropna().map(" ± {:.3f}".format).reindex(
        values.mean().index, fill_value=""
    )
    table = text.unstack(columns, fill_value="").sort_index(axis=1)
    table["splits"] = scores.groupby("method")["split"].nunique()
    return table.loc[[row for row in rows if row in table.index]]


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.to_string()}")
