"""The folders in which bfcheck keeps its runs and its cache."""

import os
from pathlib import Path

import platformdirs

RUNS = Path(".bfcheck")
CACHE_VARIABLE = "BFCHECK_CACHE_DIR"


def cache_folder() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("bfcheck")).absolute()
