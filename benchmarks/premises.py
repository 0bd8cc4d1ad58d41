"""What the premises cost in `bf`, and whether a busy machine changes a result."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack

from benchmarks.measuring import ROOT, cold, print_table
from bfcheck.inputs.loading import load_with_observed
from bfcheck.simulate.workers import Workers
from bfcheck.workflows.bf.model_checks import lint_comparison
from tests.pools import InProcessPool

AUDITS = ROOT / "audits"
EXAMPLES = {
    "turtles_published": "turtles.json",
    "sleep": None,
    "radiata": None,
    "meta_analysis": None,
}
LOAD = 10


def paths_of(name):
    return AUDITS / f"{name}.yaml", EXAMPLES[name] and AUDITS / "data" / EXAMPLES[name]


def bf(name):
    audit, data = paths_of(name)
    return cold("bf", audit, *(["--data", data] if data else []), "-f", "json")


def seconds_of_premises(name):
    """In a process of its own, so that nothing is compiled or cached yet."""
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, "-m", "benchmarks.premises", name]
        return float(
            subprocess.check_output(command, env=os.environ | {"BFCHECK_CACHE_DIR": cache})
        )


def print_seconds(name):
    file, data = paths_of(name)
    audit = load_with_observed([file], data)
    with InProcessPool() as pool:
        workers = Workers(pool, audit)
        workers.check_models()
        started = time.process_time()
        lint_comparison(workers, audit.observed, is_observed=True)
        print(time.process_time() - started)


def under_load():
    with ExitStack() as stack:
        for _ in range(LOAD * os.cpu_count()):
            # Linux shares the cores among sessions, so each needs its own.
            command = [sys.executable, "-c", "while True: pass"]
            busy = stack.enter_context(subprocess.Popen(command, start_new_session=True))
            stack.callback(busy.kill)
        return {name: bf(name) for name in EXAMPLES}


def main():
    idle = {name: [bf(name) for _ in range(3)] for name in EXAMPLES}
    premises = {
        name: statistics.median(seconds_of_premises(name) for _ in range(3)) for name in idle
    }
    busy, rows = under_load(), []
    for name, runs in idle.items():
        whole = statistics.median(each.cpu for each in runs)
        added = premises[name] / (whole - premises[name])
        is_same = "yes" if busy[name].output == runs[0].output else "NO"
        slower = f"{busy[name].wall / runs[0].wall:.0f} times"
        rows.append(
            (name, f"{whole:.1f}", f"{premises[name]:.2f}", f"{added:.0%}", slower, is_same)
        )
    print_table(
        ["Example", "CPU-seconds", "Premises", "They add", "Load slows it", "Same result"], rows
    )


if __name__ == "__main__":
    print_seconds(sys.argv[1]) if sys.argv[1:] else main()
