import pandas as pd
import pytest

from dynsurv_core.files import BUNDLE


@pytest.fixture(scope="session")
def liver():
    return pd.read_csv(BUNDLE / "sample_data" / "liver.csv", dtype={"id": str})
