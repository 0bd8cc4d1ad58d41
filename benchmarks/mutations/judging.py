"""Runs `bf` on a mutant in this process, and says whether what it did is right."""

import gc
import math
import tempfile
import time
import traceback
from functools import cache
from pathlib import Path
from unittest.mock import patch

from threadpoolctl import threadpool_limits

from benchmarks.mutations.mutants import KINDS
from bfcheck.base.errors import FitError, InputError
from bfcheck.inputs.data import questions
from bfcheck.workflows.bf import bayes_factors as workflow
from tests.helpers import Project
from tests.pools import InProcessPool, InProcessSandboxes

SILENT_FROM, RIGHT_WITHIN, ERRORS = 0.1, 0.05, 4


class _BeforeFits(Exception):
    """Ends `bf` once it has decided the premises."""


def saved(pair, folder, pool=None):
    """Writes the two programs, and an `audit.yaml` with their data."""
    project, models = Project(Path(folder), pool), {}
    for at, model in enumerate(pair):
        project.write(f"h{at}.stan", model["stan"])
        models[f"H{at}"] = {"stan": f"h{at}.stan", "data": model["data"]}
    project.spec(models=models, seed=1)
    return project


def bf_of(pair, pool):
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.object(questions, "Sandboxes", InProcessSandboxes),
    ):
        try:
            return saved(pair, folder, pool).bf()
        finally:
            pool.close_session()


def _outcome(pair, pool, fits):
    """What `bf` does. A premise that fails settles the exit code, so no fit follows it."""
    decide, failed = workflow.lint_comparison, []

    def deciding(*arguments, **options):
        lint = decide(*arguments, **options)
        failed.extend(each for each in lint.premises if not each.holds)
        if failed or not fits:
            raise _BeforeFits
        return lint

    try:
        with patch.object(workflow, "lint_comparison", deciding):
            result = bf_of(pair, pool)
    except _BeforeFits:
        why = [f"{each.name} {each.status}: {each.detail}" for each in failed]
        return {"end": "flagged" if failed else "passed", "why": list(dict.fromkeys(why))}
    except InputError as error:
        return {"end": "refused", "why": [str(error)]}
    except FitError as error:
        return {"end": "bad fit", "why": [str(error)]}
    log_bf = result.log_bf["H1"]
    end = "bad fit" if result.warnings else "passed"
    return {"end": end, "why": result.warnings, "log_bf": log_bf.estimate, "mcse": log_bf.mcse}


def is_wrong(error, mcse, *, is_breaking):
    allowed = SILENT_FROM if is_breaking else max(RIGHT_WITHIN, ERRORS * mcse)
    return not (math.isfinite(error) and abs(error) <= allowed)


def judged(mutant, pool, *, fits=True):
    """Returns the line of the results file. Its `end` is "passed" if `bf` exits 0."""
    started, is_breaking = time.process_time(), KINDS[mutant.kind].is_breaking
    line = {"id": mutant.id, "kind": mutant.kind, "original": mutant.original, "silent": False}
    try:
        line |= _outcome(mutant.pair, pool, fits)
        if fits and line["end"] == "passed":
            right = bf_of(mutant.unchanged, pool).log_bf["H1"].estimate if mutant.unchanged else 0
            silent = is_wrong(line["log_bf"] - right, line["mcse"], is_breaking=is_breaking)
            line |= {"right": right, "silent": silent}
    except Exception:  # One crash is a finding, and should not end the run.
        line |= {"end": "crashed", "why": [traceback.format_exc()]}
    seconds = round(time.process_time() - started, 2)
    return line | {"seconds": seconds, "pair": mutant.pair, "unchanged": mutant.unchanged}


@cache
def _own_pool():
    gc.set_threshold(20_000)  # As in bfcheck's workers.
    threadpool_limits(1)
    return InProcessPool()


def judged_on_worker(mutant, fits):
    return judged(mutant, _own_pool(), fits=fits)
