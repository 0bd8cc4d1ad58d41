"""Sizes past which input is refused at once. docs/ci.md lists them."""

SPEC_BYTES = 2_000_000
SPEC_NESTING = 20
SPEC_VALUES = 200_000
"""The values of an audit file are counted after its YAML aliases are expanded."""
DATA_BYTES = 200_000_000
"""A data file, or a table for `check`."""
UNPACKED_BYTES = 100_000_000
"""What a workbook or one of R's files holds."""
ROWS = 1_000_000
COLUMNS = 10_000
VALUES = 25_000_000
"""The cells of a table, or the values of another data file."""
ELEMENTS = 5_000_000
"""Those of one variable of a Stan program."""
DUMP_VALUES = 5_000_000
"""Those of a range such as `1:1e9` count too."""
TABLE_LINE = 1_000_000
DRAWS_LINE = 20_000_000
FIT_BYTES = 4_000_000_000
"""A saved brms fit, or one of CmdStan's files of draws."""
HOOK_BYTES = 200_000_000
FILES = 10_000
MODELS = 50
SIMULATIONS = 1_000_000
VARIANTS = 200
"""The points of a sensitivity curve, or the designs of a design analysis."""
CHAINS = 64
ITERATIONS = 1_000_000
DRAWS_TIMES_PARAMETERS = 50_000_000
PARAMETERS = 5_000
"""Bridge sampling factorises a covariance matrix of this order."""
TRAINING_SIMULATIONS = 5_000_000
DERIVED_VALUES = 200_000
"""The outcomes of a derived simulator, each of which is a few Python objects."""
