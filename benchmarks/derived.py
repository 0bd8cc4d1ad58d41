"""What the derived simulator costs: its share of an audit's CPU, and its growth with the data."""

import json
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.measuring import BFCHECK, ROOT, measure, print_table
from bfcheck.inputs.loading import load_audit
from bfcheck.inputs.programs import options_for
from bfcheck.parallel.pool import Pool
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers
from bfcheck.workflows.deriving.setup import with_derived_simulator
from tests.linting.programs import BOTH, MU, SIGMA, stan
from tests.workflows.test_derived_audits import NORMALISERS

SIZES = (100, 1_000, 10_000)
SERIES = stan(BOTH, f"{MU} {SIGMA} y[2:N] ~ normal(tanh(mu) * y[1:(N - 1)], sigma);")
NORMAL = stan(BOTH, f"{MU} {SIGMA} y ~ normal(mu, sigma);")


def made_up(size):
    rng = np.random.default_rng(1)
    y, k = rng.exponential(size=size), rng.poisson(1.5, size)
    return {"N": size, "J": 1, "M": 1, "y": y.tolist(), "k": k.tolist()}


def written(folder, programs, data):
    paths = [folder / f"h{at}.stan" for at in range(len(programs))]
    for path, program in zip(paths, programs, strict=True):
        path.write_text(program)
    (folder / "data.json").write_text(json.dumps(data))
    return paths, folder / "data.json"


def seconds_to_simulate(pool, programs, data, count):
    """As in an audit, each data set starts afresh. The first of each model is not timed."""
    audit = load_audit(programs[0], options=options_for(programs, data))
    with Session.open(with_derived_simulator(Workers(pool, audit))[0].plan) as session:
        times = []
        for index in range(count + 2):
            started = time.process_time()
            next(session.simulator.stream(index % 2, np.random.default_rng(index)))
            times.append(time.process_time() - started)
    return np.mean(times[2:])


def examples(folder):
    def shipped(*names):
        return [ROOT / "stan" / f"{name}.stan" for name in names]

    yield "turtles", shipped("turtles_h0", "turtles_h1"), ROOT / "audits/data/turtles.json", 200
    correct = np.random.default_rng(1).binomial(36, 0.7, (42, 4)).tolist()
    _, data = written(folder, [], {"participants": 42, "trials": 36, "correct": correct})
    yield "weapons", shipped("weapons_dissociation", "weapons_stroop"), data, 40
    yield "sleep", shipped("sleep_h0", "sleep_h1"), ROOT / "audits/data/sleep.json", 200
    for name, (right, _) in NORMALISERS.items():
        yield name, *written(folder, right, made_up(30)), 200


def main():
    with tempfile.TemporaryDirectory() as name, Pool(1) as pool:
        folder, shares, growth = Path(name), [], []
        for example, programs, data, count in examples(folder):
            command = [*BFCHECK, "run", *programs, "--data", data, "--simulations", count]
            cost = measure(command, folder, {"BFCHECK_CACHE_DIR": str(folder / "cache")})
            each = seconds_to_simulate(pool, programs, data, 40)
            share = f"{each * count / cost.cpu:.1%}"
            shares.append([example, count, f"{cost.cpu:.0f} s", f"{1e3 * each:.1f} ms", share])
        print_table(["Audit", "Simulations", "CPU", "One data set", "Share"], shares)
        programs = {name: right[1] for name, (right, _) in NORMALISERS.items()}
        for example, program in ({"normal": NORMAL, "series": SERIES} | programs).items():
            files = (written(folder, [program] * 2, made_up(size)) for size in SIZES)
            times = [seconds_to_simulate(pool, *each, 4) for each in files]
            growth.append([example, *(f"{1e3 * each:,.0f} ms" for each in times)])
        print_table(["Likelihood", *(f"{size:,} values" for size in SIZES)], growth)


if __name__ == "__main__":
    main()
