"""A test case, and what the cases share."""

from collections.abc import Callable
from dataclasses import dataclass
from textwrap import dedent, indent

import numpy as np

# A covariate and a design matrix for six observations.
X = [-1.2, -0.5, 0.0, 0.3, 0.9, 1.4]
DESIGN = [[-1.2, 0.4], [-0.5, -1.0], [0.0, 0.8], [0.3, -0.3], [0.9, 1.1], [1.4, -0.7]]


@dataclass(frozen=True)
class Case:
    """A Stan program with an independent simulator of its likelihood."""

    stan: str
    data: dict  # includes observed values of the outcomes
    parameters: dict  # every variable of the parameters block
    shifted: dict  # some of them, at values that 600 draws can tell apart
    simulate: Callable  # (data, parameters, rng) -> {outcome: value}; takes namespaces


def program(
    *,
    data,
    parameters,
    priors,
    likelihood,
    functions="",
    transformed_data="",
    transformed_parameters="",
):
    """Assemble a Stan program. Statements joined by "; " each get a line of their own."""
    blocks = {
        "functions": [functions],
        "data": [data],
        "transformed data": [transformed_data],
        "parameters": [parameters],
        "transformed parameters": [transformed_parameters],
        "model": [priors, likelihood],
    }
    text = ""
    for name, parts in blocks.items():
        body = "\n".join(dedent(part).strip() for part in parts).replace("; ", ";\n")
        if body:
            text += f"{name} {{\n{indent(body, '  ')}\n}}\n"
    return text


def categorical(probabilities, rng):
    """Draw a category, counted from 1, for each row of probabilities."""
    cumulative = np.cumsum(probabilities, axis=-1)
    u = rng.random(cumulative.shape[:-1])
    return 1 + (u[..., None] > cumulative[..., :-1]).sum(axis=-1)


def ordinal(latent, cutpoints):
    """The category, counted from 1, into which each latent value falls."""
    return 1 + np.searchsorted(cutpoints, latent)


def negative_binomial(mean, phi, rng):
    """Stan's neg_binomial_2, as a gamma mixture of Poissons."""
    return rng.poisson(rng.gamma(phi, mean / phi))
