"""The keys of an audit file. The JSON Schema for editors is made from these classes."""

from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetJsonSchemaHandler,
    model_validator,
)
from pydantic.json_schema import GenerateJsonSchema

from bfcheck.base import limits
from bfcheck.base.paths import is_fit
from bfcheck.inputs.commands import split_words
from bfcheck.inputs.methods import METHODS, MethodEntry
from bfcheck.inputs.reported import as_texts
from bfcheck.records.options import Answers, Levels, RealValues, SetValues, hypothesis_texts
from bfcheck.records.premise import PremiseName

LOG_2 = 0.6931471805599453
ROUNDING = 0.011
"""How far probabilities may sum from 1, so that 0.33 three times is taken as thirds."""


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number, not true or false")
    with suppress(ValueError, TypeError, ZeroDivisionError):
        if "/" in value:
            return float(Fraction(value.replace(" ", "")))
    return value


def _hook(reference: str) -> str:
    file, _, function = (part.strip() for part in reference.rpartition(":"))
    if not file.endswith(".py") or not function.isidentifier():
        raise ValueError("should name a Python function as `file.py:function`")
    return f"{file}:{function}"


def _words(command: Any) -> Any:
    return split_words(command) if isinstance(command, str) else command


def _off(value: Any) -> Any:
    """Other programs that read and write YAML turn `off` into `false`."""
    return "off" if value is False else value


def _derived(simulator: Any) -> Any:
    return None if isinstance(simulator, str) and simulator.strip() == "derived" else simulator


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _names(value: Any) -> Any:
    """Each may list several, by commas."""
    if not isinstance(given := _as_list(value), list | tuple):
        return value
    return sorted({name.strip() for each in given for name in str(each).split(",")})


Assumed = Annotated[
    list[PremiseName], BeforeValidator(_names, json_schema_input_type=str | list[PremiseName])
]
Hook = Annotated[str, AfterValidator(_hook)]
FilePath = Annotated[str, AfterValidator(str.strip)]
DataSource = dict[str, Any] | FilePath
Positive = Annotated[float, Field(gt=0), BeforeValidator(_number)]
Probability = Annotated[float, Field(gt=0, lt=1), BeforeValidator(_number)]
Count = Annotated[int, Field(ge=1, le=limits.SIMULATIONS), BeforeValidator(_number)]
EngineName = Literal["embedded", "cmdstan"]


class Keys(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        model_title_generator=lambda keys: keys.__name__.removesuffix("Keys"),
    )
    shorthand: ClassVar[str | None] = None
    """The key that a lone string stands for."""

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, value: Any) -> Any:
        if isinstance(value, str) and cls.shorthand:
            return {cls.shorthand: value}
        if isinstance(value, dict):
            # A known key left empty means its default.
            known = cls.model_fields
            return {
                key: each for key, each in value.items() if each is not None or key not in known
            }
        return {} if value is None else value

    @classmethod
    def __get_pydantic_json_schema__(cls, core: Any, handler: GetJsonSchemaHandler) -> Any:
        schema = handler(core)
        if cls.shorthand:
            mapping = handler.resolve_ref_schema(schema)
            if "properties" in mapping:
                long_form = dict(mapping)
                mapping.clear()
                mapping["anyOf"] = [long_form["properties"][cls.shorthand], long_form]
        return schema


class Sampler(Keys):
    """Settings of NUTS. Those left out are chosen by bfcheck."""

    chains: Annotated[int, Field(ge=1, le=limits.CHAINS), BeforeValidator(_number)] | None = None
    warmup: Annotated[int, Field(ge=0, le=limits.ITERATIONS), BeforeValidator(_number)] | None = (
        None
    )
    draws: Annotated[int, Field(ge=8, le=limits.ITERATIONS), BeforeValidator(_number)] | None = None
    """Per chain. Where it is given, every fit takes exactly this many."""
    adapt_delta: Probability | None = None
    max_treedepth: Annotated[int, Field(ge=1, le=20), BeforeValidator(_number)] | None = None
    metric: Literal["diag_e", "dense_e", "unit_e"] | None = None
    init: Annotated[float, Field(ge=0)] | DataSource | list[DataSource] | None = None
    """A radius for random starts, starting values, or a list of them with one for each chain."""
    timeout: Positive | None = None
    """Seconds that one fit, or one call of a hook, may take."""


class ModelKeys(Keys):
    shorthand = "stan"

    stan: FilePath | None = None
    """The Stan program."""
    brms: FilePath | None = None
    """A saved brmsfit object, in place of `stan`. It carries its data."""
    brms_info: FilePath | None = None
    """With `stan`: the file in which `bfcheck init` kept a brms fit's names for things."""
    prior: Probability | None = None
    """The model's prior probability. Models without one share what is left."""
    data: DataSource | None = None
    """Fixed data for this model alone."""
    sampler: Sampler = Sampler()
    prior_only: dict[str, Any] | None = None
    """The data that switches the likelihood off, such as {N: 0}."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.stan and self.brms:
            raise ValueError("has both `stan` and `brms`, and takes one of them")
        if self.brms_info and (self.fit or not self.stan):
            raise ValueError("has `brms_info`, which needs a Stan file beside it")
        return self

    @property
    def fit(self) -> str | None:
        """The saved brms fit, which a lone path may name too."""
        return self.brms or (self.stan if self.stan and is_fit(Path(self.stan)) else None)


class SimulatorKeys(Keys):
    shorthand = "function"

    function: Hook | None = None
    """file.py:function, called as simulate(model, data, rng)."""
    stan: dict[str, FilePath] | None = None
    """A generated-quantities program for each model."""
    data: list[str] | None = None
    """With `stan`: the generated quantities that are data. The rest are parameters."""
    observe: Hook | None = None
    """file.py:function, called as observe(model, data, parameters, rng)."""
    condition_on: DataSource | None = None
    """With `observe`: a first data set, for posterior SBC."""
    first_probability: dict[str, Probability] | None = None
    """With `condition_on`: each model's known posterior probability given the first data set."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(kind is not None for kind in (self.function, self.stan, self.observe)) != 1:
            raise ValueError("needs exactly one of `file.py:function`, `stan` and `observe`")
        needs = {"data": "stan", "condition_on": "observe", "first_probability": "condition_on"}
        for key, partner in needs.items():
            if getattr(self, key) is not None and getattr(self, partner) is None:
                raise ValueError(f"has `{key}`, which needs `{partner}` beside it")
        return self


class Training(Keys):
    """How a classifier is trained."""

    simulations: (
        Annotated[int, Field(ge=1000, le=limits.TRAINING_SIMULATIONS), BeforeValidator(_number)]
        | None
    ) = None
    """Forward simulations to train on, over all models."""
    inputs: Literal["exchangeable", "raw"] = "exchangeable"
    """`raw` keeps the order of the observations. A `summaries` hook replaces either."""


class EstimatorKeys(Training):
    shorthand = "method"

    method: Literal[*METHODS] = "bridge"  # type: ignore[valid-type]
    mcse: Positive | None = None
    """For methods that use densities: the Monte Carlo error that each log evidence must reach."""
    modes: Annotated[Literal["search", "off"] | None, BeforeValidator(_off)] = None
    """For bridge, warp3 and collapsed: `search` finds the posterior's modes and adds up their
    evidence. It is the default in `bf`, and `off` is the default in an audit."""
    cross_check: bool | None = None
    """For the same three: whether `bf` confirms each evidence by a second route (default: yes)."""
    function: Hook | None = None
    """file.py:function, called as evidence(data, rng)."""
    command: Annotated[
        Annotated[list[str], Field(min_length=1)] | None,
        BeforeValidator(_words, json_schema_input_type=str | list[str] | None),
    ] = None
    """A program and its arguments. It gets a Stan JSON file and prints log evidences as JSON."""
    timeout: Positive | None = None
    """For command: seconds that one data set may take."""

    @model_validator(mode="after")
    def _settings_fit_method(self) -> Self:
        if foreign := sorted(self.model_fields_set - {"method", *self.entry.keys}):
            raise ValueError(f"has `{foreign[0]}`, which the method `{self.method}` does not use")
        if self.method in ("function", "command") and getattr(self, self.method) is None:
            raise ValueError(f"needs `{self.method}:` beside `method: {self.method}`")
        return self

    def by_method(self, method: str) -> "EstimatorKeys":
        """Returns another method with those of the settings that it takes."""
        kept = self.model_fields_set & set(METHODS[method].keys)
        return EstimatorKeys(method=method, **{key: getattr(self, key) for key in kept})

    @property
    def entry(self) -> MethodEntry:
        return METHODS[self.method]

    @property
    def uses_densities(self) -> bool:
        """Whether the evidence comes from the programs. If not, they only serve to check it."""
        return self.entry.needs == "densities"

    @property
    def is_trained(self) -> bool:
        return self.entry.needs == "simulator"

    @property
    def is_users_code(self) -> bool:
        return self.entry.needs == "data"

    @property
    def is_for_moderate_values(self) -> bool:
        """Whether it can only be right about Bayes factors that are not decisive."""
        return self.entry.needs in ("simulator", "draws")

    @property
    def needs_programs(self) -> bool:
        return self.entry.needs in ("densities", "draws")

    @property
    def may_bridge(self) -> bool:
        """Whether it is bridge sampling, or hands over to that."""
        return "modes" in self.entry.keys

    @property
    def takes_mcse(self) -> bool:
        return "mcse" in self.entry.keys


class Trust(Keys):
    """The option `--assume`, also where there is no audit."""

    assume: Assumed = []


class Gate(Keys):
    """What a pass means."""

    alpha: Annotated[float, Field(ge=1e-12, le=0.5), BeforeValidator(_number)] = 0.01
    """The false-alarm rate of the whole audit."""
    tolerance: Positive = LOG_2
    """The largest bias of a log Bayes factor that a pass may leave open."""
    max_failed: Annotated[float, Field(ge=0, le=1), BeforeValidator(_number)] = 0.05
    """The largest share of simulations that may fail."""


def _models_from_names(models: Any) -> Any:
    if not isinstance(models, list):
        return models
    if not all(isinstance(name, str) for name in models):
        raise ValueError("should be `name: program.stan` lines without dashes, or a list of names")
    if len(set(models)) < len(models):
        raise ValueError("names a model twice")
    return dict.fromkeys(models)


class Spec(Keys):
    """A bfcheck audit. Every path is relative to this file."""

    model_config = ConfigDict(title="bfcheck audit")

    name: str | None = None
    """The audit's name. The default is the file's stem."""
    models: Annotated[
        dict[str, ModelKeys],
        Field(min_length=1, max_length=limits.MODELS),
        BeforeValidator(
            _models_from_names, json_schema_input_type=dict[str, ModelKeys] | list[str]
        ),
    ]
    """Two or more, or one to make others from. The first is each Bayes factor's denominator."""
    hypothesis: Annotated[
        list[str],
        BeforeValidator(
            hypothesis_texts,
            json_schema_input_type=str | dict[str, str] | list[str | dict[str, str]],
        ),
    ] = []
    """Each, such as `up: b > 0`, is a model that is made from the one under `models`."""
    terms: bool = False
    """Compare the one brms fit with itself without each population-level term in turn."""
    inclusion: (
        dict[
            str,
            Annotated[list[str], BeforeValidator(_as_list, json_schema_input_type=str | list[str])],
        ]
        | Literal["all", "matched"]
    ) = {}
    """For each feature, such as an effect, the models that have it. Each gets a Bayes factor.
    With `all` or `matched`, the features are the terms of the one brms fit."""
    data: DataSource | None = None
    """Fixed data: a mapping, or the path of a table, a Stan JSON file or an R dump."""
    levels: Levels = {}
    """For a column: its labels in the order of their codes, or each label with its code."""
    set: SetValues = {}
    """Values of the data that the table does not hold, such as {K: 5}."""
    real: RealValues = {}
    """For a column: values that are real, though they look like a missing value or a total."""
    sheet: str | None = None
    """The sheet of a workbook, or the data frame of an RData file."""
    simulator: Annotated[
        SimulatorKeys | None,
        BeforeValidator(_derived, json_schema_input_type=SimulatorKeys | Literal["derived"] | None),
    ] = None
    """Without one, or with `derived`, it is derived from the Stan programs."""
    outcome: Annotated[
        Annotated[list[str], Field(min_length=1)] | None,
        BeforeValidator(_as_list, json_schema_input_type=str | list[str] | None),
    ] = None
    """The data that a derived simulator draws. The default is all that the likelihood describes."""
    accept: Hook | None = None
    """file.py:function, called as accept(data). True keeps the data set."""
    quantities: Hook | None = None
    """file.py:function, called as quantities(model, data, draws). Each result is rank-tested."""
    summaries: Hook | None = None
    """file.py:function, called as summaries(data). Features for deepbf, abc and the witness."""
    files: Annotated[
        list[FilePath], BeforeValidator(_as_list, json_schema_input_type=str | list[str])
    ] = []
    """Further files, folders or patterns that your code reads. A change to one is a new audit."""
    simulations: Count | Literal["auto"] = 200
    """`auto` runs until the verdict is pass or fail."""
    max_simulations: Count = 3200
    """The cap for `simulations: auto`."""
    seed: Annotated[int, Field(ge=0), BeforeValidator(_number)] = 1
    engine: EngineName = "embedded"
    sampler: Sampler = Sampler()
    estimator: EstimatorKeys = EstimatorKeys()
    constants: Literal["dropped", "full"] = "dropped"
    """Whether the audited density keeps the constants that `~` drops."""
    witness: bool | Training = False
    """Test the Bayes factors against a classifier trained on simulations alone."""
    lint: bool = True
    """Run the checks of `bfcheck lint` first."""
    assume: Assumed = []
    """The premises to take on trust where they are unknown. A violated one still counts."""
    reported: Annotated[
        list[str],
        BeforeValidator(as_texts, json_schema_input_type=float | str | dict[str, float | str]),
    ] = []
    """The Bayes factor that you already have, of the second model over the first, or by model."""
    gate: Gate = Gate()

    @property
    def tests_terms(self) -> bool:
        return self.terms or isinstance(self.inclusion, str)

    @property
    def makes_models(self) -> bool:
        return self.tests_terms or bool(self.hypothesis)

    @property
    def features(self) -> dict[str, list[str]]:
        """The sets of models that are written out under `inclusion`."""
        return {} if isinstance(self.inclusion, str) else self.inclusion

    @property
    def is_linted(self) -> bool:
        """Whether lint's findings count against the Bayes factors."""
        return self.lint and self.estimator.uses_densities

    @property
    def answers(self) -> Answers:
        return Answers(levels=self.levels, set=self.set, real=self.real, sheet=self.sheet)


class _NamedAsInTheManual(GenerateJsonSchema):
    def normalize_name(self, name: str) -> str:
        return super().normalize_name(name.removesuffix("Keys"))


def json_schema() -> dict[str, Any]:
    schema = Spec.model_json_schema(schema_generator=_NamedAsInTheManual)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | schema
