"""Files that are easily read plausibly and wrongly."""

import pandas as pd
import pyreadstat
import pytest

from dynsurv_core.errors import InputError
from dynsurv_core.intake import Ambiguity, Level, ScaleMismatch, Upload, read
from dynsurv_core.intake.drift import check_drift
from tests.intake.forms import LAST, PATIENTS, TIDY, VISITS, assert_reads_as, card_of, csv, dated, dates, load, said
from tests.intake.test_shapes import FLAGS, HAPPENED, STOP, wide

NO_EVENT = TIDY.drop(columns="event")
DATED = dated()
DATED_VISITS = DATED[["id", "visit_date", "bilirubin", "phosphatase"]]
ENDS = PATIENTS.assign(event_time=DATED["end_date"])
ADTTE = PATIENTS.set_axis(["USUBJID", "AVAL", "EVNTDESC", "sex"], axis=1).assign(
    CNSR=1 - HAPPENED, ADT=DATED["end_date"], AVAL=PATIENTS["event_time"] / 7, AVALU="WEEKS"
)
ADLB = VISITS.set_axis(["USUBJID", "ADY", "bilirubin", "phosphatase"], axis=1)
RESULTS = VISITS.melt(["id", "time"], var_name="Messung", value_name="Wert").dropna()
SWAPPED = [f"{day}/03/2020" if day > 12 else f"2020-{day:02}-03" for day in range(1, 25)]
FORMS = {
    "a flag with its cause beside it": [NO_EVENT.assign(status=HAPPENED * 1, cause=TIDY["event"][HAPPENED])],
    "a flag with a flag a cause": [NO_EVENT.assign(event=HAPPENED * 1, **FLAGS)],
    "ticks and blanks": [NO_EVENT.assign(**{f"event_{name}": each.map({1: "x"}) for name, each in FLAGS.items()})],
    "a row id beside a patient's number": [TIDY.rename(columns={"id": "patient_nr"}).assign(id=range(9))],
    "ADTTE in weeks": [ADTTE, ADLB],
    "ADTTE and ADLB with dates": [ADTTE, ADLB.assign(ADT=DATED["visit_date"])],
    "a date of review with the outcome": [ENDS.assign(review_date=DATED["end_date"]), DATED_VISITS],
    "one heading for both dates": [
        ENDS.rename(columns={"event_time": "date"}),
        DATED_VISITS.rename(columns={"visit_date": "date"}),
    ],
    "day numbers under any heading": [DATED.drop(columns="end_date").assign(last_contact=TIDY["event_time"] + 38094)],
    "digits alone": [dated("%Y%m%d").rename(columns={"visit_date": "time", "end_date": "event_time"})],
    "digits alone, day first": [dated("%d%m%Y")],
    "digits with the time of day": [dated("%Y%m%d103000")],
    "dates in Chinese": [dated("%Y年%m月%d日")],
    "numbered follow-ups": [wide("{}_fu{}").rename(columns=lambda name: name.replace("fu1", "baseline"))],
    "numbers in brackets": [wide("{} ({})")],
    "numbers in front": [wide("{1}_{0}")],
    "results under any headings": [PATIENTS, RESULTS],
    "intervals that repeat the outcome": [TIDY.drop(columns="event_time").assign(tstop=STOP)],
    "a relapse before the visits": [
        DATED.drop(columns="event").assign(
            relapse_date="2001-01-01", **{f"{name}_date": DATED["end_date"][each == 1] for name, each in FLAGS.items()}
        )
    ],
    "a death after the end of follow-up": [
        NO_EVENT.assign(death_time=TIDY["id"].map({"1": 400, "2": 6000}), transplant_time=TIDY["id"].map({"3": 1505}))
    ],
    "alive in other words": [TIDY.assign(event=TIDY["event"].mask(TIDY["id"] == "2", "alive without event"))],
    "a code of sevens": [TIDY.assign(phosphatase=TIDY["phosphatase"].fillna(-7777))],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_cohort(form):
    assert_reads_as(load(*FORMS[form], time_unit="days"))


def test_a_status_that_is_no_outcome_stays_a_covariate():
    smokes, died = TIDY["id"].isin(["1", "2"]) * 1.0, HAPPENED.map({True: "death", False: "censored"})
    assert_reads_as(load(NO_EVENT.assign(status=smokes, death=HAPPENED * 1)), TIDY.assign(event=died, status=smokes))


def test_a_flag_of_being_alive_marks_the_censored():
    outcomes = load(NO_EVENT.assign(alive=1 - HAPPENED), event="alive").cohort.outcomes
    assert outcomes["event"].eq("censored").tolist() == [False, True, False, True]


@pytest.mark.parametrize(
    ("table", "field"),
    [
        (NO_EVENT.assign(vital_status=1 - HAPPENED), "censored"),
        (TIDY.replace({"death": "0", "transplant": "2"}), "censored"),
        (VISITS.assign(event=TIDY["event"][LAST], ende=TIDY["event_time"][LAST]), "event_time"),
        (DATED.drop(columns="end_date").assign(followup_days=9000, diagnosis_date="2001-01-01"), "origin"),
    ],
)
def test_an_unclear_outcome_is_asked_about(table, field):
    with pytest.raises(Ambiguity) as raised:
        load(table)
    assert raised.value.field == field


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ([wide("{}_{}").drop(columns="time_1")], 'No column gives the time of "bilirubin_1"'),
        ([ADTTE.assign(PARAMCD=["OS", "OS", "PFS", "PFS"]), ADLB], "more than one endpoint"),
        (["id,date,x\n1,04-03-02,1\n1,05-06-30,2\n"], "a year of two digits"),
        ([pd.DataFrame({"id": 1, "date": SWAPPED})], "swapped their day and month"),
        (["id,x\n1,5\n2,6\n", "id,x\n1,7\n2,8\n"], "no column says when"),
        (
            ["id,time,event,event_time\n1,0,death,2\n" + "".join(f"{n},0,,\n" for n in range(2, 7))],
            "Only patients with",
        ),
    ],
)
def test_a_file_without_one_reading_is_refused(tables, message):
    with pytest.raises(InputError, match=message):
        load(*tables)


def test_time_cannot_count_from_the_outcome():
    with pytest.raises(InputError, match="date of the outcome"):
        load(DATED, event_time="end_date", origin="end_date")


def test_labels_on_the_ends_of_a_scale_leave_it_a_number(tmp_path):
    table = pd.DataFrame({"id": list("abcdef"), "pain": [0, 2, 5, 9, 10, 98]})
    labels = {"pain": {0: "none", 10: "worst", 98: "not known"}}
    pyreadstat.write_sav(table, tmp_path / "pain.sav", variable_value_labels=labels)
    cohort = load(Upload("pain.sav", (tmp_path / "pain.sav").read_bytes())).cohort
    assert cohort.visits["pain"].fillna(-1).tolist() == [0, 2, 5, 9, 10, -1]


def test_columns_made_from_later_visits_are_left_out(liver):
    by_patient = liver.groupby("id")
    hindsight = {
        "z1": by_patient["Bilirubin (mg/dL)"].transform("last"),
        "z2": by_patient["Albumin (g/dL)"].transform("mean").round(2),
        "z3": by_patient["Ascites"].transform("max"),
        "z4": by_patient["time"].shift(-1),
        "z5": by_patient["time"].transform("max"),
        "z6": by_patient.cumcount(ascending=False),
        "days_to_relapse": 100,
    }
    known = {
        "at_entry": by_patient["Bilirubin (mg/dL)"].transform("first"),
        "highest_so_far": by_patient["Bilirubin (mg/dL)"].cummax(),
        "since_previous": by_patient["time"].diff(),
        "dialysis": (liver["event"].eq("censored") & liver["id"].str.endswith(("1", "2", "3"))) * 1,
    }
    intake = read(liver.assign(**hindsight, **known))
    assert_reads_as(intake, liver.assign(**known))
    assert {each.column for each in intake.findings if each.level == Level.SERIOUS} == {*hindsight, "dialysis"}


def test_results_of_successive_visits_without_times_are_reported():
    assert "successive visits" in said(load("id,x_1,x_2,x_3\n1,5,6,7\n2,4,3,\n3,8,,\n"))


def test_the_censored_without_a_time_end_at_their_last_visit():
    outcomes = load(TIDY.assign(event_time=TIDY["event_time"][HAPPENED])).cohort.outcomes
    assert outcomes["event_time"].tolist() == [400, 365, 1505, 176]


def test_visits_in_years_beside_outcomes_in_days_are_reported():
    assert "Serious: The visits stop at 1 but the outcomes run to 5169" in said(
        load(TIDY.assign(time=TIDY["time"] / 365))
    )


def test_one_result_of_a_new_patient_is_found_under_any_headings():
    cohort = load(PATIENTS[:1], RESULTS[:1], like=card_of(load(PATIENTS, RESULTS).cohort)).cohort
    assert cohort.visits["bilirubin"].tolist() == [14.5]


def test_a_new_patient_keeps_the_decimal_comma_of_training():
    card = card_of(load(csv(TIDY, sep=";", decimal=",")).cohort)
    cohort = load("id;time;sex;bilirubin;phosphatase\n9;0;f;2;1.718\n", like=card).cohort
    assert cohort.visits["phosphatase"].tolist() == [1718]


def test_a_date_in_a_new_patients_own_row_is_no_visit():
    card = card_of(load(DATED).cohort)
    patient = PATIENTS[["id", "sex"]][:1].assign(start=dates(pd.Series([-400])))
    assert load(patient, DATED_VISITS[:1], like=card).cohort.visits[["time", "sex"]].to_numpy().tolist() == [[0, "f"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,sex,bilirubin,phosphatase\n9,f,2,900\n", "needs the time of each visit"),
        ("id,date,sex,bilirubin,phosphatase\n9,2020-01-01,f,2,900\n", "--origin"),
        ("id,time,test,value\n9,20000,bilirubin,2\n", 'lacks: "sex"'),
    ],
)
def test_a_new_file_without_what_the_model_needs_is_refused(text, message):
    by_age = TIDY.assign(time=TIDY["time"] + 20_000, event_time=TIDY["event_time"] + 20_000)
    with pytest.raises(InputError, match=message):
        load(text, like=card_of(load(by_age, time_unit="days").cohort))


def test_codes_in_place_of_the_trained_words_stop_a_prediction():
    table = pd.DataFrame({"id": range(20), "time": 0, "sex": [1, 2] * 10, "bilirubin": 2, "phosphatase": 900})
    card = card_of(load(TIDY).cohort)
    cohort = read(table, like=card).cohort
    with pytest.raises(ScaleMismatch, match='"sex" has categories'):
        check_drift(cohort, card)
