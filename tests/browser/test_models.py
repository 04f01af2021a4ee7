from playwright.sync_api import expect

from dynsurv_core import store
from dynsurv_core.estimators.cox import Cox
from dynsurv_core.library import Library
from dynsurv_core.samples import SAMPLES

MARKUP = "![a](/a.png) <b>b</b> www.c.example :smile: $d$ *e* ../f"


def test_a_model_is_uploaded_saved_downloaded_and_deleted_and_its_words_stay_text(new_dashboard, tmp_path):
    cohort = SAMPLES["liver"].cohort().sample(80).described(cause_labels={"death": MARKUP})
    store.save(Cox(ridge=10).fit(cohort), tmp_path / "theirs.dynsurv")
    (tmp_path / "cut.dynsurv").write_bytes((tmp_path / "theirs.dynsurv").read_bytes()[:-9])
    user, other = new_dashboard(), new_dashboard()
    user.open("models")
    user.upload(tmp_path / "cut.dynsurv")
    user.shows("is not a DynSurv model, or is damaged")
    user.upload(tmp_path / "theirs.dynsurv")
    user.shows("Model: theirs")
    other.open("models")
    other.shows("Model: Dynamic hazard on Mayo")

    user.page.get_by_role("textbox", name="Name").fill(MARKUP)
    user.click("Save")
    user.shows("Saved as")
    assert [entry.name for entry in Library().saved()] == [MARKUP]
    download = user.download(user.page.get_by_role("button", name="Download", exact=True).first)
    assert download == (tmp_path / "theirs.dynsurv").read_bytes()

    user.go("Influence")
    assert user.main.inner_text().replace("\u2060", "").count(MARKUP) >= 2
    expect(user.main.locator("img, a[href*=example], .katex")).to_have_count(0)

    user.go("Models")
    user.click("Delete")
    user.click("Delete for good")
    user.shows("Not saved")
    assert Library().saved() == []


def test_training_that_is_cancelled_or_fails_leaves_the_earlier_model(dashboard):
    dashboard.open("models")
    dashboard.choose("Method", "Dynamic-DeepHit")
    dashboard.page.get_by_text("Options", exact=True).click()
    dashboard.page.get_by_text("Change the method's settings").click()
    dashboard.page.get_by_text("Early stopping").click()
    steps = dashboard.page.get_by_role("spinbutton", name="Steps")
    steps.fill("-1")
    dashboard.click("Train")
    dashboard.shows("model failed, and nothing has changed")

    steps.fill("100000")
    dashboard.click("Train")
    dashboard.shows("Loss (lower is better)")
    dashboard.go("Patient")
    dashboard.shows("risk of death")
    dashboard.click("Cancel")
    expect(dashboard.page.get_by_role("button", name="Cancel")).to_have_count(0)
    dashboard.shows("Model: Dynamic hazard on Mayo")
