"""The witness: a classifier, trained on other simulations, that predicts the true model.

If it knows something about the true model that the audited probabilities do not, they ignore
part of the data.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.records.result import Check
from bfcheck.verdict.checks.family import CheckFamily, CheckInputs, FailedAudit, Test
from bfcheck.verdict.checks.forecasts import tested_models


class WitnessCheck(CheckFamily):
    name = "witness"
    title = "Witness"
    purpose = "A classifier should know no more about the true model than the BF does."
    description = "a comparison with an independently trained classifier"
    tests: Mapping[str, Test] = {"witness": Test("witness", 0.10)}

    def measure(self, inputs: CheckInputs) -> Iterator[Check]:
        from bfcheck.stats.witness import witness_test

        study = inputs.study
        if study.witness is None:
            return
        audited, classifier = study.log_posterior(), study.log_posterior(study.witness)
        for model in tested_models(study):
            is_true = study.true_model[study.completed] == model
            z, p = witness_test(_log_odds(audited, model), _log_odds(classifier, model), is_true)
            yield self.check("witness", study.design.models[model], z, p)

    def signs_of_ignored_data(self, audit: FailedAudit) -> list[str]:
        return ["the witness"] if audit.failed("witness") else []


def _log_odds(log_posterior: Floats, model: int) -> Floats:
    others = np.delete(log_posterior, model, axis=1)
    return log_posterior[:, model] - np.logaddexp.reduce(others, axis=1)
