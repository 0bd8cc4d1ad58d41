"""What the report of a design analysis says of its simulated data."""

from collections import Counter
from collections.abc import Iterator, Sequence

from bfcheck.base.arrays import Data
from bfcheck.base.text import assigned, listed
from bfcheck.inputs.assignments import OptionValues
from bfcheck.records.study import Study
from bfcheck.simulate.plan import Plan
from bfcheck.workflows.audit.preparation import Preparation
from bfcheck.workflows.deriving.description import how_observed
from bfcheck.workflows.design.variants import DesignVariant, counts_a_series, counts_groups


def how_simulated(
    given: Plan,
    variants: Sequence[DesignVariant],
    prepared: Preparation,
    varied: Sequence[OptionValues],
) -> Iterator[str]:
    plan = prepared.workers.plan
    simulator, is_fixed = plan.audit.spec.simulator, any(plan.true_values)
    others = "The other parameters" if is_fixed else "The parameters"
    drawn = f"{others} were drawn from each model's own prior"
    if plan.derivation:
        yield f"{drawn}, and the outcome from its likelihood."
        yield from how_observed(plan, plan.derivation)
        if simulator:
            yield "The simulator gave only the other data."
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
            + (" A repeated group counted as a new one." if groups else "")
        )
    if stayed := _numbers_that_stayed(given, variants, prepared.dry_runs[0].draw.generated):
        yield f"The other numbers in the data were {assigned(stayed)}."
    if plan.rejects_data:
        rule = (
            f"`{plan.audit.spec.accept}` rejected"
            if plan.audit.spec.accept
            else "some model does not allow"
        )
        yield f"Data sets that {rule} were drawn again, so the chances are among the others."


def _numbers_that_stayed(
    given: Plan, variants: Sequence[DesignVariant], generated: Data
) -> dict[str, float]:
    if any(each.brms for each in given.stan_models):
        return {}  # Those are brms's bookkeeping.
    read = {name for each in given.all_programs for name in each.data_names}
    return {
        name: value
        for name, value in given.shared_data.items()
        if isinstance(value, int | float) and (name in read or given.audit.runs_user_code)
        if name not in generated and name not in variants[0].values
        if all(each.plan.shared_data.get(name) == value for each in variants)
    }


def absurd_data(studies: Sequence[Study]) -> list[str]:
    kinds = Counter(how for study in studies for how in study.absurdities.values())
    counts = listed([f"{count:,} with {how}" for how, count in kinds.most_common()])
    note = (
        f"The priors give absurd data: of {sum(map(len, studies)):,} data sets, {counts}. `--fix` "
        "sets plausible true values, for nuisance parameters too."
    )
    return [note] if kinds else []


def approximation(plan: Plan) -> list[str]:
    note = (
        f"These are the chances for the Bayes factors that `{plan.estimator.method}` "
        "estimates. Exact ones may reach the threshold more often, and that could not be checked."
    )
    return [note] if plan.estimator.is_trained else []
