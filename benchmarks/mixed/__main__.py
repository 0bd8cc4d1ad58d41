"""The estimator `collapsed` on mixed models: its accuracy, and its cost beside its rivals'.

Usage: python -m benchmarks.mixed R_PREFIX [--earlier FOLDER] [PART...], with parts from `PARTS`.
`R_PREFIX` holds R with brms and lme4, and `FOLDER` another checkout of bfcheck to compare with.
"""

import argparse
import json
import os
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measuring import BFCHECK, cold, measure, print_table, rscript
from benchmarks.mixed.references import REFERENCES
from benchmarks.mixed.written import WRITTEN
from bfcheck.estimators.base import Request
from bfcheck.estimators.density import DensityEstimator
from bfcheck.estimators.register import get_estimator
from bfcheck.inputs.audit import Audit
from bfcheck.inputs.loading import load_with_observed
from bfcheck.stan.engines.json_data import dump_data

SEEDS = range(1, 21)
LARGE = ("rt", "acc")


class Setting(NamedTuple):
    prefix: Path
    folder: Path
    earlier: Path | None
    names: list[str]

    def models(self, name: str) -> list[Path]:
        return sorted((self.folder / name).glob("h?.*"))

    def arguments(self, name: str) -> list[Any]:
        data = ["--data", self.folder / name / "data.json"] if name in WRITTEN else []
        return [*self.models(name), *data]


def write_pairs(prefix: Path, folder: Path) -> dict[str, float]:
    """Returns the right log Bayes factor of each."""
    rscript(prefix, folder, "mixed/fits.R", folder)
    right = {name: each.log_bf for name, each in REFERENCES.items()}
    for name, make in WRITTEN.items():
        programs, data, log_evidences, _ = make()
        (folder / name).mkdir()
        for at, text in enumerate(programs):
            (folder / name / f"h{at}.stan").write_text(text)
        (folder / name / "data.json").write_text(dump_data(data))
        right[name] = log_evidences[1] - log_evidences[0]
    return right


@cache
def _loaded(first: Path, second: Path) -> Audit:
    data = first.with_name("data.json")
    return load_with_observed([first, second], data if data.exists() else None)


def _fit(models: list[Path], seed: int) -> tuple[float, float, bool, float]:
    """Fits as `bf` does, without its workers, its cache and the other premises."""
    audit = _loaded(*models)
    estimator, started = get_estimator(audit.spec.estimator), time.process_time()
    assert isinstance(estimator, DensityEstimator)
    request = Request({}, "observed", is_cached=False)
    fits = estimator.fit_here(audit.models, request, seed)
    found = estimator.concluded(audit.models, request, fits)
    null, effect = found.evidence
    is_collapsed = bool(effect.weights) and not (null.warnings or effect.warnings)
    seconds = time.process_time() - started
    return effect.estimate - null.estimate, found.errors[1], is_collapsed, seconds


def seeds(setting: Setting, right: dict[str, float]) -> None:
    def rows() -> Iterator[list[Any]]:
        with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
            running = {x: pool.map(partial(_fit, setting.models(x)), SEEDS) for x in setting.names}
            for name, outcomes in running.items():
                log_bfs, errors, are_collapsed, seconds = np.transpose(list(outcomes))
                reported, spread = np.sqrt(np.mean(errors**2)), log_bfs.std(ddof=1)
                worst = np.abs(log_bfs - right[name]).max()
                figures = (f"{x:.3f}" for x in (right[name], log_bfs.mean(), worst, reported))
                ratio, cpu = f"{spread / reported:.2f}", f"{np.median(seconds):.1f}"
                yield [name, *figures, ratio, int(are_collapsed.sum()), cpu]

    columns = ["right", "mean", "worst error", "reported", "SD ÷ reported", "collapsed", "CPU-s"]
    print_table([f"{len(SEEDS)} seeds", *columns], rows())


def _bf(arguments: list[Any], root: Path | None = None) -> list[Any]:
    cost = cold("bf", *arguments, "--format", "json", root=root)
    result = json.loads(cost.output)
    found = "{estimate:.3f} ± {mcse:.3f}".format(**result["log_bf"]["h1"])
    return [found + (", exit 3" if result["warnings"] else ""), cost.cpu]


def commands(setting: Setting, right: dict[str, float]) -> None:
    def row(name: str) -> list[Any]:
        found, cpu = _bf(setting.arguments(name))
        cells = [name, f"{right[name]:.3f}", found, f"{cpu:.1f}"]
        if not setting.earlier:
            return cells
        before, cpu_before = _bf(setting.arguments(name), setting.earlier)
        return [*cells, before, f"{cpu_before:.1f}", f"{cpu / cpu_before:.3f}"]

    earlier = ["earlier", "CPU-s", "ratio"] if setting.earlier else []
    print_table(["whole `bf`", "right", "found", "CPU-s", *earlier], map(row, setting.names))


def in_r(setting: Setting, right: dict[str, float]) -> None:
    def row(name: str) -> list[Any]:
        cost = rscript(setting.prefix, setting.folder, "mixed/bridge.R", *setting.models(name))
        null, effect = map(float, cost.output.split()[-2:])
        return [name, f"{right[name]:.3f}", f"{effect - null:.3f}", f"{cost.cpu:.0f}"]

    names = [name for name in LARGE if name in setting.names]
    print_table(["brms and bridgesampling", "right", "found", "CPU-s"], map(row, names))


def supplement(setting: Setting, _: dict[str, float]) -> None:
    def row(command: str) -> list[Any]:
        arguments = [*BFCHECK, command, *setting.models("rt"), "--format", "json"]
        cost = measure(arguments, setting.folder, {"BFCHECK_CACHE_DIR": f"{setting.folder}/cache"})
        result = json.loads(cost.output)
        outcome = result.get("verdict") or f"{len(result['warnings'])} warnings"
        return [command, outcome, f"{cost.wall:.0f}", f"{cost.cpu:.0f}"]

    rows = map(row, ("run", "sensitivity", "design", "bf"))
    print_table(["the supplement of rt", "outcome", "wall s", "CPU-s"], rows)


def subjects(setting: Setting, _: dict[str, float]) -> None:
    more = setting._replace(folder=setting.folder / "more")
    rscript(setting.prefix, setting.folder, "mixed/fits.R", more.folder, 480)

    def row(name: str) -> list[Any]:
        (_, cpu), (found, more_cpu) = _bf(setting.arguments(name)), _bf(more.arguments(name))
        return [name, f"{cpu:.1f}", f"{more_cpu:.1f}", f"{more_cpu / cpu:.1f}", found]

    columns = ["whole `bf`", "CPU-s, 48 subjects", "480 subjects", "ratio", "log BF"]
    print_table(columns, map(row, LARGE))


PARTS = {part.__name__: part for part in (commands, in_r, supplement, subjects, seeds)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--earlier", type=Path)
    parser.add_argument("--pairs", nargs="+", default=[*WRITTEN, *REFERENCES])
    given = parser.parse_args()
    os.environ["PATH"] += f"{os.pathsep}{given.prefix.resolve() / 'bin'}"
    with tempfile.TemporaryDirectory() as scratch:
        chosen = Setting(given.prefix.resolve(), Path(scratch), given.earlier, given.pairs)
        known = write_pairs(chosen.prefix, chosen.folder)
        for part in given.parts:
            PARTS[part](chosen, known)
