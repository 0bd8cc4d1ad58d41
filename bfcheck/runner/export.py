"""`bfcheck simulate`: an audit's data sets as files, to compute Bayes factors anywhere."""

from pathlib import Path
from typing import Any

from bfcheck.errors import InputError
from bfcheck.records.export import Export
from bfcheck.records.simulation import Acceptance, Design
from bfcheck.report.csv_table import design_columns, result_columns, write_rows
from bfcheck.runner.plan import Plan
from bfcheck.runner.pool import Pool
from bfcheck.runner.preparation import prepare
from bfcheck.runner.session import Session
from bfcheck.runner.simulation import mixture_of, perform
from bfcheck.spec.audit import Audit
from bfcheck.spec.table import EXPORTED_TABLE
from bfcheck.stan_json import dump_data
from bfcheck.store.folders import write_file, writing


def export(audit: Audit, folder: Path, pool: Pool) -> Export:
    """The same data sets as `bfcheck run` fits."""
    table, data_folder = folder / EXPORTED_TABLE, folder / "data"
    if table.exists():
        raise InputError(
            "this table exists, and may hold your results",
            str(table),
            fix="Move it, or choose another `--out`.",
        )
    prepared = prepare(audit, pool, fitting=False)
    design, count = prepared.design, audit.spec.simulations
    indices = range(count if isinstance(count, int) else audit.spec.max_simulations)
    drawn: dict[int, tuple[int | None, str]] = {}
    with writing(folder):
        data_folder.mkdir(parents=True, exist_ok=True)
    with pool.progress.bar(audit.name, len(indices)) as advance:
        for index, outcome in pool.unordered(prepared.audit, _draw, indices, design):
            step = getattr(outcome, "step", None)
            model, content = (
                outcome if isinstance(outcome, tuple) else (step and step.true_model, None)
            )
            drawn[index] = (
                model,
                f"data/{index + 1:0{max(4, len(str(len(indices))))}}.json" if content else "",
            )
            if content:
                with writing(folder):
                    (folder / drawn[index][1]).write_text(content)
            advance(1)
    counts: list[Any] = [None] * len(indices)
    if audit.spec.accept:
        counts = pool.each(
            prepared.audit, perform, [("count", index) for index in indices], Plan(design)
        )
    rows = [
        {
            "simulation": index + 1,
            "file": file,
            "true_model": "NA" if model is None else audit.names[model],
        }
        | dict.fromkeys(result_columns(design), "NA")
        | design_columns(design, counts[index] if isinstance(counts[index], Acceptance) else None)
        for index, (model, file) in sorted(drawn.items())
    ]
    write_file(table, write_rows(rows))
    failures = sum(not file for _, file in drawn.values())
    return Export(
        table=str(table),
        data_folder=str(data_folder),
        written=len(rows) - failures,
        failed=failures,
    )


def _draw(session: Session, design: Design, index: int) -> tuple[int | None, str | None]:
    mixture = mixture_of(session, design, index)
    try:
        draw = mixture.accepted()
    except InputError:
        return mixture.latest_model, None
    return draw.model, dump_data(session.audit.shared_data | draw.generated)
