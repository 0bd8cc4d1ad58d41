"""Computes the curves and bands of an audit's plots, which are stored with its result."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.records.result import Check, Curve, Plots, RankPanel
from bfcheck.records.study import Study
from bfcheck.stats.bias import estimate_bias
from bfcheck.stats.calibration import Forecasts
from bfcheck.stats.means import t_test
from bfcheck.stats.uniformity import BINS, band, ecdf_counts, gamma_limit
from bfcheck.verdict.checks.dap import against_reference, implied_priors
from bfcheck.verdict.checks.evidence import evidence_error, mean_gap
from bfcheck.verdict.checks.evidence_errors import exact_sample, gaps
from bfcheck.verdict.checks.forecasts import Forecast, forecasts, tested_models
from bfcheck.verdict.checks.ranks import RankSample, rank_samples

BAND_ALPHA = 0.05
_BAND_RESAMPLES = 400
_CURVES_IN_A_PANEL = 20
_PANELS = 60


def make_plots(study: Study, checks: Sequence[Check], alpha: float, tolerance: float) -> Plots:
    imputed, models = study.impute_failures(), len(study.design.models)
    return Plots(
        reliability=[_reliability(forecast) for forecast in forecasts(study)],
        dap=[_running_dap(imputed, model, alpha) for model in tested_models(study)],
        bias=[_running_bias(imputed, model, alpha) for model in range(1, models)],
        ranks=_rank_panels(study, [check for check in checks if check.family == "rank"]),
        evidence=[] if study.bridged else list(_running_evidence_errors(study, alpha, tolerance)),
        gaps=list(_running_gaps(study, alpha, tolerance)),
    )


def _rounded(values: Floats | Sequence[float]) -> list[float]:
    return np.round(values, 4).tolist()


def _reliability(forecast: Forecast) -> Curve:
    """Returns how often the event happens at each forecast probability, by isotonic regression."""
    pooled = Forecasts(forecast.probabilities)
    last = pooled.levels.size - 1
    evenly = np.searchsorted(pooled.levels, np.linspace(0, 1, 101)).clip(0, last)
    shown = np.union1d(evenly, np.linspace(0, last, 51).astype(int))
    rng = np.random.default_rng(0)
    null = [pooled.recalibrated(pooled.redraw(rng, 1))[0, shown] for _ in range(_BAND_RESAMPLES)]
    low, high = np.quantile(null, [BAND_ALPHA / 2, 1 - BAND_ALPHA / 2], axis=0)
    return Curve(
        title=forecast.subject,
        x=_rounded(pooled.levels[shown]),
        y=_rounded(pooled.recalibrated(pooled.hits(forecast.outcomes)[np.newaxis])[0, shown]),
        low=_rounded(low),
        high=_rounded(high),
        histogram=np.histogram(forecast.probabilities, 20, (0, 1))[0].tolist(),
    )


def _running_sizes(size: int, least: int = 10) -> list[int]:
    """Returns the numbers of simulations at which a running estimate is plotted."""
    sizes = np.geomspace(min(size, max(least, size // 50)), size, 16)
    return np.unique(sizes.round().astype(int)).tolist()


def _running_dap(study: Study, model: int, alpha: float) -> Curve:
    values, sizes = np.exp(study.log_posterior())[:, model], _running_sizes(len(study))
    tests = [t_test(values[:size], 0, alpha) for size in sizes]
    return Curve(
        title=study.design.models[model],
        x=list(sizes),
        y=_rounded([values[:size].mean() for size in sizes]),
        low=_rounded([test.low for test in tests]),
        high=_rounded([test.high for test in tests]),
        target=implied_priors(study)[0][model],
    )


def _running_bias(study: Study, model: int, alpha: float) -> Curve:
    log_bf, is_model, error = against_reference(study, model)
    sizes = _running_sizes(len(study))
    included = np.cumsum(np.isin(study.true_model, (0, model)))[np.array(sizes) - 1]
    estimates = [
        estimate_bias(log_bf[:count], is_model[:count], alpha, error) for count in included
    ]
    return _curve(study.design.models[model], sizes, estimates)


def _running_evidence_errors(study: Study, alpha: float, tolerance: float) -> Iterator[Curve]:
    for model, name in enumerate(study.design.models):
        if (sample := exact_sample(study, model)) and not sample.is_exact:
            known = np.flatnonzero(~np.isnan(sample.ratios))[0]
            sizes = [size for size in _running_sizes(sample.rows.size, 4) if size > known]
            firsts = map(sample.first, sizes)
            yield _curve(name, sizes, [evidence_error(x, tolerance, alpha / 2) for x in firsts])


def _running_gaps(study: Study, alpha: float, tolerance: float) -> Iterator[Curve]:
    for model, name in enumerate(study.design.models[1:], 1):
        if found := gaps(study, model):
            sizes = _running_sizes(found.rows.size, 4)
            firsts = (found._replace(values=found.values[:size]) for size in sizes)
            yield _curve(name, sizes, [mean_gap(each, tolerance, alpha / 2) for each in firsts])


def _curve(title: str, sizes: list[int], estimates: Sequence[Sequence[float]]) -> Curve:
    """Each estimate begins with its value, and its lower and upper limit."""
    y, low, high = (_rounded(column) for column in np.transpose(estimates)[:3])
    return Curve(title=title, x=list(sizes), y=y, low=low, high=high)


def _rank_panels(study: Study, checks: Sequence[Check]) -> list[RankPanel]:
    """Returns a panel for each variable and model, or for those with the smallest p-values."""
    groups: dict[tuple[str | None, str], list[tuple[Check, RankSample]]] = defaultdict(list)
    for check, each in zip(checks, rank_samples(study), strict=True):
        groups[each.model, each.variable].append((check, each))
    worst = sorted(groups, key=lambda key: min(check.p_value for check, _ in groups[key]))[:_PANELS]
    return [_rank_panel(members) for key, members in groups.items() if key in worst]


def _rank_panel(members: list[tuple[Check, RankSample]]) -> RankPanel:
    members = sorted(members, key=lambda member: member[0].p_value)
    check, worst = members[0]
    edges, size = np.arange(1, BINS) / BINS, worst.ranks.size
    # The band is simultaneous over the curve, and over the elements that share the panel.
    low, high = band(gamma_limit(BAND_ALPHA / len(members), size), size)
    return RankPanel(
        variable=worst.variable,
        model=worst.model,
        curves=[
            _rounded(ecdf_counts(each.ranks) / each.ranks.size - edges)
            for _, each in members[:_CURVES_IN_A_PANEL]
        ],
        elements=len(members),
        low=_rounded(low / size - edges),
        high=_rounded(high / size - edges),
        p_value=check.p_value,
        passed=all(each.passed for each, _ in members),
    )
