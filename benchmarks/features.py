"""Times every feature, on a small and a large simulated cohort, and prints the worst gaps first."""

import os
import tempfile
from functools import partial
from pathlib import Path

import click
import pandas as pd

from benchmarks import clicks, tours

SIZES = {
    "small": {"patients": 300, "covariates": 15, "visits": 6},
    "large": {"patients": 6000, "covariates": 90, "visits": 6},
}
WAYS = ("python", "commands", "dashboard")


@click.command(help=__doc__)
@click.option("--size", "sizes", type=click.Choice(list(SIZES)), multiple=True, default=list(SIZES))
@click.option("--through", "ways", type=click.Choice(WAYS), multiple=True, default=WAYS)
@click.option("--method", "methods", multiple=True, help="Time this method's training too.")
def main(sizes: tuple[str, ...], ways: tuple[str, ...], methods: tuple[str, ...]) -> None:
    load, rows = os.getloadavg()[0], []
    by_way = dict(zip(WAYS, (partial(tours.python, methods=methods), tours.commands, clicks.dashboard), strict=True))
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            files = tours.Files.simulate(Path(folder), **SIZES[size])
            for way in ways:
                for timing in by_way[way](files):
                    click.echo(f"{size}, {way}: {timing.feature}, {timing.seconds:.2f} s", err=True)
                    rows.append({"size": size, "through": way, **timing._asdict()})
    table = pd.DataFrame(rows).astype({"target": float}).eval("gap = seconds / target")
    table = table.sort_values(["gap", "seconds"], ascending=False)
    print(table.to_string(index=False, na_rep="", float_format="{:.2f}".format))
    print(
        f"{(table['gap'] > 1).sum()} of {table['gap'].count()} targets missed; the gap is seconds / target. "
        f"{os.cpu_count()} cores, with a load of {load:.1f} beforehand."
    )


if __name__ == "__main__":
    main()
