"""The record of how an audit or a fit was run, which its reports print."""

from bfcheck.estimators.settings import (
    BRMS_SAMPLER,
    OBSERVED_SAMPLER,
    audit_mcse,
    audit_sampler,
    observed_mcse,
    sampler_settings,
)
from bfcheck.estimators.smc import AUDIT_MCSE, AUDIT_RUNS
from bfcheck.inputs.audit import Candidate
from bfcheck.inputs.schema import EstimatorKeys
from bfcheck.records.result import Provenance
from bfcheck.simulate.plan import Plan
from bfcheck.stan.engines.sampling import SamplerSettings
from bfcheck.store.versions import versions


def provenance(plan: Plan, reads: dict[str, str]) -> Provenance:
    """`reads` holds the hashes of further files that the hooks were seen to open."""
    samplers = {x.name: _audit_sampler(plan.estimator, x) for x in plan.models if x.stan}
    searches = plan.estimator.modes == "search"
    return _provenance(plan, samplers, searches, plan.constants, reads)


def observed_provenance(plan: Plan, mcse: float | None) -> Provenance:
    """Returns that of the fits to observed data. `mcse` is the error that was asked for."""
    options = plan.estimator
    samplers = {
        x.name: _draws(
            options, sampler_settings(x, OBSERVED_SAMPLER), observed_mcse(options, x, mcse)
        )
        for x in plan.models
        if options.may_bridge
    }
    searches = options.method in ("bridge", "warp3") and options.modes != "off"
    return _provenance(plan, samplers, searches, "full", {})


def _provenance(
    plan: Plan, samplers: dict[str, str], searches: bool, constants: str, reads: dict[str, str]
) -> Provenance:
    audit = plan.audit
    return Provenance(
        audit=audit.file,
        seed=plan.seed,
        estimator=plan.estimator.method,
        modes="search" if searches else None,
        engine=audit.engine,
        constants=constants if plan.estimator.uses_densities else None,
        sampler=samplers,
        versions=versions(audit.engine),
        files=audit.hashes | reads,
    )


def _audit_sampler(options: EstimatorKeys, candidate: Candidate) -> str:
    if options.entry.needs == "draws":
        return _draws(options, sampler_settings(candidate, BRMS_SAMPLER), None)
    if options.method == "smc":
        runs = f"{AUDIT_RUNS.runs} runs of {AUDIT_RUNS.particles} particles"
        return f"{runs}, increased for a Monte Carlo error of {options.mcse or AUDIT_MCSE:g}"
    return _draws(options, audit_sampler(options, candidate), audit_mcse(options, candidate))


def _draws(options: EstimatorKeys, sampler: SamplerSettings, mcse: float | None) -> str:
    if options.method == "collapsed":
        draws = "weighted draws from an adapted proposal"
        return f"{draws}, as many as a Monte Carlo error of {mcse:g} takes" if mcse else draws
    draws = f"{sampler.chains} × ({sampler.warmup:,} warm-up + {sampler.draws:,}) draws"
    if sampler.quick_draws:
        draws = f"{sampler.chains} × {sampler.quick_draws:,} draws after a warm-up from gradients"
    return f"{draws}, lengthened for a Monte Carlo error of {mcse:g}" if mcse else draws
