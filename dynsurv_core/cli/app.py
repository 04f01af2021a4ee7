"""`dynsurv app`"""

import gc
import ipaddress
import runpy
import sys
from importlib import import_module

import click

from dynsurv_core.errors import InputError

LOOPBACK = "127.0.0.1"
EVERY_INTERFACE = ("0.0.0.0", "::")


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), help="By default, the first free one from 8501.")
@click.option("--no-browser", is_flag=True, help="Print the address without opening it.")
@click.option("--host", metavar="ADDRESS", default=LOOPBACK, help="Listen here. Beyond loopback, users must sign in.")
@click.option("--name", metavar="NAME", help="The server's name in users' browsers. Users must then sign in.")
def app(port: int | None, no_browser: bool, host: str, name: str | None) -> None:
    """Open the dashboard; by default, on this machine only."""
    from dynsurv_core.files import BUNDLE

    _check_address(host)
    own = LOOPBACK if host in EVERY_INTERFACE else host
    names = [name] if name else ["*"] if host in EVERY_INTERFACE else [host, LOOPBACK, "localhost"]
    # The rest is in .streamlit/config.toml. These are flags because a flag outranks the user's environment.
    flags = [f"--server.address={host}", f"--browser.serverAddress={name or (f'[{own}]' if ':' in own else own)}"]
    flags += [f"--server.allowedHosts={each}" for each in names]
    flags += ["--browser.gatherUsageStats=false", "--server.showEmailPrompt=false", "--logger.enableRich=false"]
    if port:
        flags.append(f"--server.port={port}")
    if no_browser or name:
        flags.append("--server.headless=true")
    # As `python -m streamlit`, but in this process, so that stopping the command leaves no server behind.
    sys.argv = ["streamlit", "run", str(BUNDLE / "app.py"), *flags]
    _set_libraries_aside()
    runpy.run_module("streamlit", run_name="__main__")


def _set_libraries_aside() -> None:
    """Or each full garbage collection would walk them and stall a click. Any later, it would keep a user's data."""
    for library in ("dynsurv_core.estimators.dynamic_hazard", "plotly.graph_objects", "streamlit"):
        import_module(library)
    gc.freeze()


def _check_address(host: str) -> None:
    try:
        if host != "localhost":
            ipaddress.ip_address(host)
    except ValueError as error:
        raise InputError(
            f'"{host}" is not an IP address. Give one such as 0.0.0.0, and the name with --name.'
        ) from error
