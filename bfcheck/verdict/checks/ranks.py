"""Simulation-based calibration: the ranks of true values among posterior draws are uniform.

This is tested for the model index and for each variable, under the model-averaged posterior and
under each model alone.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.base.text import listed
from bfcheck.records.result import Check
from bfcheck.records.simulation import JOINT_DENSITY
from bfcheck.records.study import Study
from bfcheck.verdict.checks.family import (
    SUSPECT_LEVEL,
    Cause,
    CheckFamily,
    CheckInputs,
    FailedAudit,
    Test,
)

MODEL_INDEX = "model"
_LOG_PRIOR = "lprior"
"""brms's running sum of log priors, which is bookkeeping and no quantity of the model."""
VARIABLE_TITLES = {JOINT_DENSITY: "joint log density", MODEL_INDEX: "model index"}
"""What reports call the variables that bfcheck adds to the user's own."""


class Ranks(CheckFamily):
    name = "rank"
    title = "Ranks"
    purpose = "A true value should be equally likely to lie anywhere among its draws."
    description = "the uniformity of ranks (Säilynoja, Bürkner and Vehtari, 2022)"
    tests: Mapping[str, Test] = {
        "index": Test("model index", 0.03),
        "averaged": Test("model-averaged ranks", 0.09),
        "alone": Test("each model's ranks", 0.08),
    }
    cause_order = 10

    def test_name(self, check: Check) -> str:
        return "alone" if check.model else "index" if check.variable == MODEL_INDEX else "averaged"

    def measure(self, inputs: CheckInputs) -> Iterator[Check]:
        from bfcheck.stats.uniformity import ecdf_counts, gamma_p_value, gamma_statistic

        for element, variable, model, ranks in rank_samples(inputs.study):
            subject = f"{element} ({model})" if model else element
            gamma = gamma_statistic(ecdf_counts(ranks), ranks.size)
            p_value = gamma_p_value(gamma, ranks.size)
            yield self.check("ecdf", subject, gamma, p_value, model=model, variable=variable)

    def causes(self, audit: FailedAudit, blamed: set[str]) -> Iterator[Cause]:
        """Ranks that are not uniform under one model alone put the fault in its posterior."""
        own = sorted((each for each in audit.named("ecdf") if each.model), key=lambda c: c.p_value)
        bad = [each for each in own if not each.passed or each.p_value * len(own) < SUSPECT_LEVEL]
        for model in dict.fromkeys(check.model for check in bad):
            variables = dict.fromkeys(check.variable for check in bad if check.model == model)
            shown = [f"`{name}`" for name in variables if name != JOINT_DENSITY]
            yield Cause(
                f"The posterior of {model} is at fault: on its own simulations the ranks of "
                f"{listed(shown) or 'the joint log density'} are not uniform. Check that its "
                "priors and likelihood are the simulator's, and that it uses all the data. "
                "Rejecting data sets inside the simulator can do this, and belongs in `accept`.",
                model,
            )

    def signs_of_ignored_data(self, audit: FailedAudit) -> list[str]:
        variables = dict.fromkeys(check.variable for check in audit.failed("ecdf"))
        return [f"the ranks of `{name}`" for name in variables if name not in VARIABLE_TITLES]


class RankSample(NamedTuple):
    """The ranks of one scalar over the simulations, scaled to lie between 0 and 1."""

    element: str
    """The scalar's name, such as `b[2]`."""
    variable: str
    """The name without indices, such as `b`."""
    model: str | None
    """The model whose posterior gave the ranks, or None for the model average."""
    ranks: Floats


def rank_samples(study: Study) -> Iterator[RankSample]:
    """Yields every sample of ranks to test, the model-averaged ones first."""
    yield RankSample(MODEL_INDEX, MODEL_INDEX, None, _model_index_ranks(study))
    groups = [(None, study.completed, study.ranks)] + [
        (name, study.completed & (study.true_model == model), study.own_ranks)
        for model, name in enumerate(study.design.models)
    ]
    for model_name, rows, table in groups:
        for element, ranks in table.items():
            if (present := ranks[rows & ~np.isnan(ranks)]).size and element != _LOG_PRIOR:
                yield RankSample(element, element.partition("[")[0], model_name, present)


def _model_index_ranks(study: Study) -> Floats:
    """Returns a uniform point within the true model's step of each posterior CDF."""
    probabilities, truth = np.exp(study.log_posterior()), study.true_model[study.completed]
    within = np.random.default_rng([study.design.seed, 2]).random(len(study))[study.completed]
    step = np.arange(truth.size), truth
    return (probabilities.cumsum(axis=1)[step] - within * probabilities[step]).clip(0, 1)
