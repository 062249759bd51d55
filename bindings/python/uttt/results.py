"""What searches find. Every value is for the side to move."""

import json
from dataclasses import dataclass
from typing import Any, Literal

Verdict = Literal["win", "draw", "loss"]
Chances = tuple[float, float, float]


def _with_chances(fields: dict[str, Any]) -> dict[str, Any]:
    return {**fields, "wdl": fields["wdl"] and tuple(fields["wdl"])}


@dataclass(frozen=True)
class Candidate:
    """A move that a search weighed. What the player does not know is None."""

    move: str
    wdl: Chances | None
    proof: Verdict | None
    visits: int | None
    prior: float | None
    main_line: list[str]


@dataclass(frozen=True)
class Analysis:
    """A bot's move with its reasons. `wdl` is the chances of a win, a draw and a loss.

    `warning` is set if its model was trained for other rules than the game's.
    """

    position: str
    best_move: str
    wdl: Chances | None
    proof: Verdict | None
    nodes: int
    depth: int
    main_line: list[str]
    moves: list[Candidate]
    rules: str = "standard"
    warning: str | None = None

    @classmethod
    def from_json(cls, text: str) -> "Analysis":
        """Reads the output of `uttt analyze --json`."""
        fields = _with_chances(json.loads(text))
        fields["moves"] = [Candidate(**_with_chances(move)) for move in fields["moves"]]
        return cls(**fields)


@dataclass(frozen=True)
class Solution:
    """`value` is None if the time ran out. `complete` says that `best_moves` has every move that keeps it."""

    value: Verdict | None
    best_moves: list[str]
    complete: bool
    nodes: int

    @classmethod
    def from_json(cls, text: str) -> "Solution":
        return cls(**json.loads(text))
