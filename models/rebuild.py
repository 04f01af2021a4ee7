"""Train the models that ship: `make models`. A fifth of each sample's patients is kept out of training."""

import shutil

import numpy as np

from dynsurv_core import store
from dynsurv_core.evaluation.training import train, validated
from dynsurv_core.samples import SAMPLES, SHIPPED_METHODS

if __name__ == "__main__":
    shutil.rmtree(store.SHIPPED_FINGERPRINTS, ignore_errors=True)
    for sample in SAMPLES.values():
        cohort = sample.cohort()
        cohort = cohort.take(np.arange(len(cohort)) % 5 != 0)
        for method in SHIPPED_METHODS:
            model = validated(train(cohort, method), cohort)
            store.save(model, sample.model_path(method), force=True, fingerprint_folder=store.SHIPPED_FINGERPRINTS)
            print(sample.model_path(method).name, model.card.validation.line)
