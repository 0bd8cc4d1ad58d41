"""Finds priors that are too wide to simulate from, and explains the absurd data sets of others."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.errors import FatalInputError, FitError
from bfcheck.base.text import listed
from bfcheck.models.derived.derivation import Derivation
from bfcheck.parallel.heartbeat import announce
from bfcheck.records.study import Study
from bfcheck.simulate.base import Draw, NoDataSet
from bfcheck.simulate.derived import DerivedSimulator
from bfcheck.simulate.plan import Plan
from bfcheck.simulate.seeds import stream
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers
from bfcheck.stan.brms.info import BrmsInfo
from bfcheck.stan.drawing.drawn import Failure
from bfcheck.verdict.outcome import Outcome
from bfcheck.verdict.shares import all_checks
from bfcheck.workflows.deriving.likelihoods import BeyondTheLikelihood

_FEWEST, _MOST = 12, 100
_LONG = 2000
"""Data sets with this many values are slow to draw, so fewer are tried."""
_MOST_FAILING = 0.25
_LEAST_ALLOWED = 0.03
NARROW = (
    "Narrow the priors to values that you find plausible. The Bayes factor depends on them too."
)


class TooVague(FatalInputError):
    """So many draws from a prior give no usable data set that an audit could not pass."""


class _Trial(NamedTuple):
    tried: int
    failures: Counter[tuple[str, Failure | None]]
    """By the reason in words, and its kind."""
    allowed: int
    widest: str
    fix: str


def after_trials(workers: Workers, derivation: Derivation) -> Derivation:
    """Simulates a few data sets from each model, and raises `TooVague` if many are of no use."""
    plan = workers.plan
    trials = workers.map(_trial, range(len(plan.models)), derivation)
    for name, model, trial in zip(plan.names, plan.stan_models, trials, strict=True):
        place, failed = model.source.place_of_block("parameters"), trial.failures.total()
        if failed > _MOST_FAILING * trial.tried:
            why, cause = trial.failures.most_common(1)[0][0]
            count = f"{failed} of {trial.tried} draws from it give no data set, since {why}"
            if cause is Failure.INVALID:
                fix = "Declare bounds that keep the parameters to what the likelihood allows."
                raise BeyondTheLikelihood(
                    f"the prior of {name} cannot be simulated from: {count}", *place, fix
                )
            raise TooVague(_too_vague(name, count, trial), *place, trial.fix)
        if trial.allowed < _LEAST_ALLOWED * trial.tried:
            count = (
                f"{trial.tried - trial.allowed} of {trial.tried} draws from it give values outside "
                "the range that the programs allow"
            )
            raise TooVague(_too_vague(name, count, trial), *place, trial.fix)
    ranges = {(each.positive, each.reading.ignores_bounds) for each in derivation.likelihoods}
    rejects = len(ranges) > 1 or any(x.allowed + x.failures.total() < x.tried for x in trials)
    return replace(derivation, rejects=rejects, widest=tuple(each.widest for each in trials))


def _too_vague(name: str, count: str, trial: _Trial) -> str:
    widest = f". Its most extreme draws are of {trial.widest}" if trial.widest else ""
    return f"the prior of {name} is too vague to audit this way: {count}{widest}"


def _trial(session: Session, derivation: Derivation, model: int) -> _Trial:
    plan, simulator = session.plan, DerivedSimulator(session.plan, derivation)
    rng, failures, allowed = stream(0, "vague", model), Counter[tuple[str, Failure | None]](), 0
    draws, parameters = list[Data](), simulator.parameters(model, rng)
    size = sum(np.size(derivation.data[model][name]) for name in derivation.outcomes)
    fewest = _FEWEST if size < _LONG else _FEWEST // 4
    for tried in range(1, _MOST + 1):
        announce(f"simulating {plan.names[model]}", plan.timeout)
        try:
            draws.append(next(parameters))
            allowed += simulator.is_allowed(
                Draw(model, simulator.outcomes(model, draws[-1], rng)[0])
            )
        except FitError as error:
            failures[
                (error.why, error.cause) if isinstance(error, NoDataSet) else (str(error), None)
            ] += 1
            parameters = simulator.parameters(model, rng)
        if tried >= fewest and allowed > (1 - _MOST_FAILING / 2) * tried:
            break
    info = plan.stan_models[model].brms
    return _Trial(tried, failures, allowed, *_widest(draws, info))


def _widest(draws: list[Data], brms: BrmsInfo | None) -> tuple[str, str]:
    """Names the parameters that reach farthest, on a log scale if positive, and the remedy."""
    reach, examples = {}, {}
    for name in draws[0] if draws else ():
        values = np.concatenate([np.ravel(each[name]) for each in draws])
        low, high = np.quantile(values, [0.05, 0.95], method="nearest")
        size = max(high, np.log10(high / low) ** 2) if low > 0 else max(-low, high)
        labels = listed([f"`{each}`" for each in (brms.labels_of(name) if brms else [name])], 3)
        reach[shown := f"{labels} ({low:.2g} to {high:.2g})"] = size
        if brms and (brms.terms_of(name) or not brms.terms):
            call = brms.prior_calls(name, [], "gamma(2, 1)" if low >= 0 else "normal(0, 1)")
            examples[shown] = f" In brms, with your own numbers: `{call}`."
    ordered = sorted(reach, key=reach.__getitem__, reverse=True)
    widest = [each for each in ordered[:2] if reach[each] > reach[ordered[0]] / 3]
    return listed(widest), NARROW + next((examples[x] for x in widest if x in examples), "")


class AbsurdData(NamedTuple):
    outcome: Outcome
    """The audit's, once they are allowed for."""
    notes: Sequence[str] = ()
    advice: Sequence[str] = ()


def absurd_data(study: Study, plan: Plan, outcome: Outcome, is_explained: bool) -> AbsurdData:
    """Counts the absurd data sets. A failure that only their poor fits cause is no verdict."""
    absurd = np.isin(np.arange(len(study)), list(study.absurdities))
    overflows = study.without_data
    if not plan.derivation or not (absurd.any() or overflows):
        return AbsurdData(outcome)
    is_hard = absurd & (study.flagged | ~study.completed)
    kinds = [
        f"{count:,} with {x}" for x, count in Counter(study.absurdities.values()).most_common()
    ]
    if overflows:
        kinds.append(f"{overflows:,} that could not be drawn at all")
    fits = f" {is_hard.sum():,} of them were hard to fit or failed." if is_hard.any() else ""
    widest = [
        f"{x} in {name}" for name, x in zip(plan.names, plan.derivation.widest, strict=True) if x
    ]
    note = (
        f"The priors give absurd data: of {len(study):,} data sets, {listed(kinds)}.{fits} The "
        f"widest priors are those of {'; '.join(widest)}."
    )
    is_cause = False
    if outcome.verdict == "fail" and not is_explained and is_hard.any():
        without_them = all_checks(study.keeping(~is_hard), plan.audit.spec.gate)
        if is_cause := all(each.passed for each in without_them):
            why = "Checks failed, but only with the absurd data sets that were hard to fit."
            outcome = Outcome("inconclusive", [why])
    elif outcome.verdict == "inconclusive":
        failed = (absurd & ~study.completed).sum() + overflows
        is_cause = bool(2 * failed > (~study.completed).sum() > 0 or absurd.mean() > _MOST_FAILING)
    advice = [f"The priors are too vague to audit this way. {NARROW}"] if is_cause else []
    return AbsurdData(outcome, [note], advice)
