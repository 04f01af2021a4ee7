import subprocess
import sys

from click.testing import CliRunner

from dynsurv_core.cli import main

EXPORT = (
    "Pnr;Visit date;End date;Status;Name;Bili\n7;01/02/2020;01/04/2020;2;Ann;1,5\n8;01/02/2020;01/03/2020;1;Bo;0,5\n"
)
FLAGS = ["--id", "pnr", "--date-order", "day-first", "--censored", "1", "--time-unit", "days"]


def check(tmp_path, *flags):
    (tmp_path / "export.csv").write_text(EXPORT)
    return CliRunner().invoke(main, ["check", str(tmp_path / "export.csv"), *map(str, flags)])


def test_each_question_exits_2_and_names_its_flag(tmp_path):
    for answered in (0, 2, 4):
        result = check(tmp_path, *FLAGS[:answered])
        assert (result.exit_code, FLAGS[answered] in result.stderr) == (2, True)


def test_the_report_and_the_tidy_table(tmp_path):
    result = check(tmp_path, *FLAGS, "--tidy", tmp_path / "tidy.csv")
    assert result.stdout.startswith("export.csv: 2 patients, 2 visits and 1 covariate. Outcomes: cause 2 (1), no event")
    assert 'To keep it, add --keep "Name".' in result.stdout
    tidy = "id,time,event_time,event,Bili\n7,0.0,60.0,2,1.5\n8,0.0,29.0,censored,0.5\n"
    assert (tmp_path / "tidy.csv").read_text() == tidy


def test_the_tidy_table_never_replaces_the_input(tmp_path):
    assert check(tmp_path, *FLAGS, "--tidy", tmp_path / "export.csv").exit_code == 2
    assert (tmp_path / "export.csv").read_text() == EXPORT


def test_check_does_without_torch(tmp_path):
    (tmp_path / "visits.csv").write_text("id,time,x\n1,0,5\n")
    code = (
        "import sys; from dynsurv_core.cli import main; main(standalone_mode=False); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, "check", tmp_path / "visits.csv"], check=True, capture_output=True)
