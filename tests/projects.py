"""Small audits with known answers."""

import textwrap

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


def stored(project, out="run"):
    manifest = open_run(project.folder / out)
    return list(stored_simulations(project.folder / out, manifest))
