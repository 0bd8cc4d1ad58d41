"""How `--reported` judges real runs of R's bridgesampling, as they are and off by a factor of 2.

Usage: python -m benchmarks.reported R_PREFIX [FILE]. FILE gets R's log Bayes factors, as JSON.
"""

import json
import math
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measuring import ROOT, print_table, rscript
from bfcheck.inputs.loading import load_with_observed
from bfcheck.inputs.reported import reported_values
from bfcheck.inputs.schema import Gate
from bfcheck.parallel.pool import Pool
from bfcheck.stan.engines.json_data import dump_data
from bfcheck.verdict.own_data.reported import judge_reported
from bfcheck.verdict.own_data.standard import Standard
from bfcheck.workflows.bf.standard import computed_standard

RUNS = 100
PAIRS = {
    "t-test": ("sleep_h0", "sleep_h1", "sleep.json"),
    "regressions": ("radiata_x", "radiata_z", "radiata.json"),
    "meta-analysis": ("meta_re0", "meta_re1", "expectancy.csv"),
    "turtles": ("turtles_h0", "turtles_h1_published", "turtles.json"),
}
FORMATS = ("{:.5f}", "{:.3g}", "{:.2g}")
"""As R prints it, and as papers round it."""


def files_of(pair: str) -> tuple[list[Path], Path]:
    *programs, data = PAIRS[pair]
    return [ROOT / "stan" / f"{each}.stan" for each in programs], ROOT / "audits" / "data" / data


def standard_for(pair: str, pool: Pool) -> Standard:
    return computed_standard(load_with_observed(*files_of(pair)), {}, pool)


def share_judged(status: str, log_bfs: list[float], factor: float, standard: Standard) -> float:
    texts = [form.format(factor * math.exp(each)) for each in log_bfs for form in FORMATS]
    typed = (x for text in texts for x in reported_values([text], standard.models).items())
    found = [judge_reported(value, name, standard, Gate().tolerance) for name, value in typed]
    return float(np.mean([each.status == status for each in found]))


def _by_r(prefix: Path, pair: str) -> list[float]:
    evidence = []
    for model in load_with_observed(*files_of(pair)).models:
        with tempfile.TemporaryDirectory() as name:
            folder, program = Path(name), model.program.with_all_constants()
            (folder / "model.stan").write_text(program.source.text)
            (folder / "data.json").write_text(dump_data(program.conform(model.data)))
            output = rscript(prefix, folder, "evidence.R", "model.stan", "data.json", RUNS).output
        lines = (each.split() for each in output.splitlines() if each.startswith("result"))
        evidence.append([float(each[1]) for each in lines])
    return np.subtract(evidence[1], evidence[0]).round(4).tolist()


def _row(pair: str, log_bfs: list[float], pool: Pool) -> list[str]:
    standard = standard_for(pair, pool)
    (right,) = standard.log_bf.values()
    shares = [
        share_judged(status, log_bfs, factor, standard)
        for status, factor in (("right", 1), ("wrong", 2), ("wrong", 0.5))
    ]
    errors = np.array(log_bfs) - right.estimate
    return [pair, f"{errors.std():.3f}", f"{abs(errors).max():.3f}", *(f"{x:.1%}" for x in shares)]


if __name__ == "__main__":
    by_r = {pair: _by_r(Path(sys.argv[1]).resolve(), pair) for pair in PAIRS}
    for path in sys.argv[2:]:
        Path(path).write_text(json.dumps(by_r) + "\n")
    with Pool() as workers:
        columns = ["pair", "SD of R", "worst", "accepted", "doubled: refused", "halved: refused"]
        print_table(columns, (_row(*each, workers) for each in by_r.items()))
