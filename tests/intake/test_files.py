import gzip
import io
import zipfile

import openpyxl
import pandas as pd
import pyreadstat
import pytest

from dynsurv_core.errors import InputError
from dynsurv_core.export import to_csv
from dynsurv_core.intake import Upload, limits, read
from tests.intake.forms import PATIENTS, TIDY, VISITS, assert_reads_as, csv, dated, load, said

TEXT = TIDY.to_csv(index=False)
HEADINGS, BODY = TEXT.split("\n", 1)


def zipped(name, **members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, text in members.items():
            archive.writestr(f"{member}.csv", text)
    return Upload(name, content.getvalue())


def workbook(**sheets):
    content = io.BytesIO()
    with pd.ExcelWriter(content) as writer:
        for title, table in sheets.items():
            table.to_excel(writer, sheet_name=title, index=False, startrow=2, startcol=1)
    return Upload("book.xlsx", content.getvalue())


FORMS = {
    "semicolons and decimal commas": csv(TIDY, sep=";", decimal=","),
    "quoted decimal commas": csv(TIDY, decimal=","),
    "UTF-16 with tabs": csv(TIDY, encoding="utf-16", sep="\t"),
    "bars": csv(TIDY, sep="|"),
    "spaces": csv(TIDY, sep=" ", na_rep="NA"),
    "old line ends": csv(TIDY, lineterminator="\r"),
    "a byte order mark and a title": csv("\ufeffLiver clinic, May 2020\n\nExported by:,ward 3\n" + TEXT),
    "a separator line": csv("sep=,\n" + TEXT),
    "empty rows": csv(TEXT.replace("\n3,", "\n,,,,,,\n\n  \n3,")),
    "a footer": csv(TEXT + "Total,,,,,46.7,15160\n9 rows exported\n"),
    "repeated headings": csv(TEXT.replace("\n3,0", f"\n{HEADINGS}\n3,0")),
    "a row of units": csv(f"{HEADINGS}\n,days,days,,,mg/dL,U/L\n{BODY}"),
    "headings over headings": csv(f",Times,,,Laboratory,,\n{TEXT}"),
    "trailing separators": csv(f"{HEADINGS}\n" + BODY.replace("\n", ",\n")),
    "last empty cells left off": csv(TEXT.replace(",\n", "\n")),
    "spaces after separators": csv(TEXT.replace(",", ", ")),
    "row numbers": csv(TIDY.to_csv()),
    "gzip": Upload("visits.csv.gz", gzip.compress(TEXT.encode())),
    "a zip of two files": zipped("a.zip", patients=PATIENTS.to_csv(index=False), visits=VISITS.to_csv(index=False)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_way_of_saving_gives_the_same_cohort(form):
    assert_reads_as(load(FORMS[form]))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_accents_survive(encoding):
    table = TIDY.rename(columns={"bilirubin": "bilirubine sérique (µmol/L)"})
    assert_reads_as(load(csv(table, encoding=encoding)), table)


def test_a_workbook_may_have_a_sheet_each_for_patients_visits_and_notes():
    notes = pd.DataFrame({"About": ["Exported in May"]})
    assert_reads_as(load(workbook(Notes=notes, Patients=PATIENTS, Visits=VISITS)))


def test_dates_in_a_workbook_are_read():
    table = dated().astype({"visit_date": "datetime64[s]", "end_date": "datetime64[s]"})
    assert_reads_as(load(workbook(Visits=table), time_unit="days"))


@pytest.mark.parametrize(("suffix", "kind"), [("dta", "dta"), ("sav", "sav"), ("xpt", "xport")])
def test_statistical_packages_files_bring_their_labels(suffix, kind, tmp_path):
    path, coded = tmp_path / f"visits.{suffix}", kind != "xport"
    table = TIDY.assign(sex=TIDY["sex"].map({"f": 1, "m": 2})) if coded else TIDY
    options = {"variable_value_labels": {"sex": {1: "f", 2: "m"}}} if coded else {}
    getattr(pyreadstat, f"write_{kind}")(table, path, column_labels={"bilirubin": "Serum bilirubin (mg/dL)"}, **options)
    intake = read(path)
    assert_reads_as(intake)
    assert intake.cohort.description.covariate("bilirubin").unit == "mg/dL"


def test_a_data_frame_is_read_and_left_as_it_was():
    table = TIDY.astype({"id": int, "sex": "category", "phosphatase": "Int64"})
    before = table.copy()
    assert_reads_as(read(table))
    pd.testing.assert_frame_equal(table, before)


def test_exported_text_loses_its_apostrophe():
    table = TIDY.assign(id="@" + TIDY["id"], sex="=" + TIDY["sex"]).rename(columns={"bilirubin": "+bilirubin"})
    assert_reads_as(load(to_csv(table)), table)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (csv(""), "empty"),
        (csv(HEADINGS), "empty"),
        (csv(TEXT.replace("21.3", "21,3")), "Row 3 .* 8 cells under 7 headings"),
        (csv(TEXT[:-12]), "middle of row 10"),
        (csv(TEXT.replace(",671", ',"671')), "Row 7 .* quotation mark"),
        (csv(TEXT.replace("phosphatase", "bilirubin")), 'two different columns headed "bilirubin"'),
        (Upload("scan.csv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256))), "not a kind of table"),
        (Upload("visits.xlsx", b"PK\x03\x04 cut short"), "damaged"),
        (Upload("visits.xls", b"\xd0\xcf\x11\xe0 cut short"), "damaged"),
        (Upload("visits.dta", TEXT.encode()), "damaged"),
        (Upload("visits.sas7bdat", b"cut short"), "damaged"),
        (Upload("visits.gz", gzip.compress(TEXT.encode())[:40]), "damaged"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(source, message):
    with pytest.raises(InputError, match=message):
        load(source)


def test_an_absent_file_and_a_folder_are_refused(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(InputError, match="could not be read"):
            read(path)


@pytest.mark.parametrize("source", [FORMS["gzip"], FORMS["a zip of two files"], FORMS["bars"]], ids=lambda s: s.name)
def test_the_limit_on_size_counts_unpacked_bytes(source, monkeypatch):
    packed = source.name != "visits.csv"
    monkeypatch.setattr(limits, "MOST_BYTES", len(source.content) + (1 if packed else -1))
    with pytest.raises(InputError, match="unpacked size included"):
        load(source)


def test_the_limit_on_cells_holds_for_files_together(monkeypatch):
    monkeypatch.setattr(limits, "MOST_CELLS", 50)
    load(VISITS)
    with pytest.raises(InputError, match="limit of 50 cells"):
        load(VISITS, PATIENTS)


def test_a_stray_cell_far_down_a_sheet_is_refused_before_it_takes_memory():
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD1048576"] = "id", "x"
    book.save(content)
    with pytest.raises(InputError, match="1,048,576 rows"):
        load(Upload("book.xlsx", content.getvalue()))


def test_one_patient_may_have_5000_visits_and_pads_nobody():
    rows = "".join(f"9,{day},1\n" for day in range(5000))
    intake = load(f"id,time,x\n1,0,2\n{rows}")
    assert list(intake.cohort.visit_counts) == [1, 5000], said(intake)
    with pytest.raises(InputError, match="Patient 9 has 5,001 visits"):
        load(f"id,time,x\n{rows}9,5000,1\n")
