"""Runs stanli's NUTS through its C interface.

`Model.sample` makes the same call, but discards the unconstrained draws. Recovering them costs a
third of a fit and is inexact near bounds and for unit vectors.
"""

import ctypes
from typing import Any

import numpy as np
import stanli

from bfcheck.base.arrays import Floats
from bfcheck.parallel.heartbeat import reached
from bfcheck.stan.engines.messages import sampling_failed
from bfcheck.stan.engines.sampling import SamplerSettings, Tuning

_REPORTED_EVERY = 250


def run_nuts(
    model: Any, settings: SamplerSettings, seed: int, starts: Floats | None
) -> tuple[Floats, dict[str, Floats], list[Tuning]]:
    """Returns unconstrained draws as [chain, draw, coordinate], sampler columns and tunings."""
    library, pointer = stanli._lib, stanli._dptr
    options, metric = stanli._SampleOpts(), stanli._MetricOpts()
    library.stanli_sample_opts_init(ctypes.byref(options))
    library.stanli_metric_opts_init(ctypes.byref(metric))
    options.seed, options.num_threads = seed, 1
    options.chains, options.warmup = settings.chains, settings.warmup
    options.samples, options.chain_id = settings.draws, settings.first_chain
    options.delta, options.max_depth = settings.adapt_delta, settings.max_treedepth
    metric.metric = stanli._METRICS.index(settings.metric)
    metric.adapt_engaged = settings.warmup > 0
    if settings.inverse_metric is not None:
        given = np.tile(settings.inverse_metric.ravel(), settings.chains)
        metric.inv_metric = pointer(given)
    if settings.step_size:
        metric.step_size = settings.step_size
    step_sizes = np.ones(settings.chains)
    metrics = np.ones((settings.chains, *[model.n_unconstrained] * metric.metric))
    metric.adapted_step_size = pointer(step_sizes)
    if metric.metric:
        metric.adapted_inv_metric = pointer(metrics)
    if starts is None:
        # A model without parameters may be given the starting values of another.
        options.init_radius = settings.init if isinstance(settings.init, float) else 0
    else:
        options.inits = pointer(starts)
    options.save_warmup = settings.keeps_warmup
    kept = settings.draws + settings.warmup if settings.keeps_warmup else settings.draws
    points = np.empty((settings.chains, kept, model.n_unconstrained))
    columns = np.empty((settings.chains, kept, len(stanli.SAMPLER_COLUMNS)))
    message = ctypes.create_string_buffer(4096)
    progress, refresh = stanli._SampleProgressCallback(), 0
    no_polling = stanli._SamplePollCallback()
    if settings.verbose:
        progress = stanli._SampleProgressCallback(
            lambda *at: stanli._print_sample_progress(*at[:4])
        )
        refresh = max(1, (settings.warmup + settings.draws) // 2)
    elif settings.reports:
        progress = stanli._SampleProgressCallback(
            lambda chain, done, total, *_: reached(
                (chain - settings.first_chain + done / total) / settings.chains
            )
        )
        refresh = _REPORTED_EVERY
    if library.stanli_sample_multi_metric(
        model._m, ctypes.byref(options), ctypes.byref(metric), refresh, pointer(points),
        pointer(columns), None, progress, None, no_polling, None, None, None,
        message, len(message),
    ):  # fmt: skip
        raise sampling_failed(message.value.decode(errors="replace"))
    by_name: dict[str, Floats] = dict(
        zip(stanli.SAMPLER_COLUMNS, np.moveaxis(columns, 2, 0), strict=True)
    )
    tunings = [
        Tuning(step, each if metric.metric else None)
        for step, each in zip(step_sizes.tolist(), metrics, strict=True)
    ]
    return points, by_name, tunings
