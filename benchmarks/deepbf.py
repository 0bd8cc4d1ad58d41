"""DeepBF against closed forms and bridge sampling, and the witness's level and power.

Usage: python -m benchmarks.deepbf [PART...], with parts from `PARTS`.
"""

import os
import runpy
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy import stats
from scipy.special import logsumexp
from sklearn.metrics import roc_auc_score

from benchmarks.measuring import ROOT, print_table
from bfcheck.base.arrays import Floats
from bfcheck.estimators.classifier import Classifier
from bfcheck.estimators.learned.features import compute_features
from bfcheck.inputs.loading import load_audit
from bfcheck.parallel.pool import Pool
from bfcheck.simulate.workers import Workers
from bfcheck.stats.witness import witness_test
from bfcheck.store.runs import open_run, stored_simulations
from bfcheck.workflows.audit.preparation import prepare
from bfcheck.workflows.audit.simulation import simulation_context
from bfcheck.workflows.run import resuming

AUDITS = ROOT / "audits"
TEST_SIZE = 4000
WEAPON_SIMULATIONS = 100
_COUNTS = runpy.run_path(str(AUDITS / "counts.py"))


def _counts_log_bf(y: Floats) -> float:
    evidence = _COUNTS["evidence"]({"y": y}, None)
    return evidence["poisson"] - evidence["geometric"]


def _mixture_log_bf(y: Floats) -> float:
    """By quadrature on a grid of means."""
    means, step = np.linspace(-9, 9, 91, retstep=True)
    normal = stats.norm.logpdf(y[:, None], means, 2.5).sum(axis=0) + stats.norm.logpdf(means)
    each, prior = stats.norm.pdf(y[:, None], means, 2), stats.norm.logpdf(means, 0, 1.5)
    mixture = np.log((each[:, :, None] + each[:, None]) / 2).sum(axis=0) + prior + prior[:, None]
    return float(logsumexp(mixture) - logsumexp(normal) + np.log(step))


def _test_data(name: str, size: int, count: int) -> tuple[np.ndarray, list[Floats]]:
    simulate, rng = (
        runpy.run_path(str(AUDITS / f"{name}.py"))["simulate"],
        np.random.default_rng(size),
    )
    models, truth = load_audit(AUDITS / f"{name}.yaml").names, rng.integers(2, size=count)
    return truth, [simulate(models[model], {"N": size}, rng)["data"]["y"] for model in truth]


def _learned_log_bf(classifier: Any, data_sets: list[Floats]) -> Floats:
    assert isinstance(classifier, Classifier) and classifier.inputs.layout
    return classifier.log_bayes_factors(
        compute_features(classifier.inputs.layout, [{"y": y} for y in data_sets])
    )[:, 1]


def accuracy(pool: Pool, _: Path) -> None:
    def rows() -> Iterator[list[str]]:
        for name, size, exact_of in [
            *(("counts", n, _counts_log_bf) for n in (2, 32, 128)),
            ("mixture", 32, _mixture_log_bf),
        ]:
            truth, data_sets = _test_data(name, size, TEST_SIZE)
            exact, errors, gaps, seconds = np.array(list(map(exact_of, data_sets))), [], [], []
            for seed in (1, 2, 3):
                started = time.perf_counter()
                audit = load_audit(AUDITS / f"{name}.yaml", seed=seed, data={"N": size})
                context = simulation_context(prepare(Workers(pool, audit)))
                found = _learned_log_bf(context.estimator, data_sets)
                seconds.append(time.perf_counter() - started)
                errors.append(f"{np.sqrt(np.mean((found - exact)[np.abs(exact) <= 5] ** 2)):.3f}")
                gaps.append(abs(roc_auc_score(truth, found) - roc_auc_score(truth, exact)))
            yield [
                f"{name}, n = {size}",
                ", ".join(errors),
                f"{max(gaps):.4f}",
                f"{max(seconds):.0f}",
            ]

    print_table(["pair", "RMSE on three seeds", "largest AUC gap", "longest training, s"], rows())


def witness(pool: Pool, _: Path) -> None:
    audits, size = 2000, 200
    estimator = {"method": "function", "function": "counts.py:evidence"}
    audit = load_audit(AUDITS / "counts.yaml", estimator=estimator, witness=True)
    truth, data_sets = _test_data("counts", 32, audits * size)
    network = _learned_log_bf(simulation_context(prepare(Workers(pool, audit))).witness, data_sets)

    def rejected(observations: int) -> str:
        audited = np.array([_counts_log_bf(y[:observations]) for y in data_sets])
        parts = (each.reshape(audits, size) for each in (audited, network, truth == 1))
        return (
            f"{np.mean([witness_test(*each)[1] <= 0.05 for each in zip(*parts, strict=True)]):.1%}"
        )

    print_table(
        ["Bayes factor", "rejected at 0.05"],
        [["exact", rejected(32)], ["from half the data", rejected(16)]],
    )


def weapons(pool: Pool, folder: Path) -> None:
    found = {}
    for name, file in (("bridge sampling", "weapons"), ("DeepBF", "weapons_deepbf")):
        result = resuming.run_audit(
            load_audit(AUDITS / f"{file}.yaml", simulations=WEAPON_SIMULATIONS), folder / file, pool
        )
        simulations = list(stored_simulations(folder / file, open_run(folder / file)))
        truth = np.array([each.true_model for each in simulations])
        log_bf = np.array(
            [each.evidence[1].estimate - each.evidence[0].estimate for each in simulations]
        )
        found[name] = (
            log_bf,
            f"{roc_auc_score(truth, log_bf):.3f}",
            result.verdict,
        )
    print_table(
        ["estimator", "AUC", "verdict"],
        [[name, *rest] for name, (_, *rest) in found.items()],
    )
    bridge, network = (each[0] for each in found.values())
    inside = np.abs(bridge) <= 5
    print(
        f"\nRMSE between them, for the {inside.sum()} within ±5: "
        f"{np.sqrt(np.mean((bridge - network)[inside] ** 2)):.2f}"
    )
    figure = Figure(figsize=(4.6, 4.2), layout="constrained")
    axes = figure.add_subplot(
        xlabel="log BF by bridge sampling",
        ylabel="log BF by DeepBF",
        title="Stroop over process dissociation",
    )
    axes.axline((0, 0), slope=1, color="grey", linewidth=1)
    for model, (name, marker) in enumerate((("dissociation", "o"), ("Stroop", "^"))):
        axes.scatter(
            bridge[truth == model],
            network[truth == model],
            16,
            marker=marker,
            label=f"{name} is true",
        )
    axes.legend(frameon=False)
    figure.savefig(ROOT / "docs" / "weapons.png", dpi=110)


PARTS: dict[str, Callable[[Pool, Path], None]] = {
    "accuracy": accuracy,
    "witness": witness,
    "weapons": weapons,
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["BFCHECK_CACHE_DIR"] = scratch
        with Pool() as shared:
            for part in sys.argv[1:] or PARTS:
                PARTS[part](shared, Path(scratch))
