"""A small cohort worked out by hand, and ways to read it from memory."""

from datetime import date

import pandas as pd

from dynsurv_core.card import Card
from dynsurv_core.intake import Upload, read
from dynsurv_core.profile import Profile
from dynsurv_core.reading import Reading

# Times are whole days, so that the same cohort can be written with dates.
TIDY = pd.DataFrame(
    [
        ("1", 0, 400, "death", "f", 14.5, 1718),
        ("1", 192, 400, "death", "f", 21.3, None),
        ("2", 0, 5169, "censored", "m", 1.1, 7395),
        ("2", 182, 5169, "censored", "m", 0.8, 2107),
        ("2", 365, 5169, "censored", "m", 1.0, 1711),
        ("3", 0, 1505, "transplant", "f", 3.4, 671),
        ("3", 199, 1505, "transplant", "f", 1.9, 689),
        ("4", 0, 1012, "censored", "f", 0.5, 516),
        ("4", 176, 1012, "censored", "f", 2.2, 353),
    ],
    columns=["id", "time", "event_time", "event", "sex", "bilirubin", "phosphatase"],
).astype({"time": float, "event_time": float})
PATIENTS = TIDY.drop_duplicates("id")[["id", "event_time", "event", "sex"]]
VISITS = TIDY[["id", "time", "bilirubin", "phosphatase"]]
LAST = ~TIDY.duplicated("id", keep="last")


def csv(table, name="visits.csv", encoding="utf-8", **options):
    text = table if isinstance(table, str) else table.to_csv(index=False, **options)
    return Upload(name, text.encode(encoding))


def load(*sources, like=None, **reading):
    uploads = [each if isinstance(each, Upload) else csv(each, f"file{n}.csv") for n, each in enumerate(sources)]
    return read(*uploads, reading=Reading(**reading), like=like)


def dates(days, spelling="%Y-%m-%d"):
    return (pd.Timestamp("2004-04-17") + pd.to_timedelta(days, unit="D")).dt.strftime(spelling)


def dated(spelling="%Y-%m-%d"):
    table = TIDY.assign(time=dates(TIDY["time"], spelling), event_time=dates(TIDY["event_time"], spelling))
    return table.rename(columns={"time": "visit_date", "event_time": "end_date"})


def assert_reads_as(intake, expected=TIDY):
    found = intake.cohort.tidy()
    found = found.astype(dict.fromkeys(found.select_dtypes("category"), str))
    pd.testing.assert_frame_equal(found, expected.reset_index(drop=True), check_like=True, check_dtype=False)


def said(intake):
    return "\n".join(map(str, intake.findings))


def card_of(cohort):
    return Card(
        method="none", settings={}, description=cohort.description, training=Profile.of(cohort), trained_on=date.today()
    )
