"""What every command prints and writes, pinned on the small project in tests/data/released.

After a change that users are meant to see, write the snapshots again with UPDATE_SNAPSHOTS=1.
"""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from tests.helpers import DATA, strict_json

SNAPSHOTS = Path(__file__).with_name("snapshots")
COMMANDS = {
    "run-fail": "run half_normal.yaml --simulations 30 -o out.json",
    "run-several": "run exact.yaml absent.yaml -o out.json -o out.md -o out.xml",
    "report": "report runs/half_normal -o out.json -o out.md -o out.xml -o out.html -o out.csv",
    "report-several": "report runs --no-plots",
    # The audit's own 400 draws would get a warning on some processors.
    "bf-bridge": "bf half_normal.yaml --data observed.json --mcse 0.01 -o out.json",
    "bf-function": "bf exact.yaml --data observed.json -o out.json",
    "bf-abc": "bf abc.yaml --data observed.json --goodness-of-fit -o out.json",
    "sensitivity": "sensitivity exact.yaml --data observed.json --vary N=4,8 -o out.json -o out.md",
    "design": "design exact.yaml --vary N=4,16 --simulations 40 -o out.json -o out.md",
    "lint": "lint half_normal.yaml exact.yaml -o out.json",
    "check": "check biased.csv -o out.json",
    "simulate": "simulate half_normal.yaml --simulations 3 --out . -o out.json",
    "replay": "replay runs/half_normal 3 -o out.json",
    "init": "init new h0.stan h1.stan",
    "init-data": "init new h0.stan h1.stan --data observed.json --observe",
    "doctor": "doctor -o out.json",
    "cache": "cache -o out.json",
    "help": "--help",
}
BEFOREHAND = {"bf-bridge": "run half_normal.yaml", "bf-function": "run exact.yaml"}
WRITTEN = ["out.*", "simulations.csv", "new/*"]
# What differs between installations: versions, paths, a drawing's bytes, and a note on the draws.
VARYING = [
    (r"\b\d+\.\d+\.\d+\w*", "X.Y.Z"),
    (r"[A-Z]:\\+(?=absent)", "/"),
    (r"base64,[^\"]+", "base64,"),
    (r"(?<=version\n)─+", "─"),
    (r"A Pareto k above[^:]+?says so.\n", ""),
]
SAMPLED = {
    "run-fail": r"priors|alpha|tolerance|simulations|lint|provenance|fits\.H0",
    "bf-bridge": r"log_evidence\.H0|log_evidence\.H1\.estimate|log_bf|probability|modes|audit",
    "lint": "",
    "replay": r"number|simulation\.(index|true_model|data_checksum|evidence\.0)",
    "doctor": "",
}
"""NUTS turns a last digit into other draws, so these have other numbers on other processors.

Each has the paths in its JSON whose numbers are pinned all the same. "" stands for all.
"""
ROOM = {"run-fail": 0.011, "lint": 0.011, "doctor": 0.011, "bf-bridge": 0.04}
"""For the Monte Carlo error of a mass or an evidence among those numbers."""
NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?")
PRECISE_NUMBER = re.compile(r"-?\d+\.\d{7,}(?:e-?\d+)?")


def output_of(project, name):
    """The exit code, stdout and written files as one text."""
    shutil.copytree(DATA / "released", project.folder, dirs_exist_ok=True)
    shutil.copy(DATA / "checks" / "biased.csv", project.folder)
    if name in BEFOREHAND:
        project.command(*BEFOREHAND[name].split())
    if (command := COMMANDS[name]).startswith(("doctor", "cache", "replay", "--help")):
        environment = {"BFCHECK_CACHE_DIR": "cache", "CMDSTAN": "/absent", "BRIDGESTAN": ""}
        done = project.cli(*command.split(), env=environment)
    else:
        done = project.command(*command.split())
    parts = [f"$ bfcheck {command}\nexit {done.returncode}\n{done.stdout}"]
    for path in (path for pattern in WRITTEN for path in sorted(project.folder.glob(pattern))):
        text = path.read_text(encoding="utf-8")
        if path.suffix == ".json":
            text = one_key_a_line(strict_json(text))
        parts.append(f"==> {path.relative_to(project.folder).as_posix()}\n{text}")
    text = re.sub(r"(?m)^((?:/|[A-Z]:).*\n)(\S+\n)*(?=content)", "CACHE\n", "\n".join(parts))
    text = text.replace(json.dumps(str(project.folder))[1:-1], ".")
    text = text.replace(str(project.folder), ".")
    for pattern, replacement in VARYING:
        text = re.sub(pattern, replacement, text)
    return text


def words_of(text):
    """The text without its plots, and with no number but the exit code."""
    lines = (line for line in text.splitlines() if not re.search("[│─]", line))
    command, code, *rest = lines
    return "\n".join([command, code, *re.sub(r"-?\d[\d.,e+-]*", "#", " ".join(rest)).split()])


def one_key_a_line(content):
    return "".join(f"{key}: {json.dumps(value)}\n" for key, value in content.items())


def numbers_in(value, path=""):
    """Yields each number with its path, also those within a text."""
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from numbers_in(each, f"{path}{key}.")
    else:
        yield from ((f"{path}{at}", float(x)) for at, x in enumerate(NUMBER.findall(str(value))))


def steady_numbers(text, paths):
    lines = (line.partition(": ") for line in text.partition("==> out.json\n")[2].splitlines())
    content = {key: json.loads(value) for key, _, value in lines}
    return {path: number for path, number in numbers_in(content) if re.match(paths, path)}


@pytest.mark.parametrize("name", COMMANDS)
def test_output_is_as_pinned(project, name):
    found, snapshot = output_of(project, name), SNAPSHOTS / f"{name}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        snapshot.write_text(found, encoding="utf-8")
    pinned = snapshot.read_text(encoding="utf-8")
    if name in SAMPLED:
        ours, theirs = (steady_numbers(each, SAMPLED[name]) for each in (found, pinned))
        assert theirs and ours == pytest.approx(theirs, abs=ROOM.get(name, 1e-6))
        found, pinned = map(words_of, (found, pinned))
    if os.name == "nt":
        found, pinned = (re.sub(r"\\+", "/", each) for each in (found, pinned))
    # The last digits of a float depend on the processor.
    assert PRECISE_NUMBER.sub("#", found) == PRECISE_NUMBER.sub("#", pinned)
    assert [float(each) for each in PRECISE_NUMBER.findall(found)] == pytest.approx(
        [float(each) for each in PRECISE_NUMBER.findall(pinned)], rel=1e-4, abs=1e-9
    )
