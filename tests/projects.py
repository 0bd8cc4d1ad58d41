"""Small audits with known answers."""

import textwrap

import numpy as np

from bfcheck.store.runs import open_run, stored_simulations

HOOKS = """
import os
import sys

import numpy as np


def simulate(model, data, rng):
    return {"data": {"y": rng.normal(data["distance"] * (model == "H1"))}}


def evidence(data, rng):
    return {"H0": -data["y"] ** 2 / 2, "H1": data["bias"] - (data["y"] - data["distance"]) ** 2 / 2}
"""
NORMAL = """
data {{ int N; vector[N] y; }}
parameters {{ real mu; }}
model {{
  target += normal_lpdf(mu | 0, {scale});
  target += normal_lpdf(y | mu, 1);
}}
"""
NORMAL_HOOKS = """
import numpy as np


def simulate(model, data, rng):
    mu = rng.normal(0, 0.2 if model == "H0" else 1)
    return {"data": {"y": rng.normal(mu, 1, data["N"])}, "parameters": {"mu": mu}}
"""
OBSERVE = """
def observe(model, data, parameters, rng):
    return {"y": rng.normal(parameters["mu"], 1, data["N"])}
"""
OBSERVED = [0.9, 1.6, -0.2, 1.1]
PLAIN = {"modes": "off", "cross_check": False}
"""Bridge sampling alone, for tests of what is done with its estimates."""
QUICK = {"chains": 1, "warmup": 100, "draws": 300}


def cheap(project, hooks="", bias=0, **keys):
    """One normal observation with mean 0 or 1, and evidence from a function."""
    project.write("hooks.py", HOOKS + textwrap.dedent(hooks))
    spec = {
        "models": ["H0", "H1"],
        "simulator": "hooks.py:simulate",
        "data": {"distance": 1, "bias": bias},
        "estimator": {"method": "function", "function": "hooks.py:evidence"},
    }
    return project.spec(**spec | keys)


def normal(project, hooks="", **keys):
    """A narrow against a wide prior on a normal mean, in Stan."""
    project.write("h0.stan", NORMAL.format(scale=0.2))
    project.write("h1.stan", NORMAL.format(scale=1))
    project.write("hooks.py", NORMAL_HOOKS + textwrap.dedent(hooks))
    spec = {
        "models": {"H0": "h0.stan", "H1": "h1.stan"},
        "simulator": "hooks.py:simulate",
        "data": {"N": 4},
        "sampler": QUICK,
        "simulations": 100,
    }
    return project.spec(**spec | keys)


def mean_test(project, prior="mu ~ normal(0, 1);", parameters="real mu;", data="", **keys):
    """A mean of zero against `mu`, for observations of SD 1, with a derived simulator."""
    head = f"data {{ int N; vector[N] y; {data} }}\n"
    project.write("h0.stan", head + "model { y ~ normal(0, 1); }\n")
    model = f"model {{\n  {prior}\n  y ~ normal(mu, 1);\n}}\n"
    project.write("h1.stan", f"{head}parameters {{ {parameters} }}\n{model}")
    spec = {"models": {"H0": "h0.stan", "H1": "h1.stan"}, "data": {"N": 4, "y": OBSERVED}}
    return project.spec(**spec | keys)


def log_bf_of_mean(scale):
    """Of `mean_test`, where `mu` is normal around zero."""
    ratio = len(OBSERVED) * scale**2
    return (sum(OBSERVED) ** 2 * scale**2 / (1 + ratio) - np.log1p(ratio)) / 2


def stored(project, out="run"):
    manifest = open_run(project.folder / out)
    return list(stored_simulations(project.folder / out, manifest))
