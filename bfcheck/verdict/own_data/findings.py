"""What was found on the user's own data, as checks, premises and sentences."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from bfcheck.base.text import listed
from bfcheck.inputs.schema import EstimatorKeys
from bfcheck.records.lint import Measured
from bfcheck.records.own_data import CalibratedRange, Reported
from bfcheck.records.premise import (
    Premise,
    PremiseName,
    PremiseStatus,
    integral_premise,
    reasons_against,
)
from bfcheck.records.result import Check
from bfcheck.records.wording import bayes_factor_text
from bfcheck.verdict.checks import FAMILIES
from bfcheck.verdict.own_data.agreement import Agreement
from bfcheck.verdict.own_data.standard import Standard

_METHODS = {
    "function": "your function",
    "command": "your command",
    "deepbf": "the network",
    "abc": "ABC",
    "savage_dickey": "the Savage–Dickey ratio",
    "bridge": "plain bridge sampling",
    "warp3": "plain bridge sampling",
}
_OWN_CODE = (
    "Look for an approximation that does not hold on these data, such as a count or a density "
    "estimate far in a tail, or for a model that differs from the program."
)
_TRAINED = "Train on more simulations, or on priors that give data like yours."
_SAMPLED = "Its chains may miss a mode or a funnel on these data."
_IN_A_TAIL = (
    "Its kernel density estimate, which is that of brms's `hypothesis()`, fails in a tail of the "
    "posterior or at a bound. It also answers another question if the prior of what is tested "
    "depends on another parameter. Report the Bayes factor from the programs."
)
_ADVICE = {
    "savage_dickey": _IN_A_TAIL,
    "function": _OWN_CODE,
    "command": _OWN_CODE,
    "deepbf": _TRAINED,
    "abc": _TRAINED,
}
_TIE = 1e-3
_GIVE_PROGRAMS = "Give the models' Stan programs, so that bridge sampling can test it."


@dataclass(frozen=True)
class OwnData:
    """Each mapping is by model, and without the first."""

    options: EstimatorKeys
    level: float
    """Each check's share of the false-alarm rate."""
    by_method: Mapping[str, Measured] = field(default_factory=dict)
    """The log Bayes factors by the method that is tested."""
    failure: str | None = None
    """Why that method gave none."""
    standard: Standard | None = None
    """None if the models have no programs."""
    agreements: Mapping[str, Agreement] = field(default_factory=dict)
    reported: Mapping[str, Reported] = field(default_factory=dict)
    summaries: Mapping[str, float] = field(default_factory=dict)
    terms: Mapping[str, str] = field(default_factory=dict)
    """Under `--terms`, the model without each term."""

    @property
    def log_bf(self) -> Mapping[str, Measured]:
        """The best values that there are."""
        return self.standard.log_bf if self.standard else self.by_method

    @property
    def _who(self) -> str:
        return _METHODS.get(self.options.method, "the audited method")

    def method_checks(self) -> Iterator[Check]:
        for name, (status, gap, p_value) in self.agreements.items():
            yield FAMILIES["own_data"].check(
                "own_method", name, gap, p_value, passed=status != "differs", level=self.level
            )

    def reported_checks(self) -> Iterator[Check]:
        """The margin is so wide that a p-value is as good as 0 or 1."""
        for name, each in self.reported.items():
            if each.status != "unknown":
                is_right, gap = each.status == "right", each.gap or 0
                yield FAMILIES["own_data"].check(
                    "reported", name, gap, float(is_right), passed=is_right, level=self.level
                )

    def said_of_reported(self, status: str) -> list[str]:
        return [each.detail for each in self.reported.values() if each.status == status]

    @property
    def causes(self) -> list[str]:
        differing = (name for name, each in self.agreements.items() if each.status == "differs")
        return [*self.said_of_reported("wrong"), *map(self._difference, differing)]

    def _difference(self, name: str) -> str:
        own, right = (x[name].estimate for x in (self.by_method, self.log_bf))
        gap = self.agreements[name].gap
        values = f"is {own:.2f} by {self._who}"
        if abs(own - right - gap) > 0.1:
            values += f", or {right + gap:.2f} on average over several runs"
        return (
            f"On your data, the log BF of {name} {values}, but {right:.2f} from the Stan "
            f"programs with every safeguard. {_ADVICE.get(self.options.method, _SAMPLED)}"
        )

    def opening(self, reference: str) -> list[str]:
        """Returns the sentences that a verdict opens with, if there is a Bayes factor."""
        if not self.log_bf:
            return []
        inverses = [
            f"{bayes_factor_text(-self.log_bf[model].estimate, 3)} for {term}"
            for term, model in self.terms.items()
        ]
        of_terms = (
            [f"Those of the terms are the inverses: {listed(inverses, 8)}."] if inverses else []
        )
        return [self._of_models(reference), *of_terms]

    def _of_models(self, reference: str) -> str:
        sentence = f"Your data give a Bayes factor of {_figures(self.log_bf, reference)}"
        if not self.standard:
            return f"{sentence}, by {self._who} alone."
        if self.standard.doubts:
            return f"{sentence}, but it cannot be trusted."
        if self.standard.missing:
            sentence += ", once the missing constants are put in"
        if self.agreements and all(x.status == "agrees" for x in self.agreements.values()):
            shown = ", ".join(bayes_factor_text(x.estimate, 3) for x in self.by_method.values())
            return f"{sentence}, and {self._who} agrees ({shown})."
        if self.by_method:
            shown = listed([bayes_factor_text(x.estimate, 3) for x in self.by_method.values()], 8)
            return f"{sentence}, but {self._who} gives {shown}."
        return f"{sentence}."

    def by_standard(self, assumed: Collection[PremiseName]) -> list[Premise]:
        """Returns the method's premise `integral`, with the standard as its second route."""
        assert self.standard
        reference, *others = self.standard.models
        return [
            integral_premise(each, *self._grounds(name, self.standard.doubts), assumed)
            for name in others
            for each in (reference, name)
        ]

    def _grounds(self, name: str, doubts: Sequence[str]) -> tuple[PremiseStatus, str]:
        if self.failure:
            return "unknown", self._failed
        if name not in self.agreements:
            opening = f"The Stan programs cannot confirm what {self._who} gives on your data."
            return "unknown", " ".join([opening, *doubts[:1]])
        status = self.agreements[name].status
        if status == "agrees":
            return "established", "On your data, the Stan programs give the same Bayes factor."
        return "violated" if status == "differs" else "unknown", self._difference(name)

    def trust(
        self,
        models: Sequence[str],
        ranges: Mapping[str, CalibratedRange | None],
        outside: str | None,
        assumed: Collection[PremiseName],
    ) -> tuple[list[Premise], list[str]]:
        """Returns an audit's premise `integral` for these data, and the reasons against a pass."""
        untested, standard = self.said_of_reported("unknown"), self.standard
        if standard and standard.doubts and self.options.uses_densities:
            return list(standard.integral), [*standard.doubts, *untested]
        if standard and (self.by_method or self.failure):
            premises = self.by_standard(assumed)
            premises += [] if standard.doubts else standard.integral
        else:
            premises = [
                integral_premise(each, "unknown", why, assumed)
                for name in models[1:]
                if (why := self._beyond_calibration(name, ranges, outside))
                for each in (models[0], name)
            ]
        unknown = (each for each in premises if each.status == "unknown")
        return premises, [*reasons_against(unknown), *untested]

    def _beyond_calibration(
        self, name: str, ranges: Mapping[str, CalibratedRange | None], outside: str | None
    ) -> str | None:
        """With no second route, says why the simulations do not vouch for this value."""
        if self.failure:
            return self._failed
        if name not in self.by_method or name not in ranges:
            return None
        tested, own = ranges[name], self.by_method[name].estimate
        if not (tested and tested.low - _TIE <= own <= tested.high + _TIE):
            why = (
                f"The Bayes factor of {name} on your data is beyond those that calibration tested."
            )
            return f"{why} {_GIVE_PROGRAMS}"
        return outside and f"Nothing was tested on data like yours. {_GIVE_PROGRAMS}"

    @property
    def _failed(self) -> str:
        return f"On your data, {self._who} failed: {self.failure}"


def _figures(log_bf: Mapping[str, Measured], reference: str) -> str:
    return listed(
        [
            f"{bayes_factor_text(each.estimate, 3)} for {name} over {reference} "
            f"(log BF {each.estimate:z.2f})"
            for name, each in log_bf.items()
        ],
        8,
    )
