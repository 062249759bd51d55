"""A game as an agent sees it and acts on it. Both environments share this."""

import operator
from typing import Any, SupportsIndex

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ._native import Game

SQUARES = tuple(column + row for row in "123456789" for column in "abcdefghi")
"""The squares row by row. An action, and a column of a policy, is a place in this."""

RENDER_MODES = ["ansi", "human"]
"""With "ansi", `render` returns the board as text. With "human", it is printed after each step."""

_ACTIONS = {square: action for action, square in enumerate(SQUARES)}


def planes_space() -> spaces.Space[Any]:
    return spaces.Box(0, 1, (9, 9, 6), np.int8)


def square_of(action: SupportsIndex) -> str:
    if not 0 <= operator.index(action) < len(SQUARES):
        raise ValueError(f"an action is from 0 to 80, not {action}")
    return SQUARES[action]


def action_mask(game: Game, side: str) -> NDArray[np.int8]:
    """1 for each action that `side` may take now."""
    mask = np.zeros(len(SQUARES), np.int8)
    if game.turn == side:
        mask[[_ACTIONS[square] for square in game.legal_moves()]] = 1
    return mask


def planes(game: Game, side: str) -> NDArray[np.int8]:
    """By row and column: own marks, the other side's, own boards, the other side's, drawn boards, legal moves."""
    other = "o" if side == "x" else "x"
    marks = np.array(game.squares).reshape(9, 9)
    boards = np.array(game.boards).reshape(3, 3).repeat(3, axis=0).repeat(3, axis=1)
    legal = action_mask(game, side).reshape(9, 9)
    layers = [marks == side, marks == other, boards == side, boards == other, boards == "draw", legal]
    return np.stack(layers, axis=-1).astype(np.int8)


def reward(game: Game, side: str) -> float:
    """1 for a win, -1 for a loss, and otherwise 0."""
    if game.outcome in (None, "draw"):
        return 0.0
    return 1.0 if game.outcome == side else -1.0


def drawing(game: Game) -> str:
    """The board as text, with + on the legal squares."""
    legal = game.legal_moves()
    marks = [
        mark or ("+" if square in legal else ".") for square, mark in zip(SQUARES, game.squares, strict=True)
    ]
    triples = [" ".join(marks[start : start + 3]) for start in range(0, 81, 3)]
    rows = [" | ".join(triples[start : start + 3]) for start in range(0, 27, 3)]
    return "\n------+-------+------\n".join("\n".join(rows[start : start + 3]) for start in (0, 3, 6))


def checked_render_mode(mode: str | None) -> str | None:
    if mode is not None and mode not in RENDER_MODES:
        raise ValueError(f"render_mode must be ansi, human or None, not {mode!r}")
    return mode


def rendered(game: Game, mode: str | None) -> str | None:
    """What `render` returns, once it has printed what it should."""
    if mode == "human":
        print(drawing(game), end="\n\n")
    return drawing(game) if mode == "ansi" else None
