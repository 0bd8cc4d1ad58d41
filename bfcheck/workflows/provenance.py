"""The record of how an audit was run, which its reports print."""

from bfcheck.estimators.settings import audit_mcse, audit_sampler
from bfcheck.estimators.smc import AUDIT_MCSE, AUDIT_RUNS
from bfcheck.records.result import Provenance
from bfcheck.spec.audit import Audit, Candidate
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


def _describe_sampler(audit: Audit, candidate: Candidate) -> str:
    if (estimator := audit.spec.estimator).method == "smc":
        runs = f"{AUDIT_RUNS.runs} runs of {AUDIT_RUNS.particles} particles"
        return f"{runs}, increased for a Monte Carlo error of {estimator.mcse or AUDIT_MCSE:g}"
    sampler, mcse = audit_sampler(audit, candidate), audit_mcse(audit, candidate)
    draws = f"{sampler.chains} × ({sampler.warmup:,} warm-up + {sampler.draws:,}) draws"
    if sampler.quick_draws:
        draws = f"{sampler.chains} × {sampler.quick_draws:,} draws after a warm-up from gradients"
    return f"{draws}, lengthened for a Monte Carlo error of {mcse:g}" if mcse else draws
