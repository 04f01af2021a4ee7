import numpy as np
import pandas as pd
import pytest

from dynsurv_core.errors import InputError
from dynsurv_core.intake import Ambiguity
from tests.intake.forms import TIDY, assert_reads_as, csv, dated, load, said

PLAIN = ["1.1", "2.4", "3.6", "4.2", "5.9", "6.3", "7.7"]
NAN = np.nan


def column(cells, **reading):
    intake = load(csv(pd.DataFrame({"id": 1, "time": range(len(cells)), "x": cells}), sep="\t"), **reading)
    return intake.cohort.visits["x"], said(intake)


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        *((word, NAN) for word in ("NA", "n/a", ".", "NULL", "not done", "#DIV/0!", "-", "inf", "haemolysed")),
        *((code, NAN) for code in ("-999", "-99.0", "999", "9999")),
        ("<0.5", 0.5),
        ("≥ 20", 20),
        (" 2.5 ", 2.5),
        ("2,5", 2.5),
        ("−2.5", -2.5),
        ("1,234.5", 1234.5),
        ("1 234.5", 1234.5),
        ("2.5 mg/dL", 2.5),
        ("8.5 H", 8.5),
        ("2.5e-1", 0.25),
    ],
)
def test_a_cell_among_numbers(cell, value):
    np.testing.assert_array_equal(column([*PLAIN, cell])[0], [*map(float, PLAIN), value])


@pytest.mark.parametrize(
    "cells",
    [
        [95, 96, 97, 98, 99, 99, 99, 94],
        [210, 999, 350, 1200, 480, 900],
        [-9, -4, 0, 3, -7, 5, -1],
        [-1, 0, 1, 1, 0, -1, -1],
        [0, 1, 2, 3, 9, 5],
        [0.2, 0.4, -1, 0.9, 1.6],
    ],
)
def test_nines_within_a_columns_range_are_values(cells):
    assert column(cells)[0].tolist() == cells


def test_a_missing_code_is_reported_and_can_be_kept():
    assert "-999 stands apart" in column([*PLAIN, "-999"])[1]
    assert column([*PLAIN, "-999"], keep=["x"])[0].iloc[-1] == -999


@pytest.mark.parametrize(
    "cells",
    [
        ["<=20", "20-50", ">50"],
        ["0", "1", "2", ">2"],
        ["1a", "1b", "2a", "3"],
        ["AA", "Aa", "aa"],
        ["none", "mild", "severe"],
        ["-", "+", "++"],
        ["yes", "no"],
    ],
)
def test_categories_come_through_untouched(cells):
    assert column(cells * 3)[0].tolist() == cells * 3


def test_spellings_of_a_category_become_the_commonest():
    assert column(["male", "Male ", "M", "male", "f", "F", "f"])[0].tolist() == ["male"] * 4 + ["f"] * 3


def test_true_and_false_are_one_and_zero():
    assert column(["TRUE", "false", "True"])[0].tolist() == [1, 0, 1]


def test_a_comma_before_three_digits_is_asked_about_unless_the_file_shows_its_mark():
    with pytest.raises(Ambiguity, match="--decimal"):
        column(["1,250", "980"])
    assert column(["1,250", "980"], decimal="point")[0].tolist() == [1250, 980]
    assert column(["1,250", "980"], decimal="comma")[0].tolist() == [1.25, 980]
    assert load("id;time;x\n1;0;1.250\n1;0,5;980\n").cohort.visits["x"].tolist() == [1250, 980]


def test_two_units_in_one_column_are_refused():
    with pytest.raises(InputError, match=r'"mg/dL", ".mol/L"'):
        column([f"{cell} mg/dL" for cell in PLAIN] + ["40 µmol/L"])


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y/%m/%d", "%Y%m%d", "%d%b%Y", "%d-%b-%y", "%B %d, %Y"),
        *("%Y-%m-%dT23:30:00+02:00", "%m/%d/%Y 9:05 AM", "%d%b%Y:08:00:00", "%A, %d %B %Y"),
    ],
)
def test_dates_in_any_spelling(spelling):
    intake = load(dated(spelling), time_unit="days")
    assert_reads_as(intake)
    assert (intake.cohort.origins == "2004-04-17").all()


def test_a_spreadsheets_day_numbers_are_dates_and_dates_become_years():
    intake = load(dated().assign(visit_date=TIDY["time"] + 38094, end_date=TIDY["event_time"] + 38094))
    assert_reads_as(intake, TIDY.assign(time=TIDY["time"] / 365.25, event_time=TIDY["event_time"] / 365.25))
    assert (intake.cohort.description.time_unit, intake.cohort.origins["1"]) == ("years", pd.Timestamp("2004-04-17"))


def test_hours_keep_the_time_of_day_across_a_change_of_the_clocks():
    intake = load("id,time,x\n1,2020-03-29T00:30+01:00,1\n1,2020-03-29T04:00+02:00,2\n", time_unit="hours")
    assert intake.cohort.times == pytest.approx([0, 2.5])


def test_day_or_month_first_is_asked():
    text = "id,date,x\n1,01/02/2020,1\n1,01/03/2020,2\n"
    with pytest.raises(Ambiguity, match="--date-order"):
        load(text)
    assert load(text, date_order="day-first", time_unit="days").cohort.times[1] == 29
    assert load(text, date_order="month-first", time_unit="days").cohort.times[1] == 1


@pytest.mark.parametrize(
    ("other", "message"), [("02/25/2020", "day first .* month first"), ("31/02/2020", '"31/02/2020" in "date", row 4')]
)
def test_impossible_dates_are_refused(other, message):
    with pytest.raises(InputError, match=message):
        load(f"id,date,x\n1,25/01/2020,1\n1,26/01/2020,1\n1,{other},2\n")


def test_a_date_of_birth_can_be_the_origin_and_is_otherwise_left_out():
    table = dated().assign(dob="1954-04-17")
    intake = load(table, origin="dob", time_unit="days")
    assert_reads_as(intake, TIDY.assign(time=TIDY["time"] + 18263, event_time=TIDY["event_time"] + 18263))
    assert intake.cohort.description.clock == "Age"
    assert '"dob" was left out: it identifies people' in said(load(table))


def test_times_in_two_units_are_put_on_one_clock():
    cohort = load("id,visit_week,followup_days,status,x\n1,0,70,1,1\n1,4,70,1,2\n2,0,14,0,3\n").cohort
    assert (cohort.outcomes["event_time"].tolist(), cohort.description.time_unit) == ([10, 2], "weeks")


def test_a_unit_in_one_heading_holds_for_both_times_unless_that_is_implausible():
    cohort = load("id,day,futime,status,x\n1,0,1461,1,1\n1,730.5,1461,1,2\n2,0,90,0,3\n", time_unit="years").cohort
    assert (cohort.times[1], cohort.outcomes["event_time"]["1"]) == (2, 4)
    text = "id,time,followup_days,status,x\n1,0,1461,1,1\n1,2,1461,1,2\n2,0,90,0,3\n"
    with pytest.raises(Ambiguity, match='In which unit is "time"'):
        load(text)
    assert load(text, time_unit="years").cohort.outcomes["event_time"]["1"] == 4


def test_prothrombin_time_and_pelvic_inflammatory_disease_are_no_ids():
    assert list(load("id,time,pt,pid\n7,0,11.2,1\n").cohort.visits) == ["id", "time", "pt", "pid"]
