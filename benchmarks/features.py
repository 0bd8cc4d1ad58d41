"""Measure how much DeepBF's error grows when one family of features is left out.

Usage: python -m benchmarks.features [FAMILY...], with families from `PAIRS` or "whole numbers".
"""

import sys

import numpy as np

from benchmarks import feature_pairs as pairs
from benchmarks.measuring import print_table
from bfcheck.estimators.learned.features import feature_families
from bfcheck.estimators.learned.scaling import fit_whitening
from tests.estimators.learned import problems

SIMULATIONS = 56_000
SEEDS = (0, 1, 2)
PAIRS = {
    "moments": ("mixture, n = 32", problems.mixture(32)),
    "moments of asinh": ("t with 1.5 or 3 df", pairs.t_tails()),
    "characteristic function": ("t with 1.5 or 3 df", pairs.t_tails()),
    "quantiles": ("three or four modes", pairs.three_or_four_modes()),
    "ties": ("zero inflation", pairs.extra_zeros()),
    "logs": ("exponential or lognormal", problems.waiting_times(25)),
    "number of rows": ("a mean, n from 5 to 199", pairs.varying_sample_size()),
    "short summaries": ("weapon trees", pairs.weapons()),
    "row means and SDs": ("row effects", problems.correlated_cells(42, 4)),
    "eigenvalues": ("a common factor", pairs.common_factor()),
    "correlations": ("which columns correlate", pairs.which_columns_correlate()),
    "higher cross-moments": ("curved dependence", pairs.curved_dependence()),
    "joint density": ("one or two clusters", pairs.two_clusters()),
    "contrasts": ("two samples", pairs.two_samples()),
    "moments of many columns": ("12 column means", pairs.twelve_column_means()),
    "pooled columns": ("12 columns, normal or t", pairs.twelve_columns_with_t_tails()),
    "regression": ("one slope", problems.slopes(40, 1)),
    "many covariates": ("20 slopes", problems.slopes(60, 20)),
    "residual moments": ("normal or t residuals", pairs.t_residuals()),
    "curvature": ("constant, line or parabola", problems.polynomials(30)),
    "spread by covariate": ("unequal variance", pairs.unequal_variance()),
    "variance between groups": ("subjects and items", problems.crossed_groups()),
    "group scores": ("groups of 1 to 18", pairs.uneven_groups()),
    "group means": ("one group differs", pairs.one_group_differs()),
    "spread by group": ("group variances", pairs.group_variances()),
    "slopes by group": ("varying slopes", pairs.varying_slopes()),
    "crossed groups": ("3 × 3 interaction", pairs.interaction()),
    "values in order": ("multinomial cells", pairs.multinomial_cells()),
    "autocorrelations": ("AR(1)", problems.autoregression(50)),
    "volatility": ("ARCH(1)", pairs.arch()),
    "trend": ("linear trend", pairs.linear_trend()),
    "change of level": ("change point", pairs.change_point()),
    "cross-correlations": ("one series leads another", pairs.one_series_leads()),
}


def training_data(problem, family, rng):
    """Return the layout, features and labels, and the columns to use with and without a family."""
    layout = problem.plan(rng)
    y, labels = problem.simulate(rng, SIMULATIONS)
    families = np.array(feature_families(layout, problem.fixed | {"y": y[0]}))
    return layout, problem.features(layout, y), labels, (slice(None), families != family)


def accuracy_row(family):
    """Train on the same simulations and seeds with and without the family, and compare errors."""
    (name, problem), rng = PAIRS[family], np.random.default_rng(0)
    layout, features, labels, selections = training_data(problem, family, rng)
    y, truth = problem.simulate(rng, 4000 if problem.exact else 30_000)
    tested = problem.features(layout, y)
    exact = problem.log_bayes_factors(y) if problem.exact else None

    def error(columns, seed):
        network = problems.train(features[:, columns], labels, seed, members=1)
        found = network.log_evidence(tested[:, columns])
        if exact is not None:
            return problems.rmse_within_five(found, exact)
        return np.mean(np.logaddexp.reduce(found, axis=1) - found[np.arange(len(truth)), truth])

    full, reduced = np.array([[error(each, seed) for seed in SEEDS] for each in selections])
    rise = reduced - full
    return [
        family,
        name if problem.exact else f"{name} (log loss)",
        f"{full.mean():.3f} ({full.std(ddof=1):.3f})",
        f"{rise.mean():+.3f} ± {rise.std(ddof=1) / np.sqrt(len(SEEDS)):.3f}",
    ]


def warning_rows():
    """Yield how often fractional data are flagged as outside a training set of counts."""
    problem, rng = problems.counts(32), np.random.default_rng(0)
    layout, features, labels, selections = training_data(problem, "whole numbers", rng)
    y, _ = problem.simulate(rng, 4000)
    for name, data in (("counts", y), ("counts + 0.5", y + 0.5), ("counts × 1.1", y * 1.1)):
        tested = problem.features(layout, data)
        flagged = [
            fit_whitening(features[:, columns], labels, rng).outside(tested[:, columns]).mean()
            for columns in selections
        ]
        yield [name, *(f"{share:.1%}" for share in flagged)]


if __name__ == "__main__":
    chosen = sys.argv[1:] or [*PAIRS, "whole numbers"]
    print_table(
        ["Family", "Pair", "Error (SD over seeds)", "Rise without it"],
        (accuracy_row(family) for family in chosen if family != "whole numbers"),
    )
    if "whole numbers" in chosen:
        print_table(["Data", "Flagged", "Flagged without whole numbers"], warning_rows())
