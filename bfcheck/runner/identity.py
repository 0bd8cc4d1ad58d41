"""What makes two runs the same run, and what a result says of where it came from."""

from bfcheck.records.result import Provenance
from bfcheck.runner.recipes import audit_recipe
from bfcheck.runner.versions import engine_identity, versions
from bfcheck.spec.audit import Audit
from bfcheck.store.keys import content_key

_NOT_IN_SIMULATIONS = {"name", "simulations", "max_simulations", "gate", "lint"}


def _engine(audit: Audit) -> str | None:
    return (
        audit.spec.engine
        if any(model.program or model.simulator for model in audit.models)
        else None
    )


def simulations_key(audit: Audit, reads: dict[str, str]) -> str:
    settings = {
        key: value for key, value in vars(audit.spec).items() if key not in _NOT_IN_SIMULATIONS
    }
    engine = _engine(audit)
    return content_key(
        settings,
        audit.models,
        audit.first_data,
        audit.scripts,
        reads,
        engine and engine_identity(engine),
    )


def request_key(audit: Audit, key: str, fail_fast: bool) -> str:
    """The files' hashes are in it because findings cite line numbers, which comments move."""
    return content_key(key, audit.spec, audit.file, audit.hashes, fail_fast)


def models_key(audit: Audit) -> str:
    """Shared by audits of the same computation on any design."""
    estimator = audit.spec.estimator
    programs = [(model.name, model.program) for model in audit.models]
    return content_key(
        programs, estimator.method if estimator.uses_stan else (estimator, audit.scripts)
    )


def provenance(audit: Audit, reads: dict[str, str]) -> Provenance:
    samplers = {}
    for model in audit.models if audit.has_programs else ():
        recipe = audit_recipe(audit, model)
        settings = recipe.settings
        samplers[model.name] = (
            f"{settings.chains} × ({settings.warmup:,} warm-up + {settings.draws:,}) draws"
        )
        if recipe.target_mcse:
            samplers[model.name] += (
                f", lengthened for a Monte Carlo error of {recipe.target_mcse:g}"
            )
    return Provenance(
        audit=audit.file,
        seed=audit.spec.seed,
        estimator=audit.spec.estimator.method,
        engine=_engine(audit),
        constants=audit.spec.constants if audit.spec.estimator.uses_stan else None,
        sampler=samplers,
        versions=versions(_engine(audit)),
        files=audit.hashes | reads,
    )


def simulator_key(audit: Audit) -> str:
    """Of forward simulations and their features."""
    spec, engine = audit.spec, _engine(audit)
    draws_from_stan = not (spec.simulator and spec.simulator.function)
    models = (
        audit.models if draws_from_stan else [(model.name, model.data) for model in audit.models]
    )
    hooks = (spec.simulator, spec.accept, spec.summaries, audit.scripts, audit.first_data)
    return content_key(
        models,
        hooks,
        spec.seed,
        draws_from_stan and (engine and engine_identity(engine), spec.estimator),
    )
