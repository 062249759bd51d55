#!/usr/bin/env python3
"""Kills a run at random moments, and checks that it ends with the models of a run that was left alone.

scripts/kills.py --kills 200
"""

import argparse
import random
import time
from pathlib import Path

import runs


def results(uttt: str, run: Path) -> list[object]:
    """The best model, the newest one, and each generation's losses."""
    newest = max(run.glob("checkpoints/*.ckpt"))
    exported = run.with_suffix(".uttt")
    runs.finish([uttt, "export", newest, "--out", exported])
    losses = [(row["generation"], row["policy_loss"], row["value_loss"]) for row in runs.metrics(run)]
    return [(run / "best.uttt").read_bytes(), exported.read_bytes(), losses]


def check(args: argparse.Namespace, folder: Path) -> None:
    # Short generations, so that many kills land in a save.
    small = runs.settings(f"generations={4 * args.kills}", "selfplay.games=10", "replay.generations=8")
    train: runs.Words = [args.uttt, "train", "--config", "smoke", *small, "--run"]
    whole = folder / "whole"
    broken = folder / "broken"
    log = folder / "log"
    start = time.monotonic()
    runs.finish([*train, whole])
    longest = 1.6 * (time.monotonic() - start) / args.kills
    rng = random.Random(args.seed)
    in_saves = 0
    for kill in range(args.kills):
        with runs.running([*train, broken], log) as trainer:
            time.sleep(rng.uniform(0, longest))
            if trainer.poll() is not None:
                raise RuntimeError(f"the run ended by itself after {kill} kills:\n{log.read_text()}")
        is_ahead = any(broken.glob(f"games/gen-{runs.saved_generation(broken) + 1:06}.games"))
        in_saves += is_ahead or any(broken.rglob(".uttt-tmp-*"))
    reached = runs.saved_generation(broken)
    runs.finish([*train, broken])
    if results(args.uttt, broken) != results(args.uttt, whole):
        raise RuntimeError("the killed run differs from the unbroken one")
    print(f"{args.kills} kills in {reached} generations, of which {in_saves} left a save half done.")
    print("The best model, the newest model and every loss equal those of the unbroken run.")


def main() -> None:
    parser = runs.parser(__doc__)
    parser.add_argument("--kills", type=int, default=200, help="how often to send SIGKILL")
    parser.add_argument("--seed", type=int, default=1, help="decides the moments")
    runs.in_scratch(check, parser.parse_args())


if __name__ == "__main__":
    main()
