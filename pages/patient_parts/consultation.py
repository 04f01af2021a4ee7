"""What the tabs of the Patient page share."""

from dataclasses import dataclass

import pandas as pd
import streamlit as st

from dynsurv_core.cohort import Cohort
from dynsurv_core.description import Description
from dynsurv_core.estimators.model import Model
from dynsurv_core.explanation.dependence import Influence
from dynsurv_core.explanation.wording import fine_percent
from pages.shared import Workspace, escape

MOST_CAUTIONS = 3


@dataclass(frozen=True)
class Consultation:
    workspace: Workspace
    patient: Cohort
    """In a replay it holds nothing later than the chosen visit, so no tab can."""
    horizon: float

    @property
    def model(self) -> Model:
        return self.workspace.model

    @property
    def words(self) -> Description:
        return self.workspace.words

    def colour(self, cause: str) -> str:
        return self.workspace.colour(cause)


def lead(sentence: str) -> None:
    st.markdown(f"##### {escape(sentence)}", anchors=False)


def show_cautions(cautions: list[str]) -> None:
    lines = [f":orange[**Caution:** {escape(caution)}]" for caution in cautions]
    if lines:
        st.markdown("  \n".join(lines[:MOST_CAUTIONS]))
    if len(lines) > MOST_CAUTIONS:
        st.expander(f":orange[More cautions: {len(lines) - MOST_CAUTIONS}]").markdown(
            "  \n".join(lines[MOST_CAUTIONS:])
        )


def risk_text(table: pd.DataFrame, columns: tuple[str, str, str] = ("risk", "low", "high")) -> list[str]:
    """For each row, such as "12.4% (8.1 to 17.0%)"."""
    return [
        fine_percent(risk) + ("" if pd.isna(low) else f" ({100 * low:.1f} to {high:.1%})")
        for risk, low, high in table[list(columns)].to_numpy()
    ]


def leading_covariates(workspace: Workspace) -> list[str]:
    """The most influential first, and those that never change last."""
    return workspace.cached(Influence.leading, workspace.influence(), workspace.default_horizon)
