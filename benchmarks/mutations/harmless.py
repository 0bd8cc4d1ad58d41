"""Changes that keep a model's evidence. Each yields a changed model for every site that fits."""

from dataclasses import replace

from benchmarks.mutations.model import declaration, number, swap
from benchmarks.mutations.terms import rewritten, signed, stretched
from bfcheck.stan.language.expressions import UNKNOWN, unparse, variables_in
from bfcheck.stan.language.program import Edit
from bfcheck.stan.language.syntax import Declaration, flatten
from bfcheck.stan.rewrites.editing import renamed

_ROOT = "0.5 * log(2 * pi())"
FORMULAS = {
    "normal": f"-0.5 * square(({{y}} - {{0}}) / {{1}}) - log({{1}}) - {_ROOT}",
    "std_normal": f"-0.5 * square({{y}}) - {_ROOT}",
    "lognormal": f"-0.5 * square((log({{y}}) - {{0}}) / {{1}}) - log({{1}}) - log({{y}}) - {_ROOT}",
    "cauchy": "-log1p(square(({y} - {0}) / {1})) - log({1}) - log(pi())",
    "student_t": "lgamma(({0} + 1) / 2) - lgamma({0} / 2) - 0.5 * log({0} * pi()) - log({2})"
    " - ({0} + 1) / 2 * log1p(square(({y} - {1}) / {2}) / {0})",
    "double_exponential": "-abs({y} - {0}) / {1} - log({1}) - log(2)",
    "logistic": "-({y} - {0}) / {1} - 2 * log1p_exp(-({y} - {0}) / {1}) - log({1})",
    "exponential": "log({0}) - {0} * {y}",
    "gamma": "{0} * log({1}) - lgamma({0}) + ({0} - 1) * log({y}) - {1} * {y}",
    "inv_gamma": "{0} * log({1}) - lgamma({0}) - ({0} + 1) * log({y}) - {1} / {y}",
    "weibull": "log({0} / {1}) + ({0} - 1) * log({y} / {1}) - pow({y} / {1}, {0})",
    "beta": "({0} - 1) * log({y}) + ({1} - 1) * log1m({y}) - lbeta({0}, {1})",
    "poisson": "{y} * log({0}) - {0} - lgamma({y} + 1)",
    "poisson_log": "{y} * {0} - exp({0}) - lgamma({y} + 1)",
    "bernoulli": "{y} * log({0}) + (1 - {y}) * log1m({0})",
    "bernoulli_logit": "{y} * {0} - log1p_exp({0})",
    "binomial": "lchoose({0}, {y}) + {y} * log({1}) + ({0} - {y}) * log1m({1})",
}
FLOORS = ("fmax({0}, -{1})", "log(fmax(exp({0}), exp(-{1})))", "log(exp({0}) + exp(-{1}))")


def loop_for_vector(model, rng):
    for term in model.terms:
        if (row := term.row) and row.loop:
            yield model.instead_of(term.factor, row.each(term.stated(row.variate, row.arguments)))


def with_loops(model, rng):
    return model, *loop_for_vector(model, rng)


def vector_for_loop(model, rng):
    """The loop stays if it does more, or must gather the arguments that change from row to row."""
    for term in model.likelihoods:
        row, loops = term.row, model.syntax.statements("model")
        if not row or row.loop or term.family.is_categorical or term.is_conditional:
            continue
        loop = next(each for each in loops if each.start <= term.statement.start < each.end)
        if loop.keyword != "for" or unparse(*loop.expressions) != f"1:{row.size}":
            continue
        before, inside, arguments = "", "", term.arguments
        for at, each in enumerate(term.density.arguments):
            if any(x.origin in ("loop", "local") for x in variables_in(each)):
                name = arguments[at] = model.unused(f"gathered{at}")
                is_int = each.type.base == "int"
                before += f"array[{row.size}] {'int' if is_int else 'real'} {name}; "
                inside += f"{name}[{row.index}] = {unparse(each)}; "
        after = Edit(loop.end, loop.end, f" {term.stated(term.name, arguments)}")
        body = [each for each in flatten(loop.body) if each.keyword != "{"]
        factors = [each for each in model.factors if each.statement is term.statement]
        if not inside and body == [term.statement] and len(factors) == 1:
            yield model.edited(swap(loop, after.text))
        else:
            yield model.instead_of(term.factor, inside, model.at_start("model", before), after)


def tilde_for_target(model, rng):
    for term in model.terms:
        if term.density.suffix != "~" and not term.factor.node.label.startswith("reduce_sum"):
            tilde = f"{term.variate} ~ {term.density.family}({', '.join(term.arguments)});"
            yield model.instead_of(term.factor, tilde)


def target_for_tilde(model, rng):
    for term in model.terms:
        if term.density.suffix == "~":
            yield model.instead_of(term.factor, f"target += {term.call()};")


def helper_function(model, rng):
    for term in model.terms:
        types = [each.type for each in (term.density.variate, *term.density.arguments)]
        if not term.family or UNKNOWN in types:
            continue
        name, names = model.unused("helper"), [f"arg{at}" for at in range(len(types))]
        written = (f"{'array[] ' * each.array_rank}{each.base}" for each in types)
        header = ", ".join(f"{kind} {each}" for kind, each in zip(written, names, strict=True))
        value, given = term.call(names[0], names[1:]), ", ".join([term.variate, *term.arguments])
        density = f"{name}_{'lpmf' if term.is_of_integers else 'lpdf'}"
        definition, use = rng.choice([
            (f"real {name}({header}) {{ return {value}; }}", f"target += {name}({given});"),
            (f"void {name}_lp({header}) {{ target += {value}; }}", f"{name}_lp({given});"),
            (f"real {density}({header}) {{ return {value}; }}",
             f"target += {term.call(name=density)};"),
        ])  # fmt: skip
        yield model.instead_of(term.factor, use, model.at_start("functions", definition))


def running_sum(model, rng):
    name = model.unused("running")
    ends = model.at_start("model", f"real {name} = 0;"), model.at_end("model", f"target += {name};")
    for terms in (model.priors, model.likelihoods, model.priors + model.likelihoods):
        if apart := {each.statement: each for each in terms}.values():
            edits = (rewritten(each.factor, f"{name} += {each.call()};") for each in apart)
            yield model.edited(*ends, *edits)


def pointwise_log_lik(model, rng):
    name = model.unused("pointwise")
    for term in model.likelihoods:
        if (row := term.row) and not (row.loop and term.statement.guard):
            filled = row.each(f"{name}[{row.index}] = {term.call(row.variate, row.arguments)};")
            empty = f"vector[{row.size}] {name} = rep_vector(0, {row.size});"
            ends = model.at_start("model", empty), model.at_end("model", f"target += sum({name});")
            yield model.instead_of(term.factor, filled, *ends)


def hand_written(model, rng):
    return by_hand(model, model.terms)


def by_hand(model, terms):
    for term in terms:
        if (row := term.row) and term.density.family in FORMULAS:
            variate, *arguments = map(_operand, (row.variate, *row.arguments))
            formula = FORMULAS[term.density.family].format(*arguments, y=variate)
            yield model.instead_of(term.factor, row.each(f"target += {formula};"))


def _operand(text):
    """Keeps a formula's precedence, and its divisions real."""
    if text.isdecimal():
        return f"{text}.0"
    return f"({text})" if any(each in text for each in " +-*/^") else text


def _parametrisations(model, old, rng):
    """Yields the new parameter's limits, the old one's value, and the log Jacobian, of `{}`."""
    limits = {side: unparse(each) for side, each in old.constraints.items()}
    size, unit = "".join(old.sizes) or 1, number(rng, 1.5, 4)
    total = "sum({})" if old.sizes else "{}"
    if not limits:
        yield "", f"{unit} * {{}}", f"({size}) * log({unit})"
    if limits == {"lower": "0"}:
        logs = total.format("log({0})")
        yield "", "exp({})", total
        yield "lower=0", f"{unit} * sqrt({{}})", f"({size}) * log({unit} / 2) - 0.5 * {logs}"
        yield "lower=0", f"{unit} * inv({{}})", f"({size}) * log({unit}) - 2 * {logs}"
    if limits == {"lower": "0", "upper": "1"}:
        yield "", "inv_logit({})", total.format("log_inv_logit({0}) + log1m_inv_logit({0})")


def reparametrised(model, rng):
    """Yields the old parameter, its value, the model without the Jacobian, and the Jacobian."""
    for old in model.movable:
        name = model.unused(f"{old.name}_free")
        for limits, value, jacobian in _parametrisations(model, old, rng):
            derived = f"{declaration(old, old.name)} = {value.format(name)};"
            new = swap(old, f"{declaration(old, name, limits)};")
            changed = model.edited(new, model.at_start("transformed parameters", derived))
            yield old, value, changed, jacobian.format(name)


def other_parametrisation(model, rng):
    for _, _, changed, jacobian in reparametrised(model, rng):
        yield changed.edited(changed.at_end("model", f"target += {jacobian};"))


def non_centred(model, rng):
    for term in model.free_priors:
        old, arguments = model.parameters[term.name], term.density.arguments
        are_known = all(x.origin in ("data", "parameters") for x in variables_in(*arguments))
        are_numbers = all(each.type.is_scalar for each in arguments)
        if term.density.family == "normal" and old in model.movable and are_known and are_numbers:
            name, (centre, scale) = model.unused(f"{old.name}_std"), map(_operand, term.arguments)
            derived = f"{declaration(old, old.name)} = {centre} + {scale} * {name};"
            new = swap(old, f"{declaration(old, name)};")
            first = model.at_start("transformed parameters", derived)
            yield model.instead_of(term.factor, f"{name} ~ std_normal();", new, first)


def outcome_with_jacobian(model, rng):
    for term in model.likelihoods:
        if not (row := term.row):
            continue
        unit = rng.choice([0.001, 1000.0, number(rng, 0.1, 0.8), number(rng, 1.5, 60)])
        if term.density.family == "lognormal":
            logged = term.call(f"log({row.variate})", row.arguments, name="normal_lpdf")
            yield model.instead_of(
                term.factor, row.each(f"target += {logged} - log({row.variate});")
            )
        elif term.family.scale:
            arguments = stretched(term, row.arguments, unit)
            if (at := term.family.location) is not None:
                arguments[at] = f"({arguments[at]}) * {unit}"
            rescaled = term.stated(f"{unit} * {row.variate}", arguments)
            yield model.instead_of(term.factor, row.each(f"{rescaled} target += log({unit});"))


def constants_of(model):
    fixed = (x for x in model.factors if x.node is not x.statement)
    return [x for x in fixed if not model.parameters_in(x.node) and not model.outcomes_in(x.node)]


def split_constant(model, rng):
    for each in (model, *hand_written(model, rng)):
        for factor in constants_of(each):
            share, value = number(rng, 0.1, 0.9), signed(factor)
            parts = f"target += {share} * ({value}); target += (1 - {share}) * ({value});"
            yield each.instead_of(factor, parts)


def moved_constant(model, rng):
    """To the transformed data, or from a prior to the end of the model."""
    name = model.unused("constant")
    for factor in constants_of(model):
        if all(each.origin == "data" for each in variables_in(factor.node)):
            kept = model.at_end("transformed data", f"real {name} = {signed(factor)};")
            yield model.instead_of(factor, f"target += {name};", kept)
    for term in model.priors:
        if not term.statement.guard:
            size = number(rng, 0.3, 4)
            back = model.at_end("model", f"target += {size};")
            yield model.instead_of(term.factor, f"target += {term.call()} - {size};", back)


def reordered(model, rng):
    statements = model.syntax.statements("model")
    local = {each for each in statements if isinstance(each, Declaration)}
    free = [x for x in statements if x not in local and not variables_in(*flatten([x])) & local]
    yield model.edited(*map(swap, free, map(unparse, rng.sample(free, len(free)))))


def renamed_variable(model, rng):
    for old in (*model.parameters.values(), *model.syntax.declared("data").values()):
        name = model.unused(rng.choice(["alpha_", "value_", "obs_", "v"]) + str(rng.randint(1, 9)))
        at = model.program.text.index(old.name, old.written_type.end)
        edits = (renamed(each, name) for each in model.uses(old))
        changed = model.edited(Edit(at, at + len(old.name), name), *edits)
        if old.origin == "data":
            named = model.named and frozenset(name if x == old.name else x for x in model.named)
            changed = replace(changed.given(**{name: model.data[old.name]}), named=named)
        yield changed


def permuted(model, names, rng):
    order = list(range(len(model.data[names[0]])))
    rng.shuffle(order)
    return model.given(**{name: [model.data[name][at] for at in order] for name in names})


def columns_beside(model, outcome):
    """The data with a value for each row of an outcome, itself included."""
    declared = model.syntax.declared("data").items()
    return [name for name, each in declared if each.sizes[:1] == outcome.sizes]


def shuffled_rows(model, rng):
    for outcome in model.outcomes.values():
        changed = permuted(model, columns_beside(model, outcome), rng)
        if changed.has_density_of(model):  # The rows of a series are not exchangeable.
            yield changed


def idle_floor(model, rng):
    for term in model.likelihoods:
        if row := term.row:
            value = term.call(row.variate, row.arguments)
            floored = rng.choice(FLOORS).format(value, rng.randint(200, 700))
            yield model.instead_of(term.factor, row.each(f"target += {floored};"))


SINGLE = (
    loop_for_vector, vector_for_loop, tilde_for_target, target_for_tilde, helper_function,
    running_sum, pointwise_log_lik, hand_written, other_parametrisation, non_centred,
    outcome_with_jacobian, split_constant, moved_constant, reordered, renamed_variable,
    shuffled_rows, idle_floor,
)  # fmt: skip


def _composed(model, rng, count):
    for change in rng.sample(SINGLE, len(SINGLE)):
        changed = [x for x in change(model, rng) if (x.text, x.data) != (model.text, model.data)]
        if changed:
            model, count = rng.choice(changed), count - 1
        if not count:
            yield model
            return


def two_changes(model, rng):
    return _composed(model, rng, 2)


def three_changes(model, rng):
    return _composed(model, rng, 3)
