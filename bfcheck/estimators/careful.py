"""Bridge sampling with safeguards: dispersed starts, a search for modes, and a cross-check."""

from dataclasses import dataclass, replace
from typing import Any

from bfcheck.base.errors import FitError, InputError
from bfcheck.estimators.base import Request
from bfcheck.estimators.bridge import Bridge
from bfcheck.estimators.cross_check import EFFORTS, Opinion, compare, second_opinion
from bfcheck.estimators.edges import diverges_only_at_edges
from bfcheck.estimators.escalation import Escalation
from bfcheck.estimators.fitting import ModelEstimator
from bfcheck.estimators.modes.atlas import Draws
from bfcheck.estimators.modes.lower_bound import lower_bound
from bfcheck.estimators.modes.search import ModeSearch
from bfcheck.estimators.modes.summing import sum_over_modes
from bfcheck.estimators.posterior import Posterior
from bfcheck.estimators.settings import Goal
from bfcheck.estimators.starts import Starts
from bfcheck.evidence.importance import weigh
from bfcheck.evidence.proposal import fit_proposal
from bfcheck.inputs.audit import Candidate
from bfcheck.models.problem import Problem
from bfcheck.records.evidence import CrossCheck, Modes
from bfcheck.stan.engines import get_engine

_WEIGHED = 8000
_SHORT_STEPS, _FEW_DIVERGENCES = 0.97, 0.0005


class ConfiguredBridge(Bridge):
    """Bridge sampling with the safeguards that the audit file asks for, or `bf` defaults to."""

    def fitter(self, candidate: Candidate, request: Request, goal: Goal | None) -> ModelEstimator:
        is_observed, options = request.purpose == "observed", self.options
        searches = options.modes == "search" or (is_observed and options.modes is None)
        if not (searches or is_observed):
            return super().fitter(candidate, request, goal)
        bridge = Bridge(self.method, flexible=searches)
        return CarefulBridge(
            bridge,
            Escalation(bridge, *goal) if goal else None,
            disperses=candidate.sampler.init is None,
            shortens_steps=searches and candidate.sampler.adapt_delta is None,
            searches=searches,
            cross_checks=is_observed and options.cross_check,
        )


@dataclass(frozen=True)
class CarefulBridge:
    bridge: Bridge
    escalation: Escalation | None
    """How `bridge` is repeated with more draws, unless the user fixed their number."""
    disperses: bool
    """Whether half of the chains start from the prior."""
    shortens_steps: bool
    """Whether `adapt_delta` may be raised when transitions diverge."""
    searches: bool
    cross_checks: bool | None
    """None leaves the cross-check out where the engine would make it slow."""

    def estimate_model(self, problem: Problem) -> Posterior:
        fit = _Fit(self, problem)
        if self.cross_checks is False or not fit.starts.dimension:
            return fit.posterior()
        engine = get_engine(problem.model.engine)
        if not self.cross_checks and (slow := engine.why_gradients_are_slow()):
            why = f"{slow}, and `cross_check: true` under `estimator` runs it all the same"
            return _with(fit.posterior(), cross_check=CrossCheck(outcome="not run", why=why))
        for effort in EFFORTS:
            try:
                opinion = second_opinion(fit.starts, effort)
            except FitError as error:
                if effort is EFFORTS[0]:
                    check = CrossCheck(outcome="not run", why=str(error))
                break
            fit.follow(opinion, effort.scouts)
            check = compare(fit.posterior(), opinion, effort, fit.least_log_evidence)
            if check.outcome != "disagrees":
                break
        return _with(fit.posterior(), cross_check=check)


def _with(posterior: Posterior, **fields: Any) -> Posterior:
    return replace(posterior, evidence=posterior.evidence.model_copy(update=fields))


class _Fit:
    """The main chains of one model, and what the search has added to them so far."""

    def __init__(self, how: CarefulBridge, problem: Problem) -> None:
        self.starts = Starts(problem)
        if how.disperses and (points := self.starts.dispersed(problem.sampler)) is not None:
            problem = problem.with_sampler(init=points)
        self._main = how.bridge.draws(problem)
        fit = self._main.evidence.diagnostics
        if how.shortens_steps and fit and fit.diverges_often and not fit.mixes_slowly:
            # A steep side, as a bound gives, is harmless if shorter steps get past it.
            shorter = problem.with_sampler(adapt_delta=_SHORT_STEPS)
            again = how.bridge.draws(shorter)
            if again.chains.divergences <= _FEW_DIVERGENCES * again.chains.log_density.size:
                problem, self._main = shorter, again
        self._how, self._problem = how, problem
        self._notes: list[str] = []
        self._search: ModeSearch | None = None
        self._by_pilots: dict[tuple[int, ...], Posterior] = {}
        if how.searches and self.starts.dimension:
            try:
                parameters = problem.model.parameters
                self._search = ModeSearch(self.starts, parameters, problem.sampler, self._main)
                self._search.explore()
            except InputError as error:
                self._search, self._notes = None, [f"No search for modes was made: {error.why}."]

    def follow(self, opinion: Opinion, scouts: int) -> None:
        if self._search:
            order = self.starts.rng.permutation(len(opinion.points))
            self._search.follow(Draws(opinion.points[order], opinion.values[order]), scouts)
            self._search.explore()

    def posterior(self) -> Posterior:
        search = self._search
        key = tuple(map(id, search.atlas.pilots)) if search else ()
        if key not in self._by_pilots:
            is_plain = not search or search.has_found_nothing
            self._by_pilots[key] = self._plain() if is_plain else self._summed()
        found = self._with_edges_excused(self._by_pilots[key])
        if not search:
            is_trivial = self._how.searches and not self.starts.dimension
            return _with(found, notes=self._notes, modes=Modes() if is_trivial else None)
        outcome = {
            "starts": search.tried,
            "is_unfinished": search.is_unfinished,
            "missed_by_chains": search.has_dropped_main_chains,
        }
        return _with(found, modes=(found.evidence.modes or Modes()).model_copy(update=outcome))

    def _with_edges_excused(self, found: Posterior) -> Posterior:
        """A search for modes has looked beyond the edges, which a chain may not cross."""
        fit, main = found.evidence.diagnostics, self._main
        if not (self._search and fit and fit.diverges_often) or fit.mixes_slowly:
            return found
        if not diverges_only_at_edges(main.chains, main.model):
            return found
        note = f"{fit.divergences:,} transitions stopped at a hard edge, which does no harm."
        notes = [*found.evidence.notes, note]
        return _with(found, diagnostics=fit.model_copy(update={"divergences": 0}), notes=notes)

    def least_log_evidence(self) -> float:
        if self._search and self._search.atlas.regions:
            return self._search.weigh_regions().log_evidence
        normal, bound = fit_proposal(self._main.chains.points), self.starts.bound
        return weigh(normal, bound.log_density, _WEIGHED, self.starts.rng).log_evidence

    def _plain(self) -> Posterior:
        first = self._how.bridge.bridged(self._main, self._problem.seed)
        escalation = self._how.escalation
        return escalation.continued(first, self._problem) if escalation else first

    def _summed(self) -> Posterior:
        assert self._search
        if self._search.atlas.is_full:
            return lower_bound(self._search)
        escalation, chains = self._how.escalation, self._search.sampler.chains
        try:
            return sum_over_modes(
                self._search,
                warp=self._how.bridge.method == "warp3",
                target=escalation.target_mcse if escalation else None,
                most=escalation.most_draws * chains if escalation else 0,
            )
        except FitError as error:
            why = f"chains settled in several places, which could not be added up ({error})"
            return _with(self._plain(), own_warnings=[why])
