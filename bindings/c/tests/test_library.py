"""Builds the library and `play.c`, and runs that under valgrind. It needs the built binary in `UTTT`."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
UTTT = os.environ.get("UTTT", ROOT / "target/release/uttt")
PLAYER = "champion@60,temperature=0.5"


def test_a_c_program_plays_the_binarys_moves_and_leaks_nothing(tmp_path):
    source = ROOT / "bindings/c"
    built = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "bindings/target")) / "release"
    program = tmp_path / "play"
    subprocess.run(["cargo", "build", "--release", "--locked"], cwd=source, check=True)
    strict = ["-std=c11", "-D_POSIX_C_SOURCE=200809", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    linking = [f"-L{built}", f"-Wl,-rpath,{built}", "-luttt", "-pthread"]
    subprocess.run(["cc", *strict, "-I.", "tests/play.c", *linking, "-o", program], cwd=source, check=True)

    checker = ["valgrind", "--quiet", "--fair-sched=yes", "--leak-check=full", "--error-exitcode=1"]
    leaks = ["--errors-for-leak-kinds=definite,indirect", "--show-leak-kinds=definite,indirect"]
    arguments = [PLAYER, "7", ROOT / "models/champion.uttt"]
    moves = subprocess.check_output([*checker, *leaks, program, *arguments], text=True).split()
    assert len(moves) >= 17
    for count, move in enumerate(moves):
        question = [
            "analyze",
            "--player",
            PLAYER,
            "--seed",
            "7",
            "--moves",
            " ".join(moves[:count]),
            "--json",
        ]
        assert json.loads(subprocess.check_output([UTTT, *question]))["best_move"] == move
