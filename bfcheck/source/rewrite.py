"""Variants of a program, made in memory with every line number kept."""

import re
from collections.abc import Collection
from functools import lru_cache

from bfcheck.source.densities import densities_in, density_of, density_suffix
from bfcheck.source.program import Edit, Place, Program
from bfcheck.source.syntax import Tilde
from bfcheck.source.tokens import Token, spell, tokenize


def _tildes(program: Program) -> list[Tilde]:
    return [each for each in program.syntax.everything() if isinstance(each, Tilde)]


def _unnormalised_names(program: Program) -> list[Token]:
    return [token for token in tokenize(program.text) if re.fullmatch(r"\w+_lup[dm]f", token.text)]


def places_that_drop_constants(program: Program) -> list[Place]:
    offsets = [each.start for each in _tildes(program)]
    offsets += [each.start for each in _unnormalised_names(program)]
    return list(dict.fromkeys(program.place_at(offset) for offset in sorted(offsets)))


@lru_cache(maxsize=64)
def with_all_constants(program: Program) -> Program:
    """`~`, `_lupdf` and `_lupmf` made to keep the constants that they drop."""
    program = program.edited(
        Edit(token.start, token.end, token.text[:-5] + "l" + token.text[-3:])
        for token in _unnormalised_names(program)
    )
    edits = []
    for tilde in _tildes(program):
        suffix = density_suffix(tilde.distribution, program.syntax)
        arguments = ", ".join(spell(argument) for argument in tilde.arguments)
        call = f"({spell(tilde.variate)} | {arguments})"
        full = f"{tilde.distribution}_{suffix}{call}"
        text = f"target += {full};"
        if tilde.truncation:
            # The statement stays, so that Stan itself handles the truncation.
            written = spell(tokenize(program.text[tilde.start : tilde.end]))
            dropped = f"{full} - {tilde.distribution}_lu{suffix[1:]}{call}"
            text = f"{{ {written} target += {dropped}; }}"
        edits.append(Edit(tilde.start, tilde.end, text))
    return program.edited(edits)


@lru_cache(maxsize=64)
def without_blocks(program: Program, *block_names: str) -> Program:
    blocks = program.syntax.blocks
    return program.edited(
        Edit(blocks[name].start, blocks[name].end, "") for name in block_names if name in blocks
    )


def without_densities_of(program: Program, empty_variables: Collection[str]) -> Program:
    """Without the densities of arrays that have no elements, which add nothing."""
    edits = []
    for statement in program.syntax.everything():
        if isinstance(statement, Tilde) and spell(statement.variate) in empty_variables:
            edits.append(Edit(statement.start, statement.end, "{ }"))
        for density in densities_in(getattr(statement, "value", ())):
            if spell(density.variate) in empty_variables:
                edits.append(Edit(density.tokens[0].start, density.tokens[-1].end, "0.0"))
    return program.edited(edits)


def with_statements(program: Program, statements: str) -> Program:
    """With more statements at the end of the model block."""
    end = program.syntax.blocks["model"].end - 1
    return program.edited([Edit(end, end, f" {statements} ")])


def draws_in_transformed_data(program: Program) -> bool:
    block = program.syntax.blocks.get("transformed data")
    return block is not None and bool(re.search(r"_rng\b", program.text[block.start : block.end]))


def dropping_statements(program: Program, families: tuple[str, ...]) -> dict[str, Place]:
    """The text and place of each density of these families that drops constants."""
    found = {}
    for statement in program.syntax.everything():
        called = densities_in(getattr(statement, "value", ()))
        dropping = [each for each in called if "_lup" in each.tokens[0].text]
        for density in [density_of(statement)] if isinstance(statement, Tilde) else dropping:
            if density.family.startswith(families):
                found[" ".join((spell(density.variate), *density.signature))] = program.place_at(
                    statement.start
                )
    return found
