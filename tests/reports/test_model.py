import re

from dynsurv_core import store
from dynsurv_core.card import Recalibration, Search
from dynsurv_core.cohort import Cohort
from dynsurv_core.estimators.cox import Cox
from dynsurv_core.reports.model import model_report
from dynsurv_core.samples import SAMPLES
from tests.explanation.known_model import COHORT, MODEL, visits
from tests.reports.pages import MARKUP, named, text


def test_every_item_is_there_and_is_filled_from_the_card_or_left_to_the_author():
    page = model_report(MODEL)
    assert re.findall(r"<h3><span>(\d+)", page) == [str(number) for number in range(1, 28)]
    for words in (
        "60 patients and 45 events",
        "death in 30 and relapse in 15. The other 15 were censored",
        "shield no yes 3% none",
        "ward no a 33%, b 33%, c 33% none",
        "never no never measured all",
        "This model has not been validated",
        "Ethical approval For the author:",
    ):
        assert words in text(page)
    assert not re.search("(?i)simulated|cross-validat", page)


def test_a_validation_is_reported_unless_it_was_on_the_training_patients():
    model = store.load(SAMPLES["cystic-fibrosis"].model_path())
    validation, page = model.card.validation, text(model_report(model))
    scores = validation.score_table()
    own = scores[(scores["metric"] == "c_index") & (scores["method"] == model.method)].dropna(subset="value")
    assert all(f"{row.value:.3f} ({row.low:.3f} to {row.high:.3f})" in page for row in own.itertuples())
    for words in (validation.line, "Predicted risk", "Net benefit", "Simulated data"):
        assert words in page
    assert "SIM-" not in page
    flattered = text(model_report(model.with_card(validation=validation.but(basis="training patients"))))
    assert "has not been validated" in flattered
    assert "Concordance" not in flattered


def test_a_search_a_recalibration_and_hazard_ratios_are_reported():
    changes = (Recalibration(shift=-0.5, slope=1.25), Recalibration(shift=0, slope=1))
    search = Search(seconds=60, trials=9, settings=("ridge",))
    page = text(model_report(Cox(ridge=1).fit(COHORT).with_card(recalibration=changes, search=search)))
    for words in ("−0.500 + 1.250 × the old, for death", "9 trials in 60 seconds", "death ward b against a"):
        assert words in page


def test_another_cohort_is_described_unless_that_would_give_a_patient_away():
    other = Cohort.from_tidy(visits(12).assign(dose=777), name="Elsewhere")
    assert "777 (777 to 777)" in text(model_report(MODEL, other))
    assert "777" not in text(model_report(MODEL, other.patient("1")))
    assert model_report(MODEL, COHORT) == model_report(MODEL)


def test_users_text_stays_text():
    model, cohort = named(2, MARKUP)
    page = model_report(model, cohort.sample(30))
    assert f"{MARKUP}dose" in text(page)
    assert ("<img" in page, page.count("</style>")) == (False, 1)
