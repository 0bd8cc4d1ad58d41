"""Puts a finding about a brms model in its user's terms, with fixes that can be pasted into R."""

import re

from bfcheck.base.text import listed
from bfcheck.stan.brms.info import BrmsInfo, r_string

_CODE = re.compile(r"`([^`]+)`")


def in_brms_terms(message: str, info: BrmsInfo) -> str:
    def translated(span: re.Match[str]) -> str:
        code = span[1]
        if code.startswith("target += ") and code.endswith(";"):
            return f'`stanvars = stanvar(scode = {r_string(code)}, block = "model")`'
        return listed([f"`{label}`" for label in info.labels_of(code)], 3)

    return _CODE.sub(translated, message)
