import pytest
from click.testing import CliRunner
from streamlit import config
from streamlit.web import bootstrap

from dynsurv_core.cli import main
from dynsurv_core.files import BUNDLE


@pytest.fixture
def started(monkeypatch, tmp_path):
    """Everything but the server itself runs, outside the checkout. Streamlit's settings are put back afterwards."""
    scripts = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["dynsurv"])
    monkeypatch.setattr(config, "_config_options", None)
    monkeypatch.setattr(config, "_main_script_path", None)
    monkeypatch.setattr(bootstrap, "run", lambda script, *rest, **named: scripts.append(script))
    return scripts


def test_the_dashboard_stays_on_this_machine_whatever_the_environment_says(started):
    environment = {"STREAMLIT_SERVER_ADDRESS": "0.0.0.0", "STREAMLIT_BROWSER_GATHER_USAGE_STATS": "true"}
    assert CliRunner().invoke(main, ["app", "--port", "8765"], env=environment).exit_code == 0
    assert started == [str(BUNDLE / "app.py")]
    options = ("server.address", "server.port", "browser.gatherUsageStats", "client.disableDataExport")
    assert [config.get_option(name) for name in options] == ["127.0.0.1", 8765, False, True]


def test_no_command_opens_the_dashboard_without_asking_for_an_address(started):
    result = CliRunner().invoke(main, [])
    assert (result.exit_code, len(started)) == (0, 1)
    assert "mail" not in result.output


@pytest.mark.parametrize(
    ("flags", "address", "names"),
    [
        ([], "127.0.0.1", {"127.0.0.1", "localhost"}),
        (["--host", "0.0.0.0"], "0.0.0.0", {"*"}),
        (["--name", "dynsurv.example"], "127.0.0.1", {"dynsurv.example"}),
    ],
)
def test_the_server_answers_only_to_the_names_that_users_have_for_it(started, flags, address, names):
    assert CliRunner().invoke(main, ["app", *flags], env={"STREAMLIT_SERVER_ALLOWED_HOSTS": "other"}).exit_code == 0
    assert (config.get_option("server.address"), set(config.get_option("server.allowedHosts"))) == (address, names)


def test_a_host_that_is_no_address_is_refused(started):
    result = CliRunner().invoke(main, ["app", "--host", "ward 7"])
    assert (result.exit_code, started) == (2, [])
    assert "not an IP address" in result.output
