"""Evidence that the user's own code computes: a Python function, or any program."""

import json
import math
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bfcheck.arrays import Data
from bfcheck.errors import FitError
from bfcheck.records.evidence import Evidence
from bfcheck.stan_json import dump_data

_PLACEHOLDER = "{data}"
_KEPT_OUTPUT = 1000


def read_log_evidences(given: Any, models: Sequence[str]) -> list[Evidence]:
    """From a mapping of each model's name to its log marginal likelihood."""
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


def run_command(command: Sequence[str], data: Data) -> Any:
    """What the command prints as JSON. The data is its standard input, and also a file.

    The file's path replaces `{data}`, or else is the last argument. The caller limits the time.
    """
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.json")
        path.write_text(dump_data(data))
        words = [word.replace(_PLACEHOLDER, str(path)) for word in command]
        if words == list(command):
            words.append(str(path))
        if Path(words[0]).is_file():
            words[0] = str(Path(words[0]).absolute())
        try:
            with path.open("rb") as given:
                done = subprocess.run(
                    words, stdin=given, capture_output=True, errors="replace", check=False
                )
        except OSError as error:
            raise FitError(f"could not be started: {error}") from None
        stderr = done.stderr.replace(str(path), _PLACEHOLDER).strip()[-_KEPT_OUTPUT:]
    if done.returncode:
        raise FitError(f"exited with code {done.returncode}: {stderr}")
    try:
        # Packages print banners, so take the last object.
        return json.JSONDecoder().raw_decode(done.stdout, done.stdout.rindex("{"))[0]
    except ValueError:
        printed = done.stdout.strip()[-_KEPT_OUTPUT:]
        raise FitError(f"printed no JSON object of log evidences: {printed!r} {stderr}") from None
