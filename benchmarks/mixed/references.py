"""The log Bayes factors, effect over null, of the pairs that fits.R saves.

All but `rt` and `acc` are from integrate.py. It integrates the subjects' effects out, exactly or
by Gauss-Hermite quadrature, and the other parameters by importance sampling. Bridge sampling
agrees within twice the joint error, except that it did not finish `verbagg`.

`rt` and `acc`, with 48 subjects, are from an importance sampler that draws the effects from a
normal approximation given the SDs and correlations. The log BF of `rt` is more precise than the
difference of its log evidences.
"""

from typing import NamedTuple


class Reference(NamedTuple):
    """`mcse` is the standard error of the log BF. The null model's log evidence comes first."""

    log_bf: float
    mcse: float
    log_evidences: tuple[float, float]


REFERENCES: dict[str, Reference] = {
    "sleepstudy": Reference(8.650, 0.002, (-898.499, -889.849)),
    "verbagg": Reference(-0.334, 0.004, (-4093.957, -4094.291)),
    # brms leaves a constant of log(6) out of the thresholds' prior, and so do these evidences.
    "ordinal": Reference(-0.881, 0.005, (-179.340, -180.221)),
    "negative_binomial": Reference(1.443, 0.001, (-308.894, -307.452)),
    "shifted_lognormal": Reference(-0.141, 0.001, (-1058.687, -1058.828)),
    "distributional": Reference(3.395, 0.003, (-248.719, -245.324)),
    "bernoulli_defaults": Reference(2.898, 0.002, (-164.297, -161.400)),
    "zero_inflated": Reference(0.648, 0.001, (-326.389, -325.741)),
    "rt": Reference(0.633, 0.004, (-9889.852, -9889.224)),
    "acc": Reference(2.529, 0.015, (-848.998, -846.469)),
}
