"""The public functions. Each imports what it needs, so that `import bfcheck` stays quick."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from bfcheck.records.evidence import Evidence
from bfcheck.records.result import AuditResult

if TYPE_CHECKING:
    from cmdstanpy import CmdStanMCMC
    from numpy.typing import ArrayLike


def run_audit(
    audit: str | PathLike[str] | Sequence[str | PathLike[str]],
    *,
    data: str | PathLike[str] | None = None,
    out: str | PathLike[str] | None = None,
    simulations: int | Literal["auto"] | None = None,
    seed: int | None = None,
    engine: Literal["embedded", "cmdstan"] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    fail_fast: bool = False,
    progress: bool = False,
) -> AuditResult:
    """Run or resume an audit, as `bfcheck run` does with the options of the same names.

    `audit` is an audit file, or a list of Stan programs with the reference first.
    Bad input raises `InputError`. A failed audit raises nothing: see the result's `verdict`.
    """
    from bfcheck.parallel.pool import Pool
    from bfcheck.parallel.progress import Progress
    from bfcheck.spec.loading import load_audit
    from bfcheck.spec.programs import options_for
    from bfcheck.workflows.audit import resuming

    paths = [Path(audit)] if isinstance(audit, str | PathLike) else list(map(Path, audit))
    options = options_for(paths, Path(data) if data else None)
    loaded = load_audit(
        paths[0], options=options, simulations=simulations, seed=seed, engine=engine
    )
    with Pool(workers, scheduler, progress=Progress(quiet=not progress)) as pool:
        return resuming.run_audit(
            loaded, Path(out) if out else resuming.default_folder(loaded), pool, fail_fast=fail_fast
        )


def load_result(run: str | PathLike[str]) -> AuditResult:
    """The result of a stored run, given its folder or its audit file. Nothing is fitted."""
    from bfcheck.store import runs

    return runs.load(runs.find_run(Path(run)), Path(run))


def bridge_sample(
    draws: ArrayLike,
    log_density: Callable[[Any], Any],
    *,
    vectorized: bool = False,
    method: Literal["bridge", "warp3"] = "bridge",
    seed: int = 1,
) -> Evidence:
    """The log marginal likelihood, from posterior draws and the unnormalised log posterior.

    `draws` has the shape (chains, draws, parameters), (draws, parameters) or (draws,), with each
    chain in the order it was drawn. `log_density` takes one vector of parameters, or a matrix
    with one in each row if `vectorized`. It must keep every constant of the prior and the
    likelihood. Outside the support it may return −∞ or NaN, or raise `ValueError`; unbounded
    parameters, with their Jacobian in the density, give a more precise estimate.

    Check the result's `warnings`, which also say if the draws cannot have come from this density.
    `FitError` says that there is no estimate at all.
    """
    from bfcheck.estimators.from_draws import bridge_draws

    return bridge_draws(draws, log_density, vectorized=vectorized, method=method, seed=seed)


def bridge_sample_fit(
    fit: CmdStanMCMC,
    stan_file: str | PathLike[str],
    data: Mapping[str, Any] | str | PathLike[str] | None = None,
    *,
    method: Literal["bridge", "warp3"] = "bridge",
    engine: Literal["embedded", "cmdstan"] = "embedded",
    seed: int = 1,
) -> Evidence:
    """The log marginal likelihood of a cmdstanpy fit, with the constants that `~` drops restored.

    `stan_file` and `data` are those that the fit was made with; `InputError` says if they are
    not. `engine` evaluates the density: `cmdstan` runs any program, after compiling it again.

    The program is linted too. The result's `warnings` name a prior or likelihood that is improper
    or lacks a constant, and its `notes` say what could not be checked.
    """
    from bfcheck.estimators.from_draws import bridge_fit, read_fit_inputs
    from bfcheck.workflows.fit_checks import with_lint_remarks

    model, values = read_fit_inputs(Path(stan_file), data, engine)
    evidence = bridge_fit(fit, model, values, method=method, seed=seed)
    return with_lint_remarks(evidence, model, values, seed)
