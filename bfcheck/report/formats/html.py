"""HTML: one page that holds its own figures, loads nothing and runs nothing."""

import base64

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from bfcheck.base.text import printable
from bfcheck.report.document import Report, pieces
from bfcheck.report.figures import figure_title, image


def _prose(text: str) -> Markup:
    return Markup().join(
        Markup("<code>{}</code>").format(part) if is_code else part
        for part, is_code in pieces(str(text))
    )


def render(report: Report, template: str = "page.html") -> str:
    environment = Environment(
        loader=PackageLoader("bfcheck.report.formats", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "prose": _prose,
        "figure_title": figure_title,
        "svg_in_base64": lambda plot: base64.b64encode(image(plot, "svg")).decode(),
    }
    return printable(environment.get_template(template).render(report=report))
