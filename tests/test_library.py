import pytest

from dynsurv_core import library, store
from dynsurv_core.errors import InputError
from dynsurv_core.estimators.cox import Cox
from dynsurv_core.library import Library
from dynsurv_core.simulate import simulate


@pytest.fixture(autouse=True)
def _empty_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("DYNSURV_HOME", str(tmp_path))


@pytest.fixture(scope="module")
def model():
    return Cox(ridge=10).fit(simulate(150))


@pytest.mark.parametrize("name", ["Leber ß 肝", "../../up", "..", "a\\b:c*", "100%41", "CON", "=1+1", "v1.dynsurv"])
def test_any_name_is_one_plain_file_in_the_folder_and_reads_back(model, name):
    entry = Library().save(model, name)
    assert list(Library().folder.iterdir()) == [entry.path]
    assert not entry.path.name.startswith((".", "CON"))
    assert [each.name for each in Library().saved()] == [name]


@pytest.mark.parametrize(("name", "words"), [(" ", "Give"), ("肝" * 90, "too long"), ("taken ", "already saved")])
def test_a_name_that_cannot_be_used_is_refused_and_nothing_is_replaced(model, name, words):
    taken = Library().save(model, "taken")
    with pytest.raises(InputError, match=words):
        Library().save(model.with_card(trained_on="2001-01-01"), name)
    assert Library().saved() == Library().copies(model) == [taken]


def test_an_update_reaches_the_saved_copies_of_that_model_only(model):
    newer, other = (model.with_card(trained_on=day) for day in ("2001-01-01", "2002-02-02"))
    mine, others = Library().save(model, "mine"), Library().save(other, "other")
    Library().update(model, newer)
    assert (mine.load().card, others.load().card) == (newer.card, other.card)


def test_a_damaged_file_is_listed_and_can_be_deleted(model):
    entry = Library().save(model, "cut")
    entry.path.write_bytes(store.to_bytes(model)[:-9])
    assert "damaged" in library.listing(Library().saved())["Validation"][0]
    library.delete(entry)
    assert Library().saved() == []


def test_a_shipped_model_is_known_as_kept_and_cannot_be_deleted():
    entry = library.shipped()[0]
    assert Library().copies(entry.load()) == [entry]
    with pytest.raises(InputError, match="cannot be deleted"):
        library.delete(entry)
    assert entry.path.is_file()


def test_one_users_models_and_the_patients_that_they_saw_are_unknown_to_another(model, tmp_path):
    mine, theirs = Library(tmp_path / "mine"), Library(tmp_path / "theirs")
    entry = mine.save(model, "shared name")
    assert theirs.saved() == theirs.copies(model) == Library().saved() == []
    assert entry.load().has_seen(simulate(150)).all()
    assert mine.open(entry.path.read_bytes(), "upload").has_seen(simulate(150)).all()
    assert theirs.open(entry.path.read_bytes(), "upload").has_seen(simulate(150)) is None
    theirs.save(model, "shared name")
    theirs.update(model, model.with_card(trained_on="2001-01-01"))
    assert entry.load().card == model.card
