"""Puts the dashboard, its samples and its models inside the wheel's package, where `files.BUNDLE` finds them."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# By pattern, since a whole folder would bring along whatever a user keeps there: secrets, cohorts, their own models.
BUNDLED = (
    "app.py",
    ".streamlit/config.toml",
    "pages/**/*.py",
    "models/liver-*.dynsurv",
    "models/simulated-*.dynsurv",
    "models/seen/*",
    "sample_data/README.md",
    "sample_data/liver.csv",
    "sample_data/simulated-cystic-fibrosis.csv",
)


class Bundle(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        for path in (path for pattern in BUNDLED for path in root.glob(pattern) if version != "editable"):
            build_data["force_include"][str(path)] = f"dynsurv_core/bundle/{path.relative_to(root).as_posix()}"
