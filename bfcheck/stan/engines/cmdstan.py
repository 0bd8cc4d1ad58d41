"""The engine that compiles programs with CmdStan, and so runs all of the Stan language."""

import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import bridgestan
import cmdstanpy
import numpy as np

from bfcheck.base.arrays import Floats, Variables
from bfcheck.base.disk import temporary_folder
from bfcheck.base.errors import InputError
from bfcheck.stan.engines import cmdstan_methods as methods
from bfcheck.stan.engines import messages, toolchain
from bfcheck.stan.engines.base import by_variable
from bfcheck.stan.engines.batches import log_densities, with_gradients
from bfcheck.stan.engines.json_data import dump_data
from bfcheck.stan.engines.sampling import BoundModel, Chains, SamplerSettings, Tuning
from bfcheck.stan.language.data import conform
from bfcheck.stan.language.program import Program
from bfcheck.stan.rewrites.editing import without_blocks
from bfcheck.stan.rewrites.unit_vectors import radial_constant_removed

_SLOW_GRADIENTS = (
    "it takes thousands of small steps, and without BridgeStan's C++ sources CmdStan starts a "
    "process for each. `bfcheck doctor` says how to get those"
)


class CmdStanEngine:
    restarts_cheaply = False

    def version(self) -> str:
        return f"CmdStan {toolchain.cmdstan_version()}"

    def why_gradients_are_slow(self) -> str | None:
        return None if toolchain.bridgestan_sources() else _SLOW_GRADIENTS

    def check(self, program: Program) -> None:
        toolchain.refuse_old_cmdstan()
        stanc = toolchain.cmdstan_folder() / "bin" / "stanc"
        with temporary_folder() as folder:
            Path(folder, "model.stan").write_text(program.text, encoding="utf-8")
            done = methods.run([stanc, "model.stan"], folder)
        if done.returncode:
            raise messages.compiler_error(program, done.stdout)

    def build(self, program: Program) -> None:
        self.check(program)
        toolchain.executable(program)
        if toolchain.bridgestan_sources():
            toolchain.library(program)

    def bind(self, program: Program, data: Mapping[str, Any], seed: int) -> "CmdStanModel":
        return CmdStanModel(program, data, seed)


def _variables(columns: list[str], rows: Floats) -> Variables:
    first = sum(name.endswith("__") for name in columns)
    return by_variable(columns[first:], rows[:, first:])


def _tunings(fit: Any, settings: SamplerSettings) -> list[Tuning]:
    if not settings.warmup:
        return [Tuning(settings.step_size or 1.0, settings.inverse_metric)] * settings.chains
    metrics = [None] * settings.chains if settings.metric == "unit_e" else fit.inv_metric
    return [Tuning(float(step), each) for step, each in zip(fit.step_size, metrics, strict=True)]


@cache
def _sampler(program: Program) -> Any:
    return cmdstanpy.CmdStanModel(exe_file=toolchain.executable(program))


class CmdStanModel:
    def __init__(self, program: Program, data: Mapping[str, Any], seed: int) -> None:
        self.notes: list[str] = []
        self._program = program
        self._seed = seed
        self._conformed = conform(program, data)
        self._data = dump_data(self._conformed)
        self._has_parameters = bool(program.syntax.declared("parameters"))

    @contextmanager
    def _fit(self, settings: SamplerSettings) -> Iterator[Any]:
        """Runs the sampler. The fit's files are deleted when the `with` block ends."""
        inits: Any = settings.init
        if isinstance(inits, np.ndarray):
            values, names = self.variables(inits), self._program.syntax.declared("parameters")
            given = names.keys() & values.keys()
            inits = [{name: values[name][at] for name in given} for at in range(len(inits))]
        if not isinstance(inits, float):
            inits = [inits[chain % len(inits)] for chain in range(settings.chains)]
        options: dict[str, Any] = {"fixed_param": True, "adapt_engaged": False}
        if self._has_parameters:
            options = {
                "iter_warmup": settings.warmup,
                "adapt_engaged": settings.warmup > 0,
                "adapt_delta": settings.adapt_delta if settings.warmup else None,
                "max_treedepth": settings.max_treedepth,
                "metric": settings.metric,
                "inv_metric": settings.inverse_metric,
                "step_size": settings.step_size,
                "inits": inits,
                "save_diagnostics": True,
            }
        with temporary_folder() as folder:
            Path(folder, "data.json").write_text(self._data)
            try:
                fit = _sampler(self._program).sample(
                    data=str(Path(folder, "data.json")),
                    chains=settings.chains,
                    chain_ids=settings.first_chain,
                    parallel_chains=1,
                    iter_sampling=settings.draws,
                    seed=self._seed,
                    output_dir=folder,
                    sig_figs=methods.ALL_DIGITS,
                    show_progress=False,
                    show_console=settings.verbose,
                    **options,
                )
            except (RuntimeError, ValueError) as error:
                raise self._explain(str(error), folder) from None
            yield fit

    def _explain(self, message: str, folder: Path) -> Exception:
        console = "".join(path.read_text(errors="replace") for path in folder.glob("*stdout*"))
        thrown = re.search(r"Exception: (.*)", console)
        problem = thrown and messages.runtime_error(self._program, thrown[1])
        if "Rejecting initial value" in console:
            why = problem.headline if problem else ""
            return messages.no_start(self._program, self._conformed, why)
        last_line = (console or message).strip().splitlines()[-1]
        return problem or messages.sampling_failed(last_line)

    @cached_property
    def _coordinates(self) -> list[str]:
        if not self._has_parameters:
            return []
        with self._fit(SamplerSettings(chains=1, warmup=0, draws=1, max_treedepth=1)) as fit:
            return methods.unconstrained_draws(fit)[0]

    def coordinates(self) -> list[str]:
        return self._coordinates

    def sample(self, settings: SamplerSettings) -> Chains:
        if settings.chains * settings.draws > 10_000:
            settings.refuse_past_limits(len(self.coordinates()), self._program.file)
        with self._fit(settings) as fit:
            (columns, rows), tunings = self._output(fit), []
            if self._has_parameters:
                _, points, log_density = methods.unconstrained_draws(fit)
                tunings = _tunings(fit, settings)
            else:
                points = np.zeros((settings.chains, settings.draws, 0))
                log_density = np.full(points.shape[:2], self._constant_density)
        settings.refuse_past_limits(points.shape[2], self._program.file)
        sampler = dict(zip(columns, rows.T, strict=True))
        return Chains(
            points=points,
            log_density=log_density,
            divergences=int(np.sum(sampler.get("divergent__", 0))),
            treedepth_hits=int(np.sum(sampler.get("treedepth__", 0) >= settings.max_treedepth)),
            variables=lambda positions: _variables(columns, rows[positions]),
            tunings=tunings,
        )

    @staticmethod
    def _output(fit: Any) -> tuple[list[str], Floats]:
        tables = [methods.read_table(path) for path in fit.csv_files]
        return tables[0][0], np.concatenate([rows for _, rows in tables])

    def generate(self, count: int) -> Variables:
        with self._fit(SamplerSettings(chains=1, warmup=0, draws=count)) as fit:
            return _variables(*self._output(fit))

    @cached_property
    def _compiled_density(self) -> Any:
        if not toolchain.bridgestan_sources():
            return None
        library = toolchain.library(self._program)
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("error", "The version of the compiled model")
                return bridgestan.StanModel(library, self._data, seed=self._seed, warn=False)
        except (OSError, RuntimeWarning, AttributeError) as error:
            self.notes.append(
                "CmdStan gave the densities, since the library built from BridgeStan's sources "
                f"could not be used: {error}. The sources and the Python package must be of one "
                "version, and a build by conda's compiler needs conda's lib folder on "
                "LD_LIBRARY_PATH."
            )
            return None
        except RuntimeError as error:
            raise messages.runtime_error(self._program, str(error)) from None

    @cached_property
    def _constant_density(self) -> float:
        """The log density of a program without parameters. Only NUTS gives it, not `log_prob`."""
        method = ["sample", "num_samples=1", "num_warmup=0", "adapt", "engaged=0"]
        columns, rows, _ = methods.execute(
            toolchain.executable(self._program), method, self._data, self._seed
        )
        if columns and rows.size and "energy__" not in columns:
            why = "this CmdStan gives no density for a program without parameters"
            raise InputError(why, self._program.file, fix="Upgrade it, or use the embedded engine.")
        return float(rows[0, 0]) if rows.size else -np.inf

    def log_density(self, points: Floats) -> Floats:
        if self._compiled_density:
            return log_densities(self._compiled_density, points)
        if not points.shape[1]:
            return np.full(len(points), self._constant_density)
        return self.with_gradient(points)[0]

    def gradient(self, points: Floats) -> Floats:
        return self.with_gradient(points)[1] if points.shape[1] else points

    def with_gradient(self, points: Floats) -> tuple[Floats, Floats]:
        if self._compiled_density:
            return with_gradients(self._compiled_density, points)
        rows = self._log_prob(points)
        return np.where(np.isnan(rows[:, 0]), -np.inf, rows[:, 0]), rows[:, 1:]

    @cached_property
    def _transforms(self) -> BoundModel:
        """CmdStan cannot transform a point, but the embedded engine has the same transforms."""
        bare = without_blocks(
            self._program, "transformed parameters", "model", "generated quantities"
        )
        with suppress(ImportError, OSError):
            from bfcheck.stan.engines.embedded import EmbeddedModel

            for program in (without_blocks(self._program, "model"), bare):
                with suppress(InputError):
                    return EmbeddedModel(program, self._conformed, self._seed)
        raise InputError(
            "CmdStan cannot be started from a chosen point of this model, since the embedded "
            "engine is missing, or cannot read its parameters or transformed data",
            self._program.file,
        )

    def variables(self, points: Floats) -> Variables:
        return self._transforms.variables(points)

    def unconstrain(self, variables: Variables) -> Floats:
        return self._transforms.unconstrain(variables)

    def unconstrain_rounded(self, variables: Variables) -> Floats:
        return self._transforms.unconstrain_rounded(variables)

    def _log_prob(self, points: Floats) -> Floats:
        return methods.batch_log_prob(
            toolchain.executable(self._program), self._data, self._seed, points
        )

    def log_density_at(self, values: Mapping[str, Any], *, jacobian: bool) -> float:
        if not self._has_parameters:
            return self._constant_density
        declared = self._program.syntax.declared("parameters")
        given = dump_data({name: values[name] for name in declared if name in values})
        executable = toolchain.executable(self._program)
        found = methods.log_prob(
            executable, self._data, self._seed, "constrained_params", given, jacobian
        )
        if not found.size or np.isnan(found[0, 0]):
            return -np.inf
        value = float(found[0, 0])
        return value if jacobian else value + radial_constant_removed(self._program, values)
