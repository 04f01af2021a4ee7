import json
import os

import numpy as np
import pytest
import safetensors.numpy

from dynsurv_core import store
from dynsurv_core.cohort import Cohort
from dynsurv_core.errors import InputError
from dynsurv_core.estimators import method_class
from dynsurv_core.samples import SAMPLES, SHIPPED_METHODS
from dynsurv_core.simulate import simulate


@pytest.fixture(scope="module")
def model():
    return method_class("cox")().fit(simulate(200))


def rewritten(model, **changes):
    content = store.to_bytes(model)
    header = json.loads(json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])["__metadata__"]["dynsurv"])
    return safetensors.numpy.save(safetensors.numpy.load(content), {"dynsurv": json.dumps(header | changes)})


def test_a_truncated_flipped_or_foreign_file_is_refused(model):
    content = store.to_bytes(model)
    foreign = safetensors.numpy.save({"weight": np.zeros(3)})
    flipped = content[:-1] + bytes([content[-1] ^ 1])
    for damaged in (b"", b"id,time\n1,0\n", content[:-9], flipped, foreign, rewritten(model, columns=[])):
        with pytest.raises(InputError, match="not a DynSurv model, or is damaged"):
            store.from_bytes(damaged, "upload")


def test_a_newer_format_asks_for_an_update(model):
    with pytest.raises(InputError, match="newer DynSurv"):
        store.from_bytes(rewritten(model, format=store.FORMAT + 1, novelty=1), "upload")


def test_a_model_is_replaced_only_when_asked_and_only_whole(model, tmp_path, monkeypatch):
    path = tmp_path / "model"
    path.write_bytes(b"earlier")
    with pytest.raises(InputError, match="--force"):
        store.save(model, path)

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        store.save(model, path, force=True)
    assert {each.name: each.read_bytes() for each in tmp_path.iterdir()} == {"model": b"earlier"}


def test_a_model_that_another_program_saves_at_the_same_moment_is_kept(model, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: (tmp_path / "model").write_bytes(b"theirs"))
    with pytest.raises(InputError, match="exists"):
        store.save(model, tmp_path / "model")
    assert (tmp_path / "model").read_bytes() == b"theirs"


def test_a_side_file_that_was_cut_short_makes_the_overlap_unknown_and_not_small(model, tmp_path):
    store.save(model, tmp_path / "model", home=tmp_path)
    [side_file] = (tmp_path / "seen").iterdir()
    side_file.write_bytes(side_file.read_bytes()[:80])
    assert store.load(tmp_path / "model", tmp_path).has_seen(simulate(200)) is None


def test_training_patients_are_known_here_under_any_id_and_unknown_on_another_machine(model, tmp_path, monkeypatch):
    store.save(model, tmp_path / "model")
    loaded, table = store.load(tmp_path / "model"), simulate(200).tidy()
    assert loaded.has_seen(simulate(200)).all()
    assert loaded.has_seen(Cohort.from_tidy(table.assign(id="new " + table.id))).all()
    assert not loaded.has_seen(simulate(200, seed=1)).any()
    assert b"SIM-" not in (tmp_path / "model").read_bytes()
    monkeypatch.setenv("DYNSURV_HOME", str(tmp_path / "elsewhere"))
    assert store.load(tmp_path / "model").has_seen(simulate(200)) is None


@pytest.mark.parametrize("method", SHIPPED_METHODS)
@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_each_shipped_model_was_kept_from_a_fifth_of_its_sample(sample, method):
    assert store.load(sample.model_path(method)).has_seen(sample.cohort()).mean() == pytest.approx(0.8, abs=0.01)
