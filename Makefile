PYTHON ?= python3
BIN := .venv/bin
R_PREFIX ?= .tools/r

# The tests start many processes, and each would compile bfcheck again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: audit test test-all test-windows smoke lint
.PHONY: smoke-cmdstan smoke-brms smoke-pymc smoke-windows
.PHONY: bench bench-errors bench-evidence bench-deepbf bench-derived bench-mutations
.PHONY: bench-mixed bench-premises bench-reported

audit: .venv/installed
	$(BIN)/bfcheck run audits/turtles.yaml

# The quick tests, none of which uses CmdStan, R or PyMC.
test: .venv/testing
	$(BIN)/pytest -n 2 --dist worksteal -m "not slow"

# The long tests that `make test` leaves out, after it.
test-all: test
	$(BIN)/pytest -n 2 --dist worksteal -m slow

# The same tests as `make test`, with Windows' Python under Wine. TESTS chooses others.
TESTS ?= -m "not slow or windows"
test-windows:
	.ci/wine-python -m pytest -n 2 --dist worksteal $(TESTS)

# A short real test of each optional program. It fails if the program or its test is missing.
smoke: smoke-pymc smoke-cmdstan smoke-brms smoke-windows

smoke-cmdstan smoke-brms smoke-pymc: smoke-%: .venv/testing
	$(BIN)/pytest --no-skips -m "smoke and $*"

smoke-windows:
	.ci/wine-python -m pytest --no-skips -m smoke tests/test_windows.py

lint: .venv/developing
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: bench-mixed
	$(BIN)/python -m benchmarks.speed $(R_PREFIX)

bench-mixed: .venv/installed $(R_PREFIX)/bin/Rscript
	$(BIN)/python -m benchmarks.mixed $(R_PREFIX)

bench-errors: .venv/installed
	$(BIN)/python -m benchmarks.error_rates

bench-evidence: .venv/installed $(R_PREFIX)/bin/Rscript
	$(BIN)/python -m benchmarks.evidence $(R_PREFIX)

bench-reported: .venv/installed $(R_PREFIX)/bin/Rscript
	$(BIN)/python -m benchmarks.reported $(R_PREFIX)

bench-deepbf: .venv/installed
	$(BIN)/python -m benchmarks.deepbf

bench-derived: .venv/testing
	$(BIN)/python -m benchmarks.derived

bench-premises: .venv/testing
	$(BIN)/python -m benchmarks.premises

bench-mutations: .venv/testing
	$(BIN)/python -m benchmarks.mutations

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/testing: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[test]"
	touch $@ .venv/installed

.venv/developing: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ .venv/testing .venv/installed

$(R_PREFIX)/bin/Rscript:
	micromamba create --yes --quiet --prefix $(abspath $(R_PREFIX)) --channel conda-forge \
		r-rstan r-brms r-lme4 r-bridgesampling r-bh r-jsonlite tbb-devel
