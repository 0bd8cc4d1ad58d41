"""stanli's NUTS through its C interface.

`Model.sample` makes the same call, but discards the unconstrained draws. Recovering them costs a
third of a fit and is inexact near bounds and for unit vectors.
"""

import ctypes
from typing import Any

import numpy as np
import stanli

from bfcheck.arrays import Floats
from bfcheck.engines.base import Settings
from bfcheck.errors import FitError


def run_nuts(
    model: Any, settings: Settings, seed: int, starts: Floats | None
) -> tuple[Floats, dict[str, Floats]]:
    """The unconstrained draws as [chain, draw, coordinate], and the sampler's columns by name."""
    library, pointer = stanli._lib, stanli._dptr
    options, metric = stanli._SampleOpts(), stanli._MetricOpts()
    library.stanli_sample_opts_init(ctypes.byref(options))
    library.stanli_metric_opts_init(ctypes.byref(metric))
    options.seed, options.num_threads = seed, 1
    options.chains, options.warmup, options.samples = (
        settings.chains,
        settings.warmup,
        settings.draws,
    )
    options.delta, options.max_depth = settings.adapt_delta, settings.max_treedepth
    metric.metric, metric.adapt_engaged = (
        stanli._METRICS.index(settings.metric),
        settings.warmup > 0,
    )
    if starts is None:
        options.init_radius = settings.init
    else:
        options.inits = pointer(starts)
    points = np.empty((settings.chains, settings.draws, model.n_unconstrained))
    columns = np.empty((settings.chains, settings.draws, len(stanli.SAMPLER_COLUMNS)))
    message = ctypes.create_string_buffer(4096)
    progress, refresh, no_polling = (
        stanli._SampleProgressCallback(),
        0,
        stanli._SamplePollCallback(),
    )
    if settings.verbose:
        progress = stanli._SampleProgressCallback(
            lambda *at: stanli._print_sample_progress(*at[:4])
        )
        refresh = max(1, (settings.warmup + settings.draws) // 2)
    if library.stanli_sample_multi_metric(
        model._m, ctypes.byref(options), ctypes.byref(metric), refresh, pointer(points),
        pointer(columns), None, progress, None, no_polling, None, None, None,
        message, len(message),
    ):  # fmt: skip
        raise FitError(f"sampling failed: {message.value.decode(errors='replace')}")
    return points, dict(zip(stanli.SAMPLER_COLUMNS, np.moveaxis(columns, 2, 0), strict=True))
