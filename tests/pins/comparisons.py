"""The correct, faulty and brms programs of the other tests, each in a comparison to lint."""

import json
from pathlib import Path

from bfcheck.stan.engines.json_data import dump_data
from tests.linting.correct import AMBIGUOUS, MEASURED, partner_of
from tests.linting.faulty import UNNORMALISED
from tests.linting.hand_written import HAND_WRITTEN
from tests.linting.programs import DATA, normal
from tests.simulate.derived.cases import CASES
from tests.simulate.derived.field import PROGRAMS

_BRMS = Path(__file__).parents[1] / "linting" / "brms"


def _comparisons():
    for name, program in (MEASURED | AMBIGUOUS).items():
        yield f"correct/{name}", (partner_of(name, program) or normal(), program, DATA)
    for name, (declaration, prior, _) in UNNORMALISED.items():
        yield f"faulty/{name}", (normal(), normal(declaration, prior), DATA)
    for name, each in HAND_WRITTEN.items():
        yield f"faulty/{name}", (each.partner, each.program(is_right=False), DATA)
    for kind, programs in {"case": CASES, "field": PROGRAMS}.items():
        for name, each in programs.items():
            yield f"{kind}/{name}", (each.stan, each.stan, json.loads(dump_data(each.data)))
    for path in sorted(_BRMS.glob("*.stan")):
        data = json.loads(path.with_suffix(".json").read_text())
        yield f"brms/{path.stem}", (path.read_text(), path.read_text(), data)


COMPARISONS = dict(_comparisons())
"""The reference's program, the other model's, and the data."""
del COMPARISONS["case/missing_placeholders"]  # Reading its data asks about the -999.
