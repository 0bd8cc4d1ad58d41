"""`bfcheck doctor`: tests each engine on an evidence that is known in closed form."""

import math
from pathlib import Path

from bfcheck.base.disk import temporary_folder
from bfcheck.base.errors import InputError
from bfcheck.estimators.bridge import Bridge
from bfcheck.estimators.settings import OBSERVED_SAMPLER
from bfcheck.inputs.loading import load_audit
from bfcheck.models.problem import Problem
from bfcheck.parallel.heartbeat import announce
from bfcheck.parallel.packages import installed
from bfcheck.parallel.pool import Pool
from bfcheck.records.installation import Component, Installation
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers
from bfcheck.stan.engines import get_engine
from bfcheck.store.versions import versions

_PROGRAM = """
parameters { real<lower=0, upper=1> rate; }
model { target += binomial_lpmf(2 | 10, rate); }
"""
_EXACT = -math.log(11)
"""Under a uniform prior, each count from 0 to 10 is equally likely."""
_TOLERANCE = 0.02
_PACKAGES = ("stanli", "bridgestan", "cmdstanpy", "distributed", "scikit-learn")


def check_installation(pool: Pool) -> Installation:
    components = []
    with temporary_folder() as folder:
        Path(folder, "rate.stan").write_text(_PROGRAM)
        Path(folder, "doctor.yaml").write_text("models: {A: rate.stan, B: rate.stan}")
        for engine in ("embedded", "cmdstan"):
            pool.progress.say(f"Checking the {engine} engine.")
            workers = Workers(pool, load_audit(Path(folder, "doctor.yaml"), engine=engine))
            (outcome,) = workers.outcomes(_check_engine, [engine])
            if not isinstance(outcome, Component):
                outcome = Component(name=f"engine: {engine}", status="broken", detail=str(outcome))
            components.append(outcome)
        components.append(workers.call(_check_bridgestan))
    found = versions(None) | {package: installed(package) or "missing" for package in _PACKAGES}
    return Installation(versions=found, components=components)


def _check_engine(session: Session, engine: str) -> Component:
    name, model = f"engine: {engine}", session.plan.stan_models[0]
    announce("fitting", session.plan.timeout)
    try:
        version = get_engine(engine).version()
    except InputError as error:
        is_optional = engine == "cmdstan"
        return Component(name=name, status="absent" if is_optional else "broken", detail=str(error))
    found = Bridge("bridge").estimate_model(Problem(model, {}, OBSERVED_SAMPLER, 1)).evidence
    detail = f"{version} gives a log evidence of {found.estimate:.3f}, where {_EXACT:.3f} is exact."
    is_right = abs(found.estimate - _EXACT) < _TOLERANCE
    return Component(name=name, status="ok" if is_right else "broken", detail=detail)


def _check_bridgestan(_: Session) -> Component:
    from bfcheck.stan.engines.toolchain import bridgestan_sources

    name = "BridgeStan's sources"
    if folder := bridgestan_sources():
        detail = f"In {folder}. The cmdstan engine takes its densities from them."
        return Component(name=name, status="ok", detail=detail)
    detail = (
        f"Optional: they speed up the cmdstan engine. Unpack release {installed('bridgestan')} "
        "from https://github.com/roualdes/bridgestan/releases and set BRIDGESTAN to its folder."
    )
    return Component(name=name, status="absent", detail=detail)
