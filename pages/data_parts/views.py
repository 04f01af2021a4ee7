"""What the Data page shows of the cohort in use."""

import re
from collections.abc import Sequence

import pandas as pd
import streamlit as st

from dynsurv_core.cohort import Cohort
from dynsurv_core.figures.cohort import MOST_COVARIATES, missingness_figure
from dynsurv_core.intake import Finding, Level
from dynsurv_core.intake.audit import audit
from dynsurv_core.intake.findings import counted, worst_first
from dynsurv_core.intake.summary import ROLE_TITLES, covariate_table, missingness
from pages.data_parts.draft import Draft
from pages.shared import Workspace, escape, folded_table, show_figure, table_with_download

PREVIEW_ROWS = 100
MOST_FINDINGS = 60
_BADGES = {
    Level.SERIOUS: ":red-badge[Serious]",
    Level.CAUTION: ":orange-badge[Caution]",
    Level.NOTE: ":gray-badge[Note]",
}
_CONTROLS = {
    **{role.replace("_", "-"): title for role, title in ROLE_TITLES.items()},
    "time-unit": "Unit of time",
    "keep": "Keep as they stand",
    "drop": "Leave out",
}


def without_flags(message: str) -> str:
    """Name the page's controls where a message names the command line's flags."""
    return re.sub(r"(?<![\w-])--([a-z-]+)", lambda flag: f"“{_CONTROLS.get(flag[1], flag[0])}”", message)


def findings_panel(draft: Draft | None, workspace: Workspace) -> None:
    findings = draft.intake.findings if draft and draft.intake else workspace.cached(_audited, workspace.cohort)
    grave = [each for each in findings if each.level < Level.NOTE]
    st.markdown(f"**{counted(len(grave), 'thing')} to check**" if grave else "**The audit found nothing to check**")
    if not findings:
        return
    with st.container(height=340 if len(findings) > 3 else "content", border=False):
        for number, finding in enumerate(findings[:MOST_FINDINGS]):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f"{_BADGES[finding.level]} {escape(without_flags(finding.message))}", width="stretch")
                if draft and finding.left_out and st.button("Keep it", key=f"keep-{number}"):
                    draft.load(workspace, keep=(*draft.asked.keep, finding.column))
                    st.rerun()
        folded_table(f"All {counted(len(findings), 'finding')} as a table", _findings_table(findings), "audit.csv")


def tidy_panel(workspace: Workspace) -> None:
    tidy = workspace.cached(Cohort.tidy, workspace.cohort)
    first = f" These are the first {PREVIEW_ROWS}; the download has them all." * (len(tidy) > PREVIEW_ROWS)
    st.caption(f"One row a visit, as models see it.{first}")
    table_with_download(tidy, "tidy.csv", tidy.head(PREVIEW_ROWS))


def blanks_panel(workspace: Workspace) -> None:
    table = workspace.cached(missingness, workspace.cohort)
    with_blanks = table["covariate"][table["blank"] > 0].nunique()
    if not with_blanks:
        st.markdown("No cell is blank.")
        return
    cut = f" The {MOST_COVARIATES} emptiest are drawn." * (with_blanks > MOST_COVARIATES)
    st.markdown(f"Blanks occur in {with_blanks} of {counted(len(workspace.cohort.covariates), 'covariate')}.{cut}")
    show_figure(missingness_figure(table, workspace.cohort.description), "blanks")
    folded_table("The figures", table, "blanks.csv")


def labels_panel(draft: Draft | None, workspace: Workspace) -> None:
    cohort, words, key = workspace.cohort, workspace.cohort.description, workspace.key("labels")
    covariates = workspace.cached(covariate_table, cohort).assign(
        label=[each.label for each in cohort.covariates], unit=[each.unit for each in cohort.covariates]
    )
    covariates = covariates[["covariate", "label", "unit", "kind", "blank", "values"]].astype(str)
    st.caption("Double-click a label or a unit to change it. Charts use these words, and so do models that you train.")
    with st.form(key, border=False):
        edited = st.data_editor(
            covariates,
            hide_index=True,
            disabled=["covariate", "kind", "blank", "values"],
            column_config={name: name.capitalize() for name in covariates} | {"covariate": "Column"},
        ).fillna("")
        with st.container(horizontal=True):
            causes = {
                cause: st.text_input(f"Name of the outcome “{escape(cause)}”", words.cause_label(cause), width=260)
                for cause in cohort.causes
            }
        if st.form_submit_button("Use these words", type="primary"):
            rows = zip(cohort.covariates, edited["label"].str.strip(), edited["unit"].str.strip(), strict=True)
            cohort = cohort.described(
                covariates=tuple(each.but(label=label or each.name, unit=unit) for each, label, unit in rows),
                cause_labels={cause: label.strip() for cause, label in causes.items() if label.strip()},
            )
            workspace.use_cohort(cohort)
            if draft:
                draft.edited = cohort.description
            st.rerun()
    folded_table("This table, to download", covariates, "covariates.csv")


def _audited(cohort: Cohort) -> list[Finding]:
    return worst_first(audit(cohort))


def _findings_table(findings: Sequence[Finding]) -> pd.DataFrame:
    rows = [(each.level.name.lower(), each.column or "", each.message) for each in findings]
    return pd.DataFrame(rows, columns=["level", "column", "finding"])
