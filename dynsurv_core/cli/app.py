"""`dynsurv app`"""

import runpy
import sys

import click


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), help="By default, the first free one from 8501.")
@click.option("--no-browser", is_flag=True, help="Print the address without opening it.")
def app(port: int | None, no_browser: bool) -> None:
    """Open the dashboard, on this machine only."""
    from dynsurv_core.files import BUNDLE

    # The rest is in .streamlit/config.toml. These are flags because a flag outranks the user's environment.
    flags = ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false", "--server.showEmailPrompt=false"]
    if port:
        flags.append(f"--server.port={port}")
    if no_browser:
        flags.append("--server.headless=true")
    # As `python -m streamlit`, but in this process, so that stopping the command leaves no server behind.
    sys.argv = ["streamlit", "run", str(BUNDLE / "app.py"), *flags]
    runpy.run_module("streamlit", run_name="__main__")
