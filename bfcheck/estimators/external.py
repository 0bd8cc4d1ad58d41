"""The estimators `function` and `command`: evidence that the user's own code computes."""

import json
import math
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.disk import temporary_folder
from bfcheck.base.errors import FitError, InputError
from bfcheck.estimators.base import Estimate, Estimator, Request
from bfcheck.inputs.commands import find_program
from bfcheck.inputs.files import as_data
from bfcheck.parallel.heartbeat import announce
from bfcheck.records.evidence import Evidence
from bfcheck.simulate.seeds import hook_stream
from bfcheck.simulate.session import Session
from bfcheck.stan.engines.json_data import dump_data

_PLACEHOLDER = "{data}"
_KEPT_OUTPUT = 1000


class OwnFunction(Estimator):
    def estimate(self, session: Session, request: Request) -> Estimate:
        plan, purpose = session.plan, request.purpose
        stream = ("evidence", purpose) if isinstance(purpose, int) else (purpose,)
        rng = hook_stream(plan.seed, *stream)
        hook = session.hook(str(self.options.function))
        announce(f"`{hook.name}`", plan.timeout)
        given = hook(as_data(plan.shared_data | request.data), rng)
        try:
            return Estimate(self.method, _read_log_evidences(given, plan.names))
        except FitError as error:
            fix = "Return a dict of each model's log marginal likelihood."
            raise hook.error(str(error), fix) from None


class OwnCommand(Estimator):
    def estimate(self, session: Session, request: Request) -> Estimate:
        plan, options = session.plan, self.options
        announce("the estimator's command", options.timeout or plan.timeout)
        try:
            given = _run_command(options.command or (), plan.shared_data | request.data)
            return Estimate(self.method, _read_log_evidences(given, plan.names))
        except FitError as error:
            fix = (
                "It gets the path of a Stan JSON file, and should print an object of log "
                "evidences by model."
            )
            raise InputError(f"the estimator's command {error}", plan.audit.file, fix=fix) from None


def _read_log_evidences(given: Any, models: Sequence[str]) -> list[Evidence]:
    """Checks a mapping from each model's name to its log marginal likelihood."""
    if not isinstance(given, Mapping) or set(map(str, given)) != set(models):
        shown = list(given) if isinstance(given, Mapping) else f"a {type(given).__name__}"
        raise FitError(f"gave {shown}, not one log evidence for each of {', '.join(models)}")
    by_name = {str(name): value for name, value in given.items()}
    try:
        values = [float(np.asarray(by_name[name]).item()) for name in models]
    except (TypeError, ValueError):
        raise FitError("gave a log evidence that is not one number") from None
    if any(math.isnan(value) or value == math.inf for value in values) or max(values) == -math.inf:
        raise FitError("gave NaN or +∞ as a log evidence, or −∞ for every model")
    return [Evidence(estimate=value) for value in values]


def _run_command(command: Sequence[str], data: Data) -> Any:
    """Returns the JSON that the command prints. It gets the data as a file and on standard input.

    The file's path replaces `{data}`, or else is the last argument. The caller limits the time.
    """
    with temporary_folder() as folder:
        path = folder / "data.json"
        name = path.as_posix()  # Within R or Python code, a backslash would be an escape.
        path.write_text(dump_data(data))
        words = [word.replace(_PLACEHOLDER, name) for word in command]
        if words == list(command):
            words.append(name)
        words[0] = find_program(words[0], Path()) or words[0]
        try:
            with path.open("rb") as given:
                done = subprocess.run(
                    words,
                    stdin=given,
                    capture_output=True,
                    encoding="utf-8",
                    errors="replace",
                    check=False,
                )
        except OSError as error:
            raise FitError(f"could not be started: {error}") from None
        stderr = done.stderr.replace(name, _PLACEHOLDER).strip()[-_KEPT_OUTPUT:]
    if done.returncode:
        raise FitError(f"exited with code {done.returncode}: {stderr}")
    try:
        # Packages print banners, so take the last object.
        return json.JSONDecoder().raw_decode(done.stdout, done.stdout.rindex("{"))[0]
    except ValueError:
        printed = done.stdout.strip()[-_KEPT_OUTPUT:]
        raise FitError(f"printed no JSON object of log evidences: {printed!r} {stderr}") from None
