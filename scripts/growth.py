#!/usr/bin/env python3
"""Trains `quick` for many times its length, and prints its memory, disk use and times as Markdown.

    scripts/growth.py --generations 1000

Times are CPU time, which other work on the machine disturbs little. The figures come from Linux's /proc.
"""

import argparse
import os
import resource
import shutil
import signal
import time
from pathlib import Path

import runs

ROWS = 5


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def mib(run: Path, *patterns: str) -> float:
    return sum(path.stat().st_size for pattern in patterns for path in run.glob(pattern)) / 2**20


def resume_seconds(uttt: str, run: Path) -> float:
    """The CPU time to resume a copy of a run and finish one generation."""
    copy = shutil.copytree(run, run.with_name("resumed"))
    log = run.with_name("resumed.log")
    checkpoint = copy / f"checkpoints/gen-{runs.saved_generation(run) + 1:06}.ckpt"
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with runs.running([uttt, "train", "--run", copy], log) as trainer:
        while not checkpoint.exists() and trainer.poll() is None:
            time.sleep(0.002)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if not checkpoint.exists():
        raise RuntimeError(log.read_text())
    shutil.rmtree(copy)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(args: argparse.Namespace, folder: Path) -> None:
    run = folder / "run"
    log = folder / "log"
    rows = []
    last = (0, 0.0)
    # It is stopped before its end, so that the last copy can be resumed too.
    length = runs.settings(f"generations={args.generations + 10}", *args.set)
    with runs.running([args.uttt, "train", "--run", run, *length], log) as trainer:
        for generation in (args.generations * row // ROWS for row in range(1, ROWS + 1)):
            while f"generation {generation}/" not in log.read_text():
                if trainer.poll() is not None:
                    raise RuntimeError(log.read_text()[-2000:])
                time.sleep(0.1)
            trainer.send_signal(signal.SIGSTOP)
            os.waitpid(trainer.pid, os.WUNTRACED)
            copy = shutil.copytree(run, folder / str(generation))
            spent = cpu_seconds(trainer.pid)
            sizes = [runs.status_mib(trainer.pid, "VmRSS"), runs.status_mib(trainer.pid, "VmHWM")]
            trainer.send_signal(signal.SIGCONT)
            sizes += [mib(copy, "games/*"), mib(copy, "checkpoints/*"), mib(copy, "metrics.*", "events.*")]
            rows.append((copy, sizes, (spent - last[1]) / (generation - last[0])))
            last = (generation, spent)
    titles = ["Generation", "Memory", "Its peak", "Games", "Checkpoints", "Metrics", "A generation"]
    runs.print_header(*titles, "A resume and a generation")
    # The copies take turns, so that a machine that slows down does not look like growth.
    turns = [[resume_seconds(args.uttt, copy) for copy, *_ in rows] for _ in range(5)]
    for (copy, sizes, each), resumes in zip(rows, zip(*turns, strict=True), strict=True):
        times = [f"{seconds:.2f} s" for seconds in (each, min(resumes))]
        runs.print_row(copy.name, *(f"{size:.1f} MiB" for size in sizes), *times)


def main() -> None:
    parser = runs.parser(__doc__)
    parser.add_argument("--generations", type=int, default=1000, help="the run's length")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="change a setting")
    runs.in_scratch(measure, parser.parse_args())


if __name__ == "__main__":
    main()
