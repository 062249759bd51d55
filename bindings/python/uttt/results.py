"""What networks and searches find. Every value is for the side to move."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from typing_extensions import Self

Verdict = Literal["win", "draw", "loss"]
Chances = tuple[float, float, float]
Floats = NDArray[np.float32]


class Evaluation(tuple[Floats, Floats]):
    """A policy and chances for N positions, which unpack as a pair. Some networks add two hints for the search.

    `doubt` (N) is how far the chance of a win less that of a loss is likely to be off, up to 1.
    `hopes` (N×81) is what an optimistic policy would add to each move's logit.
    """

    doubt: Floats | None
    hopes: Floats | None

    def __new__(
        cls, policy: Floats, wdl: Floats, doubt: Floats | None = None, hopes: Floats | None = None
    ) -> "Self":
        if (doubt is None) != (hopes is None):
            raise ValueError("give both hints or neither")
        evaluation = super().__new__(cls, (policy, wdl))
        evaluation.doubt, evaluation.hopes = doubt, hopes
        return evaluation

    def __getnewargs__(self) -> tuple[Floats, Floats]:
        return self[0], self[1]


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
