"""Short Stan programs that share one small data set."""

import re

_DATA = {
    "N": ("int<lower=0> N", 6),
    "J": ("int<lower=1> J", 3),
    "M": ("int<lower=0> M", 2),
    "L": ("real L", 0.2),
    "U": ("real U", 4.0),
    "width": ("real<lower=0> width", 2.0),
    "widths": ("vector[J] widths", [1.0, 2.0, 3.0]),
    "x": ("vector[N] x", [-1.2, -0.5, 0.1, 0.3, 0.9, 1.4]),
    "X": ("matrix[N, M] X", [[1, 0.2], [-1, 0.4], [0.5, -1], [0.3, 2], [-2, 0], [0.1, 1]]),
    "se": ("vector<lower=0>[N] se", [0.5, 0.4, 0.6, 0.3, 0.5, 0.7]),
    "g": ("array[N] int<lower=1, upper=J> g", [1, 1, 2, 2, 3, 3]),
    "censored": ("array[N] int censored", [0, 0, 1, 0, 1, 0]),
    "w": ("vector[N] w", [0.3, -0.2, 1.1, 0.4, 0.8, -0.9]),
    "y": ("vector[N] y", [0.6, 1.9, 0.8, 2.4, 1.2, 0.5]),
    "k": ("array[N] int<lower=0> k", [0, 2, 1, 0, 3, 1]),
    "rating": ("array[N] int<lower=1> rating", [1, 2, 4, 3, 2, 1]),
    "prior_only": ("int prior_only", 0),
}
DATA = {name: value for name, (_, value) in _DATA.items()}
SIMULATOR = """
def simulate(model, data, rng):
    n = data["N"]
    return {"data": {"y": rng.uniform(0.5, 3, n), "k": rng.poisson(1.0, n), "w": rng.normal(size=n),
                     "rating": rng.integers(1, 5, n), "censored": rng.integers(0, 2, n)}}
"""
MU = "target += normal_lpdf(mu | 0, 1);"
SIGMA = "target += exponential_lpdf(sigma | 1);"
NORMAL = "target += normal_lpdf(y | mu, sigma);"
BOTH = "real mu; real<lower=0> sigma;"


def stan(parameters, model, *, functions="", prepared="", derived=""):
    """One statement a line, with the data that it mentions declared."""
    words = set(re.findall(r"\w+", " ".join((parameters, model, prepared, derived))))
    data = [text for name, (text, _) in _DATA.items() if name in words | {"N", "J", "M"}]
    blocks = {
        "functions": functions,
        "data": "; ".join(data) + ";",
        "transformed data": prepared,
        "parameters": parameters,
        "transformed parameters": derived,
        "model": model,
    }
    text = "".join(f"{name} {{\n{body}\n}}\n" for name, body in blocks.items() if body)
    return re.sub(r"; +", ";\n", text)


def normal(parameters="", priors="", **blocks):
    """The simple model, with more parameters and priors."""
    return stan(f"{BOTH} {parameters}", f"{MU} {SIGMA} {priors} {NORMAL}", **blocks)


def lint(project, program, partner=None, *, simulator=None, prior_only=None, **keys):
    """`program` as H1, against `partner` as H0."""
    project.write("h0.stan", partner or normal())
    project.write("h1.stan", program)
    if simulator:
        project.write("simulator.py", simulator)
        keys["simulator"] = "simulator.py:simulate"
    own = {"stan": "h1.stan"} | ({"prior_only": prior_only} if prior_only else {})
    project.spec(models={"H0": "h0.stan", "H1": own}, **{"data": DATA} | keys)
    return project.lint()


def found(result, rule, severity=None):
    return [
        each for each in result.findings if each.rule == rule and severity in (None, each.severity)
    ]


def unknown_priors(result):
    """Why the premise `prior` is unknown, by model."""
    own = (each for each in result.premises if each.name == "prior")
    return {each.model: each.detail for each in own if each.status == "unknown"}


def line_of(program, text):
    return program[: program.index(text)].count("\n") + 1
