PYTHON ?= python3
BIN := .venv/bin
R_PREFIX ?= .tools/r

.PHONY: audit test test-all lint bench bench-errors bench-deepbf

audit: .venv/installed
	$(BIN)/bfcheck run audits/turtles.yaml

test: .venv/developing
	$(BIN)/pytest -n 2 --dist worksteal -m "not slow"

# The long tests that `make test` leaves out, after it.
test-all: test
	$(BIN)/pytest -m slow

lint: .venv/developing
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed $(R_PREFIX)/bin/Rscript
	$(BIN)/python -m benchmarks.speed $(R_PREFIX)

bench-errors: .venv/installed
	$(BIN)/python -m benchmarks.error_rates

bench-deepbf: .venv/installed
	$(BIN)/python -m benchmarks.deepbf

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/developing: .venv/installed
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

$(R_PREFIX)/bin/Rscript:
	micromamba create --yes --quiet --prefix $(abspath $(R_PREFIX)) --channel conda-forge \
		r-rstan r-bridgesampling r-bh r-jsonlite tbb-devel
