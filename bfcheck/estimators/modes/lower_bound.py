"""A quick lower bound on the evidence of a posterior with too many modes to add up."""

from scipy.special import softmax

from bfcheck.estimators.modes.search import ModeSearch
from bfcheck.estimators.modes.summing import KEPT_DRAWS, describe_modes
from bfcheck.estimators.posterior import Posterior
from bfcheck.records.evidence import Evidence
from bfcheck.stan.engines.sampling import Chains


def lower_bound(search: ModeSearch) -> Posterior:
    """Weighs the known modes together. Chains in each would take minutes, and still miss most."""
    found, rng, regions = search.weigh_regions(), search.starts.rng, search.atlas.regions
    modes = describe_modes(
        softmax([orbit.least_log_mass for _, orbit in regions]),
        lambda at, count: search.parameters_at(regions[at][0].normal.draw(count, rng)[0]),
    )
    draws = Chains.of_points(*found.resampled(KEPT_DRAWS, rng), search.bound)
    evidence = Evidence(estimate=found.log_evidence, mcse=found.mcse, modes=modes)
    return Posterior(evidence, search.bound, draws, found.effective_size)
