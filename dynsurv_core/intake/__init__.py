"""Files to a Cohort, with a report of what was found, changed and left out."""

from dynsurv_core.intake.findings import Ambiguity, Finding, Level, ScaleMismatch
from dynsurv_core.intake.pipeline import Intake, column_names, read
from dynsurv_core.intake.sources import Source, Upload

__all__ = ["Ambiguity", "Finding", "Intake", "Level", "ScaleMismatch", "Source", "Upload", "column_names", "read"]
