"""The families of features that summarise a data set. docs/deepbf.md says what each one adds.

Values have shape (data sets, columns, rows), and every feature's first axis is the data sets.
"""

from collections.abc import Iterator

from bfcheck.base.arrays import Floats

Families = Iterator[tuple[str, list[Floats]]]
"""Yields the name of a family together with its features. A name may come more than once."""
