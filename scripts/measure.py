#!/usr/bin/env python3
"""Repeats the strength measurements of docs/measurements.md, and prints them as Markdown.

    scripts/measure.py matches
    scripts/measure.py matches --player runs/quick
    scripts/measure.py timed --tom "./tom 20" --crossfish "./crossfish 20"
    scripts/measure.py curve runs/quick --out docs/strength.svg

Timed matches need idle cores. An outside engine's command must speak CodinGame's protocol,
think for 20 ms a move and obey a forced opening. `matches` needs open-spiel, and `curve` needs matplotlib.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import runs

SCRIPTS = Path(__file__).resolve().parent
ENDGAMES = SCRIPTS.parent / "crates/search/tests/data/endgames.tsv"
OPENSPIEL = f"ugi:{shlex.join([sys.executable, str(SCRIPTS / 'openspiel_ugi.py')])}@1000"
# The classic bots to play at each number of simulations.
OPPONENTS = {
    1: ["jardinerito", "jardinero", "rollout@1000"],
    100: ["jardinerito", "jardinero", "rollout@1000", "rollout@10000"],
    800: ["jardinero", "rollout@10000"],
}
STANDARD = ("--rules", "standard")
COLUMNS = ("Player", "Opponent", "Rules", "Result", "Score", "Elo lead", "Forfeits")


def run(*words: str | Path) -> str:
    """A command's standard output. If it fails, it has said why, and so do we."""
    try:
        return subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as fault:
        sys.exit(f"error: {fault}")


def gauntlet(args: argparse.Namespace, player: str, opponent: str, *flags: str) -> Any:
    command = ["gauntlet", player, "--against", opponent, "--games", str(args.games), "--json", *flags]
    return json.loads(run(args.uttt, *command))["pairings"][0]


def print_row(player: str, opponent: str, rules: str, row: Any) -> None:
    lead, low, high = (
        "∞" if row[key] is None else f"{row[key]:+.0f}" for key in ("elo", "elo_low", "elo_high")
    )
    result = f"{row['wins']}-{row['draws']}-{row['losses']}"
    cells = [
        player,
        opponent,
        rules,
        result,
        f"{row['score']:.1%}",
        f"{lead} ({low} to {high})",
        str(row["forfeits"]),
    ]
    runs.print_row(*cells)


def matches(args: argparse.Namespace) -> None:
    runs.print_header(*COLUMNS)
    for simulations, opponents in OPPONENTS.items():
        player = f"{args.player}@{simulations}"
        for opponent in opponents:
            print_row(f"`{player}`", f"`{opponent}`", "standard", gauntlet(args, player, opponent, *STANDARD))
    player = f"{args.player}@1"
    row = gauntlet(args, player, OPENSPIEL, *STANDARD)
    print_row(f"`{player}`", "OpenSpiel's MCTS, 1,000 simulations", "standard", row)

    print("\n| Simulations | Endgames whose value it keeps |\n| --- | --- |")
    for simulations in (1, 100, 1000):
        command = ["analyze", "--suite", str(ENDGAMES), "--player", f"{args.player}@{simulations}", "--json"]
        print(f"| {simulations} | {json.loads(run(args.uttt, *command))['both']['share']:.1%} |")


def timed(args: argparse.Namespace) -> None:
    runs.print_header(*COLUMNS)
    player = f"{args.player}@20ms"
    opponent = "jardinero@20ms"
    print_row(f"`{player}`", f"`{opponent}`", "standard", gauntlet(args, player, opponent, *STANDARD))

    arena = ("--rules", "codingame")
    for name, command in [("TomAlard/UTTT_player", args.tom), ("nathanWolo/crossfish", args.crossfish)]:
        if command:
            print_row(
                f"`{player}`", name, "codingame", gauntlet(args, player, f"codingame:{command}", *arena)
            )
    if args.tom:
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "bot.rs")
            bot = Path(folder, "bot")
            run(args.uttt, "export", args.player, "--format", "codingame", "--out", source)
            run("rustc", "-O", source, "-o", bot)
            row = gauntlet(args, f"codingame:{shlex.quote(str(bot))} 20ms", f"codingame:{args.tom}", *arena)
            print_row("Its CodinGame file, at 20 ms", "TomAlard/UTTT_player", "codingame", row)


def curve(args: argparse.Namespace) -> None:
    """Charts the ratings that a run measured as it trained, against its CPU time."""
    from matplotlib import rcParams
    from matplotlib.figure import Figure

    report = json.loads(run(args.uttt, "report", args.run, "--json"))
    scale = report["scales"][0]
    keys = ("cpu_seconds", "elo", "elo_low", "elo_high")
    points = [[rating[key] for key in keys] for rating in report["runs"][0]["ratings"]]
    bounded = [point for point in points if None not in point]
    if not bounded:
        sys.exit(f"error: {args.run} has no finite rating")
    times, leads, lows, highs = zip(*bounded, strict=True)
    rcParams["svg.fonttype"] = "none"
    figure = Figure(figsize=(6.5, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.fill_between(times, lows, highs, alpha=0.2)
    axes.plot(times, leads, marker="o")
    lead = f"Elo lead over {scale['anchor']}, at {scale['simulations']} simulations"
    axes.set(xscale="log", xlabel="CPU-seconds of training", ylabel=lead)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    figure.savefig(args.out, metadata={"Date": None})


def main() -> None:
    parser = runs.parser(__doc__)
    parser.add_argument("--games", type=int, default=200, help="the games of each match")
    commands = parser.add_subparsers(required=True)
    fixed = commands.add_parser("matches", help="a model's matches at fixed budgets, and its endgames")
    fixed.set_defaults(work=matches)
    clocked = commands.add_parser("timed", help="a model's matches at 20 ms a move")
    clocked.add_argument("--tom", metavar="COMMAND", help="TomAlard/UTTT_player")
    clocked.add_argument("--crossfish", metavar="COMMAND", help="nathanWolo/crossfish")
    clocked.set_defaults(work=timed)
    for command in (fixed, clocked):
        command.add_argument("--player", default="champion", help="a model, a run or champion")
    chart = commands.add_parser("curve", help="a chart of a run's strength against its training time")
    chart.add_argument("run", help="the run's directory")
    chart.add_argument("--out", type=Path, required=True, help="the SVG file to write")
    chart.set_defaults(work=curve)
    args = parser.parse_args()
    args.work(args)


if __name__ == "__main__":
    main()
