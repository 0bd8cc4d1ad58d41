"""The file of a sensitivity or design analysis. Reading one needs no audit."""

from pathlib import Path

from bfcheck.records.base import Record
from bfcheck.records.design import DesignResult
from bfcheck.records.sensitivity import SensitivityResult
from bfcheck.store.sealed import read_record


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


def read_analysis(path: Path) -> Analysis | None:
    return read_record(path, Analysis, "Run that analysis again.")
