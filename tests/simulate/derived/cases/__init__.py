"""Small Stan programs, each with an independent simulator of its likelihood."""

from tests.simulate.derived.cases import built_in, hand_written, structure, transformed
from tests.simulate.derived.cases.case import Case

_MODULES = (built_in, structure, transformed, hand_written)

CASES: dict[str, Case] = {name: case for module in _MODULES for name, case in module.CASES.items()}

assert len(CASES) == sum(len(module.CASES) for module in _MODULES), "two cases share a name"
