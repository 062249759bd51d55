#!/usr/bin/env python3
"""Measures the parts of training, and prints Markdown. It needs idle cores.

scripts/rates.py queue                  # self-play through NATS and without; needs nats-server
scripts/rates.py threads                # a run on one thread and on two, and its longest chain on 16
scripts/rates.py learner --device gpu   # the learner's speed on the CPU and on a device, whose losses must agree
"""

import argparse
import re
import shutil
import statistics
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import runs

NO_MATCHES = ["evaluation.opponents=[]", "evaluation.simulations=1", "evaluation.selection_games=2"]
LOSSES = ("policy_loss", "value_loss")
# How far the last losses on a device may be from those on the CPU.
TOLERANCE = 0.02


def train(args: argparse.Namespace, run: Path, *flags: str | Path) -> list[Any]:
    shutil.rmtree(run, ignore_errors=True)
    common = ["--config", args.config, *runs.settings(*NO_MATCHES, *args.set)]
    runs.finish([args.uttt, "train", "--run", run, *common, *flags])
    return runs.metrics(run)


def rate(rows: list[Any], key: str) -> float:
    """How many of `key` a second, after the first generation, which has to warm up."""
    seconds = sum(row["games"] / row["games_per_second"] for row in rows[1:])
    return float(sum(row[key] for row in rows[1:]) / seconds)


def start_server(stack: ExitStack, folder: Path) -> str:
    program = shutil.which("nats-server") or "/usr/sbin/nats-server"
    log = folder / "nats.log"
    server = stack.enter_context(
        runs.running([program, "-js", "-a", "127.0.0.1", "-p", "-1", "-sd", folder], log)
    )
    while server.poll() is None:
        if found := re.search(r"client connections on (\S+)\n", log.read_text()):
            return found[1]
        time.sleep(0.05)
    raise RuntimeError(log.read_text())


def queue(args: argparse.Namespace, folder: Path) -> None:
    """The learner is all but off, and both ways have the same cores. They take turns."""
    flags = [*runs.settings("generations=4", "learner.reuse=0.01"), "--threads", str(args.workers)]
    with ExitStack() as stack:
        nats = ["--nats", start_server(stack, folder)]
        for number in range(args.workers):
            worker: runs.Words = [args.uttt, "worker", *nats, "--threads", "1"]
            stack.enter_context(runs.running(worker, folder / f"worker-{number}.log"))
        rates: list[list[float]] = []
        for turn in range(args.turns):
            # The order alternates, so that a machine that slows down favours neither.
            order = 1 if turn % 2 else -1
            ways = [flags, [*flags, *nats]][::order]
            rates.append([rate(train(args, folder / "run", *way), "games") for way in ways][::order])
    local, spread = (statistics.mean(way) for way in zip(*rates, strict=True))
    costs = [1 - through / without for without, through in rates]
    radius = 2 * statistics.stdev(costs) / len(costs) ** 0.5
    runs.print_header("Games a second, locally", "Through the queue", "Its cost (± two standard errors)")
    runs.print_row(f"{local:.0f}", f"{spread:.0f}", f"{statistics.mean(costs):.1%} ± {radius:.1%}")


def learner(args: argparse.Namespace, folder: Path) -> None:
    """Self-play is all but off. In two generations both devices learn from the same games; later ones would differ."""
    flags = runs.settings("generations=2", "selfplay.simulations=2")
    runs.print_header("Device", "Policy loss by generation", "Value loss", "Samples a second")
    ends: list[Any] = []
    for device in dict.fromkeys(["cpu", args.device]):
        rows = train(args, folder / "run", *flags, "--device", device)
        losses = [", ".join(f"{row[key]:.5f}" for row in rows) for key in LOSSES]
        runs.print_row(device, *losses, f"{rate(rows, 'samples'):,.0f}")
        ends.append(rows[-1])
    print(f"\nA game gave {ends[0]['positions'] / ends[0]['games']:.0f} positions.")
    gap = max(abs(ends[-1][key] / ends[0][key] - 1) for key in LOSSES)
    if gap > TOLERANCE:
        raise SystemExit(f"The last losses on {args.device} differ from the CPU's by {gap:.1%}.")


def threads(args: argparse.Namespace, folder: Path) -> None:
    """One thread and two take turns, in alternating order."""
    gains = []
    for turn in range(args.turns):
        counts = ["1", "2"] if turn % 2 else ["2", "1"]
        seconds = {count: train(args, folder / "run", "--threads", count)[-1]["seconds"] for count in counts}
        gains.append(seconds["1"] / seconds["2"])
    rows = train(args, folder / "run", "--threads", "16")
    chain = sum(row["work"]["chain_seconds"] for row in rows) / rows[-1]["cpu_seconds"]
    runs.print_header("Two threads against one: median", "Range", "The longest chain, on 16 threads")
    runs.print_row(f"{statistics.median(gains):.2f}", f"{min(gains):.2f} to {max(gains):.2f}", f"{chain:.1%}")


def main() -> None:
    parser = runs.parser(__doc__)
    parser.add_argument("--config", default="quick", help="the preset or file to measure")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="change a setting")
    commands = parser.add_subparsers(required=True)
    first = commands.add_parser("queue", help="self-play through NATS and without")
    first.add_argument("--workers", type=int, default=2, help="the workers, of one thread each")
    first.add_argument("--turns", type=int, default=30, help="how often to time both ways")
    first.set_defaults(work=queue)
    second = commands.add_parser("learner", help="the learner on the CPU and on a device")
    second.add_argument("--device", default="cpu")
    second.set_defaults(work=learner)
    third = commands.add_parser("threads", help="a run on one thread and on two, and its longest chain")
    third.add_argument("--turns", type=int, default=5, help="how often to time both")
    third.set_defaults(work=threads)
    args = parser.parse_args()
    runs.in_scratch(args.work, args)


if __name__ == "__main__":
    main()
