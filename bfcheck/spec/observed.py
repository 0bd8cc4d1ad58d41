"""Observed data, checked against the audit that it goes over."""

from bfcheck.arrays import Data
from bfcheck.errors import InputError
from bfcheck.source.sizes import single_values
from bfcheck.spec.audit import Audit, is_same
from bfcheck.text import listed


def checked_observations(audit: Audit, observed: Data) -> Data:
    for model in audit.models:
        observed = single_values(model.program, observed)
    _refuse_placeholders(audit, observed)
    return _without_own_data(audit, observed)


def _refuse_placeholders(audit: Audit, observed: Data) -> None:
    """The fixed data may hold a placeholder for the outcome, which must not be taken for it."""
    simulator = audit.spec.simulator
    if not observed and simulator and simulator.observe:
        raise InputError(
            "this audit simulates its outcome, and no data were given",
            audit.file,
            fix="Add `--data FILE`.",
        )
    declared = {name for program in audit.programs for name in program.syntax.declared("data")}
    not_given = {name.casefold(): name for name in declared - observed.keys()}
    for name in sorted(observed.keys() - declared):
        if namesake := not_given.get(name.casefold()):
            why = f"the observed data have `{name}`, and the programs declare `{namesake}`"
            raise InputError(why, audit.file, fix="Rename it in the data file.")
    if observed and declared and audit.spec.estimator.uses_stan and not observed.keys() & declared:
        why = (
            f"no program declares any of the observed {listed([f'`{name}`' for name in observed])}"
        )
        raise InputError(why, audit.file, fix=f"They declare {listed(sorted(declared), 10)}.")


def _without_own_data(audit: Audit, observed: Data) -> Data:
    """One model's whole data file must not give the others its design."""
    kept = dict(observed)
    for name, value in observed.items():
        own = [model.data[name] for model in audit.models if name in model.data]
        if all(is_same(each, own[0]) for each in own):
            continue
        if not any(is_same(each, value) for each in own):
            why = (
                f"the models each have their own `{name}`, and the observed data would replace "
                "them all"
            )
            raise InputError(
                why, audit.file, fix="Leave it out of `--data`, and set it in each model's `data`."
            )
        del kept[name]
    return kept
