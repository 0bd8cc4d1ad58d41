"""The sentences on models, priors, fits and software that several methods paragraphs share."""

import re
from collections.abc import Iterator, Sequence

from bfcheck.base.text import listed, quoted, unique
from bfcheck.inputs.methods import METHODS
from bfcheck.records.premise import NAMES, Premise, having
from bfcheck.records.result import Provenance
from bfcheck.records.setting import ModelDescription, Setting

ALL = 1000
"""A methods paragraph abridges no list."""
_CLAIMS = {
    "engine": "a second evaluator gave the same log densities",
    "prior": "the priors' masses did not bias the result",
    "likelihood": "the likelihoods were densities of the outcome",
    "sample_space": "the models described the same random quantities",
    "integral": "a second route confirmed the computation",
}


def models_and_priors(setting: Setting, data: str = "The data had") -> Iterator[str]:
    models = {name: each for name, each in setting.models.items() if not each.hypothesis}
    if all(each.formula for each in models.values()):
        described = (f"{name} was `{x.formula}` ({x.family})" for name, x in models.items())
        version = listed(unique([x.brms_version] for x in models.values() if x.brms_version))
        subject = "models were" if len(models) > 1 else "model was"
        brms = f"brms {version}".strip()
        yield f"The {subject} specified in {brms} (Bürkner, 2017): {'; '.join(described)}."
        if contrasts := unique(each.contrasts for each in models.values()):
            yield f"The factors were coded as follows: {'; '.join(contrasts)}."
    elif any(each.likelihood for each in models.values()):
        described = (f"{name}, {_likelihood(each)}" for name, each in models.items())
        yield f"The likelihoods were: {'; '.join(described)}."
    else:
        yield f"The models were {listed(list(models), ALL)}."
    if setting.sizes:
        yield f"{data} {listed(setting.sizes, ALL)}."
    holders: dict[str, list[str]] = {}
    for name, model in models.items():
        for statement in _prior_statements(model):
            holders.setdefault(statement, []).append(name)
    for names in sorted({tuple(each) for each in holders.values()}, key=lambda x: (-len(x), x)):
        statements = [each for each in holders if tuple(holders[each]) == names]
        if len(names) == len(models):
            priors_word = "priors" if len(statements) > 1 else "prior"
            subject = "All models" if len(models) > 1 else "The model"
            yield f"{subject} had the {priors_word} {'; '.join(statements)}."
        else:
            subject = "The models" if len(names) > 1 else "The model"
            yield f"{subject} {listed(names, ALL)} had {'; '.join(statements)}."
    yield from _made_models(setting)
    if setting.inclusion and not setting.term_tests.inclusion:
        sets = [f"{name} ({listed(each, ALL)})" for name, each in setting.inclusion.items()]
        priors = [f"{each.probability:.3g} for {name}" for name, each in models.items()]
        yield (
            f"Inclusion Bayes factors (Hinne et al., 2020) compared the models with "
            f"{listed(sets, ALL)} to the others, at prior probabilities of {listed(priors, ALL)}."
        )


def _made_models(setting: Setting) -> Iterator[str]:
    tests = setting.term_tests
    made = [f"{quoted(y.hypothesis)} gave “{x}”" for x, y in setting.models.items() if y.hypothesis]
    if made:
        yield f"The other models were made from that one: {'; '.join(made)}."
        yield (
            "A parameter with a fixed value lost its prior, and every other prior stayed as it was."
        )
    if any(re.search("[<>]", each) for each in made):
        yield "An inequality restricted the prior, which was then renormalised."
    if tests.inclusion:
        over = "matched models" if tests.inclusion == "matched" else "all models"
        yield (
            f"Inclusion Bayes factors (Hinne et al., 2020) were taken across {over} that kept "
            "every term that an interaction contained, with equal prior probabilities."
        )


def _likelihood(model: ModelDescription) -> str:
    code = _code(model.likelihood)
    return f"{code}, with {_code(model.definitions)}" if model.definitions else code


def _prior_statements(model: ModelDescription) -> list[str]:
    return [
        f"`{name} ~ {prior}`" if re.match(r"\w+\([^~]*$", prior) else f"`{prior}` for `{name}`"
        for name, prior in model.priors.items()
    ]


def _code(statements: list[str]) -> str:
    return listed([f"`{each}`" for each in statements], 8)


def computation(source: Provenance, *, is_fitted: bool) -> Iterator[str]:
    if (method := METHODS.get(source.estimator or "")) and method.citation:
        yield f"Bayes factors were estimated by {method.citation}."
    if is_fitted and source.sampler:
        settings = set(source.sampler.values())
        by_model = "; ".join(f"{text} for {name}" for name, text in source.sampler.items())
        each = settings.pop() if len(settings) == 1 else by_model
        has_chains = source.estimator not in ("smc", "collapsed")
        sampler = " by NUTS (Hoffman and Gelman, 2014)" if has_chains else ""
        yield f"The models were fitted{sampler} with {each}."
    if source.modes:
        yield "Each posterior was searched for modes, whose evidence was added up."


def estimation(setting: Setting, premises: Sequence[Premise]) -> Iterator[str]:
    """Describes Bayes factors that keep all constants, and the checks of the programs."""
    source = setting.provenance
    is_density = METHODS[source.estimator or "bridge"].needs == "densities"
    if source.estimator in ("function", "command"):
        yield "Bayes factors were computed by our own code."
    yield from computation(source, is_fitted=is_density)
    if premises:
        yield from ["All normalising constants were kept."] if is_density else []
        yield from on_premises(premises)
    elif setting.is_linted:  # It was stored before there were premises.
        yield (
            "All normalising constants were kept, and the programs were checked for improper "
            "priors, missing constants and unequal observations."
        )
    elif is_density:
        yield "The programs' priors and constants were not checked."


def on_premises(premises: Sequence[Premise]) -> Iterator[str]:
    statuses = {name: {x.status for x in premises if x.name == name} for name in NAMES}
    if shown := [_CLAIMS[name] for name in NAMES if statuses[name] == {"established"}]:
        yield f"We established that {listed(shown)}."
    if assumed := having("assumed", premises):
        yield f"We took {assumed} on trust."
    if unknown := having("unknown", premises):
        yield f"We could not establish {unknown}."
    if violated := having("violated", premises):
        yield f"We found {violated} violated."


def software(source: Provenance) -> str:
    versions = [f"{name} {version}" for name, version in source.versions.items()]
    stan = "The models were written in Stan (Carpenter et al., 2017). " if source.engine else ""
    return f"{stan}We used {listed(versions, ALL)}, with seed {source.seed}."


def input_files(source: Provenance) -> str:
    files = [f"{quoted(name)} ({digest[:12]})" for name, digest in source.files.items()]
    return f"The input was {listed(files, ALL)}, with the start of each SHA-256 hash in brackets."
