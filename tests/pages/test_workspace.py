import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from dynsurv_core.errors import InputError
from dynsurv_core.progress import Step
from pages.shared import Job, Workspace
from tests.explanation.known_model import COHORT, MODEL


def finished(job):
    job._thread.join(10)
    assert not job.running
    job.hand_over()
    return job


def endless(progress):
    while True:
        progress(Step(0.5, "Working", loss=1))
        time.sleep(0.001)


def test_a_result_is_handed_over_once():
    handed = []
    finished(finished(Job("Adding", lambda progress: 1 + 1, handed.append)))
    assert handed == [2]


def test_the_result_of_work_that_ends_after_it_was_cancelled_is_not_used():
    handed, go = [], threading.Event()
    job = Job("Waiting", lambda progress: go.wait(), handed.append)
    job.cancel()
    go.set()
    assert (finished(job).result, handed) == (None, [])


@pytest.mark.parametrize(("error", "words"), [(InputError("Too few."), "Too few."), (KeyError(1), "KeyError: 1")])
def test_a_failure_is_kept_as_a_message(error, words):
    def fail(progress):
        raise error

    assert finished(Job("Failing", fail, pytest.fail)).error == words


def test_a_change_of_cohort_forgets_results_widgets_and_the_jobs_that_rest_on_it():
    workspace = Workspace(COHORT, MODEL, "A model")
    result, key = workspace.cached(object), workspace.key("patient")
    stale, kept = Job("Comparing", endless, stale_with=("cohort",)), Job("Training", endless)
    workspace.jobs |= {"compare": stale, "train": kept}
    assert workspace.cached(object) is result
    workspace.use_cohort(COHORT.sample(5))
    assert workspace.cached(object) is not result
    assert workspace.key("patient") != key
    assert finished(stale).cancelled
    assert (workspace.jobs, kept.running) == ({"train": kept}, True)
    workspace.cancel_jobs()
    assert finished(kept).cancelled


def test_a_result_that_is_being_worked_out_is_waited_for_and_a_failure_is_tried_again():
    calls, workspace = [], Workspace(COHORT, MODEL, "A model")

    def slow():
        calls.append(time.sleep(0.05))
        return 1 / (len(calls) - 1)

    with pytest.raises(ZeroDivisionError):
        workspace.cached(slow)
    with ThreadPoolExecutor() as threads:
        assert list(threads.map(workspace.cached, [slow] * 3)) == [1, 1, 1]


def test_results_outlast_browsing_and_a_validation_but_not_another_model():
    def risks(model):
        return model.predict(COHORT, [1])

    workspace = Workspace(COHORT, MODEL, "A model")
    first = workspace.cached(risks, workspace.model)
    for patient in range(100):
        workspace.recent(str, patient)
    workspace.keep_validation(MODEL, MODEL.with_card())
    assert workspace.model is not MODEL
    assert workspace.cached(risks, workspace.model) is first
    workspace.use_model(MODEL.with_card(recalibration=[{"shift": 0.5, "slope": 1}] * 2), "Another")
    assert workspace.cached(risks, workspace.model).sum() > first.sum()


def test_the_cohorts_words_come_before_the_models():
    labelled = [each.but(label="Daily dose") if each.name == "dose" else each for each in COHORT.covariates]
    trained = COHORT.description.but(covariates=labelled, cause_labels={"death": "dying", "relapse": "a flare"})
    cohort = COHORT.described(time_unit="time units", cause_labels={"death": "any death"})
    words = Workspace(cohort, MODEL.with_card(description=trained), "A model").words
    assert [words.cause_label("death"), words.cause_label("relapse")] == ["any death", "a flare"]
    assert (words.covariate("dose").label, words.time_unit) == ("Daily dose", "years")
