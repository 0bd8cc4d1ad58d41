"""Bridge sampling with safeguards: dispersed starts, a search for modes, and a cross-check."""

import math
from dataclasses import dataclass, replace
from typing import Any

from bfcheck.base.errors import FitError, InputError
from bfcheck.estimators.base import Request
from bfcheck.estimators.bridge import Bridge
from bfcheck.estimators.cross_check import confirm
from bfcheck.estimators.edges import diverges_only_at_edges
from bfcheck.estimators.escalation import Escalation
from bfcheck.estimators.fitting import ModelEstimator
from bfcheck.estimators.from_prior import EFFORTS, MOST_PARAMETERS, Opinion, opinion_from_prior
from bfcheck.estimators.modes.atlas import Draws
from bfcheck.estimators.modes.lower_bound import lower_bound
from bfcheck.estimators.modes.search import ModeSearch
from bfcheck.estimators.modes.summing import sum_over_modes
from bfcheck.estimators.posterior import Posterior
from bfcheck.estimators.rounding import why_swamped
from bfcheck.estimators.settings import Goal
from bfcheck.estimators.starts import Starts
from bfcheck.inputs.audit import Candidate
from bfcheck.models.problem import Problem
from bfcheck.parallel.heartbeat import part, reached
from bfcheck.records.evidence import CrossCheck, Evidence, Modes
from bfcheck.stan.engines import get_engine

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
            cross_checks=is_observed and options.cross_check is not False,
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
    cross_checks: bool

    def estimate_model(self, problem: Problem) -> Posterior:
        with part(0, 0.3):
            fit = _Fit(self, problem)
        if self.cross_checks and (
            why := why_swamped(fit.main, fit.starts, problem.model.parameters)
        ):
            return replace(fit.main, evidence=Evidence(estimate=math.nan, own_warnings=[why]))
        fit.search_for_modes()
        if not (self.cross_checks and fit.starts.dimension):
            return fit.posterior()
        is_slow = get_engine(problem.model.engine).why_gradients_are_slow()
        is_worth_a_try = not is_slow and fit.starts.dimension <= MOST_PARAMETERS
        check = _objection_from_prior(fit) if is_worth_a_try else None
        posterior = fit.posterior()
        if self.searches and not posterior.evidence.modes:
            check = check or CrossCheck(outcome="not run", why="no search for modes could be made")
        if not (check or posterior.evidence.warnings):
            check = confirm(posterior, fit.starts)
        return _with(posterior, cross_check=check)


def _objection_from_prior(fit: "_Fit") -> CrossCheck | None:
    """Lets the search follow particles from the prior. They object if they still find more."""
    objection = None
    for effort in EFFORTS:
        try:
            opinion = opinion_from_prior(fit.starts, effort)
        except FitError:
            break
        fit.follow(opinion, effort.scouts)
        if not opinion.finds_more_than(fit.posterior().evidence, effort):
            return None
        objection = CrossCheck(outcome="disagrees", estimate=opinion.estimate, mcse=opinion.mcse)
    return objection


def _with(posterior: Posterior, **fields: Any) -> Posterior:
    return replace(posterior, evidence=posterior.evidence.model_copy(update=fields))


class _Fit:
    """The main chains of one model, and what the search has added to them so far."""

    def __init__(self, how: CarefulBridge, problem: Problem) -> None:
        self.starts = Starts(problem)
        if how.disperses and (points := self.starts.dispersed(problem.sampler)) is not None:
            problem = problem.with_sampler(init=points)
        self.main = how.bridge.draws(problem.with_sampler(reports=True))
        fit = self.main.evidence.diagnostics
        if how.shortens_steps and fit and fit.diverges_often and not fit.mixes_slowly:
            # A steep side, as a bound gives, is harmless if shorter steps get past it.
            shorter = problem.with_sampler(adapt_delta=_SHORT_STEPS)
            again = how.bridge.draws(shorter)
            if again.chains.divergences <= _FEW_DIVERGENCES * again.chains.log_density.size:
                problem, self.main = shorter, again
        self._how, self._problem = how, problem
        self._notes: list[str] = []
        self._search: ModeSearch | None = None
        self._by_pilots: dict[tuple[int, ...], Posterior] = {}

    def search_for_modes(self) -> None:
        problem = self._problem
        if self._how.searches and self.starts.dimension:
            try:
                parameters = problem.model.parameters
                self._search = ModeSearch(self.starts, parameters, problem.sampler, self.main)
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
        fit, main = found.evidence.diagnostics, self.main
        if not (self._search and fit and fit.diverges_often) or fit.mixes_slowly:
            return found
        if not diverges_only_at_edges(main.chains, main.model):
            return found
        note = f"{fit.divergences:,} transitions stopped at a hard edge, which does no harm."
        notes = [*found.evidence.notes, note]
        return _with(found, diagnostics=fit.model_copy(update={"divergences": 0}), notes=notes)

    def _plain(self) -> Posterior:
        first = self._how.bridge.bridged(self.main, self._problem.seed)
        escalation = self._how.escalation
        with part(0.3, 0.9):
            reached(0, first.evidence.estimate, first.evidence.mcse)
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
