import pandas as pd
import pytest

from dynsurv_core.errors import InputError
from dynsurv_core.export import to_csv
from dynsurv_core.intake import Level, ScaleMismatch, read
from dynsurv_core.intake.drift import check_drift
from dynsurv_core.reading import Reading
from tests.intake.forms import TIDY, assert_reads_as, card_of, csv, dated, load

BILIRUBIN = "Bilirubin (mg/dL)"


def drift(table, card):
    return "\n".join(map(str, check_drift(read(table, like=card).cohort, card)))


@pytest.fixture(scope="module")
def card(liver):
    return card_of(read(liver, reading=Reading(time_unit="years")).cohort)


@pytest.fixture(scope="module")
def german():
    table = dated("%d.%m.%Y").replace("censored", "lebt").assign(geburt="17.04.1954").fillna(-9)
    table = table.rename(columns={"id": "pnr", "visit_date": "datum", "end_date": "ende", "event": "ausgang"})
    roles = {"id": "pnr", "time": "datum", "event_time": "ende", "event": "ausgang", "origin": "geburt"}
    table = pd.concat([table, table[2:].assign(pnr=table["pnr"] + "b", phosphatase=-9)])
    return load(csv(table, sep=";", decimal=","), censored=["lebt"], time_unit="days", **roles).cohort


def test_one_new_patient_is_read_as_the_training_file_was(german):
    text = "pnr;geburt;datum;Sex;bilirubin;phosphatase\n9;01.02.2000;01.03.2000;F;1,250;-9\n"
    cohort = load(text, like=card_of(german)).cohort
    assert cohort.visits.fillna({"phosphatase": 0}).to_numpy().tolist() == [["9", 29, "f", 1.25, 0]]
    assert (cohort.description.clock, cohort.covariates) == ("Time since geburt", german.covariates)


def test_the_tidy_table_of_the_training_file_is_read_too(german):
    assert_reads_as(load(to_csv(german.tidy()), like=card_of(german)), german.tidy().astype({"sex": str}))


def test_the_origin_is_needed_again(german):
    with pytest.raises(InputError, match='counts time from "geburt"'):
        load("pnr,datum,sex,bilirubin,phosphatase\n9,2020-01-01,f,1,2\n", like=card_of(german))


def test_times_are_converted_to_the_models_unit():
    card = card_of(load(TIDY, time_unit="days").cohort)
    assert_reads_as(load(dated(), like=card))
    assert_reads_as(
        load(TIDY.assign(time=TIDY["time"] / 7, event_time=TIDY["event_time"] / 7), like=card, time_unit="weeks")
    )


def test_a_patient_read_alone_is_read_as_in_the_cohort(liver, card):
    for patient in ("1", "2", "4", "93"):
        own = liver[liver["id"] == patient]
        assert_reads_as(load(own, like=card), own)


def test_a_test_without_a_row_is_a_blank():
    card = card_of(load(TIDY).cohort)
    cohort = load("id,time,sex,test,value\n9,0,f,Bilirubin,2.5\n", like=card).cohort
    assert (cohort.visits["bilirubin"].tolist(), cohort.visits["phosphatase"].count()) == ([2.5], 0)


def test_an_empty_column_is_missing_values_and_an_absent_one_an_error(liver, card):
    assert f'"{BILIRUBIN}" is empty at every visit' in drift(liver.assign(**{BILIRUBIN: None, "Sex": None}), card)
    with pytest.raises(InputError, match=r'lacks: "Bilirubin \(mg/dL\)"'):
        read(liver.rename(columns={BILIRUBIN: "Bilirubin (µmol/L)"}), like=card)


def test_a_wrong_type_is_named(liver, card):
    with pytest.raises(InputError, match=r'"Bilirubin \(mg/dL\)" should hold numbers, but has "high" on row 2'):
        load(liver[:1].assign(**{BILIRUBIN: "high"}), like=card)


@pytest.mark.parametrize(
    ("name", "factor", "shift"),
    [(BILIRUBIN, 17.1, 0), (BILIRUBIN, 1 / 17.1, 0), ("Albumin (g/dL)", 10, 0), ("Ascites", 1, 1), ("time", 12, 0)],
)
def test_another_scale_stops_many_patients_and_cautions_few(liver, card, name, factor, shift):
    table = liver.drop(columns=["event", "event_time"]).assign(**{name: liver[name] * factor + shift})
    cohort = read(table, like=card).cohort
    with pytest.raises(ScaleMismatch, match="--accept-scale"):
        check_drift(cohort, card)
    assert check_drift(cohort, card, accept_scale=True)[0].level == Level.SERIOUS
    assert "another unit" in " ".join(each.message for each in check_drift(cohort.sample(19), card))


def test_the_same_population_never_stops(liver, card):
    cohort = read(liver, like=card).cohort
    for seed in range(10):
        for landmark in (0, 1, 5, 10):
            assert all(each.level > Level.SERIOUS for each in check_drift(cohort.at(landmark).sample(25, seed), card))


def test_only_the_visits_used_are_judged(liver, card):
    table = liver.assign(**{BILIRUBIN: liver[BILIRUBIN].mask(liver["time"] > 0, liver[BILIRUBIN] * 100)})
    cohort = read(table, like=card).cohort
    assert check_drift(cohort.at(0), card) == []
    with pytest.raises(ScaleMismatch):
        check_drift(cohort, card)


def test_an_unseen_category_is_a_caution(liver, card):
    found = drift(liver[:2].assign(Sex="other"), card)
    assert 'Caution: "Sex" has categories that the model never saw: "other"' in found


def test_a_time_that_was_the_follow_up_in_training_is_not_taken_for_a_visits():
    card = card_of(load("id,time,status,x\n1,5,1,2\n2,7,0,3\n").cohort)
    assert load("id,time,x\n9,6,2\n", like=card).cohort.times.tolist() == [0]
