"""What the scripts share: starting uttt, and reading what it made."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Words = list[str | Path]


def parser(description: str | None) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    made.add_argument("--uttt", default="uttt", help="the binary")
    return made


def in_scratch(work: Callable[[argparse.Namespace, Path], None], args: argparse.Namespace) -> None:
    """Does a script's work in a temporary folder, and ends with a message if it fails."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            work(args, Path(folder))
    except (OSError, RuntimeError) as fault:
        sys.exit(f"error: {fault}")


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*titles: str) -> None:
    """Starts a table in Markdown."""
    print_row(*titles)
    print_row(*["---"] * len(titles))


def settings(*assignments: str) -> Words:
    return [word for assignment in assignments for word in ("--set", assignment)]


def finish(command: Words) -> None:
    """Runs a command to its end. Its log is shown only if it fails."""
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    if ended.returncode:
        raise RuntimeError(ended.stderr[-2000:])


@contextmanager
def running(command: Words, log: Path) -> Iterator["subprocess.Popen[bytes]"]:
    """A command in the background, which is killed at the end of the block."""
    with log.open("wb") as file, subprocess.Popen(command, stdout=file, stderr=file) as process:
        try:
            yield process
        finally:
            process.kill()


def metrics(run: Path) -> list[Any]:
    return [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]


def saved_generation(run: Path) -> int:
    """The generation of the newest checkpoint; -1 before the first."""
    return max((int(path.stem.removeprefix("gen-")) for path in run.glob("checkpoints/*.ckpt")), default=-1)


def status_mib(pid: int, key: str) -> float:
    """A figure of a process's memory, from Linux's /proc."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(key)) / 1024
