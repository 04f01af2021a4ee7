import pandas as pd
import pytest

from dynsurv_core.export import to_csv
from dynsurv_core.intake.text import trimmed


@pytest.mark.parametrize("kind", [str, object, "category"])
def test_text_that_a_spreadsheet_would_run_gets_an_apostrophe_and_numbers_do_not(kind):
    text = pd.Series(["=1+1", "+a", "-b", "@c", "\t=d", "'=e", "f=g", None], dtype=kind)
    assert to_csv(pd.DataFrame({"=text": text, "change": -1.5})).splitlines() == [
        "'=text,change",
        *(f"{cell},-1.5" for cell in ("'=1+1", "'+a", "'-b", "'@c", "'\t=d", "''=e", "f=g", "")),
    ]


def test_no_formula_follows_a_semicolon_and_intake_restores_the_text():
    text = pd.Series(["a;=1+1", "=b;-c;'@d", "e;f"])
    written = to_csv(text.to_frame("id")).split()[1:]
    assert written == ["a;'=1+1", "'=b;'-c;''@d", "e;f"]
    assert trimmed(pd.Series(written)).tolist() == text.tolist()


def test_a_negative_number_among_text_stays_a_number():
    assert to_csv(pd.DataFrame({"value": [-2, "-x", -0.5]})).split() == ["value", "-2", "'-x", "-0.5"]


def test_columns_may_share_a_heading_and_rows_an_index():
    table = pd.DataFrame([["=a", -1], ["b", 2]], index=[0, 0], columns=["id", "id"])
    assert to_csv(table).split() == ["id,id", "'=a,-1", "b,2"]
