"""What the Attention page shows, each worked out once."""

import pandas as pd

from dynsurv_core.cohort import Cohort
from dynsurv_core.explanation.attention import Groups, attention_groups, group_risks
from dynsurv_core.explanation.contrasts import Contrasts, contrasts
from pages.shared.workspace import QUICK_VISITS, Workspace


def patients(workspace: Workspace) -> Cohort:
    return workspace.cached(workspace.cohort.sample, int(QUICK_VISITS / 3 / workspace.cohort.visit_counts.mean()) + 1)


def groups(workspace: Workspace) -> Groups:
    return workspace.cached(attention_groups, workspace.model, patients(workspace))


def risks(workspace: Workspace, horizon: float) -> pd.DataFrame:
    table = workspace.cached(group_risks, workspace.model, groups(workspace), workspace.horizons)
    return table[table["horizon"] == horizon]


def differences(workspace: Workspace) -> Contrasts:
    return workspace.cached(contrasts, groups(workspace))
