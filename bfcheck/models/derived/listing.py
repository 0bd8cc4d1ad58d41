"""A derived simulator as text to read: the Stan code that it runs, with what each line draws."""

from collections import defaultdict

from bfcheck.base.text import counted, listed
from bfcheck.models.censoring.scheme import describe_censoring
from bfcheck.models.derived.derivation import Derivation
from bfcheck.models.derived.likelihood import DerivedLikelihood
from bfcheck.stan.language.program import Place


def listing(derivation: Derivation, model: int) -> str:
    likelihood, source = derivation.likelihoods[model], derivation.sources[model]
    origin = (
        "their posterior given the values that stay as observed" if derivation.held else "the prior"
    )
    draws: dict[Place, list[str]] = defaultdict(list)
    for (place, name, how), count in likelihood.methods.items():
        draws[place].append(f"{counted(count, 'value')} of {name}, {how}")
    comments = [
        f"The simulator that bfcheck derived from {likelihood.reading.source.file}.",
        f"1. The parameters are drawn from {origin}, {'by NUTS' if source.stride else 'exactly'}.",
        f"2. The code below is run with {listed(derivation.outcomes, 50)} unknown.",
        "3. Each value is drawn from the terms that describe it, once the values that these read "
        "are drawn. All other data stay as given.",
        *assumptions(likelihood),
        *([describe_censoring(derivation.censored)] if derivation.censored else []),
        *(
            f"These rows of {name} stay as observed: {listed(rows, 50)}."
            for name, is_held in derivation.held.items()
            if (rows := sorted({int(each) + 1 for each in is_held.nonzero()[0]}))
        ),
    ]
    program = likelihood.reading.likelihood
    code = [
        f"{text}  // line {place.line} draws {'; '.join(draws[place])}" if place in draws else text
        for text, place in zip(program.text.split("\n"), program.places, strict=True)
        if text.strip()
    ]
    return "\n".join([*(f"// {' '.join(each.split())}" for each in comments), *code, ""])


def assumptions(likelihood: DerivedLikelihood) -> list[str]:
    """Returns what the program does not declare, but needs for its likelihood to have mass 1."""
    reading = likelihood.reading
    found = [
        f"`{name}` has the {side} limit "
        + (
            f"`{value}`{f' {step:+}' if step else ''}."
            if isinstance(value, str)
            else f"{value + step:g}."
        )
        for name, side, value, step in reading.limits
    ]
    found += [
        f"`{name}` takes only the values that it has in the data."
        for name in sorted(reading.listed)
    ]
    found += [
        f"`{name}` and `{other}` keep their observed sum." for other, name in reading.complements
    ]
    found += [f"Its floor of {each:g} was left out." for each in sorted(reading.floors)]
    if factor := reading.settings.omitted:
        found.append(f"Each density lacks the term `{factor.format(min(reading.outcomes))}`.")
    if reading.ignores_factors:
        found.append("Its terms of the outcome alone were left out.")
    return found
