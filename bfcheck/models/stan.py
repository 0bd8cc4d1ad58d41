"""A Stan program as a model."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.disk import sha256
from bfcheck.base.errors import InputError, suggest
from bfcheck.models.base import ExactDraw
from bfcheck.parallel.heartbeat import interlude
from bfcheck.stan.brms.info import BrmsInfo
from bfcheck.stan.engines import get_engine
from bfcheck.stan.engines.sampling import BoundModel
from bfcheck.stan.factors.factor import KnownOutcomes
from bfcheck.stan.factors.factorisation import Factorisation, known_outcomes
from bfcheck.stan.factors.tails import Tails, probe_tails
from bfcheck.stan.language.coordinates import element_of, parameter_of
from bfcheck.stan.language.data import GIVE_DATA, conform, with_overrides, with_placeholders
from bfcheck.stan.language.elements import gathered_scalars
from bfcheck.stan.language.program import Program
from bfcheck.stan.language.size_limits import refuse_large_variables, refuse_many_parameters
from bfcheck.stan.language.sizes import shape_of, unwrapped
from bfcheck.stan.rewrites.anchoring import anchored
from bfcheck.stan.rewrites.centring import non_centred
from bfcheck.stan.rewrites.constants import with_all_constants
from bfcheck.stan.rewrites.gaps import sides_of
from bfcheck.stan.rewrites.pruning import pruned

GIVE_PRIOR_ONLY = "Give the model `prior_only`: data that switches its likelihood off."
_COMPILING_SECONDS = 3600


@dataclass(frozen=True)
class StanModel:
    """Implements `Model`. Its density lacks the constants that `~` drops, as Stan's does."""

    source: Program
    engine: str = "embedded"
    prior_only: Data | None = None
    """The data that switch the likelihood off, if the user named any."""
    brms: BrmsInfo | None = None
    """What is known of the fit behind it, if brms wrote the program."""
    known: KnownOutcomes = KnownOutcomes()  # noqa: RUF009 (it is a tuple)
    """What its comparison has settled about the outcomes. Every rewrite of it keeps that."""
    trusts_embedded: bool = True
    """False once the embedded engine has given it another density than CmdStan does."""

    @cached_property
    def factorisation(self) -> Factorisation:
        return Factorisation(self.source, self.known)

    @property
    def file(self) -> str:
        return self.source.file

    @property
    def digest(self) -> str:
        named, are_simulated, explained = self.known
        known = sorted(named or ()), are_simulated, sorted(explained)
        return sha256(f"{self.source.digest} {known}".encode())

    @property
    def parameters(self) -> dict[str, str]:
        return self.declared("parameters")

    @property
    def variables(self) -> set[str]:
        blocks = ("parameters", "transformed parameters", "generated quantities")
        return {name for block in blocks for name in self.declared(block)}

    @property
    def named_parameters(self) -> set[str]:
        """A hypothesis turns some into transformed ones. brms's standardised effects are none."""
        if self.brms:
            return {x for x in self.variables if not re.match(r"(z|r|L|Cor|zs|s)_|lprior$", x)}
        derived = self.source.syntax.declared("transformed parameters")
        gathering = set(map(parameter_of, gathered_scalars(self.source).values()))
        return {*self.parameters, *gathering, *(x for x in derived if not derived[x].dims)}

    def label(self, coordinate: str) -> str:
        """Returns the user's name for a coordinate, or for an element as Stan writes it."""
        element = element_of(coordinate)
        return self.brms.labels.get(element, element) if self.brms else element

    @property
    def sides(self) -> list["StanModel"]:
        return list(map(self.rewritten, sides_of(self.source)))

    @property
    def data_names(self) -> list[str]:
        return list(self.declared("data"))

    def declared(self, block: str) -> dict[str, str]:
        """Returns the type of each variable of a block, without its array dimensions."""
        return {name: each.base for name, each in self.source.syntax.declared(block).items()}

    def nonempty_parameters(self, data: Mapping[str, Any]) -> list[str]:
        declared = self.source.syntax.declared("parameters").items()
        return [name for name, each in declared if 0 not in shape_of(each, data)]

    def check(self) -> None:
        """Raises `InputError` if Stan or bfcheck cannot read the program. Stan's message wins."""
        get_engine(self.engine).check(self.source)
        self.declared("data")

    def conform(self, data: Mapping[str, Any], fix_if_missing: str = GIVE_DATA) -> Data:
        return conform(self.source, data, fix_if_missing)

    def unwrapped(self, data: Mapping[str, Any]) -> Data:
        """Returns the data with `[72]` as `72`, and `[[1], [2]]` as `[1, 2]`, if so declared."""
        return unwrapped(self.source, data)

    def refuse_past_limits(self, data: Mapping[str, Any]) -> None:
        """It goes by the sizes that these data settle, and needs no others."""
        refuse_large_variables(self.source, data)
        refuse_many_parameters(self.source, data)

    def with_placeholders(self, data: Mapping[str, Any]) -> Data:
        """Returns the data with a harmless value for each variable that is missing."""
        return with_placeholders(self.source, data)

    def bind(self, data: Mapping[str, Any], seed: int) -> BoundModel:
        _build(self.engine, self.source)
        return get_engine(self.engine).bind(self.source, data, seed)

    def on_quickest_engine(self, data: Mapping[str, Any]) -> "StanModel":
        """Returns the model on the engine that compiles nothing, if that can run it."""
        if self.trusts_embedded:
            with suppress(InputError):
                (embedded := replace(self, engine="embedded")).bind(data, 1)
                return embedded
        return self

    def bind_quickly(self, rewrite: Program, data: Mapping[str, Any]) -> BoundModel:
        """Binds a rewrite with all its constants, on that same engine."""
        model = self.rewritten(rewrite).with_all_constants()
        if self.trusts_embedded:
            with suppress(InputError):
                return replace(model, engine="embedded").bind(data, 1)
        return model.bind(data, 1)

    def prior(self) -> "StanModel":
        """Returns the model without the factors that are, or may be, likelihood."""
        return self.rewritten(pruned(self.factorisation.prior))

    def switched_off(self, data: Mapping[str, Any]) -> Data:
        """Returns the data with those of `prior_only` in place."""
        switches, declared = self.prior_only or {}, self.data_names
        for name in sorted(switches.keys() - declared):
            fix = suggest(name, declared) or "Correct `prior_only` in the audit file."
            why = f"`prior_only` sets `{name}`, which is not data here"
            raise InputError(why, self.file, fix=fix)
        return with_overrides(self.source, data, switches)

    def depends_on(self, name: str) -> bool:
        return self.factorisation.depends_on(name)

    @property
    def may_have_several_modes(self) -> bool:
        parameters = self.parameters.keys()
        return any(x.inputs & parameters and not x.plain for x in self.factorisation.factors)

    def exact_draws(self, data: Mapping[str, Any]) -> ExactDraw | None:
        from bfcheck.models.exact_prior import exact_draws  # It loads SciPy.

        if not self.parameters:
            return lambda rng: {}
        program = pruned(self.source)
        return exact_draws(program, self.conform(data), lambda: self.bind_quickly(program, data))

    def rough_prior(self, data: Mapping[str, Any]) -> tuple["StanModel", bool]:
        return self.prior().on_quickest_engine(data)._made_proper(data)

    def improper_coordinates(self, data: Mapping[str, Any]) -> list[str]:
        """Returns those along which the program's density has no integral."""
        return list(self._tails(data)[0].improper)

    def is_too_vague(self, data: Mapping[str, Any]) -> bool:
        """Whether it has mass at values that floating point cannot hold."""
        return bool(self._tails(data)[0].too_vague)

    def _tails(self, data: Mapping[str, Any]) -> tuple[Tails, list[str]]:
        if self.sides:  # The point that is probed from may lie in the gap.
            return self.sides[-1]._tails(data)
        tails, coordinates = self.non_centred()._probed(data)
        # Effects that sit at their mean make the density of their SD look improper at 0.
        suspects, factors = set(map(parameter_of, tails.improper)), self.factorisation.factors
        kept = [
            each
            for each in factors
            if not (each.plain and each.inputs & suspects)
            or each.variates & suspects
            or each.role != "prior"
        ]
        if len(kept) < len(factors):
            alone = self.rewritten(self.factorisation.keeping(kept))._probed(data)[0].improper
            tails = tails._replace(improper={x: alone[x] for x in tails.improper if x in alone})
        return tails, coordinates

    def _probed(self, data: Mapping[str, Any]) -> tuple[Tails, list[str]]:
        bound = self.bind(data, 1)
        coordinates = bound.coordinates()
        origin = np.full(len(coordinates), 0.1)
        return probe_tails(self.factorisation, coordinates, bound.log_density, origin), coordinates

    def _made_proper(self, data: Mapping[str, Any]) -> tuple["StanModel", bool]:
        tails, coordinates = self._tails(data)
        vague = [each for each in coordinates if parameter_of(each) in tails.too_vague]
        if not (proper := anchored(self.source, [*tails.improper, *vague], coordinates)):
            raise InputError("its prior is improper", self.file)
        return self.rewritten(proper), proper == self.source

    def rewritten(self, source: Program) -> "StanModel":
        return replace(self, source=source)

    def with_all_constants(self) -> "StanModel":
        return self.rewritten(with_all_constants(self.source))

    def non_centred(self) -> "StanModel":
        return self.rewritten(non_centred(self.source))

    def known_without(self, data_names: Collection[str]) -> set[str]:
        """Returns the parameters, and the transformed ones that do not depend on these data."""
        flow = self.factorisation.flow
        return set(self.parameters) | {
            name
            for name, declaration in flow.syntax.declared("transformed parameters").items()
            if not flow.inputs(declaration) & set(data_names)
        }


def compared(
    models: Sequence[StanModel], outcomes: Collection[str] | None, *, are_simulated: bool = False
) -> list[StanModel]:
    """Returns the models with their factorisations settled, by one another and any `outcomes`."""
    known = known_outcomes([each.source for each in models], outcomes, are_simulated=are_simulated)
    return [replace(each, known=known) for each in models]


@lru_cache(maxsize=256)
def _build(engine: str, source: Program) -> None:
    """Compiles the program once. The time does not count against the limit of a fit."""
    with interlude(f"compiling {source.file}", _COMPILING_SECONDS):
        get_engine(engine).build(source)
