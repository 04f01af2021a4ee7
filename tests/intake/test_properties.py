"""Any table gives the right cohort or a clear refusal."""

from contextlib import suppress

import numpy as np
import pandas as pd
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dynsurv_core.errors import InputError
from dynsurv_core.intake import Upload
from tests.intake.forms import TIDY, assert_reads_as, card_of, csv, dates, load

seeded = settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
CARD = card_of(load(TIDY, time_unit="days").cohort)
HEADINGS = (
    *("id", "time", "event_time", "event", "visit_date", "end_date", "status", "tstart", "tstop", "death", "CNSR"),
    *("death_date", "death_time", "transplant", "last_contact", "test", "value", "unit", "time_1", "time_2", "x_1"),
    *("x_2", "x_6m", "x_12m", "dob", "AVAL", "sex", "bilirubin", "phosphatase", "site", "", "age_at_event", "age"),
)
NUMBERS = ["0", "1", "2", "3", "1.5", "", "NA"]
DATES = ["2020-01-31", "2021-05-06", "13/02/2020", "", "2022-01-01 10:00"]
ODD = [
    "death",
    "alive",
    "<5",
    "1,250",
    "-999",
    "1e400",
    "1e-320",
    " ",
    "é\n",
    '"',
    "٣",
    "5 kg",
    "01/02/03",
    "x",
    "time",
]
POOLS = st.sampled_from([NUMBERS, NUMBERS, ["0", "1"], DATES, [""], ["death", "alive", ""], NUMBERS + DATES + ODD])


@st.composite
def cohorts(draw):
    rng, rows = np.random.default_rng(draw(st.integers(0, 2**32))), []
    for patient in range(draw(st.integers(1, 6))):
        days = np.append(0, rng.integers(1, 400, draw(st.integers(1, 4))).cumsum())
        event = "censored" if patient == 0 else rng.choice(["censored", "death", "transplant"])
        sex = rng.choice(["f", "m"])
        for day in days[:-1]:
            level = np.nan if day and rng.random() < 0.3 else round(rng.uniform(0.1, 8), 2)
            rows.append((f"{patient:03}", float(day), float(days[-1]), event, sex, level, round(rng.normal(), 4)))
    table = pd.DataFrame(rows, columns=TIDY.columns)
    steady = table.groupby("id")["bilirubin"].nunique().max() == 1
    return table.assign(bilirubin=table.groupby("id")["bilirubin"].ffill()) if steady else table


@settings(seeded, max_examples=40)
@given(cohorts(), st.data())
def test_a_cohort_saved_in_any_way_is_read_back(cohort, data):
    def pick(*options):
        return data.draw(st.sampled_from(options))

    table = cohort.sample(frac=1, random_state=pick(0, 1, 2))
    if spelling := pick(None, "%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d%b%Y"):
        table = table.assign(time=dates(table["time"], spelling), event_time=dates(table["event_time"], spelling))
    patients, visits = table[["id", "event_time", "event", "sex"]].drop_duplicates(), table.iloc[:, [0, 1, 5, 6]]
    results = visits.melt(["id", "time"], var_name="test")
    tables = pick([table], [patients, visits], [results, patients], [pd.concat([patients, visits])])
    options = {"sep": pick(*",;\t|"), "decimal": pick(".", ","), "na_rep": pick("", "NA", "."), "quoting": pick(0, 1)}
    title, encoding = pick("", "Clinic export\n\n"), pick("utf-8", "utf-8-sig", "utf-16")
    files = [csv(title + each.to_csv(index=False, **options), encoding=encoding) for each in tables]
    assert_reads_as(load(*files, time_unit="days"), cohort)


@st.composite
def tables(draw):
    rows = draw(st.integers(1, 5))
    headings = [*draw(st.sampled_from([HEADINGS[:1], HEADINGS[:2], HEADINGS[:4]]))]
    headings += draw(st.lists(st.sampled_from(HEADINGS), max_size=5))
    cells = {name: draw(st.lists(st.sampled_from(draw(POOLS)), min_size=rows, max_size=rows)) for name in headings}
    return pd.DataFrame(cells | {"id": draw(st.lists(st.sampled_from("1123"), min_size=rows, max_size=rows))})


def assert_sound(cohort):
    table = cohort.tidy()
    assert len(table) > 0
    assert table.groupby("id")["time"].diff().dropna().gt(0).all()
    assert np.isfinite(table["time"]).all()
    assert not (table["time"] > table["event_time"]).any()
    assert table["event"].isna().equals(table["event_time"].isna())
    assert not np.isinf(table.select_dtypes(float)).any(axis=None)


@settings(seeded, max_examples=120)
@given(st.lists(tables(), min_size=1, max_size=2), st.sampled_from([None, None, None, CARD]))
def test_any_tables_give_a_sound_cohort_or_a_refusal(files, like):
    with suppress(InputError):
        assert_sound(load(*files, like=like).cohort)


@settings(seeded, max_examples=40)
@given(st.integers(0, 330), st.integers(0, 330), st.binary(max_size=6))
def test_a_damaged_file_gives_a_sound_cohort_or_a_refusal(start, length, noise):
    content = csv(TIDY).content
    with suppress(InputError):
        assert_sound(load(Upload("visits.csv", content[:start] + noise + content[start + length :])).cohort)
