"""Long fits show themselves, and an interruption keeps what is finished."""

import os
import re
import shutil
import signal
import subprocess

import pytest

from bfcheck.estimators.fitting import Fit
from bfcheck.estimators.watching import Watcher
from bfcheck.parallel.heartbeat import Status
from bfcheck.records.evidence import Evidence
from tests.helpers import BFCHECK, DATA
from tests.processes import wait_until

CENTRED = ("bf", "h0.stan", "h1.stan", "--data", "d.csv")


def test_the_share_only_rises_and_the_most_precise_estimate_is_shown():
    shown = []
    watcher = Watcher(2, lambda fit, _: fit.evidence.mcse, lambda *each: shown.append(each))
    watcher.start([0, 1])
    watcher.finished(0, Fit(Evidence(estimate=-10, mcse=0.01), {}, []))
    watcher.hear(Status(1, 0.5, -8.5, 0.2))
    watcher.finished(1, Fit(Evidence(estimate=-8, mcse=0.02), {}, []))
    watcher.start([0, 1])
    watcher.finished(1, Fit(Evidence(estimate=-7, mcse=0.5), {}, []))
    shares, remarks = zip(*shown, strict=True)
    assert list(shares) == sorted(set(shares)) and shares[-1] < 1
    assert remarks[1:] == ("(log BF 1.50 ± 0.200)", *["(log BF 2.00 ± 0.020)"] * 2)


@pytest.mark.parametrize(
    ("method", "words"), [("colapsed", "`collapsed`"), ("function", "which function to run")]
)
def test_a_method_that_cannot_be_used_is_refused(project, method, words):
    shutil.copytree(DATA / "integral" / "centred", project.folder, dirs_exist_ok=True)
    assert words in project.refusal(*CENTRED, "--estimator", method)


@pytest.mark.slow
@pytest.mark.posix
@pytest.mark.parametrize("method", ["collapsed", "bridge"])
def test_a_terminal_gets_a_bar_and_ctrl_c_keeps_the_finished_fits(project, method):
    shutil.copytree(DATA / "integral" / "centred", project.folder, dirs_exist_ok=True)
    fits, (ours, theirs), seen = project.folder / "cache" / "fits", os.openpty(), bytearray()
    process = subprocess.Popen(
        [*BFCHECK, *CENTRED, "--estimator", method, "--mcse", "0.002"],
        cwd=project.folder,
        env=os.environ | {"BFCHECK_CACHE_DIR": str(fits.parent), "TERM": "xterm"},
        stderr=theirs,
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(theirs)

    def shows_an_estimate():
        seen.extend(os.read(ours, 100_000))
        return re.search(
            r"\d+%, about \d+ \w+ left \(log BF [\d.]+ ± ", seen.decode(errors="ignore")
        )

    wait_until(shows_an_estimate)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130 and any(each.is_file() for each in fits.rglob("*"))
    os.close(ours)
