"""The game against one of our players, in Gymnasium's interface."""

from typing import Any, SupportsIndex

import gymnasium
import numpy as np
from numpy.typing import NDArray

from ._native import Bot, Game
from .planes import (
    RENDER_MODES,
    SQUARES,
    action_mask,
    checked_render_mode,
    planes,
    planes_space,
    rendered,
    reward,
    square_of,
)

Planes = NDArray[np.int8]


class OpponentEnv(gymnasium.Env[Planes, SupportsIndex]):
    """`side` is the agent's: "x", "o", or "random" for a new draw in each game.

    Agents that use no mask must be able to try any action, so an illegal one loses the game,
    and `info["illegal"]` says why.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        opponent: str | Bot = "champion@level=3",
        rules: str = "standard",
        side: str = "random",
        render_mode: str | None = None,
    ) -> None:
        if side not in ("x", "o", "random"):
            raise ValueError(f"side must be x, o or random, not {side!r}")
        self.opponent = Bot(opponent) if isinstance(opponent, str) else opponent
        self.game = Game(rules)
        self.side = "x"
        self.render_mode = checked_render_mode(render_mode)
        self.action_space = gymnasium.spaces.Discrete(len(SQUARES))
        self.observation_space = planes_space()
        self._sides = ["x", "o"] if side == "random" else [side]
        self._is_over = True

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Planes, dict[str, Any]]:
        if seed is not None and seed < 0:
            raise ValueError(f"a seed is a whole number from 0 up, not {seed}")
        super().reset(seed=seed)
        self.side = str(self.np_random.choice(self._sides))
        self.game = Game(self.game.rules)
        self._is_over = False
        self._let_opponent_move()
        return planes(self.game, self.side), self._info()

    def step(self, action: SupportsIndex) -> tuple[Planes, float, bool, bool, dict[str, Any]]:
        if self._is_over:
            raise ValueError("the game is over; call reset")
        square = square_of(action)
        try:
            self.game.play(square)
        except ValueError as fault:
            self._is_over = True
            return planes(self.game, self.side), -1.0, True, False, {**self._info(), "illegal": str(fault)}
        self._let_opponent_move()
        self._is_over = self.game.outcome is not None
        return planes(self.game, self.side), reward(self.game, self.side), self._is_over, False, self._info()

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are legal, under the name that sb3-contrib looks for."""
        return action_mask(self.game, self.side).astype(np.bool_)

    def render(self) -> Any:
        return rendered(self.game, self.render_mode)

    def _let_opponent_move(self) -> None:
        if self.game.outcome is None and self.game.turn != self.side:
            # The opponent keeps nothing between moves, so a copy of the environment has all of its state.
            self.opponent.reset(int(self.np_random.integers(2**63)))
            self.game.play(self.opponent.choose(self.game))
        if self.render_mode == "human":
            self.render()

    def _info(self) -> dict[str, Any]:
        return {"action_mask": action_mask(self.game, self.side)}
