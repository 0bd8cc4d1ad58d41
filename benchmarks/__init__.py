"""Measurements behind docs/benchmarks.md. Run each through the Makefile, on an idle machine."""
