"""What other tabs and pages will need, worked out while the user reads the first patient."""

import copy
import threading
from collections.abc import Iterator
from contextlib import suppress

from dynsurv_core.evaluation.external import has_new_patients
from dynsurv_core.explanation.contributions import background
from pages.attention_parts import results
from pages.clinic_parts.memory import clinic_lists
from pages.shared.workspace import Workspace


def work_ahead(workspace: Workspace) -> None:
    """Once for each cohort and model. A page that comes sooner works out its own results, or waits for these."""
    if not workspace.cached(threading.Lock).acquire(blocking=False):
        return
    before = copy.copy(workspace)  # It keeps this cohort, this model and their memory, whatever the user does next.

    def work() -> None:
        with suppress(Exception):  # The page that needs the result meets the same error, and shows it.
            for _ in _steps(before):
                if workspace.key("") != before.key(""):
                    return

    threading.Thread(target=work, daemon=True).start()


def _steps(workspace: Workspace) -> Iterator[object]:
    model, cohort = workspace.model, workspace.cohort
    yield workspace.cached(background, model, cohort, workspace.horizons)
    yield clinic_lists(workspace).clinic(None)
    yield workspace.cached(has_new_patients, model, cohort)
    if model.has_attention:
        yield results.groups(workspace)
        yield results.risks(workspace, workspace.default_horizon)
        yield results.differences(workspace)
