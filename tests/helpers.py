import json
import os
import subprocess
import sys
import textwrap
from contextlib import nullcontext
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from bfcheck.cli.app import app
from bfcheck.inputs.files import as_data
from bfcheck.inputs.loading import load_audit
from bfcheck.parallel import pool
from bfcheck.stan.rewrites.loading import load_program
from bfcheck.workflows.bf.bayes_factors import bayes_factors
from bfcheck.workflows.lint import lint_audit
from bfcheck.workflows.run import resuming

ROOT = Path(__file__).parents[1]
AUDITS = ROOT / "audits"
DATA = ROOT / "tests" / "data"
BFCHECK = [sys.executable, "-m", "bfcheck"]
TURTLES_BIAS = {"turtles": 0.08, "turtles_bad": -0.74}
"""What calibration estimates in these audits. Linux and Windows are both tested against it."""


def strict_json(text):
    def refuse(constant):
        raise AssertionError(f"bare {constant} in JSON")

    return json.loads(text, parse_constant=refuse)


def failed_checks(result):
    return {(check.name, check.subject) for check in result.checks if not check.passed}


class Project:
    """A user's folder. Everything runs on the given pool, except `cli`."""

    def __init__(self, folder, pool):
        self.folder = folder
        self.pool = pool

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    def edit(self, name, old, new):
        path = self.folder / name
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new), encoding="utf-8")

    def spec(self, file="audit.yaml", **keys):
        return self.write(file, yaml.safe_dump(keys, sort_keys=False))

    def program(self, text):
        return load_program(self.write("model.stan", text))

    def load(self, audit="audit.yaml", **overrides):
        return load_audit(self.folder / audit, **overrides)

    def run(self, audit="audit.yaml", *, out="run", fail_fast=False, **overrides):
        loaded = self.load(audit, **overrides)
        return resuming.run_audit(loaded, self.folder / out, self.pool, fail_fast=fail_fast)

    def lint(self, audit="audit.yaml", **overrides):
        return lint_audit(self.load(audit, **overrides), self.pool)

    def bf(self, audit="audit.yaml", data=None, overrides=None, **options):
        loaded = self.load(audit, **(overrides or {}))
        return bayes_factors(loaded, as_data(data or {}), self.pool, **options)

    def command(self, *arguments):
        """Runs a command in this process, on the project's pool."""
        with pytest.MonkeyPatch.context() as patch:

            def shared_pool(workers=None, scheduler=None, patience=None, progress=None):
                patch.setattr(self.pool, "progress", progress)
                return nullcontext(self.pool)

            patch.setattr(pool, "Pool", shared_pool)
            patch.chdir(self.folder)
            done = CliRunner().invoke(app, list(map(str, arguments)), prog_name="bfcheck")
        assert "Traceback" not in done.stderr, done.stderr
        return subprocess.CompletedProcess(arguments, done.exit_code, done.stdout, done.stderr)

    def result(self, *arguments, code=0):
        """Returns the JSON of a command that ends with this exit code."""
        done = self.command(*arguments, "-f", "json")
        assert done.returncode == code, done.stdout[-3000:] + done.stderr
        return strict_json(done.stdout)

    def refusal(self, *arguments):
        """Returns the message of a command that refuses its input."""
        done = self.command(*arguments)
        assert done.returncode == 2, done.stdout + done.stderr
        return done.stderr

    def cli(self, *arguments, env=None, prefix=(), **options):
        """Runs a command as a process of its own, with its own workers and environment."""
        done = subprocess.run(
            [*prefix, *BFCHECK, *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | (env or {}),
            capture_output=True,
            encoding="utf-8",
            timeout=600,
            **options,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done
