import pytest


@pytest.fixture(autouse=True, scope="session")
def _own_data_folder(tmp_path_factory):
    """No test touches the user's saved models."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DYNSURV_HOME", str(tmp_path_factory.mktemp("home")))
        yield
