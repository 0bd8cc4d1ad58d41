import functools
import gc
import os
import shutil
import subprocess
from importlib.util import find_spec

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from bfcheck.inputs.data import questions
from bfcheck.parallel.pool import Pool
from tests.helpers import Project
from tests.pools import InProcessPool, InProcessSandboxes
from tests.processes import can_mount, running_cluster

_OPTIONAL_PROGRAMS = ("cmdstan", "rscript", "brms", "pymc")

gc.set_threshold(20_000)  # As in bfcheck's workers.
threadpool_limits(1)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Compiled programs may be kept between test runs; nothing else is."""
    cache = tmp_path_factory.mktemp("cache")
    if kept := os.environ.get("BFCHECK_TEST_PROGRAMS"):
        os.makedirs(kept, exist_ok=True)  # noqa: PTH103
        (cache / "programs").symlink_to(os.path.abspath(kept))  # noqa: PTH100
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BFCHECK_CACHE_DIR", str(cache))
        patch.setenv("COLUMNS", "80")
        patch.delenv("GITHUB_ACTIONS", raising=False)
        yield cache


@pytest.fixture(scope="session")
def pool(private_cache):
    with InProcessPool() as shared:
        yield shared


@pytest.fixture(scope="module")
def real_pool(private_cache):
    """Real dask and real worker processes. They cost time even when idle, so they end soon."""
    with Pool(workers=2) as shared:
        yield shared


@pytest.fixture
def project(request, tmp_path, pool, monkeypatch):
    if request.node.get_closest_marker("processes"):
        yield Project(tmp_path, request.getfixturevalue("real_pool"))
    else:
        monkeypatch.setattr(questions, "Sandboxes", InProcessSandboxes)
        yield Project(tmp_path, pool)
        pool.close_session()


@pytest.fixture
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory) as running:
        yield running


def _has_cmdstan():
    from bfcheck.base.errors import InputError
    from bfcheck.stan.engines.toolchain import cmdstan_folder

    try:
        return bool(cmdstan_folder())
    except InputError:
        return False


@functools.cache
def _has_r(package):
    load = ["Rscript", "-e", f"library({package}); library(jsonlite)"]
    return shutil.which("Rscript") and subprocess.run(load, capture_output=True).returncode == 0


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail a test that would be skipped.")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        # So `make test` takes the same time whatever is installed.
        if any(map(item.get_closest_marker, _OPTIONAL_PROGRAMS)):
            item.add_marker("slow")


def pytest_collection_finish():
    gc.freeze()  # Otherwise each full collection walks through every module and test.


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", report.longrepr[-1]
    return report


def pytest_runtest_setup(item):
    if item.get_closest_marker("posix") and os.name != "posix":
        pytest.skip("needs Linux or macOS")
    if item.get_closest_marker("windows") and os.name != "nt":
        pytest.skip("needs Windows; `make test-windows` runs it under Wine")
    if item.get_closest_marker("mounts") and not can_mount():
        pytest.skip("needs Linux's `unshare` to mount a private file system")
    if item.get_closest_marker("cmdstan") and not _has_cmdstan():
        pytest.skip("CmdStan is not installed; `bfcheck doctor` says how to get it")
    if item.get_closest_marker("rscript") and not _has_r("BayesFactor"):
        pytest.skip("Rscript with BayesFactor and jsonlite is not installed")
    if item.get_closest_marker("brms") and not _has_r("brms"):
        pytest.skip("Rscript with brms and jsonlite is not installed")
    if item.get_closest_marker("pymc") and not (find_spec("pymc") and find_spec("bambi")):
        pytest.skip("PyMC and Bambi are not installed")
