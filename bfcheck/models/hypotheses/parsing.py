"""Reads a hypothesis such as `up: 0 < b_cond < 2 * b_dose & sd(subj) = 0`.

With its names taken out and its signs respelled, it is an expression that Python can parse.
"""

import ast
import re
import warnings
from itertools import pairwise

from bfcheck.base.text import quoted
from bfcheck.models.hypotheses.names import Names
from bfcheck.models.hypothesis import Effect, Hypothesis, Linear, Unbuildable

MOST_CHARACTERS = 500
_EXAMPLES = (
    "Write comparisons that are joined by `&`, such as `b = 0`, `b > 0`, `-0.1 < b < 0.1`, "
    "`abs(b) > 0.1` or `m[1] < m[2] < m[3]`."
)
_TYPOGRAPHY = str.maketrans(
    {"≤": "<=", "≥": ">=", "≠": "!=", "−": "-", "–": "-", "×": "*", "`": ""}
)
_RESPELLED = {
    r"\|([^|<>=]+)\|": r"abs(\1)",
    r"=([<>])": r"\1=",
    r"&+": " and ",
    r"\|+": " or ",
    r"!(?!=)": " not ",
    r"(?<![<>=!])=(?![=<>])": "==",
}
_QUOTES = "'\"‘’“”"
"""Windows passes single ones on, and a word processor's are none to any shell."""
_WORDS = ("abs", "and", "not", "or")
_NAMED = re.compile(r"([^:<>=()\[\]&|]+):(.*)", re.DOTALL)


def name_and_text(given: str, names: Names) -> tuple[str | None, str]:
    """Splits `up: b > 0`. The colon in `b_a:b > 0` is part of a parameter's name."""
    given = " ".join(given.split()).strip(_QUOTES)
    match, first = _NAMED.fullmatch(given), names.pattern.search(given)
    if not match or (first and first.end() > match.end(1) and _is_parameter(first[0], names)):
        return None, given
    return match[1].strip(), match[2].strip()


def _is_parameter(name: str, names: Names) -> bool:
    return names.is_known(name) or names.is_known(name.partition(":")[0]) or name.startswith("b_")


def parsed(text: str, names: Names) -> Hypothesis:
    if len(text) > MOST_CHARACTERS:
        raise Unbuildable(f"it is past the limit of {MOST_CHARACTERS} characters")
    reader = _Reader(names)
    try:
        found = reader.conditions(reader.tree_of(text))
    except (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError):
        has_comma = re.search(r"\d,\d", re.sub(r"\[.*?\]", "", text))
        fix = "Write numbers with a point as the decimal sign." if has_comma else _EXAMPLES
        raise Unbuildable("it cannot be read", fix) from None
    return found._replace(text=text, effects=tuple(reader.effects.values()))


class _Reader:
    def __init__(self, names: Names) -> None:
        self._names, self._typed = names, list[str]()
        self.effects: dict[str, Effect] = {}

    def tree_of(self, text: str) -> ast.expr:
        def placeholder(name: re.Match[str]) -> str:
            if name[0] in _WORDS:
                return name[0]
            self._typed.append(name[0])
            return f"_{len(self._typed) - 1}_"

        code = self._names.pattern.sub(placeholder, text.translate(_TYPOGRAPHY))
        if "#" in code:
            raise SyntaxError
        for sign, word in _RESPELLED.items():
            code = re.sub(sign, word, code)
        with warnings.catch_warnings(action="error"):
            return ast.parse(code.strip(), mode="eval").body

    def _text(self, node: ast.expr) -> str:
        def shown(placeholder: re.Match[str]) -> str:
            return self._names.shown(self._typed[int(placeholder[1])])

        return re.sub(r"_(\d+)_", shown, ast.unparse(node))

    def conditions(self, node: ast.expr) -> Hypothesis:
        match node:
            case ast.BoolOp(ast.And(), parts):
                return _joined(list(map(self.conditions, parts)))
            case ast.BoolOp(ast.Or(), parts):
                return _either(list(map(self.conditions, parts)))
            case ast.UnaryOp(ast.Not(), inside):
                return _negated(self.conditions(inside))
            case ast.Compare(first, signs, others):
                steps = zip(signs, pairwise([first, *others]), strict=True)
                return _joined([self._compared(sign, *sides) for sign, sides in steps])
        raise SyntaxError

    def _compared(self, sign: ast.cmpop, left: ast.expr, right: ast.expr) -> Hypothesis:
        if isinstance(sign, ast.NotEq):
            fix = "Write `=`. The Bayes factor then compares that with the given model."
            raise Unbuildable("`!=` describes the given model itself", fix)
        if isinstance(sign, ast.Eq):
            self._note_effect(left, right)
            return Hypothesis("", zeros=(self._linear(left) - self._linear(right),))
        if not isinstance(sign, ast.Gt | ast.GtE | ast.Lt | ast.LtE):
            raise SyntaxError
        larger, smaller = (left, right) if isinstance(sign, ast.Gt | ast.GtE) else (right, left)
        if inside := _inside_abs(larger):
            return _negated(self._within(inside, smaller))
        if inside := _inside_abs(smaller):
            return self._within(inside, larger)
        self._note_effect(larger, smaller)
        return Hypothesis("", positives=(self._linear(larger) - self._linear(smaller),))

    def _within(self, inside: ast.expr, limit: ast.expr) -> Hypothesis:
        self._note_effect(inside, limit)
        self._note_effect(inside, ast.UnaryOp(ast.USub(), limit))
        value, width = self._linear(inside), self._linear(limit)
        return Hypothesis("", positives=(width - value, width + value))

    def _note_effect(self, one: ast.expr, other: ast.expr) -> None:
        if not self._linear(one).weights:
            one, other = other, one
        if self._linear(other).weights:
            one, other = ast.BinOp(one, ast.Sub(), other), ast.Constant(0)
        label, limit = self._text(one), float(self._linear(other).constant)
        known = self.effects.get(label, Effect(label, self._linear(one)))
        self.effects[label] = known._replace(limits=(*known.limits, limit))

    def _linear(self, node: ast.expr) -> Linear:
        match node:
            case ast.Constant(int(value) | float(value)):
                return Linear.number(value)
            case ast.Name(placeholder):
                return self._names.form(self._typed[int(placeholder.strip("_"))])
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return self._linear(operand) * (-1 if isinstance(sign, ast.USub) else 1)
            case ast.BinOp(left, ast.Add(), right):
                return self._linear(left) + self._linear(right)
            case ast.BinOp(left, ast.Sub(), right):
                return self._linear(left) - self._linear(right)
            case ast.BinOp(left, ast.Mult() | ast.Div() as sign, right):
                one, other = self._linear(left), self._linear(right)
                if isinstance(sign, ast.Mult) and not (one.weights and other.weights):
                    return one * other.constant if one.weights else other * one.constant
                if other.constant and not other.weights:
                    return one * (1 / other.constant)
            case ast.BinOp() | ast.Call():
                pass
            case _:
                raise SyntaxError
        fix = "Use sums of parameters times numbers. `abs()` may be one whole side of `<` or `>`."
        raise Unbuildable(f"{quoted(self._text(node))} is not linear in the parameters", fix)


def _inside_abs(node: ast.expr) -> ast.expr | None:
    match node:
        case ast.Call(ast.Name("abs"), [inside], []):
            return inside
    return None


def _joined(parts: list[Hypothesis]) -> Hypothesis:
    return Hypothesis(
        "",
        zeros=tuple(x for each in parts for x in each.zeros),
        positives=tuple(x for each in parts for x in each.positives),
        outsides=tuple(x for each in parts for x in each.outsides),
    )


def _negated(region: Hypothesis) -> Hypothesis:
    if region.zeros or region.outsides:
        raise _no_interval()
    return _either([Hypothesis("", positives=(each * -1,)) for each in region.positives])


def _either(parts: list[Hypothesis]) -> Hypothesis:
    if len(parts) == 1:
        return parts[0]
    whole = _joined(parts)
    if len(parts) != 2 or len(whole.positives) != 2 or whole.zeros or whole.outsides:
        raise _no_interval()
    one, other = whole.positives
    first = next(iter(one.weights), "")
    ratio = other.weight(first) / one.weights[first] if first else 0
    if ratio >= 0 or (other - one * ratio).weights:
        raise _no_interval()
    return Hypothesis("", outsides=((one, other),))


def _no_interval() -> Unbuildable:
    why = "its alternatives are not the two sides of one interval with fixed limits"
    fix = "Give each alternative a `--hypothesis` of its own."
    return Unbuildable(why, fix)
