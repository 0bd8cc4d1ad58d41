"""Reports for a terminal. They read the same without colour."""

import io
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from bfcheck.records.bayes_factor import BayesFactorResult
from bfcheck.records.export import Export
from bfcheck.records.installation import Installation
from bfcheck.records.lint import LintResult
from bfcheck.records.replay import Replay
from bfcheck.records.result import AuditResult
from bfcheck.report import audit_tables, other_tables, terminal_plots
from bfcheck.report.document import Entry, Table
from bfcheck.text import counted, listed, printable

_STYLES = {
    "pass": "green",
    "ok": "green",
    "fail": "bold red",
    "error": "bold red",
    "broken": "bold red",
    "inconclusive": "yellow",
    "warning": "yellow",
}


class Terminal:
    """Everything goes through `Text`, so that no name is read as markup."""

    def __init__(self, width: int = 80, *, colour: bool = False, plots: bool = True) -> None:
        self._buffer = io.StringIO()
        self._console = Console(
            file=self._buffer,
            width=width,
            force_terminal=colour,
            no_color=not colour,
            highlight=False,
        )
        self._plots = plots

    def text(self) -> str:
        return (
            "\n".join(line.rstrip() for line in self._buffer.getvalue().splitlines()).rstrip()
            + "\n"
        )

    def line(self, words: str = "", style: str = "") -> None:
        self._console.print(Text(printable(words), style))

    def items(self, labelled: Iterable[tuple[str, str]]) -> None:
        grid = RichTable.grid(padding=(0, 1))
        grid.add_column(no_wrap=True)
        grid.add_column(overflow="fold")
        for label, words in labelled:
            grid.add_row(_cell(label), Text(printable(words)))
        if grid.rows:
            self._console.print(grid)

    def tables(self, tables: Iterable[Table]) -> None:
        for table in tables:
            drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0))
            for at, column in enumerate(table.columns):
                drawn.add_column(
                    Text(printable(column)),
                    justify="right" if at in table.numeric else "left",
                    overflow="fold",
                )
            for row in table.rows:
                drawn.add_row(*map(_cell, row))
            self.line()
            self.line(table.title, "bold")
            self._console.print(drawn)
            if table.caption:
                self.line(table.caption, "dim")

    def pictures(self, pictures: Sequence[str]) -> None:
        side_by_side = max(1, self._console.width // terminal_plots.WIDTH)
        for start in range(0, len(pictures), side_by_side):
            grid = RichTable.grid(padding=(0, 1))
            grid.add_row(
                *(
                    Text(printable(each), no_wrap=True)
                    for each in pictures[start : start + side_by_side]
                )
            )
            self.line()
            self._console.print(grid)

    def notes(self, notes: Sequence[str]) -> None:
        if notes:
            self.line()
            self.items(("Note:", note) for note in notes)

    def verdict(self, word: str, sentences: Iterable[str]) -> None:
        self.line()
        self.items(
            (word.upper() if at == 0 else "", sentence) for at, sentence in enumerate(sentences)
        )

    def audits(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            if isinstance(entry, AuditResult):
                self._audit(entry)
                self.line()
        if len(entries) > 1:
            self.tables([audit_tables.overview(entries)])

    def _audit(self, result: AuditResult) -> None:
        self.line(result.name, "bold underline")
        self.line(audit_tables.headline(result))
        self.tables(audit_tables.audit_tables(result))
        if self._plots:
            self.pictures(terminal_plots.audit_pictures(result.plots))
        self.notes(audit_tables.remarks(result))
        self.verdict(result.verdict, result.summary)
        if result.causes:
            self.line()
            self.line("Likely cause" + "s" * (len(result.causes) > 1), "bold")
            self.items((f"{at}.", cause) for at, cause in enumerate(result.causes, 1))

    def lint(self, result: LintResult) -> None:
        self.line(result.name, "bold underline")
        self.tables([other_tables.prior_mass_table(result)] if result.log_prior_mass else [])
        for finding in result.findings:
            self.line()
            place = Text(printable(f"{finding.file}:{finding.line}: "), "bold")
            self._console.print(
                place + _cell(finding.severity) + Text(f" ({finding.rule})"), soft_wrap=True
            )
            self.items([(" ", finding.message)])
        counts = [
            counted(sum(each.severity == kind for each in result.findings), kind)
            for kind in ("error", "warning", "note")
        ]
        self.verdict(
            result.verdict, [", ".join(counts) + "." if result.findings else "Nothing was found."]
        )
        self.line()

    def bayes_factors(self, result: BayesFactorResult) -> None:
        self.line(f"{result.name} ({result.estimator})", "bold underline")
        self.tables(other_tables.bayes_factor_tables(result))
        if self._plots:
            self.pictures(terminal_plots.bayes_factor_pictures(result))
        dropped = [
            "This keeps every constant. R's bridgesampling, without those that `~` drops, would "
            f"get a log BF of {value:.3f} for {name}."
            for name, value in result.log_bf_dropped.items()
        ]
        self.notes(dropped + result.notes)
        if audit := result.audit:
            caveat = f", but with {listed(audit.differences)}" * bool(audit.differences)
            self.line()
            self.items(
                [
                    (
                        "Audit:",
                        f"{audit.verdict.upper()}, on {counted(audit.simulations, 'simulation')} "
                        f"in {audit.folder}{caveat}.",
                    )
                ]
            )
        if result.warnings:
            self.verdict("warning", ["This estimate cannot be trusted.", *result.warnings])

    def replay(self, replay: Replay) -> None:
        simulation = replay.simulation
        model = "unknown" if simulation.true_model is None else replay.models[simulation.true_model]
        self.line(f"Simulation {replay.number}, true model {model}", "bold underline")
        self.tables(other_tables.replay_tables(replay))
        warnings = [
            f"{name}: {warning}."
            for name, each in zip(replay.models, simulation.evidence, strict=False)
            for warning in each.warnings
        ]
        self.notes(warnings + [f"The data are in {path}." for path in replay.data_files])
        if simulation.failure:
            self.verdict("error", [simulation.failure])

    def export(self, export: Export) -> None:
        failed = f" {counted(export.failed, 'simulation')} failed." * bool(export.failed)
        self.line(f"Wrote {counted(export.written, 'data set')} to {export.data_folder}.{failed}")
        self.line(
            f"Fill in the log BFs of {export.table}, keep its other columns, and give it to "
            "`bfcheck check`."
        )

    def installation(self, installation: Installation) -> None:
        self.tables(other_tables.installation_tables(installation))


def _cell(words: str) -> Text:
    return Text(printable(words), _STYLES.get(words.partition(" ")[0].lower(), ""))
