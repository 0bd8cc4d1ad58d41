"""Changes that break a premise. Each yields a changed model for every site that fits.

A constant factor that both models lack breaks nothing. So where both are to be changed, a change
keeps to sites at which the mass comes to depend on a parameter, or on the prior that differs.
"""

import statistics
from dataclasses import replace

from benchmarks.mutations import harmless
from benchmarks.mutations.model import declaration, number, swap
from benchmarks.mutations.terms import rewritten, signed, stretched
from bfcheck.stan.factors.densities import densities_in
from bfcheck.stan.language.expressions import Name, Operation, unparse, walk
from bfcheck.stan.language.program import Edit

_LIGHT_TAILS = ("normal", "logistic", "double_exponential", "gumbel", "poisson", "poisson_log")
_LINKED = {"poisson_log": 0, "bernoulli_logit": 0, "binomial_logit": 1, "lognormal": 0}

# Other correct models to start from


def with_other_scale(model, rng):
    """Yields pairs that differ in the scale of one prior."""
    for term in model.free_priors:
        if not model.parameters_in(*term.density.arguments):
            arguments = stretched(term, term.arguments, number(rng, 0.1, 0.4))
            first = replace(model, contrast=term.name)
            yield first, first.instead_of(term.factor, term.stated(arguments=arguments))


def with_truncation(model, rng):
    """The model, and others whose outcome has a declared limit and is truncated there."""
    yield model
    for term in model.likelihoods:
        old, row = model.outcomes[term.name], term.row
        is_alone = len(model.uses(old)) == 1 and not _normalisers(model)
        if row and is_alone and term.family.is_symmetric and row.arguments and not old.constraints:
            limit = round(min(model.data[term.name]) - rng.uniform(0.05, 0.4), 2)
            tail = term.call(str(limit), row.arguments, name=f"{term.density.family}_lccdf")
            text = row.each(f"target += {term.call(row.variate, row.arguments)} - {tail};")
            bounded = swap(old, f"{declaration(old, old.name, f'lower={limit}')};")
            yield model.instead_of(term.factor, text, bounded)


def with_outlier(model, rng):
    for term in _floorable(model):
        values = list(model.data[term.name])
        values[rng.randrange(len(values))] = 2 * round(max(values)) + rng.randint(40, 120)
        yield model.given(**{term.name: values})


def with_flat_prior(model, rng):
    """Only where the likelihood alone leaves the posterior proper."""
    for term in model.free_priors:
        old = model.parameters[term.name]
        normals = [x for x in model.likelihoods if x.density.family in ("normal", "lognormal")]
        is_location = any(term.name in model.parameters_in(x.density.arguments[0]) for x in normals)
        if is_location and not (old.dims or old.constraints or _normalisers(model)):
            yield model.instead_of(term.factor, "")


# Something lost


def _also_by_hand(model, terms):
    return model, *harmless.by_hand(replace(model, named=model.explained), terms)


def _of_outcomes(model):
    return [each for each in model.terms if model.outcomes_in(each.density.variate)]


def _is_tail(factor):
    return any(each.is_cumulative for each in densities_in(factor.node))


def _normalisers(model):
    """The summands that read parameters and no outcome, and are not a prior's density."""
    summands = (x for x in model.factors if x.node is not x.statement)
    return [
        each
        for each in summands
        if model.parameters_in(each.node) and not model.outcomes_in(each.node)
        if (_is_tail(each) or not each.densities) and (each.role != "prior" or not model.contrast)
    ]


def lost_constant(model, rng):
    for each in _also_by_hand(model, model.terms):
        for factor in each.factors:
            if factor.node is not factor.statement and not each.parameters_in(factor.node):
                yield each.instead_of(factor, "")


def lost_normaliser(model, rng):
    for each in _also_by_hand(model, _of_outcomes(model)):
        for factor in _normalisers(each):
            if not _is_tail(factor) and factor.role != "prior":
                yield each.instead_of(factor, "")


def lost_truncation(model, rng):
    """Only under a declared bound. Without one, the plain density would be another valid model."""
    is_bounded = all(each.bounds for each in model.outcomes.values())
    for factor in model.factors:
        if factor.role != "prior" and not is_bounded:
            continue
        if getattr(factor.node, "truncation", None):
            yield model.instead_of(factor, unparse(factor.node).rpartition("T[")[0] + ";")
        elif _is_tail(factor) and not model.outcomes_in(factor.node):
            yield model.instead_of(factor, "")


def lost_jacobian(model, rng):
    gammas = {each.name for each in model.priors if each.density.family.endswith("gamma")}
    for old, value, changed, _ in harmless.reparametrised(model, rng):
        # Without the Jacobian of its log, a gamma(2, 1) prior is exactly an exponential one.
        may_be_valid = old.name in gammas and value.startswith("exp")
        cancels = model.contrast and not old.constraints
        if not (may_be_valid or cancels):
            yield changed


def normaliser_once(model, rng):
    for each in _also_by_hand(model, _of_outcomes(model)):
        for factor in _normalisers(each):
            loop = factor.statement.guard
            if loop and loop.kind == "for":
                first = unparse(loop.expression.operands[0])
                once = f"if ({loop.variable.name} == {first}) target += {signed(factor)};"
                yield each.instead_of(factor, once)
            products = (x for x in walk(factor.node) if isinstance(x, Operation) and x.label == "*")
            for count in walk(*(product.operands[0] for product in products)):
                if isinstance(count, Name) and count.label == "N":
                    yield each.edited(swap(count, "1"))


# Rows


def _rows(model):
    return [(term, term.row) for term in model.likelihoods if term.row]


def _has_fixed_shape(model, term):
    """Whether a power of its density has the same mass under all parameters."""
    others = (x for at, x in enumerate(term.density.arguments) if at != term.family.location)
    return not model.parameters_in(*others)


def _row_numbers(model, term, rng):
    size = len(model.data[term.name])
    return 1, size, rng.randint(2, max(size - 1, 2))


def skipped_row(model, rng):
    for term, row in _rows(model):
        for at in _row_numbers(model, term, rng):
            kept = f"if ({row.index} != {at}) {term.stated(row.variate, row.arguments)}"
            yield model.instead_of(term.factor, row.each(kept))
    for loop in model.syntax.statements("model"):
        inside = (x for x in model.factors if loop.start < x.node.start < loop.end)
        if loop.keyword == "for" and any(model.outcomes_in(x.node) for x in inside):
            first, last = map(unparse, loop.expressions[0].operands)
            for shorter in (f"({first} + 1):{last}", f"{first}:({last} - 1)"):
                yield model.edited(swap(loop.expressions[0], shorter))


def repeated_row(model, rng):
    for term, row in _rows(model):
        if not (model.contrast and _has_fixed_shape(model, term)):
            once = term.stated(row.variate, row.arguments)
            for at in _row_numbers(model, term, rng):
                twice = f"{once} if ({row.index} == {at}) {once}"
                yield model.instead_of(term.factor, row.each(twice))


def selected_rows(model, rng):
    for term, row in _rows(model):
        values = sorted(set(model.data[term.name]))
        for sign in "<>" if len(values) > 1 else "":
            at = rng.randrange(len(values) - 1)
            test = f"{row.variate} {sign} {(values[at] + values[at + 1]) / 2:g}"
            kept = f"if ({test}) {term.stated(row.variate, row.arguments)}"
            yield model.instead_of(term.factor, row.each(kept))


def shuffled_outcome(model, rng):
    for name, outcome in model.outcomes.items():
        if len(harmless.columns_beside(model, outcome)) > 1:
            yield harmless.permuted(model, [name], rng)


# Other outcomes


def _transformed(model, term, row, form):
    """The density is of a function of the outcome: in place, or from the transformed data."""
    in_place = term.stated(form.format(row.variate), row.arguments)
    yield model.instead_of(term.factor, row.each(in_place))
    name = model.unused("prepared")
    value = f"vector[{row.size}] {name} = {form.format(f'to_vector({term.name})')};"
    stated = term.stated(name if row.loop else f"{name}[{row.index}]")
    yield model.instead_of(term.factor, stated, model.at_end("transformed data", value))


def rescaled_outcome(model, rng):
    for term, row in _rows(model):
        if term.family.is_positive or not (term.family.limits or term.family.is_circular):
            unit = rng.choice([number(rng, 0.1, 0.8), number(rng, 1.3, 4)])
            yield from _transformed(model, term, row, f"{unit} * {{}}")
            if all(unparse(each) == "0" for each in model.outcomes[term.name].bounds.values()):
                yield model.given(**{term.name: [unit * each for each in model.data[term.name]]})


def logged_outcome(model, rng):
    for term, row in _rows(model):
        if term.density.family == "lognormal":
            logged = term.call(f"log({row.variate})", row.arguments, name="normal_lpdf")
            yield model.instead_of(term.factor, row.each(f"target += {logged};"))
        elif term.family.is_symmetric and min(model.data[term.name]) > 0:
            yield from _transformed(model, term, row, rng.choice(["log({})", "log1p({})"]))


# Other densities


def _cycles(model, rng, forms):
    """Adds to each row's location a multiple of outcomes that depend on that row in turn."""
    numbers = [name for name, each in model.parameters.items() if not each.dims]
    for term, row in _rows(model):
        at = _LINKED.get(term.density.family, term.family.location)
        if at is None or term.density.family == "wiener" or (model.contrast and not numbers):
            continue
        for form in forms:
            weight = f"{rng.choice('+-')} {number(rng, 0.25, 0.45)}"
            weight += f" * 2 * inv_logit({rng.choice(numbers)})" if model.contrast else ""
            arguments = list(row.arguments)
            others = form.format(y=term.name, n=row.index, N=row.size)
            arguments[at] = f"({arguments[at]}) {weight} * {others}"
            yield model.instead_of(term.factor, row.each(term.stated(row.variate, arguments)))


def own_argument(model, rng):
    return _cycles(model, rng, ["{y}[{n}]", "mean(to_vector({y}))"])


def neighbours(model, rng):
    ring = "({y}[{n} == 1 ? {N} : {n} - 1] + {y}[{n} == {N} ? 1 : {n} + 1])"
    if any(term.is_conditional for term, _ in _rows(model)):
        return []  # The rows of one branch may not be each other's neighbours, which is no cycle.
    return _cycles(model, rng, [ring, "{y}[{N} + 1 - {n}]"])


def _floorable(model):
    light = (x for x in model.likelihoods if x.density.family in _LIGHT_TAILS and x.row)
    return [
        x for x in light if not x.is_conditional and not model.outcomes[x.name].bounds.get("upper")
    ]


def binding_floor(model, rng):
    form, floor, edits = rng.choice(harmless.FLOORS), rng.randint(7, 16), []
    for term in _floorable(model):
        floored = form.format(term.call(term.row.variate, term.row.arguments), floor)
        edits.append(rewritten(term.factor, term.row.each(f"target += {floored};")))
    yield model.edited(*edits)


def tempered(model, rng):
    shaped = (x for x in model.likelihoods if not (model.contrast and _has_fixed_shape(model, x)))
    for term in (*shaped, *model.priors):
        power = rng.choice([number(rng, 0.3, 0.9), number(rng, 1.1, 2)])
        yield model.instead_of(term.factor, f"target += {power} * {term.call()};")


# Other priors


def tightened_bound(model, rng):
    for term in model.free_priors:
        old = model.parameters[term.name]
        low, high = number(rng, 0.3, 1), number(rng, 0.5, 1.5)
        if old.constraints:
            choices = f"lower={low}", f"lower=0, upper={high}"
        else:
            choices = f"lower={low if model.contrast else rng.choice([0, low])}", f"upper={low}"
        for limits in choices:
            yield model.edited(swap(old, f"{declaration(old, old.name, limits)};"))


def _statistics(model):
    """Yields a prior, and a statistic that it might be set from: its Stan text and its value."""
    if len(model.outcomes) > 1:
        return  # A prior may soundly depend on an outcome that its parameter does not explain.
    for term in model.free_priors:
        for name, outcome in model.outcomes.items():
            values = model.data[name]
            whole = name if outcome.base == "vector" else f"to_vector({name})"
            if term.family.is_symmetric:
                yield term, "location", f"mean({whole})", statistics.mean(values)
            yield term, "scale", f"sd({whole})", statistics.stdev(values)


def _set_from(model, term, role, value, *edits):
    arguments = term.arguments
    if role == "location":
        arguments[term.family.location] = value
    else:
        arguments = stretched(term, arguments, value)
    return model.instead_of(term.factor, term.stated(arguments=arguments), *edits)


def prior_from_outcome(model, rng):
    name = model.unused("typical")
    for term, role, text, _ in _statistics(model):
        yield _set_from(model, term, role, text)
        kept = model.at_end("transformed data", f"real {name} = {text};")
        yield _set_from(model, term, role, name, kept)


def prior_from_outcome_as_data(model, rng):
    name = model.unused("typical")
    for term, role, _, value in _statistics(model):
        if abs(value - round(value, 2)) > 1e-6:  # A round number may have been chosen beforehand.
            declared = model.at_end("data", f"real {name};")
            yield _set_from(model, term, role, name, declared).given(**{name: value})


def flat_prior_in_other_units(model, rng):
    for old in model.parameters.values():
        if not (old.dims or old.constraints or model.factorisation.priors[old.name]):
            unit = rng.choice([0.001, 10.0, number(rng, 0.2, 0.8), number(rng, 1.3, 5)])
            uses = (Edit(x.start, x.end, f"({unit} * {old.name})") for x in model.uses(old))
            yield model.edited(*uses)
