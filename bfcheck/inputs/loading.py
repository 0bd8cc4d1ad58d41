"""Loads an audit file, and reads the files that it names."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, product
from pathlib import Path
from typing import Any

from bfcheck.base import limits
from bfcheck.base.arrays import Data
from bfcheck.base.disk import file_hash, sha256
from bfcheck.base.paths import is_program, relative, tidy
from bfcheck.base.text import decoded
from bfcheck.inputs import companions
from bfcheck.inputs.assignments import OptionValues
from bfcheck.inputs.audit import Audit, Candidate
from bfcheck.inputs.brms_fits import read_fits
from bfcheck.inputs.choice_of_method import with_default_method, with_method
from bfcheck.inputs.commands import find_program
from bfcheck.inputs.consistency import check_combinations, check_model_count, model_priors
from bfcheck.inputs.data.sources import DataSources
from bfcheck.inputs.files import as_data, missing_file_hint
from bfcheck.inputs.hypotheses import with_hypotheses
from bfcheck.inputs.model_files import (
    model_of_file,
    model_of_fit,
    read_brms_info,
    ready_to_simulate,
)
from bfcheck.inputs.predictors import reference_level_notes, with_equal_columns_matched
from bfcheck.inputs.programs import options_for
from bfcheck.inputs.reported import reported_values
from bfcheck.inputs.schema import Sampler, Spec
from bfcheck.inputs.validation import assumed_premises, from_options, validate
from bfcheck.inputs.without_file import as_audit_file, one_design_for_all
from bfcheck.inputs.yaml_file import KeyPath, YamlDocument, read_yaml
from bfcheck.models.stan import StanModel, compared
from bfcheck.records.options import Answers, Hypotheses, Options
from bfcheck.records.setting import TermTests


def load_audit(
    path: Path,
    *,
    options: Options | None = None,
    observed: Path | Mapping[str, Any] | None = None,
    estimating: bool = True,
    varied: Sequence[OptionValues] = (),
    resampled: Sequence[OptionValues] = (),
    assume: str | Sequence[str] | None = None,
    method: str | None = None,
    is_audited: bool = True,
    **overrides: Any,
) -> Audit:
    """`overrides` replace top-level keys. Without `estimating`, the estimator is not checked.

    If the options name programs, there is no audit file, and `path` is the first of them.
    `observed` are the data for `bf` or `lint`, which the fixed data do not take in.
    `varied` are the data that the command line will set, and that the files may therefore lack.
    `resampled` are the columns whose groups it will draw. `assume` adds to the audit's own.
    `method` replaces the estimator's. An audit file that `is_audited` has no default but `bridge`.
    """
    options = options or Options()
    options = options.model_copy(update={"estimator": method or options.estimator})
    if options.programs:
        document = as_audit_file(path, options, has_data=bool(options.data or observed))
    else:
        document = read_yaml(path)
    written, hypotheses = validate(document), options.hypotheses
    spec = from_options(
        Spec,
        document.value,
        outcome=options.outcome,
        assume=[*written.assume, *assumed_premises(assume)],
        hypothesis=[*written.hypothesis, *hypotheses.hypothesis],
        terms=hypotheses.terms or None,
        inclusion=hypotheses.inclusion,
        **overrides,
    )
    loader = _Loader(
        document, with_method(spec, options.estimator), path, options, estimating, varied
    )
    audit = loader.audit(observed, resampled)
    if is_audited and not options.programs:
        return audit
    return replace(audit, spec=with_default_method(audit.spec, audit.models))


def load_with_observed(
    paths: Sequence[Path],
    data: Path | Mapping[str, Any] | None,
    outcome: Sequence[str] | None = None,
    answers: Answers | None = None,
    hypotheses: Hypotheses | None = None,
    **overrides: Any,
) -> Audit:
    """With no audit file, a file of data is the audit's too, as it is for `run`."""
    fixed = data if is_program(paths[0]) and isinstance(data, Path) else None
    options = options_for(paths, fixed, outcome, answers, hypotheses)
    observed = None if fixed else data
    return load_audit(paths[0], options=options, observed=observed, is_audited=False, **overrides)


class _Loader:
    def __init__(
        self,
        document: YamlDocument,
        spec: Spec,
        path: Path,
        options: Options,
        estimating: bool,
        varied: Sequence[OptionValues],
    ) -> None:
        self.document = document
        self.spec = spec
        self.path = path
        self.options = options
        self.estimating = estimating
        self.varied = varied
        self.read = {path}
        self.notes: list[str] = []

    def audit(
        self, observed: Path | Mapping[str, Any] | None, resampled: Sequence[OptionValues]
    ) -> Audit:
        spec, folder = self.spec, self.path.parent
        check_model_count(spec, self.document)
        if not spec.makes_models:
            self._check_names(TermTests())
        candidates = self._candidates()
        hook_files, declared = self._hook_files(), self._declared_files()
        found = companions.collect(
            [*hook_files.values(), *self._command_files(), *declared], folder
        )
        scripts = {relative(path, folder): content for path, content in found.items()}
        self.data = DataSources(
            [x for each in candidates for x in (each.stan, each.simulator) if x],
            self.options.answers.over(spec.answers),
            self.notes,
            self._own_code(scripts) if hook_files or spec.estimator.command else None,
            [each.name for each in resampled],
        )
        models, observations = self._with_data(candidates, observed)
        term_tests = TermTests()
        if spec.makes_models:
            models, term_tests = self._with_hypotheses(models[0], observations)
        models = with_equal_columns_matched(models)
        self.notes += reference_level_notes(models)
        unread = tuple(self.data.unread_columns) if observations else ()
        first_data = self._first_data(models)
        self._settle(models, observations, first_data)
        hashes = {relative(path, folder): file_hash(path) for path in self.read - found.keys()}
        hashes |= {name: sha256(content) for name, content in scripts.items()}
        return Audit(
            name=spec.name or self.path.stem,
            file=str(self.path),
            location=folder.resolve().as_posix(),
            spec=self.spec,
            models=models,
            first_data=first_data,
            scripts=scripts,
            hashes=dict(sorted(hashes.items())),
            hook_files={name: relative(path, folder) for name, path in hook_files.items()},
            declared=frozenset(relative(path, folder) for path in declared),
            options=self.options,
            observed=observations,
            unread_columns=unread,
            data_notes=tuple(dict.fromkeys(self.notes)),
            term_tests=term_tests,
        )

    def _check_names(self, term_tests: TermTests) -> None:
        check_combinations(self.spec, self.document, estimating=self.estimating)
        reported_values(self.spec.reported, term_tests.reportable(list(self.spec.models)))

    def _with_hypotheses(
        self, given: Candidate, observations: Data
    ) -> tuple[tuple[Candidate, ...], TermTests]:
        """Each new model has the given one's keys. No other software drops their constants."""
        varied = {each.variable: each.values[0] for each in self.varied}
        models, term_tests, notes = with_hypotheses(given, self.spec, varied, observations)
        keys = {each.name: self.spec.models[given.name] for each in models}
        self.spec = self.spec.model_copy(update={"models": keys, "constants": "full"})
        self._check_names(term_tests)
        self.notes += notes
        return tuple(models), term_tests

    @staticmethod
    def _own_code(scripts: Mapping[str, bytes]) -> str:
        return "\n".join(decoded(x) for name, x in scripts.items() if companions.is_script(name))

    def _first_data(self, models: Sequence[Candidate]) -> Data | None:
        simulator = self.spec.simulator
        if not simulator or simulator.condition_on is None:
            return None
        data = self._data(simulator.condition_on, ("simulator", "condition_on"))
        for model in models:
            data = model.stan.unwrapped(data) if model.stan else data
        return data

    def _settle(self, models: Sequence[Candidate], *others: Data | None) -> None:
        """`others` are the data that replace the fixed ones in some fits."""
        uses = [
            (each.stan, each.stan.unwrapped(each.data | other))
            for each in models
            for other in [*filter(None, others)] or [{}]
            if each.stan
        ]
        for model, data in uses:
            if self.data.can_read(model):
                model.refuse_past_limits(data)
        self.data.settle([*uses, *self._variants(uses)])

    def _variants(self, uses: Sequence[tuple[StanModel, Data]]) -> Iterator[tuple[StanModel, Data]]:
        """Another prior mean, say, may make an order of groups matter that did not before."""
        for (model, data), varied in product(uses, self.varied):
            if (
                self.data.can_read(model)
                and varied.variable not in model.factorisation.flow.sizes()
            ):
                yield from ((model, data | {varied.variable: each}) for each in varied.values)

    def _candidates(self) -> list[Candidate]:
        """Returns the models with no other data than a brms fit carries."""
        models, simulators = self.spec.models, getattr(self.spec.simulator, "stan", None) or {}
        paths = {x: self._file(each.fit, ("models", x)) for x, each in models.items() if each.fit}
        fits = dict(zip(paths, read_fits(list(paths.values())), strict=True))
        candidates = []
        priors = [1.0] if self.spec.makes_models else model_priors(self.spec, self.document)
        for (name, model), prior in zip(models.items(), priors, strict=True):
            key, fit = ("models", name), fits.get(name)
            if fit:
                stan: StanModel | None = model_of_fit(paths[name], fit, self.spec.engine)
                self.notes += fit.notes
            else:
                stan = self._program(model.stan, (*key, "stan"))
            if stan and model.brms_info:
                info = read_brms_info(self._file(model.brms_info, (*key, "brms_info")))
                stan = replace(stan, brms=info)
            if stan and model.prior_only is not None:
                stan = replace(stan, prior_only=as_data(model.prior_only))
            simulator = self._program(simulators.get(name), ("simulator", "stan", name))
            sampler = self._sampler(model.sampler, key)
            candidates.append(
                Candidate(name, prior, stan, simulator, fit.data if fit else {}, sampler)
            )
        return self._settled(candidates)

    def _settled(self, candidates: list[Candidate]) -> list[Candidate]:
        """Settles what the outcomes are, once for all that will be asked of the programs."""
        programs = [each.stan for each in candidates if each.stan]
        if len(programs) < len(candidates) or not all(map(DataSources.can_read, programs)):
            return candidates
        pairs = zip(candidates, compared(programs, self.spec.outcome), strict=True)
        return [replace(candidate, stan=program) for candidate, program in pairs]

    def _with_data(
        self, candidates: list[Candidate], observed: Path | Mapping[str, Any] | None
    ) -> tuple[tuple[Candidate, ...], Data]:
        """Returns the models with their fixed data, and the observed data."""
        spec, options = self.spec, self.options
        shared = self._data(spec.data, ("data",))
        self.data.known |= shared
        fixed = [
            each.data
            | shared
            | self._data(spec.models[each.name].data, ("models", each.name, "data"))
            for each in candidates
        ]
        for own in fixed:
            self.data.known |= own
        given: Data = {}
        if options.data:
            self.read.add(file := tidy(self.path.parent / options.data))
            given = self.data.read(file)
        if isinstance(observed, Path):
            self.read.add(tidy(observed))
        observations = given if options.data else self.data.read(observed)
        models = []
        for each, own in zip(candidates, fixed, strict=True):
            data, stan = own | given | self.data.set_values, each.stan
            for program in filter(None, (stan, each.simulator)):
                data = program.unwrapped(data)
            if stan and (observed or not spec.simulator):
                is_whole = bool(observed or options.programs)
                names = {*data, *observations, *(each.variable for each in self.varied)}
                self.data.refuse_missing(stan, names, matrices_only=not is_whole)
            if stan and not spec.simulator:
                stan = ready_to_simulate(stan, data | observations)
            models.append(replace(each, stan=stan, data=data))
        if options.programs and (options.data or observed):
            self.notes += one_design_for_all(models, observations)
        return tuple(models), observations

    def _sampler(self, own: Sampler, model_key: KeyPath) -> Sampler:
        sampler = self.spec.sampler.model_copy(update=own.model_dump(exclude_none=True))
        if sampler.init is None or isinstance(sampler.init, float):
            return sampler
        key = (*(model_key if own.init is not None else ()), "sampler", "init")
        sources = sampler.init if isinstance(sampler.init, list) else [sampler.init]
        if not sources or (len(sources) > 1 and sampler.chains not in (None, len(sources))):
            why = f"`init` has {len(sources)} sets of starting values for {sampler.chains} chains"
            raise self.document.error(key, why, "Give one set, or one for each chain.")
        reader = DataSources([], Answers(), [])
        starts = [self._data(source, key, reader) for source in sources]
        chains = len(starts) if len(starts) > 1 else sampler.chains
        return sampler.model_copy(update={"init": starts, "chains": chains})

    def _file(self, name: str, key: KeyPath) -> Path:
        path = tidy(self.path.parent / Path(self._spelling(name)).expanduser())
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name too long)
            fix = missing_file_hint(path) or "Paths are relative to the audit file."
            raise self.document.error(key, f"the file `{name}` does not exist", fix)
        self.read.add(path)
        return path

    def _spelling(self, name: str) -> str:
        """A path from Windows works anywhere, unless a file has the backslash in its very name."""
        is_literal = os.path.exists(self.path.parent / name)  # noqa: PTH110 (Path.exists may raise)
        return name if is_literal else name.replace("\\", "/")

    def _program(self, name: str | None, key: KeyPath) -> StanModel | None:
        if name is None:
            return None
        model = model_of_file(self._file(name, key), self.spec.engine)
        self.read |= {Path(file) for file in {place.file for place in model.source.places}}
        return model

    def _data(
        self,
        source: Mapping[str, Any] | str | None,
        key: KeyPath,
        reader: DataSources | None = None,
    ) -> Data:
        reader = reader or self.data
        if isinstance(source, str):
            return reader.read(self._file(source, key))
        for name, value in (source or {}).items():
            if value is None:
                why = f"`{name}` has no value"
                raise self.document.error((*key, name), why, "Write `name: value`, with a space.")
        return reader.read(source, self.document.file)

    def _hook_files(self) -> dict[str, Path]:
        spec = self.spec
        hooks: dict[KeyPath, str | None] = {
            ("simulator", "function"): spec.simulator.function if spec.simulator else None,
            ("simulator", "observe"): spec.simulator.observe if spec.simulator else None,
            ("estimator", "function"): spec.estimator.function,
            ("accept",): spec.accept,
            ("quantities",): spec.quantities,
            ("summaries",): spec.summaries,
        }
        names = {key: hook.rpartition(":")[0] for key, hook in hooks.items() if hook}
        return {name: self._file(name, key) for key, name in names.items()}

    def _command_files(self) -> list[Path]:
        folder, command = self.path.parent, self.spec.estimator.command
        if not (self.estimating and command):
            return []
        if not find_program(command[0], folder):
            why = f"the program `{command[0]}` was not found"
            fix = (
                "Install it, or give its path, in quotes if it has spaces. The command runs "
                "without a shell."
            )
            raise self.document.error(("estimator", "command"), why, fix)
        words = command[Path(command[0]).is_absolute() :]
        return [folder / word for word in words if os.path.isfile(folder / word)]  # noqa: PTH113

    def _declared_files(self) -> list[Path]:
        found: list[Path] = []
        for at, name in enumerate(self.spec.files):
            matches = list(
                islice(
                    companions.matching(self._spelling(name), self.path.parent), limits.FILES + 1
                )
            )
            found += matches
            if not matches:
                fix = (
                    missing_file_hint(self.path.parent / name)
                    or "Paths are relative to the audit file."
                )
                raise self.document.error(("files", at), f"there is no file for `{name}`", fix)
            if len(found) > limits.FILES:
                why = f"`files` names more than the limit of {limits.FILES:,} files"
                raise self.document.error(
                    ("files", at), why, "Name only those that your code reads."
                )
        return found
