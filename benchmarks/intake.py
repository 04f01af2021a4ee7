"""Time and memory of reading a large simulated file, beside `pandas.read_csv`, and of refusing one past a limit.

Usage: python benchmarks/intake.py [VISITS]
"""

import gzip
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.registry import registry, write

MEASURE = """
import re, sys, time
import pandas
from dynsurv_core.errors import InputError
from dynsurv_core.intake import read
start, outcome = time.process_time(), "read"
try:
    {call}
except InputError:
    outcome = "refused"
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(time.process_time() - start, peak * 1024 / 1e9, outcome)
"""


def as_clinic_export(table: pd.DataFrame) -> pd.DataFrame:
    """Day-first dates, decimal commas, a word for blanks, and the rows in any order."""
    dates = pd.date_range("2000-01-01", periods=10_000).strftime("%d/%m/%Y")
    days = {name: (table[name] * 365.25 + table["id"] % 3000).astype(int) for name in ("time", "event_time")}
    text = {name: dates.take(day) for name, day in days.items()}
    for name in table.filter(like="marker"):
        codes, values = pd.factorize(table[name], use_na_sentinel=False)
        text[name] = values.astype(str).str.replace(".", ",").fillna("N/A").take(codes)
    return table.assign(**text).sample(frac=1, random_state=0)


def measure(call: str, path: Path) -> tuple[float, float, str]:
    """CPU seconds, peak GB and the outcome, in a process of its own."""
    seconds, peak, outcome = subprocess.check_output([sys.executable, "-c", MEASURE.format(call=call), path]).split()
    return float(seconds), float(peak), outcome.decode()


def past_limits(folder: Path) -> dict[str, Path]:
    large, packed, cells, visits = (folder / name for name in ("large.csv", "packed.gz", "cells.csv", "visits.csv"))
    with large.open("wb") as file:
        file.truncate(1_100_000_000)
    packed.write_bytes(gzip.compress(b"1,2,3\n" * 2_000_000) * 100)
    cells.write_bytes(b"id" + b"".join(b",x%d" % n for n in range(999)) + b"\n" + (b"1" + b"," * 999 + b"\n") * 210_000)
    visits.write_text("id,time,x\n" + "".join(f"1,{time},1\n" for time in range(5001)))
    return {"1.1 GB": large, "1.2 GB unpacked": packed, "210 million cells": cells, "5,001 visits": visits}


def main(visits: int) -> None:
    table = registry(visits // 10)
    with tempfile.TemporaryDirectory() as scratch:
        forms = (("tidy", table, ",", "."), ("clinic export", as_clinic_export(table), ";", ","))
        for name, form, separator, mark in forms:
            path = write(form, Path(scratch) / "visits.csv", separator)
            floor, _, _ = measure(f"pandas.read_csv(sys.argv[1], sep={separator!r}, decimal={mark!r})", path)
            seconds, peak, outcome = measure("read(sys.argv[1])", path)
            print(
                f"{name}, {path.stat().st_size / 1e6:.0f} MB: {outcome} in {seconds:.1f} s and {peak:.2f} GB, "
                f"{seconds / floor:.1f} times pandas.read_csv ({floor:.1f} s)"
            )
        for name, path in past_limits(Path(scratch)).items():
            seconds, peak, outcome = measure("read(sys.argv[1])", path)
            print(f"{name}: {outcome} in {seconds:.1f} s and {peak:.2f} GB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
