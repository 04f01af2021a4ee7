"""The tidy table of scores, laid out for reading."""

import pandas as pd

from dynsurv_core.description import Description
from dynsurv_core.estimators import method_label
from dynsurv_core.evaluation.metrics import METRICS

SUMMARY = ("c_index", "auc", "ipa", "expected_to_observed")
LESS_COX = " − Cox"
ALL_CAUSES = "all causes"


def summary(scores: pd.DataFrame) -> pd.DataFrame:
    """A row for each method, in each subgroup if the scores have them: its figures over all cells and causes."""
    rows = scores[scores["cause"].isna() & scores["metric"].isin([f"pooled_{metric}" for metric in SUMMARY])]
    labels = {"Group": rows["group"], "Patients": rows["patients"], "Events": rows["events"]} if "group" in rows else {}
    headings = rows["metric"].map(lambda metric: METRICS[metric.removeprefix("pooled_")].label)
    return _wide(labels | {"Method": rows["method"].map(method_label)}, headings, _figures(rows))


def by_cell(scores: pd.DataFrame, metric: str, words: Description) -> pd.DataFrame:
    """Table I of Dynamic-DeepHit: a row a cell, a column a method, then each one's paired difference from Cox."""
    rows = scores[scores["metric"].str.removeprefix("pooled_").isin([metric, f"{metric}_difference"])]
    difference = rows["metric"].str.endswith("_difference")
    labels = {
        "Cause": rows["cause"].map(words.cause_label, na_action="ignore").fillna(ALL_CAUSES),
        "Landmark": rows["landmark"].map("{:g}".format, na_action="ignore").fillna("all"),
        "Horizon": rows["horizon"].map(words.duration, na_action="ignore").fillna("all"),
        "Events": rows["events"],
    }
    headings = rows["method"].map(method_label) + difference.map({True: LESS_COX, False: ""})
    return _wide(labels, headings, _figures(rows))


def _figures(rows: pd.DataFrame) -> list[str]:
    """For example "0.812 (0.771 to 0.847)", or the reason why there is no figure."""
    texts = []
    for metric, value, low, high, note in rows[["metric", "value", "low", "high", "note"]].itertuples(index=False):
        form = ("+" if metric.endswith("_difference") else "") + (".4f" if "brier" in metric else ".3f")
        texts.append(note or f"{value:{form}} ({low:{form}} to {high:{form}})".replace("-", "−"))
    return texts


def _wide(labels: dict[str, pd.Series], headings: pd.Series, texts: list[str]) -> pd.DataFrame:
    long = pd.DataFrame({**labels, "heading": headings, "text": texts})
    wide = long.pivot_table("text", list(labels), "heading", aggfunc="first", sort=False)
    order = sorted(headings.unique(), key=lambda heading: heading.endswith(LESS_COX))
    return wide[order].fillna("").rename_axis(columns=None).reset_index()
