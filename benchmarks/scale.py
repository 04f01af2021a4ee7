"""Time and memory of every command and page on a simulated registry, and their growth from a tenth of its size."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import click
import pandas as pd
import psutil

from benchmarks import clicks, tours

MOST_GB, MOST_GROWTH = 4, 12
WAYS = {"commands": tours.commands, "dashboard": clicks.dashboard}


def with_usage(timings: Iterator[tours.Timing]) -> Iterator[tuple[tours.Timing, float, float]]:
    """The CPU seconds and the peak resident GB of the command or the server, summed over its workers.

    Rows that are timed in rounds arrive together, so the first of them has the CPU seconds of them all.
    """
    cpu: dict[int, float] = {}
    memory, ended, before = [0.0], threading.Event(), 0.0

    def watch() -> None:
        while not ended.wait(0.1):
            resident = 0
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    if process.name().lower().startswith("python"):  # Not the browser.
                        resident += process.memory_info().rss
                        cpu[process.pid] = sum(process.cpu_times()[:2])
            memory.append(resident / 1e9)

    threading.Thread(target=watch, daemon=True).start()
    for timing in timings:
        spent = sum(cpu.copy().values())
        yield timing, spent - before, max(memory)
        memory[:], before = memory[-1:], spent
    ended.set()


@click.command(help=__doc__)
@click.option("--patients", default=100_000, show_default=True, help="Each has ten visits of 30 covariates.")
@click.option("--through", "ways", type=click.Choice(list(WAYS)), multiple=True, default=list(WAYS))
def main(patients: int, ways: tuple[str, ...]) -> None:
    load, rows = os.getloadavg()[0], []
    for size in (patients // 10, patients):
        with tempfile.TemporaryDirectory() as folder:
            files = tours.Files.simulate(Path(folder), patients=size)
            for way in ways:
                for (feature, seconds, _), cpu, peak in with_usage(WAYS[way](files)):
                    click.echo(f"{size:,}, {way}: {feature}, {seconds:.2f} s, {cpu:.2f} CPU s, {peak:.2f} GB", err=True)
                    rows.append((way, feature, size, seconds, cpu, peak))
    table = pd.DataFrame(rows, columns=["through", "feature", "patients", "seconds", "CPU", "GB"])
    table = table.pivot_table(index=["through", "feature"], columns="patients", sort=False)
    for measure in ("seconds", "GB"):
        table["growth", measure] = table[measure, patients] / table[measure, patients // 10]
    print(table.to_string(float_format="{:.2f}".format))
    peak, growth = table["GB"].max(axis=None), table["growth"][["seconds", "GB"]].max(axis=None)
    print(f"At most {peak:.2f} GB (limit {MOST_GB}) and {growth:.1f}-fold growth (limit {MOST_GROWTH}).")
    print(f"{os.cpu_count()} cores, with a load of {load:.1f} beforehand.")
    raise SystemExit(int(peak >= MOST_GB or growth > MOST_GROWTH))


if __name__ == "__main__":
    main()
