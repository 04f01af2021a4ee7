import re

import numpy as np
import pytest

from dynsurv_core.cohort import Cohort
from dynsurv_core.intake import Level, read
from dynsurv_core.intake.blanks import telling_blanks, weigh_blanks
from dynsurv_core.reading import Reading
from dynsurv_core.samples import SAMPLES
from tests.intake.forms import assert_reads_as, dates, said


def with_extras(liver):
    number, died = liver["id"].astype(int), liver["event"] == "death"
    last = ~liver.duplicated("id", keep="last")
    giveaways = {
        "followup_days": liver["event_time"] * 365.25,
        "x1": (liver["event_time"] * 12).round(),
        "x2": liver["event_time"] - liver["time"],
        "x3": died.map({True: "yes", False: "no"}),
        "x4": (died & last).astype(int),
        "x5": liver["Age (years)"].groupby(number).transform("first").add(liver["event_time"]).where(died),
        "x6": liver.groupby("id")["id"].transform("size"),
        "Date of death": dates(liver["event_time"] * 365).where(died),
    }
    personal = {
        "Surname": "Name" + liver["id"],
        "y1": "Person " + liver["id"],
        "y2": 4_000_000 + number * 7919,
        "y3": np.arange(len(liver)),
        "Notes": "feels well",
    }
    return liver.assign(**giveaways, **personal), giveaways, personal


def test_giveaways_and_identifiers_are_left_out_worst_first(liver):
    table, giveaways, personal = with_extras(liver)
    intake = read(table)
    assert_reads_as(intake, liver)
    levels = {each.column: each.level for each in intake.findings if each.left_out}
    assert levels == dict.fromkeys(giveaways, Level.SERIOUS) | dict.fromkeys(personal, Level.CAUTION)
    assert [each.level for each in intake.findings] == sorted(each.level for each in intake.findings)
    assert "Name1" not in intake.cohort.description.model_dump_json()


def test_columns_can_be_kept_and_dropped(liver):
    cohort = read(with_extras(liver)[0], reading=Reading(keep=["x1", "followup_days"], drop=["bilirubin"])).cohort
    assert set(cohort.visits) ^ set(liver) == {"x1", "followup_days", "Bilirubin (mg/dL)", "event", "event_time"}


@pytest.mark.parametrize("sample", SAMPLES)
def test_the_samples_raise_no_serious_finding_and_lose_no_column(sample):
    intake = read(SAMPLES[sample].path)
    assert not [each for each in intake.findings if each.level == Level.SERIOUS or each.left_out]


def test_age_is_no_giveaway_when_age_is_the_clock(liver):
    age = liver["Age (years)"]
    table = liver.assign(time=age, event_time=age.groupby(liver["id"]).transform("max") + 0.1)
    assert "Age (years)" in read(table).cohort.visits


def test_blank_ascites_predicts_death_in_the_liver_cohort(liver):
    found = {each.covariate: each for each in weigh_blanks(Cohort.from_tidy(liver))}
    before_death = liver["Ascites"].isna() & ~liver.duplicated("id", keep="last") & (liver["event"] == "death")
    assert (found["Ascites"].blank_visits, found["Ascites"].observed) == (60, before_death.sum())
    assert re.search('Blanks predict the outcome in .*"Ascites"', said(read(liver)))


def test_blanks_at_random_seldom_raise_an_alarm(liver):
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(40):
        by_visit = {
            f"v{share}": np.where(rng.random(len(liver)) < share, np.nan, 1) for share in (0.01, 0.1, 0.5, 0.95)
        }
        by_patient = np.where(rng.random(313) < 0.3, np.nan, 1)[liver["id"].astype(int)]
        alarms += bool(telling_blanks(Cohort.from_tidy(liver.iloc[:, :4].assign(**by_visit, p=by_patient))))
    assert alarms <= 1


def test_doubtful_columns_are_reported_and_kept(liver):
    rng = np.random.default_rng(0)
    albumin, bilirubin, abroad = liver["Albumin (g/dL)"], liver["Bilirubin (mg/dL)"], liver["id"].astype(int) % 3 == 0
    table = liver.assign(
        twin=albumin,
        ward=3,
        typo=albumin.mask(liver.index == 0, 260),
        mixed=albumin.mask(abroad, albumin * 10),
        site=abroad.map({True: "B", False: "A"}),
        by_site=bilirubin.mask(abroad, bilirubin * 17.1),
        by_visit=bilirubin.mask(rng.random(len(liver)) < 0.2, bilirubin * 17.1),
        event=liver["event"].mask(liver["id"] == "1", "accident"),
    )
    intake = read(table)
    assert_reads_as(intake, table)
    for part in (
        '"twin" duplicates "Albumin (g/dL)"',
        '"ward" is constant',
        "such as 260",
        *(f'"{name}" may mix two units' for name in ("mixed", "by_site", "by_visit")),
        'Serious: "accident" has only 1 event',
    ):
        assert part in said(intake)
