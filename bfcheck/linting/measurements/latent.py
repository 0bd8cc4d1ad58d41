"""Takes parameters that stand for missing or censored observations for the observations they are.

Their density is then plainly part of the likelihood, and the prior is that of the others.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.linting.measured.likelihood import LikelihoodMeasurement, Limits
from bfcheck.models.stan import StanModel
from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.language.expressions import unparse
from bfcheck.stan.language.program import Edit
from bfcheck.stan.language.syntax import Declaration
from bfcheck.stan.rewrites.editing import with_data
from bfcheck.stan.rewrites.outcomes import declaration_of
from bfcheck.stan.tracing.tracer import Tracer


class Completed(NamedTuple):
    model: StanModel
    values: Data
    """One draw of each such parameter, as data."""
    limits: Sequence[float] = ()
    """Those of the censored values."""
    censored_above: int = 0

    def without_latent(self, found: LikelihoodMeasurement) -> LikelihoodMeasurement:
        """Returns what the likelihood says of the user's own observations."""
        if not self.values or found.counts is None:
            return found
        parts = {
            part: {name: x for name, x in getattr(found, part).items() if name not in self.values}
            for part in ("values", "counts", "is_point_mass", "trials")
        }
        return replace(
            found,
            **parts,  # type: ignore[arg-type]
            tally=None,
            censored=found.censored + len(self.limits),
            limits=Limits.of(np.array(self.limits)) if self.limits else found.limits,
            censored_above=found.censored_above + self.censored_above,
        )


def completed(model: StanModel, data: Data, fitted: Sequence[Data]) -> Completed:
    """`fitted` are draws from the posterior."""
    factorisation = model.factorisation
    missing, censored = _missing(factorisation), _censored(factorisation)
    latent = missing + censored
    starts = [each.start for each in factorisation.flow.parameters.values()]
    can_move = all(each.is_plain_real and starts.count(each.start) == 1 for each in latent)
    if not (latent and fitted and can_move):
        return Completed(model, {})
    texts = [declaration_of(x, x.base, x.name, {} if x in censored else _bounds(x)) for x in latent]
    program = model.source.edited(Edit(each.start, each.end, "") for each in latent)
    names, known = frozenset(each.name for each in latent), model.known
    known = known._replace(
        named=known.named and known.named | names, explained=known.explained | names
    )
    values = {name: np.asarray(fitted[0].get(name, [])) for name in sorted(names)}
    elements = (
        Tracer(model.source, model.conform(data), [x.name for x in censored]).elements
        if censored
        else []
    )
    return Completed(
        replace(model, source=with_data(program, " ".join(texts)), known=known),
        values,
        [x.lower if np.isfinite(x.lower) else x.upper for x in elements],
        sum(values[each.name].size for each in censored if "lower" in each.bounds),
    )


def _bounds(declaration: Declaration) -> dict[str, str]:
    return {side: unparse(limit) for side, limit in declaration.bounds.items()}


def _missing(factorisation: Factorisation) -> list[Declaration]:
    """They share a variate with data, and have no density of their own."""
    variates = factorisation.variates
    merged = (x.variate for each in factorisation.having("unknown") for x in each.densities)
    names = {x for each in merged if variates.merges(each) for x in variates.parameters_in(each)}
    names -= {name for each in factorisation.having("prior") for name in each.variates}
    return [x for name, x in factorisation.flow.parameters.items() if name in names and x.dims]


def _censored(factorisation: Factorisation) -> list[Declaration]:
    """Data bound them, and nothing reads them but one density that the outcome has too."""
    families = {each.family for each in factorisation.likelihood.densities}
    places = {each.place for each in factorisation.hidden_likelihood}
    found = []
    for name, each in factorisation.flow.parameters.items():
        readers = [factor for factor in factorisation.factors if name in factor.inputs]
        density = readers[0].plain if len(readers) == 1 else None
        is_alike = density and density.family in families and density.indices_into(name) is not None
        is_cut = (
            each.bounds
            and not _reads_parameters(factorisation, each)
            and factorisation.program.place_at(each.start) in places
        )
        if is_alike and is_cut and not getattr(readers[0].node, "truncation", None):
            found.append(each)
    return found


def _reads_parameters(factorisation: Factorisation, declaration: Declaration) -> bool:
    flow = factorisation.flow
    return bool(flow.inputs(*declaration.bounds.values()) & flow.parameters.keys())
