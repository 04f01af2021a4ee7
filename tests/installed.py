"""Uses an installed copy of DynSurv that is read-only and has no network. `.ci/install` runs it on each environment."""

import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from playwright.sync_api import expect, sync_playwright

from tests.browser.driver import PATIENCE_MS, Dashboard, free_port, serving

IMPORT_EVERYTHING = """
import importlib, pkgutil, dynsurv, dynsurv_core
for module in pkgutil.walk_packages(dynsurv_core.__path__, "dynsurv_core."):
    importlib.import_module(module.name)
print(dynsurv.SAMPLES["liver"].path)
"""


def use_commands(scripts, place, environment):
    def run(program, *arguments):
        options = {"cwd": place, "env": environment, "text": True}
        return subprocess.check_output([scripts / program, *arguments], **options).strip()

    liver = Path(run("python", "-c", IMPORT_EVERYTHING))
    assert liver.is_relative_to(scripts.parent)
    assert re.search(r"\d+\.\d+", run("dynsurv", "--version"))
    run("dynsurv", "train", liver, "--time-unit", "years", "--out", "model")
    run("dynsurv", "predict", "model", liver, "--at", "0", "--horizons", "5", "--out", "risks.csv")
    risks = pd.read_csv(place / "risks.csv").query("cause == 'death'")["risk"]
    assert len(risks) == 312
    assert 0.2 < risks.mean() < 0.4  # About 28% of this cohort died within five years.


def use_dashboard(scripts, place, environment):
    port = free_port()
    with serving(port, [scripts / "dynsurv"], cwd=place, env=environment), sync_playwright() as playwright:
        expect.set_options(timeout=PATIENCE_MS)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(PATIENCE_MS)
        user = Dashboard(page, f"http://127.0.0.1:{port}")
        user.open()
        user.shows("risk of death")
        user.shows("The model was not trained on this patient")
        for title in user.titles():
            user.go(title)
        user.go("Data")
        user.click("Open a sample")
        page.get_by_role("button", name="cystic fibrosis").click()
        user.shows(re.compile("Model: .*Cystic fibrosis"))
        user.go("Models")
        user.choose("Method", "Cox")
        user.click("Train")
        user.shows("Model: Cox")
        user.click("Save")
        user.shows("Saved as")
        assert b"Cox" in user.download(page.get_by_role("button", name="Report to print"))
    assert len(list(place.rglob("Cox*.dynsurv"))) == 1


if __name__ == "__main__":
    installed = Path(sys.argv[1])
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "There must be no network."
    assert not any(os.access(folder, os.W_OK) for folder in installed.rglob("dynsurv_core")), "It must be read-only."
    with TemporaryDirectory() as home:
        for use in (use_commands, use_dashboard):
            use(installed / "bin", Path(home), {"HOME": home, "PATH": os.defpath})
    print(f"The copy in {installed} works.")
