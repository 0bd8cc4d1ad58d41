"""What makes two runs the same."""

from collections.abc import Sequence
from typing import Any

from bfcheck.base.arrays import Data
from bfcheck.inputs.audit import Audit, Candidate
from bfcheck.records.options import Answers
from bfcheck.store.keys import content_key
from bfcheck.store.versions import engine_identity

_NOT_IN_SIMULATIONS = {
    "name", "simulations", "max_simulations", "gate", "lint", "files", "inclusion", "seed",
    "assume", "reported", "hypothesis", "terms", *Answers.model_fields,
}  # fmt: skip
"""The content of `files` counts, among the scripts, and the answers count through the data,
as hypotheses do through their programs. The seed counts as the one that was used."""
_ONLY_IN_AUDITS = {"constants", "witness", "quantities"}


def simulations_key(audit: Audit, reads: dict[str, str], seed: int) -> str:
    """Returns the key of everything that decides a simulation's content.

    `reads` holds the hashes of further files that the hooks were seen to open.
    """
    settings, models = _settings(audit, _NOT_IN_SIMULATIONS), list(map(_content, audit.models))
    return content_key(settings, models, audit.first_data, reads, seed)


def design_key(audit: Audit, models: Sequence[Candidate], reads: dict[str, str], seed: int) -> str:
    """Returns the same for a design analysis, whose models have the data of one design."""
    settings = _settings(audit, _NOT_IN_SIMULATIONS | _ONLY_IN_AUDITS)
    return content_key(settings, list(map(_content, models)), reads, seed)


def request_key(audit: Audit, key: str, fail_fast: bool) -> str:
    """Returns the key of a verdict on the simulations of `key`."""
    # Findings cite line numbers, which even a comment moves, so the files' hashes count too.
    return content_key(key, audit.spec, audit.options.answers, audit.file, audit.hashes, fail_fast)


def models_key(audit: Audit) -> str:
    """Returns a key that all audits of the same models and estimator share, on any design."""
    estimator = audit.spec.estimator
    programs = [(model.name, model.stan and model.stan.source.digest) for model in audit.models]
    if estimator.uses_densities:
        # `bf` may take `collapsed` for a file whose audit is of `bridge`.
        return content_key(programs, estimator.method.replace("collapsed", "bridge"))
    return content_key(programs, estimator, audit.scripts)


def simulator_key(
    audit: Audit, models: Sequence[Candidate], first_data: Data | None, scripts: dict[str, bytes]
) -> str:
    """Returns the key of the simulations that an estimator is trained on, and of their features."""
    spec = audit.spec
    hooks = (spec.simulator, spec.accept, spec.summaries, scripts, first_data)
    if spec.simulator and spec.simulator.function:
        return content_key([(model.name, model.data) for model in models], hooks)
    contents = list(map(_content, models))
    return content_key(contents, hooks, _engine(audit), spec.estimator, spec.outcome)


def _settings(audit: Audit, left_out: set[str]) -> object:
    spec = {key: each for key, each in vars(audit.spec).items() if key not in left_out}
    return spec, audit.scripts, _engine(audit)


def _engine(audit: Audit) -> str | None:
    return audit.engine and engine_identity(audit.engine)


def _content(model: Candidate) -> dict[str, Any]:
    info = model.stan and model.stan.brms
    return {
        "name": model.name,
        "prior": model.prior,
        "program": model.stan and model.stan.source.digest,
        "prior_only": model.stan and model.stan.prior_only,
        "simulator": model.simulator and model.simulator.source.digest,
        "data": model.data,
        "sampler": model.sampler,
        "labels": info and info.labels,
    }
