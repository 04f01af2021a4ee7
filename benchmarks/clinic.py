"""CPU seconds of the Clinic page's script, without a browser, and of its download: `python benchmarks/clinic.py`."""

import sys
import time
from dataclasses import replace

import pandas as pd
from streamlit.testing.v1 import AppTest

from dynsurv_core import store
from dynsurv_core.explanation.clinic import Clinic
from dynsurv_core.export import to_csv
from dynsurv_core.files import BUNDLE
from dynsurv_core.samples import SAMPLES
from dynsurv_core.simulate import simulate

sys.path.insert(0, str(BUNDLE))
from pages.shared import Workspace


def seconds(work):
    start = time.process_time()
    work()
    return round(time.process_time() - start, 2)


def timings(patients):
    cohort, model = simulate(patients), store.load(SAMPLES["cystic-fibrosis"].model_path())
    births = pd.Timestamp("2015-01-01") - pd.to_timedelta((cohort.entry_times * 365.25).round(), "D")
    cohort = replace(cohort, origins=pd.Series(births, cohort.ids))
    app = AppTest.from_file(BUNDLE / "app.py", default_timeout=600)
    app.session_state["workspace"] = Workspace(cohort, model, "Shipped")
    everyone = Clinic.of(model, cohort, [5]).everyone(model.causes[0], 5)
    steps = {
        "Open the page": app.switch_page("pages/clinic.py").run,
        "Move the threshold": lambda: app.select_slider[0].set_value(0.5).run(),
        "Change the horizon": lambda: app.button_group[1].set_value(2.0).run(),
        "Sort": lambda: app.selectbox[1].set_value("rise").run(),
        "Filter by category": lambda: app.multiselect[0].set_value([("Sex", "female")]).run(),
        "Filter by caution": lambda: app.multiselect[0].set_value(["With a caution"]).run(),
        "Search": lambda: (app.multiselect[0].set_value([]), app.text_input[0].set_value("12").run()),
        "Choose a day": lambda: app.selectbox[0].set_value("A chosen day").run(),
        "Download": lambda: to_csv(everyone.table(0.1)),
    }
    result = {name: seconds(step) for name, step in steps.items()}
    assert not app.exception
    return result


if __name__ == "__main__":
    timings(300)  # Loads the libraries.
    print(pd.DataFrame({patients: timings(patients) for patients in (1000, 100_000)}))
