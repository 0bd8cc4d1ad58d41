"""Runs `bf` on mutants of correct programs, and counts the silent errors and the false alarms.

A run goes on from the lines that its results file has. Delete the file after changing bfcheck.
"""

import argparse
import json
import os
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, as_completed
from multiprocessing import get_context
from pathlib import Path

from benchmarks.measuring import print_table
from benchmarks.mutations.judging import judged_on_worker, saved
from benchmarks.mutations.mutants import KINDS, chosen

LEAST_RIGHT = 0.97


def arguments():
    parser = argparse.ArgumentParser("python -m benchmarks.mutations", description=__doc__)
    add = parser.add_argument
    kinds = f"only this kind, which may be repeated: breaking, harmless, {', '.join(KINDS)}"
    add(
        "--kind", action="append", choices=["breaking", "harmless", *KINDS], metavar="K", help=kinds
    )
    add("--sample", type=int, metavar="N", help="only N mutants, spread over the kinds")
    add("--seed", type=int, default=1)
    add("--no-fits", dest="fits", action="store_false", help="only decide the premises")
    add("--workers", type=int, default=2)
    add("--results", type=Path, help="JSON lines; by default in .bfcheck/mutations")
    add("--show", metavar="ID", help="write a result's programs and data to a folder, and stop")
    given = parser.parse_args()
    name = "fits.jsonl" if given.fits else "premises.jsonl"
    given.results = given.results or Path(".bfcheck/mutations", name)
    return given


def side_of(kind):
    return "breaking" if KINDS[kind].is_breaking else "harmless"


def stored(path):
    """Leaves out a last line that an interruption cut short."""
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [json.loads(each) for each in lines]


def results_of(mutants, given):
    before = stored(given.results)
    lines = {each["id"]: each for each in before if each["fits"] == given.fits}
    pending = [each for each in mutants if each.id not in lines]
    print(f"{len(pending)} to run, and {len(mutants) - len(pending)} from {given.results}")
    given.results.parent.mkdir(parents=True, exist_ok=True)
    given.results.write_text("".join(json.dumps(each) + "\n" for each in before))
    with tempfile.TemporaryDirectory() as cache, given.results.open("a") as file:
        os.environ["BFCHECK_CACHE_DIR"] = cache  # Shares each original's fit, in this run alone.
        workers = ProcessPoolExecutor(given.workers, get_context("spawn"))
        try:
            jobs = [workers.submit(judged_on_worker, each, given.fits) for each in pending]
            for done, job in enumerate(as_completed(jobs), 1):
                line = lines[job.result()["id"]] = job.result() | {"fits": given.fits}
                print(json.dumps(line), file=file, flush=True)
                if done % 100 == 0:
                    print(f"{done} of {len(pending)}", file=sys.stderr)
        finally:
            workers.shutdown(cancel_futures=True)
    return [lines[each.id] for each in mutants]


def is_false_alarm(line):
    return side_of(line["kind"]) == "harmless" and line["end"] != "passed"


def row(name, lines, fits):
    passed = sum(each["end"] == "passed" for each in lines)
    silent = sum(each["silent"] for each in lines) if fits else "–"
    return name, len(lines), passed, silent, sum(map(is_false_alarm, lines))


def report(lines, fits):
    for each in lines:
        is_missed = side_of(each["kind"]) == "breaking" and each["end"] == "passed"
        if each["silent"] or is_missed or is_false_alarm(each) or each["end"] == "crashed":
            what = "SILENT" if each["silent"] else each["end"]
            values = f"{each['log_bf']:.2f} for {each['right']:.2f}" if "right" in each else ""
            why = " ".join(" ".join(each["why"]).split())[:160]
            print(f"{what}: {each['id']} of {each['original']}: {why or values}")
    groups = {name: [x for x in lines if x["kind"] == name] for name in KINDS}
    for side in ("breaking", "harmless"):
        groups[f"all {side}"] = [each for each in lines if side_of(each["kind"]) == side]
    columns = ["Kind", "Count", "Exit 0" if fits else "Premises hold", "Silent", "False alarms"]
    print_table(columns, (row(name, group, fits) for name, group in groups.items() if group))
    ends = ", ".join(f"{n} {end}" for end, n in Counter(x["end"] for x in lines).most_common())
    print(f"\n{ends}; {sum(each['seconds'] for each in lines):.0f} CPU-seconds")


def meets_targets(lines):
    harmless = [each for each in lines if side_of(each["kind"]) == "harmless"]
    right = sum(each["end"] == "passed" and not each["silent"] for each in harmless)
    breaking = (each for each in lines if side_of(each["kind"]) == "breaking")
    is_faulty = any(x["silent"] for x in breaking) or any(x["end"] == "crashed" for x in lines)
    return not is_faulty and right >= LEAST_RIGHT * len(harmless)


def show(name, results):
    line = next((each for each in stored(results) if each["id"] == name), None)
    if not line:
        sys.exit(f"{results} has no mutant {name}.")
    folder = results.parent / name
    saved(line["pair"], folder)
    if line["unchanged"]:
        saved(line["unchanged"], folder / "unchanged")
    print(*line["why"], f"bfcheck bf {folder / 'audit.yaml'}", sep="\n")


def main():
    given = arguments()
    if given.show:
        return show(given.show, given.results)
    wanted = set(given.kind or KINDS)
    kinds = [kind for name, kind in KINDS.items() if wanted & {name, side_of(name)}]
    lines = results_of(chosen(kinds, given.seed, given.sample), given)
    report(lines, given.fits)
    return 0 if meets_targets(lines) else 1


if __name__ == "__main__":
    sys.exit(main())
