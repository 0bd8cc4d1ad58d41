"""What happens before the first simulation: the trial, and the design that they all share."""

from dataclasses import dataclass, replace

import numpy as np

from bfcheck import limits
from bfcheck.engines.messages import USE_CMDSTAN
from bfcheck.errors import InputError
from bfcheck.lint.constants import unlike_stan
from bfcheck.records.evidence import Evidence
from bfcheck.records.simulation import Design
from bfcheck.runner.estimators import other_evidence
from bfcheck.runner.fitting import cached_fit
from bfcheck.runner.pool import Pool
from bfcheck.runner.recipes import audited_program, observed_recipe
from bfcheck.runner.seeds import fit_seed, hook_stream
from bfcheck.runner.session import Session
from bfcheck.runner.trial import Trial, run_trials
from bfcheck.spec.audit import Audit
from bfcheck.spec.files import read_bytes
from bfcheck.store.keys import file_hashes

_FIRST_MCSE = 0.005


@dataclass(frozen=True)
class Preparation:
    audit: Audit
    """With the files that the hooks were seen to read among its scripts."""
    trials: list[Trial]
    reads: dict[str, str]
    design: Design
    notes: list[str]


def prepare(audit: Audit, pool: Pool, *, fitting: bool = True) -> Preparation:
    trials = run_trials(audit, pool, fitting=fitting)
    if fitting:
        _refuse_constants_unlike_stan(audit)
    read = sorted({name for trial in trials for name in trial.reads} - audit.scripts.keys())
    design, design_notes = _design(audit, pool)
    notes = [
        *source_notes(audit),
        *(note for trial in trials for note in trial.notes),
        *design_notes,
    ]
    if read:
        audit = replace(
            audit,
            scripts=audit.scripts
            | {name: read_bytes(audit.folder / name, limits.HOOK_BYTES) for name in read},
        )
    return Preparation(
        audit, trials, file_hashes(audit.folder, read), design, list(dict.fromkeys(notes))
    )


def source_notes(audit: Audit) -> list[str]:
    programs = [
        program for model in audit.models for program in (model.program, model.simulator) if program
    ]
    return list(dict.fromkeys(note for program in programs for note in program.notes))


def _refuse_constants_unlike_stan(audit: Audit) -> None:
    spec = audit.spec
    if not spec.estimator.uses_stan or (spec.engine, spec.constants) != ("embedded", "dropped"):
        return
    if place := unlike_stan(audit.programs):
        why = "the embedded engine drops other constants from this statement than Stan does"
        raise InputError(
            why,
            *place,
            f"Write it with `target +=`, or set `constants: full`. Or: {USE_CMDSTAN}",
        )


def _design(audit: Audit, pool: Pool) -> tuple[Design, list[str]]:
    simulator = audit.spec.simulator
    design = Design(
        models=audit.names, priors=[model.prior for model in audit.models], seed=audit.spec.seed
    )
    if not simulator or not simulator.observe:
        return design, []
    notes = ["Parameters were drawn from the programs themselves, so a mistyped prior goes unseen."]
    if audit.first_data is None:
        return design, notes
    errors = None
    if simulator.first_probability:
        first = np.array([simulator.first_probability[name] for name in audit.names])
        offsets = np.log(first) - np.log(design.priors)
        notes.append(
            "Posterior SBC: constants were checked against `first_probability`, and are as "
            "right as it is."
        )
    else:
        evidence = _first_evidence(audit, pool)
        offsets, errors = (
            np.array([each.estimate for each in evidence]),
            [each.mcse or 0.0 for each in evidence],
        )
        notes.append(
            "Posterior SBC: the same code computed the Bayes factor of the first data set, so a "
            "missing constant cancels and constants went unchecked by the simulations. "
            "`first_probability` checks them."
        )
    joint = offsets + np.log(design.priors)
    priors = np.exp(joint - np.logaddexp.reduce(joint))
    if priors.min() < 1e-4:
        why = (
            f"the first data set leaves {audit.names[priors.argmin()]} a probability of "
            f"{priors.min():.1g}"
        )
        raise InputError(why, audit.file, fix="Condition on data that say less about the models.")
    update = {"priors": priors.tolist(), "offsets": offsets.tolist(), "offset_errors": errors}
    return design.model_copy(update=update), notes


def _first_evidence(audit: Audit, pool: Pool) -> list[Evidence]:
    if audit.spec.estimator.is_learned:
        why = "a trained estimator cannot give the Bayes factor of the first data set"
        raise InputError(why, audit.file, fix="Add `first_probability` under `simulator`.")
    if not audit.spec.estimator.uses_stan:
        return pool.local.all(audit, _estimate_first, [None])[0]
    evidence = pool.local.all(audit, _bridge_first, range(len(audit.models)))
    for name, each in zip(audit.names, evidence, strict=True):
        if each.warnings:
            why = (
                f"the evidence of {name} on the first data set cannot be trusted: "
                f"{each.warnings[0]}"
            )
            raise InputError(
                why, audit.file, fix="Condition on more observations, or give `first_probability`."
            )
    return evidence


def _estimate_first(session: Session, _: None, __: None) -> list[Evidence]:
    audit = session.audit
    return other_evidence(
        session,
        None,
        audit.shared_data | (audit.first_data or {}),
        hook_stream(audit.spec.seed, "first"),
    )


def _bridge_first(session: Session, _: None, model: int) -> Evidence:
    audit, candidate = session.audit, session.audit.models[model]
    recipe = observed_recipe(audit, candidate, _FIRST_MCSE)
    # So few observations leave a posterior with long tails.
    recipe = replace(
        recipe,
        settings=replace(recipe.settings, adapt_delta=max(0.95, recipe.settings.adapt_delta)),
    )
    seed = fit_seed(audit.spec.seed, candidate.name, "first")
    data, doing = (
        candidate.data | (audit.first_data or {}),
        f"fitting {candidate.name} to the first data set",
    )
    return cached_fit(
        session,
        audited_program(audit, candidate),
        data,
        recipe,
        seed,
        doing,
        10 * candidate.timeout,
    ).evidence
