"""Reads a YAML file, and records the line of every key for error messages.

PyYAML's own loader has surprises: it reads `1e-3` as text, turns keys such as `no` and `null` into
other values, and silently keeps the last of two equal keys. So this module builds the values
itself, from PyYAML's tree of nodes.
"""

import re
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from bfcheck.base import limits
from bfcheck.base.errors import InputError
from bfcheck.inputs.files import read_bytes

KeyPath = tuple[str | int, ...]
_WORDS = {"": None, "~": None, "null": None, "true": True, "yes": True, "false": False, "no": False}
_NUMBER = re.compile(r"[-+]?(\d+(_\d+)*\.?\d*|\.\d+)(e[-+]?\d+)?")
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class YamlDocument(NamedTuple):
    """The content of a YAML file, with the line on which each key appears."""

    file: str
    value: Any
    lines: dict[KeyPath, int]

    def error(self, path: KeyPath, why: str, fix: str | None = None) -> InputError:
        """Returns an error at the line of a key, or of the nearest key that encloses it."""
        while path and path not in self.lines:
            path = path[:-1]
        return InputError(why, self.file, self.lines.get(path, 1), fix)


def read_yaml(path: Path) -> YamlDocument:
    """Returns the one document in a YAML file, or raises `InputError` if it is not valid."""
    content = read_bytes(path, limits.SPEC_BYTES)
    builder = _Builder(str(path))
    try:
        _refuse_nesting_and_tags(content, str(path))
        roots = [root for root in yaml.compose_all(content, _LOADER) if root.value != ""]
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise InputError(
            f"this is not valid YAML: {error.problem}",
            str(path),
            mark.line + 1 if mark else None,
            "Indent with plain spaces, not tabs, and put a space after each colon. "
            "Put quotes round a value that holds a colon or starts with a sign such as `|`.",
        ) from None
    except yaml.YAMLError:
        raise InputError("this is not UTF-8 text", str(path), fix="Save it as UTF-8.") from None
    if len(roots) > 1:
        raise builder.error(roots[1], "a second document starts here", "Keep one audit in a file.")
    return YamlDocument(str(path), builder.build(roots[0], ()) if roots else None, builder.lines)


def _refuse_nesting_and_tags(content: bytes, file: str) -> None:
    """Deep nesting would overflow PyYAML's stack. A tag would vanish, as the `!` of `! (b > 0)`."""
    depth = 0
    for event in yaml.parse(content, _LOADER):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        line = getattr(event.start_mark, "line", 0) + 1
        if depth > limits.SPEC_NESTING:
            why = f"values are nested past the limit of {limits.SPEC_NESTING} levels"
            raise InputError(why, file, line, "Flatten them.")
        if isinstance(event, yaml.ScalarEvent) and (event.tag or "").startswith("!"):
            why = "YAML takes the `!` at the start of this value for a tag"
            raise InputError(why, file, line, "Put the value in quotes.")


class _Builder:
    """Turns PyYAML's nodes into Python values, and records the line of each key."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.lines: dict[KeyPath, int] = {}
        self.values = 0

    def error(self, node: yaml.Node, why: str, fix: str) -> InputError:
        return InputError(why, self.file, node.start_mark.line + 1, fix)

    def build(self, node: yaml.Node, path: KeyPath, depth: int = 0) -> Any:
        """Returns a node's value. Quoted text, names, labels and arguments stay as text."""
        self.values += 1
        if self.values > limits.SPEC_VALUES or depth > limits.SPEC_NESTING:
            raise self.error(
                node,
                f"aliases expand past the limit of {limits.SPEC_VALUES:,} values "
                f"or {limits.SPEC_NESTING} levels",
                "Put large data in a Stan JSON file, and let no alias contain itself.",
            )
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, path, depth + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self.build(each, (*path, at), depth + 1) for at, each in enumerate(node.value)]
        is_listed_model = len(path) == 2 and path[0] == "models" and isinstance(path[1], int)
        is_name = path == ("name",) or is_listed_model
        is_argument = path[:2] == ("estimator", "command")
        is_label = path[:1] in (("levels",), ("real",), ("sheet",))
        if node.style or ((is_name or is_argument or is_label) and node.value):  # type: ignore[attr-defined]
            return node.value
        return _scalar(node.value)

    def _mapping(self, node: yaml.MappingNode, path: KeyPath, depth: int) -> dict[str, Any]:
        """Returns a mapping as a dictionary, applying `<<` merges and refusing repeated keys."""
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key_node, value_node in node.value:
            if not isinstance(key_node, yaml.ScalarNode):
                raise self.error(key_node, "a key should be a plain name", "Write `name: value`.")
            key = key_node.value.strip()
            if key == "<<":
                parents = self.build(value_node, path, depth)
                for parent in parents if isinstance(parents, list) else [parents]:
                    if not isinstance(parent, dict):
                        raise self.error(key_node, "`<<` needs a mapping", "Write `<<: *anchor`.")
                    merged = parent | merged
            elif key in own:
                first = self.lines[(*path, key)]
                why = f"`{key}` is given twice, here and on line {first}"
                raise self.error(key_node, why, "Keep one of them.")
            else:
                self.lines[(*path, key)] = key_node.start_mark.line + 1
                own[key] = self.build(value_node, (*path, key), depth)
        return merged | own


def _scalar(text: str) -> Any:
    """Returns unquoted text as the number, boolean or None that it spells, or else as text."""
    word = text.strip().lower().replace("−", "-")
    if word in _WORDS:
        return _WORDS[word]
    if word in (".inf", "+.inf", "-.inf", ".nan"):
        return float(word.replace(".", ""))
    if _NUMBER.fullmatch(word):
        is_integer = word.lstrip("+-").replace("_", "").isdigit() and len(word) < 100
        return int(word) if is_integer else float(word)
    return text.strip()
