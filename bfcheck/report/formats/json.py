"""JSON, for scripts: one result as it is, or several under their worst verdict."""

import json

from bfcheck.report.document import Report


def render(report: Report) -> str:
    results = [document.result.to_dict() for document in report.documents]
    several = {"format": 1, "verdict": report.verdict, "audits": results}
    return json.dumps(several if results[1:] else results[0], indent=2, allow_nan=False) + "\n"
