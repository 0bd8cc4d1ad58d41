"""Checks observed data against the audit whose fixed data they override."""

from bfcheck.arrays import Data
from bfcheck.errors import InputError
from bfcheck.spec.audit import Audit, is_same
from bfcheck.text import listed


def checked_observations(audit: Audit, observed: Data) -> Data:
    for model in audit.stan_models:
        observed = model.with_scalars(observed)
    _refuse_placeholders(audit, observed)
    return _without_own_data(audit, observed)


def _refuse_placeholders(audit: Audit, observed: Data) -> None:
    """Refuses data under which a placeholder in the fixed data would be taken for the outcome."""
    simulator = audit.spec.simulator
    if not observed and simulator and simulator.observe:
        why = "this audit simulates its outcome, and no data were given"
        raise InputError(why, audit.file, fix="Add `--data FILE`.")
    declared = {name for model in audit.stan_models for name in model.data_names}
    not_given = {name.casefold(): name for name in declared - observed.keys()}
    for name in sorted(observed.keys() - declared):
        if namesake := not_given.get(name.casefold()):
            why = f"the observed data have `{name}`, and the programs declare `{namesake}`"
            raise InputError(why, audit.file, fix="Rename it in the data file.")
    needs_declared = audit.spec.estimator.needs == "densities"
    if observed and declared and needs_declared and not observed.keys() & declared:
        why = (
            f"no program declares any of the observed {listed([f'`{name}`' for name in observed])}"
        )
        raise InputError(why, audit.file, fix=f"They declare {listed(sorted(declared), 10)}.")


def _without_own_data(audit: Audit, observed: Data) -> Data:
    """Leaves out variables that differ by model, so that one's design never replaces another's."""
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
