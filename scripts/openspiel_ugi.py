#!/usr/bin/env python3
"""OpenSpiel's tree-search bot as a UGI engine, and an example of connecting a Python program.

    pip install open-spiel
    uttt gauntlet champion --against "ugi:python3 scripts/openspiel_ugi.py@1000"

It plays the standard rules from the empty board, under a node, time or clock limit.
To connect your own bot, keep `main` and replace `replay` and `choose`.
"""

import sys
from typing import Any

import pyspiel

GAME = pyspiel.load_game("ultimate_tic_tac_toe")
EXPLORATION = 1.4
MEMORY_MB = 500
DEFAULT_SIMULATIONS = 1000


def parse_square(square: str) -> tuple[int, int]:
    """The board and cell of a square such as `f4`."""
    if len(square) != 2 or square[0] not in "abcdefghi" or square[1] not in "123456789":
        raise ValueError(f"{square!r} is not a square")
    column = ord(square[0]) - ord("a")
    row = int(square[1]) - 1
    return row // 3 * 3 + column // 3, row % 3 * 3 + column % 3


def format_square(board: int, cell: int) -> str:
    return f"{'abcdefghi'[board % 3 * 3 + cell % 3]}{board // 3 * 3 + cell // 3 + 1}"


def has_free_choice(state: Any) -> bool:
    """In OpenSpiel a free choice takes two actions: the board, and then the cell."""
    return bool(state.action_to_string(state.legal_actions()[0]).startswith("Choose"))


def replay(moves: list[str]) -> Any:
    """OpenSpiel's state after `moves`."""
    state = GAME.new_initial_state()
    sent_to = None
    for move in moves:
        board, cell = parse_square(move)
        if state.is_terminal() or (board != sent_to and not has_free_choice(state)):
            raise ValueError(f"{move} is illegal")
        for action in [board, cell] if has_free_choice(state) else [cell]:
            if action not in state.legal_actions():
                raise ValueError(f"{move} is illegal")
            state.apply_action(action)
        sent_to = cell
    return state


def choose(moves: list[str], limits: dict[str, int], seed: int) -> str:
    """The bot's move after `moves`, within the limits of a `go` command."""
    state = replay(moves)
    if state.is_terminal():
        raise ValueError("the game is over")
    if "depth" in limits:
        raise ValueError("this bot has no depth limit; give nodes or a time")
    clock = limits.get(f"p{len(moves) % 2 + 1}time")
    milliseconds = limits.get("movetime", None if clock is None else clock / 20)
    simulations = limits.get("nodes", DEFAULT_SIMULATIONS if milliseconds is None else 10**9)
    bot = pyspiel.MCTSBot(
        GAME,
        pyspiel.RandomRolloutEvaluator(1, seed),
        EXPLORATION,
        # The root gets its children on the second simulation.
        max(simulations, 2),
        MEMORY_MB,
        solve=True,
        seed=seed,
        verbose=False,
        max_wall_clock_time=-1.0 if milliseconds is None else max(milliseconds, 1) / 1000,
    )
    root = bot.mcts_search(state)
    if not has_free_choice(state):
        return format_square(parse_square(moves[-1])[1], best_action(root, state))
    board = best_action(root, state)
    branch = root.best_child() if root.children else root
    return format_square(board, best_action(branch, state.child(board)))


def best_action(node: Any, state: Any) -> int:
    return int(node.best_child().action if node.children else state.legal_actions()[0])


def main() -> None:
    position: list[str] = ["startpos"]
    seed = 0
    for line in sys.stdin:
        match line.lower().split():
            case ["ugi"]:
                print("id name OpenSpiel MCTS")
                print(f"option name Seed type spin default 0 min 0 max {2**31 - 1}")
                print("ugiok")
            case ["isready"]:
                print("readyok")
            case ["setoption", "name", "seed", "value", value] if value.isdecimal():
                seed = int(value) % 2**31
            case ["position", *words]:
                position = words
            case ["go", *words]:
                try:
                    if position[:1] != ["startpos"]:
                        raise ValueError("this bot only takes `position startpos`")
                    limits = dict(zip(words[::2], map(int, words[1::2]), strict=True))
                    print("bestmove", choose(position[2:], limits, seed))
                except ValueError as fault:
                    print(fault, file=sys.stderr, flush=True)
                    print("bestmove 0000")
            case ["quit"]:
                return
        # A pipe is buffered, and the referee is waiting.
        sys.stdout.flush()


if __name__ == "__main__":
    main()
