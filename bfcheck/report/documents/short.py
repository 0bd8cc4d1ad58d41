"""The short documents: `evidence`, `replay`, `doctor`, `simulate`, `cache` and a refusal."""

from bfcheck.base.text import counted, listed
from bfcheck.records.evidence import Evidence, EvidenceResult
from bfcheck.records.export import Export
from bfcheck.records.installation import CacheContents, Installation
from bfcheck.records.premise import reasons_against
from bfcheck.records.replay import Replay
from bfcheck.report.document import Annotation, Document, Refusal, Section, Status, Table
from bfcheck.report.documents.diagnostics import evidence_table, safeguards_table
from bfcheck.report.documents.trust import UNTRUSTED, advice, marked, with_premises
from bfcheck.report.numbers import number

_MOST_TRUE_VALUES = 20


def evidence_document(result: EvidenceResult) -> Document:
    document = _one_evidence(result.name, result.log_evidence, result)
    return document._replace(heading=f"{result.name} ({result.estimator})")


def bare_evidence_document(evidence: Evidence) -> Document:
    return _one_evidence("your model", evidence, evidence)._replace(name="Log evidence")


def _one_evidence(name: str, evidence: Evidence, result: Evidence | EvidenceResult) -> Document:
    against, table = reasons_against(result.premises), evidence_table({name: evidence})
    warnings = [x if x in against else f"{name}: {x.removesuffix('.')}." for x in result.warnings]
    document = Document(
        result,
        name,
        sections=[Section(tables=[marked(table) if warnings else table])],
        notes=result.notes,
        verdict="warning" if warnings else "",
        summary=[UNTRUSTED, *warnings] if warnings else [],
    )
    return with_premises(document, result.premises)


def replay_document(replay: Replay) -> Document:
    simulation = replay.simulation
    model = "unknown" if simulation.true_model is None else replay.models[simulation.true_model]
    evidence = dict(zip(replay.models, simulation.evidence, strict=False))
    ranks = sorted(simulation.own_ranks.items(), key=lambda item: min(item[1], 1 - item[1]))
    rows = [[name, number(rank)] for name, rank in ranks[:5]]
    extremes = Table("Most extreme true values", ["variable", "posterior quantile"], rows, "", {1})
    notes = [f"{name}: {warning}." for name, each in evidence.items() for warning in each.warnings]
    tables = [evidence_table(evidence), safeguards_table(evidence), extremes]
    if simulation.failure or notes:
        tables.append(_true_parameters(replay.true_parameters))
    if not simulation.failure:
        notes += advice(replay.remedies)
    return Document(
        replay,
        f"simulation {replay.number}",
        heading=f"Simulation {replay.number}, true model {model}",
        sections=[Section(tables=tables)],
        notes=notes + [f"The data are in {path}." for path in replay.data_files],
        verdict="error" if simulation.failure else "",
        summary=[simulation.failure, *replay.remedies] if simulation.failure else [],
    )


def _true_parameters(values: dict[str, float]) -> Table:
    """Scalars come first, since an extreme scale is the usual reason for a hard fit."""
    names = sorted(values, key=lambda name: "[" in name)
    rows = [[name, f"{values[name]:.4g}"] for name in names[:_MOST_TRUE_VALUES]]
    caption = f"`--format json` lists all {len(names):,}." if len(names) > len(rows) else ""
    return Table("True parameters", ["parameter", "value"], rows, caption, {1})


def installation_document(installation: Installation) -> Document:
    versions = [list(item) for item in installation.versions.items()]
    parts = [[each.name, Status(each.status), each.detail] for each in installation.components]
    tables = [
        Table("Versions", ["package", "version"], versions),
        Table("Engines", ["part", "status", "detail"], parts),
    ]
    return Document(installation, "Installation", sections=[Section(tables=tables)])


def export_document(export: Export) -> Document:
    failed = f" {counted(export.failed, 'simulation')} failed." if export.failed else ""
    paragraphs = [
        f"Wrote {counted(export.written, 'data set')} to {export.data_folder}.{failed}",
        f"Fill in the log BFs of {export.table}, keep its other columns, and give it to "
        "`bfcheck check`.",
    ]
    if export.simulators:
        paragraphs.insert(1, f"To read the derived simulator, open {listed(export.simulators)}.")
    return Document(export, "Exported simulations", paragraphs=paragraphs)


def cache_document(cache: CacheContents) -> Document:
    from bfcheck.base.cache import LARGEST_BYTES

    rows = [[kind, f"{size / 1e6:,.1f}"] for kind, size in cache.bytes.items()]
    caption = f"All but the programs are each kept under {LARGEST_BYTES / 1e9:g} GB."
    table = Table(cache.folder, ["content", "MB"], rows, caption, {1})
    return Document(cache, "Cache", sections=[Section(tables=[table])])


def refusal_document(refusal: Refusal) -> Document:
    error = Annotation("error", refusal.file, refusal.line, refusal.message)
    summary = [refusal.message]
    return Document(refusal, refusal.name, verdict="error", summary=summary, annotations=[error])
