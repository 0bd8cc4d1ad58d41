"""The public functions. Each imports its own workflow, so that none waits for the others'."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from bfcheck.base.errors import InputError
from bfcheck.inputs.answers import answers_passed
from bfcheck.parallel.pool import Pool
from bfcheck.parallel.progress import Progress
from bfcheck.records.bayes_factor import BayesFactorResult
from bfcheck.records.evidence import Evidence
from bfcheck.records.lint import LintResult
from bfcheck.records.options import Hypotheses
from bfcheck.records.result import AuditResult

if TYPE_CHECKING:
    from cmdstanpy import CmdStanMCMC
    from numpy.typing import ArrayLike

_Files = str | PathLike[str] | Sequence[str | PathLike[str]]
_DataSource = Mapping[str, Any] | str | PathLike[str] | None
_Hypotheses = str | Sequence[str] | Mapping[str, str]
_Reported = float | str | Mapping[str, float | str] | None


def run_audit(
    audit: _Files,
    *,
    data: str | PathLike[str] | None = None,
    hypothesis: _Hypotheses = (),
    terms: bool = False,
    inclusion: Literal["all", "matched"] | None = None,
    levels: Mapping[str, Any] | None = None,
    set: Mapping[str, Any] | None = None,
    real: Mapping[str, Any] | None = None,
    sheet: str | None = None,
    reported: _Reported = None,
    estimator: str | None = None,
    assume: str | Sequence[str] | None = None,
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

    `audit` is an audit file, or a list of Stan programs or brms fits with the reference first.
    Bad input raises `InputError`. A failed audit raises nothing: see the result's `verdict`.
    """
    from bfcheck.inputs.loading import load_audit
    from bfcheck.inputs.programs import options_for
    from bfcheck.workflows.run import resuming

    answers = answers_passed(levels=levels, set=set, real=real, sheet=sheet)
    paths = _paths(audit)
    tested = _hypotheses(hypothesis, terms, inclusion)
    options = options_for(paths, Path(data) if data else None, None, answers, tested)
    loaded = load_audit(
        paths[0],
        options=options,
        simulations=simulations,
        reported=reported,
        method=estimator,
        assume=assume,
        seed=seed,
        engine=engine,
    )
    with Pool(workers, scheduler, progress=Progress(quiet=not progress)) as pool:
        return resuming.run_audit(
            loaded, Path(out) if out else resuming.default_folder(loaded), pool, fail_fast=fail_fast
        )


def bayes_factor(
    audit: _Files,
    *more: str | PathLike[str],
    data: _DataSource = None,
    hypothesis: _Hypotheses = (),
    terms: bool = False,
    inclusion: Literal["all", "matched"] | None = None,
    levels: Mapping[str, Any] | None = None,
    set: Mapping[str, Any] | None = None,
    real: Mapping[str, Any] | None = None,
    sheet: str | None = None,
    reported: _Reported = None,
    estimator: str | None = None,
    assume: str | Sequence[str] | None = None,
    mcse: float | None = None,
    partial: int | None = None,
    goodness_of_fit: bool = False,
    run: str | PathLike[str] | None = None,
    seed: int | None = None,
    engine: Literal["embedded", "cmdstan"] | None = None,
    workers: int | None = None,
    progress: bool = False,
) -> BayesFactorResult:
    """The Bayes factors of observed data, as `bfcheck bf` gives them with the same options.

    Give an audit file, or Stan programs or saved brms fits with the reference first. `data` is a
    file or a dictionary. Do not trust a result that has `warnings`. Bad input raises `InputError`,
    and `FitError` says that there is no estimate.
    """
    from bfcheck.inputs.loading import load_with_observed
    from bfcheck.workflows.bf.bayes_factors import bayes_factors

    answers = answers_passed(levels=levels, set=set, real=real, sheet=sheet)
    loaded = load_with_observed(
        _paths(audit, more),
        _source(data),
        answers=answers,
        hypotheses=_hypotheses(hypothesis, terms, inclusion),
        reported=reported,
        method=estimator,
        assume=assume,
        seed=seed,
        engine=engine,
    )
    with Pool(workers, progress=Progress(quiet=not progress)) as pool:
        return bayes_factors(
            loaded,
            loaded.observed,
            pool,
            mcse=mcse,
            partial_rows=partial,
            tests_fit=goodness_of_fit,
            run_folder=Path(run) if run else None,
        )


def lint(
    audit: _Files,
    *more: str | PathLike[str],
    data: _DataSource = None,
    hypothesis: _Hypotheses = (),
    terms: bool = False,
    inclusion: Literal["all", "matched"] | None = None,
    levels: Mapping[str, Any] | None = None,
    set: Mapping[str, Any] | None = None,
    real: Mapping[str, Any] | None = None,
    sheet: str | None = None,
    assume: str | Sequence[str] | None = None,
    outcome: str | Sequence[str] | None = None,
    seed: int | None = None,
    engine: Literal["embedded", "cmdstan"] | None = None,
    workers: int | None = None,
    progress: bool = False,
) -> LintResult:
    """Find wrong constants and priors, as `bfcheck lint` does with the same options.

    It takes the files and `data` that `bayes_factor` takes. Bad input raises `InputError`. A fault
    raises nothing: see the result's `verdict`, `premises` and `findings`.
    """
    from bfcheck.inputs.loading import load_with_observed
    from bfcheck.workflows.lint import lint_audit

    paths, names = _paths(audit, more), [outcome] if isinstance(outcome, str) else outcome
    answers = answers_passed(levels=levels, set=set, real=real, sheet=sheet)
    tested = _hypotheses(hypothesis, terms, inclusion)
    loaded = load_with_observed(
        paths, _source(data), names, answers, tested, assume=assume, seed=seed, engine=engine
    )
    with Pool(workers, progress=Progress(quiet=not progress)) as pool:
        return lint_audit(loaded, pool, loaded.observed or None)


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
    data: _DataSource = None,
    *,
    levels: Mapping[str, Any] | None = None,
    set: Mapping[str, Any] | None = None,
    real: Mapping[str, Any] | None = None,
    sheet: str | None = None,
    assume: str | Sequence[str] | None = None,
    method: Literal["bridge", "warp3"] = "bridge",
    engine: Literal["embedded", "cmdstan"] = "embedded",
    seed: int = 1,
) -> Evidence:
    """The log marginal likelihood of a cmdstanpy fit, with the constants that `~` drops restored.

    `stan_file` and `data` are those that the fit was made with; `InputError` says if they are
    not. `engine` evaluates the density: `cmdstan` runs any program, after compiling it again.

    The result has the program's `premises`, and its `warnings` name any that is violated or
    unknown. `assume` takes unknown ones on trust.
    """
    from bfcheck.estimators.from_draws import bridge_stored, draws_of_fit
    from bfcheck.inputs.model_files import read_one_model
    from bfcheck.inputs.validation import assumed_premises
    from bfcheck.workflows.fit_checks import with_premises

    assumed = assumed_premises(assume)
    answers = answers_passed(levels=levels, set=set, real=real, sheet=sheet)
    model, values, notes = read_one_model(Path(stan_file), _source(data), answers, engine)
    evidence = bridge_stored(draws_of_fit(fit), model, values, method=method, seed=seed)
    with Pool(workers=1) as pool:
        evidence = with_premises(evidence, model, values, assumed, seed, pool)
    return evidence.model_copy(update={"notes": [*notes, *evidence.notes]})


def bridge_sample_pymc(
    idata: Any, model: Any, *, method: Literal["bridge", "warp3"] = "bridge", seed: int = 1
) -> Evidence:
    """The log marginal likelihood of a PyMC or Bambi model, from its posterior draws.

    `idata` is what `pm.sample()` or Bambi's `model.fit()` returned. Transforms and their Jacobians
    are taken care of. `InputError` says if the draws are not this model's.

    The result's `warnings` name a prior that is improper or lacks a constant, and its `notes` say
    what could not be checked. It needs the extra `bfcheck[pymc]`.
    """
    if not find_spec("pymc"):
        fix = 'In a copy of the bfcheck repository, run `pip install ".[pymc]"`.'
        raise InputError("PyMC is not installed", fix=fix)
    from bfcheck.estimators.pymc.bridging import bridge_pymc

    return bridge_pymc(idata, model, method=method, seed=seed)


def _hypotheses(hypothesis: _Hypotheses, terms: bool, inclusion: str | None) -> Hypotheses:
    from bfcheck.inputs.validation import from_options

    return from_options(Hypotheses, {}, hypothesis=hypothesis, terms=terms, inclusion=inclusion)


def _paths(*given: _Files) -> list[Path]:
    paths = [
        Path(x) for each in given for x in ([each] if isinstance(each, str | PathLike) else each)
    ]
    if not paths:
        raise InputError("no file was given", fix="Give an audit file, or two or more models.")
    return paths


def _source(data: _DataSource) -> Path | Mapping[str, Any] | None:
    if data is None or isinstance(data, Mapping):
        return data
    if not isinstance(data, str | PathLike):
        fix = "Give a dictionary, or the path of a file. Save a data frame with `to_csv` first."
        raise InputError(f"`data` is a {type(data).__name__}", fix=fix)
    return Path(data)
