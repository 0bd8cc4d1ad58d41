"""`bfcheck doctor`: each engine against an evidence that is known in closed form."""

import math
import tempfile
from pathlib import Path

from bfcheck.errors import InputError
from bfcheck.records.installation import Component, Installation
from bfcheck.runner.fitting import fit_model
from bfcheck.runner.pool import Pool
from bfcheck.runner.recipes import OBSERVED_SETTINGS, Recipe
from bfcheck.runner.session import Session
from bfcheck.runner.versions import installed, versions
from bfcheck.spec.loading import load_audit

_PROGRAM = """
parameters { real<lower=0, upper=1> rate; }
model { target += binomial_lpmf(2 | 10, rate); }
"""
_EXACT = -math.log(11)
"""Under a uniform prior, each count from 0 to 10 is equally likely."""
_TOLERANCE = 0.02
_PACKAGES = ("stanli", "bridgestan", "cmdstanpy", "distributed", "scikit-learn")


def examine(pool: Pool) -> Installation:
    components = []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "rate.stan").write_text(_PROGRAM)
        Path(folder, "doctor.yaml").write_text("models: {A: rate.stan, B: rate.stan}")
        for engine in ("embedded", "cmdstan"):
            pool.progress.say(f"Checking the {engine} engine.")
            audit = load_audit(Path(folder, "doctor.yaml"), engine=engine)
            (outcome,) = pool.each(audit, _check_engine, [None])
            if not isinstance(outcome, Component):
                outcome = Component(name=f"engine: {engine}", status="broken", detail=str(outcome))
            components.append(outcome)
        components += pool.all(audit, _check_bridgestan, [None])
    found = versions(None) | {package: installed(package) or "missing" for package in _PACKAGES}
    return Installation(versions=found, components=components)


def _check_engine(session: Session, _: None, __: None) -> Component:
    name, program = f"engine: {session.audit.spec.engine}", session.audit.models[0].program
    assert program
    try:
        version = session.engine.version()
    except InputError as error:
        is_optional = session.audit.spec.engine == "cmdstan"
        return Component(name=name, status="absent" if is_optional else "broken", detail=str(error))
    found = fit_model(
        session.bind(program, {}, 1, "fitting"), Recipe(OBSERVED_SETTINGS, "bridge"), 1
    ).evidence
    detail = f"{version} gives a log evidence of {found.estimate:.3f}, where {_EXACT:.3f} is exact."
    return Component(
        name=name,
        status="ok" if abs(found.estimate - _EXACT) < _TOLERANCE else "broken",
        detail=detail,
    )


def _check_bridgestan(_: Session, __: None, ___: None) -> Component:
    from bfcheck.engines.toolchain import bridgestan_sources

    name = "BridgeStan's sources"
    if folder := bridgestan_sources():
        return Component(
            name=name,
            status="ok",
            detail=f"In {folder}. The cmdstan engine takes its densities from them.",
        )
    detail = (
        f"Optional: they speed up the cmdstan engine. Unpack release {installed('bridgestan')} "
        "from https://github.com/roualdes/bridgestan/releases and set BRIDGESTAN to its folder."
    )
    return Component(name=name, status="absent", detail=detail)
