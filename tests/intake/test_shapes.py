import numpy as np
import pandas as pd
import pytest

from dynsurv_core.errors import InputError
from dynsurv_core.intake import Ambiguity
from tests.intake.forms import LAST, PATIENTS, TIDY, VISITS, assert_reads_as, dated, dates, load, said

RESULTS = VISITS.melt(["id", "time"], var_name="test").dropna()
HAPPENED = TIDY["event"] != "censored"
WITHOUT_OUTCOME = TIDY.drop(columns=["event", "event_time"])
FLAGS = {cause: (TIDY["event"] == cause).astype(int) for cause in ("death", "transplant")}
STOP = TIDY["time"].shift(-1).where(~LAST, TIDY["event_time"])
RUNNING = TIDY["event"].where(LAST, "censored")


def wide(heading):
    table = VISITS.assign(visit=VISITS.groupby("id").cumcount() + 1).pivot(index="id", columns="visit")
    return PATIENTS.join(table.set_axis([heading.format(*pair) for pair in table.columns], axis=1), on="id")


SHAPES = {
    "any order": [TIDY.iloc[::-1, ::-1]],
    "other headings": [TIDY.rename(columns={"id": "Patient ID", "time": "VisitTime", "event": " Status"})],
    "a row id beside the patient's": [TIDY.rename(columns={"id": "patient_id"}).assign(id=range(9))],
    "patients and visits": [PATIENTS, VISITS],
    "ids under two headings": [PATIENTS.rename(columns={"id": "subject"}), VISITS],
    "two sites": [TIDY[:5], TIDY[5:].rename(columns=str.upper)],
    "a file a test": [PATIENTS, VISITS.drop(columns="bilirubin"), VISITS.drop(columns="phosphatase")],
    "one row a result": [PATIENTS, RESULTS.assign(unit="x", flag="H", result_id=range(len(RESULTS)))],
    "results with the outcome beside them": [RESULTS.merge(PATIENTS)],
    "one row a patient": [wide("{}_{}")],
    "one row a patient, no separator": [wide("{}{}")],
    "one row a patient, visit first": [wide("v{1}_{0}")],
    "one row a patient, visit spelt out": [wide("{} visit {}")],
    "start and stop": [WITHOUT_OUTCOME.rename(columns={"time": "start"}).assign(stop=STOP, event=RUNNING)],
    "Stata's stset": [WITHOUT_OUTCOME.rename(columns={"time": "_t0"}).assign(_t=STOP, _d=RUNNING)],
    "start and stop with flags": [
        WITHOUT_OUTCOME.rename(columns={"time": "tstart"}).assign(tstop=STOP, **{k: v * LAST for k, v in FLAGS.items()})
    ],
    "the outcome on the last row": [TIDY.assign(event=TIDY["event"][LAST], event_time=TIDY["event_time"][LAST])],
    "no event until the last row": [TIDY.assign(event=RUNNING)],
    "time left at each visit": [TIDY.assign(event_time=TIDY["event_time"] - TIDY["time"])],
    "blank for no event": [TIDY.assign(event=TIDY["event"][HAPPENED])],
    "several words for no event": [TIDY.assign(event=TIDY["event"].mask(TIDY["id"] == "2", "Lost to follow-up"))],
    "a flag a cause": [TIDY.drop(columns="event").assign(**FLAGS)],
    "a flag and a time a cause": [
        WITHOUT_OUTCOME.assign(
            death=FLAGS["death"] | FLAGS["transplant"],
            time_to_death=TIDY["event_time"] + 100 * FLAGS["transplant"],
            transplant=FLAGS["transplant"].map({0: "No", 1: "Yes"}),
            transplant_time=TIDY["event_time"],
        )
    ],
    "R's time and status": [PATIENTS.rename(columns={"event_time": "time", "event": "status"}), VISITS],
    "a fixed covariate on the first row": [TIDY.assign(sex=TIDY["sex"][TIDY["time"] == 0])],
    "the id on the first row": [TIDY.assign(id=TIDY["id"][TIDY["time"] == 0])],
    "every row twice": [pd.concat([TIDY, TIDY])],
    "REDCap": [
        pd.concat([PATIENTS, VISITS.assign(redcap_repeat_instrument="visit", visit_complete=2)]).rename(
            columns={"id": "record_id"}
        )
    ],
    "CDISC": [
        PATIENTS.set_axis(["USUBJID", "AVAL", "EVNTDESC", "sex"], axis=1).assign(
            STUDYID="S1", PARAMCD="OS", CNSR=(PATIENTS["event"] == "censored") * 2
        ),
        RESULTS.set_axis(["USUBJID", "LBDY", "LBTESTCD", "LBSTRESN"], axis=1).assign(STUDYID="S1", LBSEQ=1),
    ],
}
DATED = dated()
CAUSE_DATES = {f"date_of_{cause}": DATED["end_date"].where(flag == 1) for cause, flag in FLAGS.items()}
LAST_SEEN = DATED["end_date"].mask(HAPPENED, dates(TIDY.groupby("id")["time"].transform("max")))
DATED_SHAPES = {
    "a date a cause": DATED.drop(columns=["event", "end_date"]).assign(**CAUSE_DATES, last_contact=LAST_SEEN),
    "a status beside them": DATED.drop(columns="end_date").assign(**CAUSE_DATES, last_follow_up_date=LAST_SEEN),
    "follow-up as a number": DATED.drop(columns="end_date").assign(followup_days=TIDY["event_time"]),
    "a date and a time of day": DATED.rename(columns={"visit_date": "date"}).assign(time="10:30"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_cohort(shape):
    assert_reads_as(load(*SHAPES[shape]))


@pytest.mark.parametrize("shape", DATED_SHAPES)
def test_outcomes_by_date_give_the_same_cohort(shape):
    assert_reads_as(load(DATED_SHAPES[shape], time_unit="days"))


def test_a_state_at_each_visit_ends_at_the_first_event():
    intake = load("id,time,status,x\n1,0,alive,5\n1,2,alive,6\n1,3,dead,\n2,0,alive,7\n2,4,alive,8\n")
    assert intake.cohort.outcomes.to_numpy().tolist() == [[3, "dead"], [4, "censored"]]


def test_numbered_covariates_are_not_visits():
    table = PATIENTS.assign(**{f"feature{number}": number * np.arange(4.0) for number in range(1, 13)})
    assert_reads_as(load(table), table.assign(time=0.0))


def test_a_numbered_covariate_stays_one_beside_numbered_visits():
    assert_reads_as(load(wide("{}_{}").assign(fev1=80.0)), TIDY.assign(fev1=80.0))


def test_headings_may_carry_their_own_times():
    intake = load("id,futime,status,bili_baseline,bili_6m,bili_1y\n1,20,1,1.5,2.5,3.5\n2,30,0,0.5,,0.7\n")
    assert intake.cohort.visits.to_numpy()[:, 1:].tolist() == [[0, 1.5], [6, 2.5], [12, 3.5], [0, 0.5], [12, 0.7]]
    assert intake.cohort.description.time_unit == "months"


def test_leading_zeros_are_kept_and_matched_between_files():
    expected = TIDY.assign(id="00" + TIDY["id"])
    assert_reads_as(load(expected), expected)
    assert_reads_as(load(PATIENTS.assign(id="00" + PATIENTS["id"]), VISITS), expected)


def test_a_value_is_never_filled_up_to_earlier_visits():
    intake = load("id,time,x\n1,0,\n1,1,5\n1,2,\n2,0,7\n2,1,7\n")
    assert intake.cohort.visits["x"].fillna(-1).tolist() == [-1, 5, 5, 7, 7]


def test_a_test_done_once_at_any_visit_is_not_filled_down():
    assert load("id,time,x\n1,0,\n1,1,5\n1,2,\n2,0,7\n2,1,\n2,2,\n").cohort.visits["x"].count() == 2


def test_rows_that_disagree_are_averaged_and_reported():
    intake = load("id,time,x,grade\n1,0,2,a\n1,0,4,b\n1,1,9,a\n")
    assert intake.cohort.visits["x"].tolist() == [3, 9]
    assert intake.cohort.visits["grade"].isna().tolist() == [True, False]
    assert 'disagree on "x", "grade" at 1 visit (patient 1)' in said(intake)


def test_visits_are_cut_at_the_outcome_and_each_cut_is_counted():
    intake = load(
        "id,time,event_time,event,x\n"
        "a,0,2,death,1\na,2,2,death,2\na,3,2,death,3\n"
        "b,0,2,censored,4\nb,2,2,censored,5\nb,3,2,censored,6\nb,,2,censored,7\n"
        "c,0,0,death,8\nd,0,0,censored,9\ne,0,,,10\n"
    )
    assert intake.cohort.visits["x"].tolist() == [1, 4, 5, 9, 10]
    for part in (
        "3 rows on or after the patient's event left out (patients a, c)",
        "1 row after the patient's last contact left out (patient b)",
        "1 row with results but no visit time left out, such as row 8",
        "1 patient with no visit before their outcome (zero follow-up) left out (patient c)",
        "Zero follow-up for 1 patient censored at their only visit (patient d)",
        "missing for 1 patient (patient e)",
    ):
        assert part in said(intake)


def test_roles_can_be_named():
    table = TIDY.replace("censored", "lebt").set_axis(["pnr", "zeit", "ende", "ausgang", *TIDY.columns[4:]], axis=1)
    assert_reads_as(load(table, id="pnr", time="zeit", event_time="ende", event="ausgang", censored=["lebt"]))


CODED = TIDY.assign(event=TIDY["event"].map({"censored": 1, "death": 2, "transplant": 3}))


@pytest.mark.parametrize(
    ("table", "field", "answer"),
    [
        (TIDY.rename(columns={"id": "pnr"}), "id", "pnr"),
        (TIDY.rename(columns={"time": "zeit"}), "time", "zeit"),
        (TIDY.rename(columns={"event": "ausgang"}), "event", "ausgang"),
        (TIDY.rename(columns={"event_time": "ende"}), "event_time", "ende"),
        (CODED, "censored", "1"),
        (TIDY.drop(columns="event").assign(cens=HAPPENED.astype(int)), "censored", "0"),
    ],
)
def test_a_question_names_its_flag_and_offers_the_answer(table, field, answer):
    with pytest.raises(Ambiguity, match=f"--{field.replace('_', '-')}") as raised:
        load(table)
    assert (raised.value.field, answer in raised.value.choices) == (field, True)
    outcomes = load(table, **{field: [answer] if field == "censored" else answer}).cohort.outcomes
    assert outcomes["event"].eq("censored").tolist() == [False, True, False, True]


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ([TIDY.assign(event=TIDY["event"].mask(TIDY.index == 0, "transplant"))], "Patient 1 has two outcomes.*row 2"),
        ([TIDY.assign(event_time=TIDY["event_time"].mask(TIDY.index == 3, 900))], "Patient 2 has two outcome times"),
        ([pd.concat([PATIENTS, PATIENTS[:1].assign(event="censored")]), VISITS], "Patient 1 has two outcomes"),
        ([PATIENTS.assign(id="P" + PATIENTS["id"]), VISITS], "No patient of file0.csv is in the other files"),
        ([TIDY.assign(id="1.2" + TIDY["id"] + "E+11")], "rounded by a spreadsheet"),
        ([PATIENTS, RESULTS.assign(unit=["mg/dL", *["µmol/L"] * 16])], '"bilirubin" is given in more than one unit'),
        ([TIDY.assign(time=TIDY["time"].astype(str).mask(TIDY.index == 1, "soon"))], '"soon" in "time", row 3'),
    ],
)
def test_contradictions_are_refused(tables, message):
    with pytest.raises(InputError, match=message):
        load(*tables)


@pytest.mark.parametrize("reading", [{"id": "nope"}, {"event": "event,nope"}, {"drop": ["nope"]}])
def test_a_name_that_is_no_column_is_refused(reading):
    with pytest.raises(InputError, match='no column "nope"'):
        load(TIDY, **reading)
