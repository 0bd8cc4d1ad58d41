"""How the API's results show themselves. Reports are built on results, so the package sets this."""

from collections.abc import Callable
from typing import Any

as_text: Callable[[Any], str]
as_html: Callable[[Any], str]
