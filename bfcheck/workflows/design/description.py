"""What the report of a design analysis says of its simulated data."""

from collections import Counter
from collections.abc import Iterator, Sequence

from bfcheck.base.arrays import Data
from bfcheck.base.text import assigned, listed
from bfcheck.inputs.assignments import Assignment
from bfcheck.inputs.audit import Audit
from bfcheck.records.study import Study
from bfcheck.workflows.audit.preparation import Preparation
from bfcheck.workflows.design.variants import DesignVariant, counts_a_series, counts_groups


def how_simulated(
    given: Audit,
    variants: Sequence[DesignVariant],
    prepared: Preparation,
    varied: Sequence[Assignment],
) -> Iterator[str]:
    audit = prepared.workers.audit
    simulator, is_fixed = audit.spec.simulator, any(each.true_values for each in audit.models)
    others = "The other parameters" if is_fixed else "The parameters"
    drawn = f"{others} were drawn from each model's own prior"
    if audit.derivation:
        rest = "The simulator gave only the other data."
        yield f"{drawn}, and the outcome from its likelihood."
        yield from [rest] * bool(simulator)
    elif simulator and simulator.observe:
        yield f"{drawn}, and the data by `{simulator.observe}`."
    elif simulator:
        source = f"`{simulator.function}`" if simulator.function else "simulators written in Stan"
        yield f"The data came from {source}."
    repeated = {name for each in variants for name in each.repeated}
    if repeated - prepared.dry_runs[0].draw.generated.keys():
        groups = [f"`{each.name}`" for each in varied if counts_groups(given, each)]
        series = [f"`{each.name}`" for each in varied if counts_a_series(given, each)]
        yield (
            "Each design was made from the given one by repeating or leaving out "
            + (f"whole groups ({listed(groups)})" if groups else "rows")
            + (
                f". The order matters along {listed(series)}, so any part was taken from the start."
                if series
                else ", chosen to keep the covariates balanced."
            )
            + " A repeated group counted as a new one." * bool(groups)
        )
    if stayed := _numbers_that_stayed(given, variants, prepared.dry_runs[0].draw.generated):
        yield f"The other numbers in the data were {assigned(stayed)}."
    if audit.rejects_data:
        rule = (
            f"`{audit.spec.accept}` rejected" if audit.spec.accept else "some model does not allow"
        )
        yield f"Data sets that {rule} were drawn again, so the chances are among the others."


def _numbers_that_stayed(
    given: Audit, variants: Sequence[DesignVariant], generated: Data
) -> dict[str, float]:
    if any(each.brms for each in given.stan_models):
        return {}  # Those are brms's bookkeeping.
    read = {name for each in given.all_programs for name in each.data_names}
    return {
        name: value
        for name, value in given.shared_data.items()
        if isinstance(value, int | float) and (name in read or given.runs_user_code)
        if name not in generated and name not in variants[0].values
        if all(each.audit.shared_data.get(name) == value for each in variants)
    }


def absurd_data(studies: Sequence[Study]) -> list[str]:
    kinds = Counter(how for study in studies for how in study.absurdities.values())
    counts = listed([f"{count:,} with {how}" for how, count in kinds.most_common()])
    note = (
        f"The priors give absurd data: of {sum(map(len, studies)):,} data sets, {counts}. `--fix` "
        "sets plausible true values, for nuisance parameters too."
    )
    return [note] * bool(kinds)


def approximation(audit: Audit) -> list[str]:
    note = (
        f"These are the chances for the Bayes factors that `{audit.spec.estimator.method}` "
        "estimates. Exact ones may reach the threshold more often, and that could not be checked."
    )
    return [note] * (audit.spec.estimator.needs == "simulator")
