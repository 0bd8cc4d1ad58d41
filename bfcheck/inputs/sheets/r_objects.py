"""Parses R's serialised objects with rdata, and steps over the few kinds that it does not know.

A workspace holds fits and plots beside its data frames, and must be parsed from end to end.
"""

import io
import warnings
from functools import partial
from typing import Any

from rdata import parser
from rdata.parser._parser import BYTECODE_SPECIAL_SET, RObjectInfo
from rdata.parser._xdr import ParserXDR

from bfcheck.base import limits
from bfcheck.base.errors import InputError

_WEAK_REFERENCE, _RAW, _BASE_NAMESPACE, _PACKAGE, _UNBOUND = 23, 24, 250, 248, 252
_UNKNOWN = (_WEAK_REFERENCE, _RAW, _BASE_NAMESPACE, _PACKAGE, _UNBOUND)
_HAS_ATTRIBUTES = 1 << 9
_NULL = RObjectInfo(parser.RObjectType.NILVALUE, False, False, False, 0, 0)


class _SkippingParser(ParserXDR):  # type: ignore[misc]
    def parse_R_object(
        self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: Any = None
    ) -> Any:
        if info_int is not None and parser.RObjectType(info_int) in BYTECODE_SPECIAL_SET:
            return super().parse_R_object(reference_list, bytecode_rep_list, info_int)
        flags = int.from_bytes(start := self.file.read(4), "big")
        if (kind := flags & 0xFF) not in _UNKNOWN:
            self.file.seek(-len(start), io.SEEK_CUR)
            # A function among the constants of bytecode has bytecode of its own.
            return super().parse_R_object(reference_list)
        skipped = parser.RObject(_NULL, None, None)
        if kind == _RAW:
            self.file.read(self.parse_int())
        elif kind == _PACKAGE:
            self.parse_int()
            self._parse_vector_value(reference_list)
        if kind in (_WEAK_REFERENCE, _PACKAGE):
            reference_list.append(skipped)
        if flags & _HAS_ATTRIBUTES:
            self.parse_R_object(reference_list)
        return skipped


def parse(content: bytes, file: str) -> Any:
    expanded = 0

    def counted(expand: Any, state: Any) -> Any:
        """R stores `1:1e9` as three numbers."""
        nonlocal expanded
        expanded += int(state.value[0])
        if expanded > limits.VALUES:
            why = f"the data are past the limit of {limits.VALUES:,} values"
            raise InputError(why, file, fix="Save only the data frame that you need.")
        return expand(state)

    compact = dict(parser.DEFAULT_ALTREP_MAP)
    for name in (b"compact_intseq", b"compact_realseq"):
        compact[name] = partial(counted, compact[name])
    compact[b"wrap_list"] = compact[b"wrap_real"]
    body = content[len(b"RDX3\n") :] if content.startswith(b"RD") else content
    with warnings.catch_warnings(action="ignore"):  # Of the file's extension.
        if not body.startswith(b"X\n"):
            return parser.parse_data(content, altrep_constructor_dict=compact)
        binary = _SkippingParser(
            memoryview(body)[2:], expand_altrep=True, altrep_constructor_dict=compact
        )
        return binary.parse_all()
