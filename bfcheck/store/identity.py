"""What makes two runs the same. Stored runs hold these keys, so their recipes must not drift."""

import re
from contextlib import suppress
from typing import Any

from bfcheck.base.errors import InputError
from bfcheck.inputs.audit import Audit, Candidate
from bfcheck.records.options import Answers
from bfcheck.stan.engines.dropped_otherwise import first_constant_mismatch
from bfcheck.stan.factors.branching import assigned_in
from bfcheck.stan.factors.terms import Terms
from bfcheck.stan.language.calls import ADDING_TO_TARGET
from bfcheck.stan.language.expressions import INT, Call, Node, Operation, Type, variables_in
from bfcheck.stan.language.flow import draws_in_transformed_data
from bfcheck.stan.language.program import Program
from bfcheck.stan.language.syntax import Statement
from bfcheck.stan.rewrites.embedded import doubtful_truncations, repeated_densities
from bfcheck.stan.rewrites.embedded_constants import dropping_as_stan
from bfcheck.stan.rewrites.embedded_flow import (
    changing_arguments,
    doubtful_returns,
    loops_over_containers,
)
from bfcheck.stan.rewrites.stale_values import overlapping_assignments, stale_variables
from bfcheck.stan.rewrites.supplied import calls_to_supply
from bfcheck.stan.rewrites.unit_vectors import places_of_unit_vectors
from bfcheck.store.keys import content_key, release_key
from bfcheck.store.versions import engine_identity

_FUNCTION_OR_CDF = re.compile(r"\bfunctions\s*\{\s*[^\s}]|_cdf\b")
_TRACED_OTHERWISE = re.compile(r"(elt_)?divide|dims|variance|sd|(linspaced|sort_indices)_\w+")
_TRACING, _CONTROL_FLOW = "tracing", "functions and control flow"
_NOT_IN_SIMULATIONS = {
    "name", "simulations", "max_simulations", "gate", "lint", "files", "inclusion",
    *Answers.model_fields,
}  # fmt: skip
"""The content of `files` counts, among the scripts, and the answers count through the data."""


def simulations_key(audit: Audit, reads: dict[str, str]) -> str:
    """Returns the key of everything that decides a simulation's content.

    `reads` holds the hashes of further files that the hooks were seen to open.
    """
    spec = {key: each for key, each in vars(audit.spec).items() if key not in _NOT_IN_SIMULATIONS}
    if not spec["outcome"]:
        del spec["outcome"]  # Stored keys have none.
    models, engine = list(map(_content, audit.models)), _engine(audit)
    return content_key(
        spec, models, audit.first_data, audit.scripts, reads, engine, *corrections(audit)
    )


def request_key(audit: Audit, key: str, fail_fast: bool) -> str:
    """Returns the key of a verdict on the simulations of `key`."""
    # Findings cite line numbers, which even a comment moves, so the files' hashes count too.
    return release_key(key, audit.spec, audit.options.answers, audit.file, audit.hashes, fail_fast)


def models_key(audit: Audit) -> str:
    """Returns a key that all audits of the same models and estimator share, on any design."""
    estimator = audit.spec.estimator
    programs = [(model.name, model.stan and model.stan.digest) for model in audit.models]
    is_built_in = estimator.needs == "densities"
    return content_key(programs, estimator.method if is_built_in else (estimator, audit.scripts))


def simulator_key(audit: Audit) -> str:
    """Returns the key of the simulations that an estimator is trained on, and of their features."""
    spec = audit.spec
    hooks = (spec.simulator, spec.accept, spec.summaries, audit.scripts, audit.first_data)
    if spec.simulator and spec.simulator.function:
        return content_key([(model.name, model.data) for model in audit.models], hooks, spec.seed)
    models = list(map(_content, audit.models))
    return content_key(
        models, hooks, spec.seed, _engine(audit), spec.estimator, *spec.outcome or ()
    )


def corrections(audit: Audit) -> list[str]:
    """Names each correction that may alter this audit's simulations, so that none is reused."""
    spec, texts = audit.spec, [model.source.text for model in audit.all_programs]
    applies = {
        "empty data in functions and CDFs": any(map(_FUNCTION_OR_CDF.search, texts)),
        "fewer features": spec.witness
        or (spec.estimator.needs == "simulator" and not spec.summaries),
    }
    # Checking the programs reports one that cannot be read, in Stan's words where it can.
    with suppress(InputError):
        applies |= _corrections_of_engines(audit)
        applies["priors in variables"] = audit.derives_simulator and _ranks_a_prior(audit)
    return [correction for correction, is_affected in applies.items() if is_affected]


def may_have_been_misread(audit: Audit, release: str | None, *, is_simulated: bool) -> bool:
    """Whether that release may have run these programs otherwise than Stan."""
    found = corrections(audit) if release == "0.1.8" else []
    return _CONTROL_FLOW in found or (is_simulated and _TRACING in found)


def _ranks_a_prior(audit: Audit) -> bool:
    """Whether a transformed parameter holds a prior's density. `lprior` is never ranked."""
    programs = (Terms(model.source) for model in audit.stan_models)
    return any(each.variables_holding(each.having("prior")) - {"lprior"} for each in programs)


def _corrections_of_engines(audit: Audit) -> dict[str, bool]:
    models = [model.stan.source for model in audit.models if model.stan]
    is_full = audit.spec.constants == "full"
    applies = {
        "unit vectors": is_full and any(map(places_of_unit_vectors, models)),
        _TRACING: audit.derives_simulator and any(map(_was_traced_otherwise, models)),
    }
    if audit.engine != "embedded":
        return applies
    drops_otherwise = any(dropping_as_stan(each) != each for each in models)
    return applies | {
        "truncation": any(doubtful_truncations(each.syntax) for each in models),
        "repeated densities": any(repeated_densities(each.syntax) for each in models),
        "dropped constants": not is_full
        and bool(drops_otherwise or first_constant_mismatch(models)),
        "random transformed data": any(
            draws_in_transformed_data(each.source) and each.declared("generated quantities")
            for each in audit.all_programs
        ),
        _CONTROL_FLOW: any(_ran_otherwise(x.source) for x in audit.all_programs),
    }


def _ran_otherwise(program: Program) -> bool:
    """Whether the embedded engine of release 0.1.8 may have given other numbers than Stan."""
    syntax = program.syntax
    kernels = (each for each in calls_to_supply(syntax) if each.label.startswith("gp_"))
    return any(
        (
            *kernels,
            doubtful_returns(syntax),
            changing_arguments(syntax),
            loops_over_containers(syntax),
            stale_variables(syntax),
            overlapping_assignments(syntax),
            any(name.endswith(ADDING_TO_TARGET) for name in syntax.functions),
        )
    )


def _was_traced_otherwise(program: Program) -> bool:
    """Whether the tracer of release 0.1.8 may have given other numbers than Stan."""
    syntax = program.syntax

    def is_doubtful(node: Node) -> bool:
        if isinstance(node, Statement):
            header = node.expressions[0] if node.keyword == "for" else None
            is_changed = header and assigned_in(node) & variables_in(header)
            return bool(is_changed) or (header is not None and header.type == Type("matrix"))
        if isinstance(node, Operation) and node.label in ("/", "./"):
            types = {each.type for each in node.operands}
            may_be_whole = all(each.base in ("int", "unknown") for each in types)
            return may_be_whole and (node.label == "./" or types != {INT})
        return isinstance(node, Call) and bool(_TRACED_OTHERWISE.fullmatch(node.label))

    has_functions = any(map(syntax.definitions, syntax.nodes()))
    return has_functions or "./=" in program.text or any(map(is_doubtful, syntax.nodes()))


def _engine(audit: Audit) -> str | None:
    return audit.engine and engine_identity(audit.engine)


def _content(model: Candidate) -> dict[str, Any]:
    info = model.stan and model.stan.brms
    labels = {"labels": info.labels} if info and info.terms else {}
    fixed = {"true_values": model.true_values} if model.true_values else {}
    return {
        "name": model.name,
        "prior": model.prior,
        "program": model.stan and model.stan.digest,
        "prior_only": model.stan and model.stan.prior_only,
        "simulator": model.simulator and model.simulator.digest,
        "data": model.data,
        "sampler": model.sampler,
        **labels,
        **fixed,
    }
