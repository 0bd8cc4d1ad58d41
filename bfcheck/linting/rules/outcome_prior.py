"""The rule that no prior depends on the outcome."""

from collections.abc import Iterator

from bfcheck.base.text import listed
from bfcheck.linting.brms_findings import priors_from_outcome
from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.outcome_summaries import outcome_summaries
from bfcheck.linting.rule import Comparison, Rule
from bfcheck.records.lint import Finding
from bfcheck.stan.factors.factor import Factor
from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.language.expressions import Index, Name, labels_in, variables_in
from bfcheck.stan.language.flow import parts_read


def _findings(comparison: Comparison) -> Iterator[Finding]:
    for model in comparison.models:
        yield from _findings_of(model) if _applies_to(model, comparison) else ()
        yield from _from_summaries(model)
    yield from priors_from_outcome(RULE.name, comparison.models)


def _findings_of(model: LintedModel) -> Iterator[Finding]:
    factorisation, flow = model.factorisation, model.factorisation.flow
    # The largest category may set the number of parameters, and so the size of their prior.
    sizes = flow.inputs(*(dim for each in flow.parameters.values() for dim in each.dims))
    for factor in factorisation.having("prior"):
        # An outcome that the parameter does not explain, such as a mediator, may come before it.
        used = {
            name
            for name in flow.inputs(factor.node) & factorisation.outcomes - sizes
            if factor.variates & _ancestors(factorisation, name)
        }
        if not used:
            continue
        # In a function, the arguments of different calls are merged.
        is_certain = _uses_all_of(factorisation, factor, used) and not factor.statement.function
        consequence = (
            "so the data are used twice"
            if is_certain
            else "which is sound only for earlier observations of a series"
        )
        message = (
            f"The prior of `{listed(sorted(factor.variates))}` in {model.name} depends on the "
            f"outcome `{listed(sorted(used))}`, {consequence}. Set it from fixed numbers or from "
            "other data."
        )
        yield model.fault(RULE.name, factor.place, message, is_certain=is_certain)
    for name in model.prior.cut_by_outcome:
        used = flow.inputs(*flow.parameters[name].bounds.values()) & factorisation.outcomes
        if not used:
            continue
        message = (
            f"A bound of `{name}` in {model.name} depends on the outcome `{listed(sorted(used))}`, "
            "and the likelihood is not zero beyond it, so the data are used twice. Set it from "
            "fixed numbers or from other data."
        )
        yield model.finding("outcome_prior", "error", model.declaration_of(name), message)


def _from_summaries(model: LintedModel) -> Iterator[Finding]:
    """Finds priors that were set from the outcome before the data reached Stan."""
    factorisation, flow = model.factorisation, model.factorisation.flow
    outcomes = model.outcomes
    derived = flow.syntax.declared("transformed parameters").values()
    for name, summary in outcome_summaries(flow, outcomes, model.data).items():
        places = [each.place for each in factorisation.having("prior") if name in each.inputs]
        # A bound beyond which the likelihood is zero anyway is no part of the prior.
        places += [
            model.declaration_of(each.name)
            for each in flow.parameters.values()
            if name in flow.inputs(*each.bounds.values())
            if each.name in model.prior.cut_by_outcome or not summary.is_certain
        ]
        is_certain = summary.is_certain and bool(places)
        if summary.is_certain:
            scaled = (x for x in derived if name in flow.inputs(x))
            places += [
                model.program.place_at(x.start) for x in scaled if not flow.inputs(x) & outcomes
            ]
            # As an argument of the outcome's own density, it is a prior that allows one value.
            places += [
                model.program.place_at(each.node.start)
                for each in factorisation.likelihood.densities
                if name in flow.inputs(*each.arguments) and name not in flow.inputs(each.variate)
            ]
            limits = factorisation.likelihood.truncation_points
            places += [model.program.place_at(x.start) for x in limits if name in flow.inputs(x)]
        if places:
            subject = f"A prior of {model.name}" if is_certain else model.name
            message = (
                f"{subject} depends on `{name}`, which is {summary.what}, so the data "
                f"{'are' if is_certain else 'seem to be'} used twice. Set it from what you knew "
                "before you saw them."
            )
            yield model.fault(RULE.name, places[0], message, is_certain=is_certain)


def _uses_all_of(factorisation: Factorisation, factor: Factor, outcomes: set[str]) -> bool:
    """Whether it uses more than a part, such as `y[t - 1]`, that is sound in a time series."""
    is_series = factor.plain is None or not isinstance(factor.plain.variate, Name)
    nodes = list(parts_read(*factorisation.flow.dependencies(factor.node)))
    earlier = {
        container
        for container, *indices in (each.operands for each in nodes if isinstance(each, Index))
        if is_series or not variables_in(*indices) or "-" in labels_in(*indices)
    }
    whole = {each.variable for each in nodes if isinstance(each, Name) and each not in earlier}
    return any(factorisation.flow.data[name] in whole for name in outcomes)


def _ancestors(factorisation: Factorisation, name: str) -> set[str]:
    """Returns all that the variable's distribution depends on, directly or through others."""
    found = {name}
    # A hand-written density names no variate, and so may be that of any data in it.
    by_hand = (x for x in factorisation.having("likelihood") if not x.variates and name in x.inputs)
    found = found.union(*(each.inputs for each in by_hand))
    while (
        new := {each for t in factorisation.factors if t.variates & found for each in t.inputs}
        - found
    ):
        found |= new
    return found


def _applies_to(model: LintedModel, comparison: Comparison) -> bool:
    factorisation = model.factorisation
    return (
        len(factorisation.outcomes) == 1
        if factorisation.is_hand_written
        else bool(factorisation.outcomes)
    )


RULE = Rule("outcome_prior", "prior ignores outcome", "prior", _findings, _applies_to)
