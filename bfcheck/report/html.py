"""One page that holds everything it shows."""

import base64
import re
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from bfcheck.records.result import AuditResult
from bfcheck.report import audit_tables
from bfcheck.report.document import Entry
from bfcheck.report.figures import audit_figures
from bfcheck.report.methods import methods_paragraph
from bfcheck.text import printable


def _prose(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def render_html(entries: Sequence[Entry]) -> str:
    environment = Environment(
        loader=PackageLoader("bfcheck.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "prose": _prose,
        "base64": lambda content: base64.b64encode(content).decode(),
    }
    audits = [
        {
            "result": result,
            "headline": audit_tables.headline(result),
            "tables": audit_tables.audit_tables(result),
            "remarks": audit_tables.remarks(result),
            "figures": audit_figures(result, "svg"),
            "methods": methods_paragraph(result),
        }
        for result in entries
        if isinstance(result, AuditResult)
    ]
    overview = audit_tables.overview(entries) if len(entries) > 1 else None
    title = ", ".join(entry.name for entry in entries)
    return printable(
        environment.get_template("page.html").render(title=title, audits=audits, overview=overview)
    )
