"""The data files of one comparison, each read by the declarations of its programs."""

import re
from collections.abc import Collection, Container, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from bfcheck.base.arrays import Data
from bfcheck.base.errors import InputError, suggest
from bfcheck.base.paths import is_fit
from bfcheck.base.text import listed, loose_name, quoted
from bfcheck.inputs.data.intake import Intake
from bfcheck.inputs.data.questions import Question, asking, still_open
from bfcheck.inputs.data.reading import read_data, read_variables
from bfcheck.inputs.data.table import missing_from_table
from bfcheck.inputs.files import as_data
from bfcheck.models.stan import StanModel
from bfcheck.records.options import Answers
from bfcheck.stan.factors.usage import Usages


class DataSources:
    def __init__(
        self,
        programs: Sequence[StanModel],
        answers: Answers,
        notes: list[str],
        own_code: str | None = None,
        resampled: Collection[str] = (),
    ) -> None:
        """What is worked out in reading a file is added to `notes`."""
        self._programs, self._answers, self._notes = programs, answers, notes
        self._own_code, self._resampled = own_code, resampled
        self.known: Data = {}
        """The data that earlier sources gave."""
        self.set_values = as_data(answers.set)
        self.unread_columns: Sequence[str] = ()
        """Those that nothing uses, if the last source was a table."""
        self._table: tuple[str, Sequence[str]] | None = None
        self._titles: set[str] = set()
        self._questions: list[Question] = []

    @cached_property
    def _usages(self) -> Usages:
        return Usages([each.factorisation for each in self._programs if self.can_read(each)])

    def read(self, source: Path | Mapping[str, Any] | None, file: str = "the data") -> Data:
        """`file` is where a mapping is written. The result is provisional until `settle`."""
        if not source:
            return {}
        file = str(source) if isinstance(source, Path) else file
        intake = Intake(
            file, self._usages, self._answers, self.known, self._own_code, self._resampled
        )
        if isinstance(source, Path):
            self._read_file(source, intake)
        else:
            read_variables({x: source[x] for x in source if x not in self.set_values}, intake)
        self.unread_columns = intake.unread_columns
        self._titles |= {*intake.header, *intake.data}
        self._questions = [each for each in self._questions if each.size not in intake.data]
        self._questions += intake.questions
        if intake.notes:
            self._notes.append(f"From {Path(file).name}: {' '.join(intake.notes)}")
        return {x: intake.data[x] for x in sorted(intake.data) if x not in self.set_values}

    def _read_file(self, path: Path, intake: Intake) -> None:
        try:
            read_data(path, intake)
        except InputError:
            if path.suffix.lower() not in (".json", ".r", ".txt") and path.is_file():
                self._refuse_table_for_fits(path)
            raise
        if intake.header:
            self._refuse_table_for_fits(path)
            self._table = str(path), intake.header

    @staticmethod
    def can_read(model: StanModel) -> bool:
        """Checking the programs reports one that cannot be read, in Stan's words where it can."""
        try:
            model.declared("data")
        except InputError:
            return False
        return True

    def _refuse_table_for_fits(self, source: Path) -> None:
        if any(is_fit(Path(each.file)) for each in self._programs):
            why = "a brms fit carries its data, and only brms can make its design of a table"
            fix = (
                "Leave this file out. For other data, save `brm(formula, data, empty = TRUE)`, "
                "which fits nothing."
            )
            raise InputError(why, str(source), fix=fix)

    def refuse_missing(
        self, model: StanModel, given: Container[str], *, matrices_only: bool
    ) -> None:
        """If a table was read, says how it could give a variable that is not among the given."""
        if not self._table or not self.can_read(model):
            return
        declared = model.source.syntax.declared("data")
        # A size is missing only because its column is.
        for name in sorted(declared, key=lambda name: not declared[name].dims):
            if name not in given and (len(declared[name].dims) > 1 or not matrices_only):
                raise missing_from_table(model.source, name, *self._table)

    def settle(self, uses: Sequence[tuple[StanModel, Data]]) -> None:
        """Raises the one error that asks what is still open, given each model with its data."""
        self._refuse_stray_answers()
        if questions := still_open(self._questions, uses):
            raise asking(questions)
        if values := [f"`{name}` = {value}" for name, value in self._answers.set.items()]:
            self._notes.append(f"As you set, {listed(values, 12)}.")

    def _refuse_stray_answers(self) -> None:
        """A name with a slip in it would leave the user's answer unused."""
        if self._answers == Answers() or not all(map(self.can_read, self._programs)):
            return
        if not (declared := self._usages.declared):
            return
        for name in self._answers.set.keys() - declared.keys():
            if not re.search(rf"\b{re.escape(name)}\b", self._own_code or ""):
                why = f"`--set` gives {quoted(name)}, which no program declares as data"
                raise InputError(why, fix=suggest(name, declared) or "Leave it out.")
        columns = {name for name, each in declared.items() if each.dims} | self._titles
        for option, given in (("--levels", self._answers.levels), ("--real", self._answers.real)):
            for name in given:
                if loose_name(name) not in map(loose_name, columns):
                    why = f"`{option}` names {quoted(name)}, which is no column of the data"
                    raise InputError(why, fix=suggest(name, columns) or "Leave it out.")
