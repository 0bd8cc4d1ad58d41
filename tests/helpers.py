import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import yaml

from bfcheck.runner import audit as runner
from bfcheck.runner.linting import lint_audit
from bfcheck.runner.observed import bayes_factors
from bfcheck.source.loading import load_program
from bfcheck.spec.files import as_data
from bfcheck.spec.loading import load_audit

ROOT = Path(__file__).parents[1]
AUDITS = ROOT / "audits"
DATA = ROOT / "tests" / "data"
BFCHECK = [sys.executable, "-m", "bfcheck"]


def strict_json(text):
    def refuse(constant):
        raise AssertionError(f"bare {constant} in JSON")

    return json.loads(text, parse_constant=refuse)


def failed_checks(result):
    return {(check.name, check.subject) for check in result.checks if not check.passed}


class Project:
    """A user's folder. `run`, `lint` and `bf` use a shared pool; `cli` starts the real command."""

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
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def spec(self, file="audit.yaml", **keys):
        return self.write(file, yaml.safe_dump(keys, sort_keys=False))

    def program(self, text):
        return load_program(self.write("model.stan", text))

    def load(self, audit="audit.yaml", **overrides):
        return load_audit(self.folder / audit, **overrides)

    def run(self, audit="audit.yaml", *, out="run", fail_fast=False, **overrides):
        loaded = self.load(audit, **overrides)
        return runner.run(loaded, self.folder / out, self.pool, fail_fast=fail_fast)

    def lint(self, audit="audit.yaml", **overrides):
        return lint_audit(self.load(audit, **overrides), self.pool)

    def bf(self, audit="audit.yaml", data=None, overrides=None, **options):
        loaded = self.load(audit, **(overrides or {}))
        return bayes_factors(loaded, as_data(data or {}), self.pool, **options)

    def cli(self, *arguments, env=None, **options):
        done = subprocess.run(
            [*BFCHECK, *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            timeout=600,
            **options,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done
