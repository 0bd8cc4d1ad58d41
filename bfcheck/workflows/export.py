"""`bfcheck simulate`: writes an audit's data sets to files, for use by other software."""

from pathlib import Path

from bfcheck.base.disk import write_file, writing
from bfcheck.base.errors import FitError, InputError
from bfcheck.inputs.audit import Audit
from bfcheck.inputs.results.reading import EXPORTED_TABLE
from bfcheck.models.derived.listing import listing
from bfcheck.parallel.pool import Pool
from bfcheck.records.export import Export
from bfcheck.records.simulation import Acceptance, Design
from bfcheck.report.simulation_table import design_columns, result_columns, write_rows
from bfcheck.simulate.plan import Plan
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers
from bfcheck.stan.engines.json_data import dump_data
from bfcheck.store.folders import folder_name
from bfcheck.workflows.audit.preparation import prepare
from bfcheck.workflows.audit.simulation import count_acceptance, mixture_of, true_model_of


def export(audit: Audit, folder: Path, pool: Pool) -> Export:
    """Writes the data sets that `bfcheck run` would fit, and a table to fill in."""
    table, data_folder = folder / EXPORTED_TABLE, folder / "data"
    if table.exists():
        why = "this table exists, and may hold your results"
        raise InputError(why, str(table), fix="Move it, or choose another `--out`.")
    prepared = prepare(Workers(pool, audit), fitting=False)
    workers, design, count = prepared.workers, prepared.design, audit.spec.simulations
    indices = range(count if isinstance(count, int) else audit.spec.max_simulations)
    digits = max(4, len(str(len(indices))))
    drawn: dict[int, tuple[int | None, str]] = {}
    with writing(folder):
        data_folder.mkdir(parents=True, exist_ok=True)
    with pool.progress.bar(audit.name, len(indices)) as advance:
        for index, outcome in workers.unordered(_draw, indices, design):
            model, content = outcome if isinstance(outcome, tuple) else (true_model_of(outcome), "")
            file = f"data/{index + 1:0{digits}}.json" if content else ""
            drawn[index] = model, file
            if content:
                with writing(folder):
                    (folder / file).write_text(content)
            advance(1)
    counted = workers.outcomes(
        count_acceptance, indices if workers.plan.rejects_data else (), design
    )
    acceptance = {at: each for at, each in enumerate(counted) if isinstance(each, Acceptance)}
    rows, blanks = [], dict.fromkeys(result_columns(design), "NA")
    for index, (model, file) in sorted(drawn.items()):
        name = "NA" if model is None else audit.names[model]
        row = {"simulation": index + 1, "file": file, "true_model": name}
        rows.append(row | blanks | design_columns(design, acceptance.get(index)))
    write_file(table, write_rows(rows))
    failures = sum(not file for _, file in drawn.values())
    written = len(rows) - failures
    return Export(
        table=str(table),
        data_folder=str(data_folder),
        written=written,
        failed=failures,
        simulators=_write_simulators(workers.plan, folder),
    )


def _write_simulators(plan: Plan, folder: Path) -> list[str]:
    if not plan.derivation:
        return []
    paths = [folder / f"simulator-{folder_name(name)}.stan" for name in plan.names]
    for at, path in enumerate(paths):
        write_file(path, listing(plan.derivation, at))
    return list(map(str, paths))


def _draw(session: Session, design: Design, index: int) -> tuple[int | None, str]:
    """Returns the true model and the data as JSON, which is empty if simulating failed."""
    mixture = mixture_of(session, design, index)
    try:
        draw = mixture.accepted()
    except (InputError, FitError):
        return mixture.latest_model, ""
    return draw.model, dump_data(session.plan.shared_data | draw.generated)
