"""The record of how an audit or a fit was run, which its reports print."""

from bfcheck.estimators.settings import (
    OBSERVED_SAMPLER,
    audit_mcse,
    audit_sampler,
    observed_mcse,
    sampler_settings,
)
from bfcheck.estimators.smc import AUDIT_MCSE, AUDIT_RUNS
from bfcheck.inputs.audit import Audit, Candidate
from bfcheck.records.result import Provenance
from bfcheck.stan.engines.sampling import SamplerSettings
from bfcheck.store.versions import versions


def provenance(audit: Audit, reads: dict[str, str]) -> Provenance:
    """`reads` holds the hashes of further files that the hooks were seen to open."""
    spec = audit.spec
    return Provenance(
        audit=audit.file,
        seed=spec.seed,
        estimator=spec.estimator.method,
        modes="search" if spec.estimator.modes == "search" else None,
        engine=audit.engine,
        constants=spec.constants if spec.estimator.needs == "densities" else None,
        sampler={each.name: _describe_sampler(audit, each) for each in audit.models if each.stan},
        versions=versions(audit.engine),
        files=audit.hashes | reads,
    )


def observed_provenance(audit: Audit, mcse: float | None) -> Provenance:
    """Returns that of the fits to observed data. `mcse` is the error that was asked for."""
    options, samplers = audit.spec.estimator, {}
    is_bridged = "modes" in options.entry.keys
    for each in audit.models if is_bridged else ():
        settings = sampler_settings(each, OBSERVED_SAMPLER)
        samplers[each.name] = _chains(settings, observed_mcse(audit, each, mcse))
    update = {
        "sampler": samplers,
        "modes": "search" if is_bridged and options.modes != "off" else None,
        "constants": "full" if options.needs == "densities" else None,
    }
    return provenance(audit, {}).model_copy(update=update)


def _describe_sampler(audit: Audit, candidate: Candidate) -> str:
    if (estimator := audit.spec.estimator).method == "smc":
        runs = f"{AUDIT_RUNS.runs} runs of {AUDIT_RUNS.particles} particles"
        return f"{runs}, increased for a Monte Carlo error of {estimator.mcse or AUDIT_MCSE:g}"
    return _chains(audit_sampler(audit, candidate), audit_mcse(audit, candidate))


def _chains(sampler: SamplerSettings, mcse: float | None) -> str:
    draws = f"{sampler.chains} × ({sampler.warmup:,} warm-up + {sampler.draws:,}) draws"
    if sampler.quick_draws:
        draws = f"{sampler.chains} × {sampler.quick_draws:,} draws after a warm-up from gradients"
    return f"{draws}, lengthened for a Monte Carlo error of {mcse:g}" if mcse else draws
