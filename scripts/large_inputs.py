#!/usr/bin/env python3
"""The peak memory of a gauntlet that resumes a million games, and of one that reads 16 MiB of openings."""

import argparse
import os
import re
import subprocess
import tempfile
from pathlib import Path


def peak_mib(command: list[str], folder: Path) -> int:
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{command} failed")
    return usage.ru_maxrss >> 10


def repeat_games(path: Path, pairs: int) -> None:
    """Replaces a recorded pair of games with one like it for each opening."""
    pair = re.sub(r"checksum: .*\n", "", path.read_text())
    with path.open("w") as games:
        for opening in range(1, pairs + 1):
            games.write(pair.replace("opening: 1\n", f"opening: {opening}\n"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--uttt", type=Path, default=Path("target/release/uttt"))
    gauntlet = [str(parser.parse_args().uttt.resolve()), "gauntlet", "greedy", "--against", "randy"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        recorded = [*gauntlet, "--openings", "none", "--out", "m", "--games"]
        peak_mib([*recorded, "2"], folder)
        repeat_games(folder / "m/games.txt", 500_000)
        print(f"A million games: {peak_mib([*recorded, '1000002'], folder)} MiB")

        with (folder / "book.txt").open("w") as book:
            book.writelines("e5 d4\n" for _ in range((16 << 20) // 6))
        print(f"16 MiB of openings: {peak_mib([*gauntlet, '--openings', 'book.txt'], folder)} MiB")


if __name__ == "__main__":
    main()
