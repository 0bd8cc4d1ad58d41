"""The file of a sensitivity or design analysis. Reading one needs no audit."""

import re
from pathlib import Path

from bfcheck.records.base import Record
from bfcheck.records.design import DesignResult
from bfcheck.records.sensitivity import SensitivityResult
from bfcheck.store.sealed import read_record, stored_fields

_NAME = re.compile(r"(sensitivity|design)-[0-9a-f]+-[0-9a-f]+\.json")


class Analysis(Record):
    data: dict[str, str]
    """A hash of each variable that the result depends on, over all models."""
    simulator: str = ""
    """The key of how its data sets were simulated, if it needed any."""
    sensitivity: SensitivityResult | None = None
    design: DesignResult | None = None

    @property
    def result(self) -> SensitivityResult | DesignResult:
        result = self.sensitivity or self.design
        assert result
        return result

    @property
    def subject(self) -> object:
        """What it varied and held, which tells whether another analysis takes its place."""
        if isinstance(result := self.result, SensitivityResult):
            return [(each.models, each.name) for each in result.curves]
        return list(result.designs[0].values), result.fixed, result.threshold


def analyses_in(folder: Path, prefix: str = "", key: str = "") -> list[Path]:
    """Returns those whose key starts so. The prefix `*/` looks one level down."""
    patterns = (f"{prefix}{kind}-{key}*.json" for kind in ("sensitivity", "design"))
    return [path for pattern in patterns for path in sorted(folder.glob(pattern))]


def is_analysis(path: Path) -> bool:
    """A damaged one is known by its name, and a renamed one by a field that both kinds have."""
    if _NAME.fullmatch(path.name):
        return True
    return path.suffix == ".json" and "sensitivity" in stored_fields(path)


def read_analysis(path: Path) -> Analysis | None:
    return read_record(path, Analysis, "analysis", "Run that analysis again.")
