"""The game for two agents, in PettingZoo's AEC interface."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from ._native import Game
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

Observation = dict[str, NDArray[np.int8]]

_SIDES = {"player_0": "x", "player_1": "o"}


class TwoPlayerEnv(AECEnv[str, Any, Any]):
    """player_0 is X, and moves first. An illegal action raises ValueError, and changes nothing."""

    metadata = {"name": "uttt_v0", "render_modes": RENDER_MODES, "is_parallelizable": False}  # noqa: RUF012

    def __init__(self, rules: str = "standard", render_mode: str | None = None) -> None:
        self.game = Game(rules)
        self.render_mode = checked_render_mode(render_mode)
        self.possible_agents = list(_SIDES)
        self.action_spaces = {agent: spaces.Discrete(len(SQUARES)) for agent in _SIDES}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=planes_space(), action_mask=spaces.Box(0, 1, (len(SQUARES),), np.int8)
            )
            for agent in _SIDES
        }
        self.reset()

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self.game = Game(self.game.rules)
        self.agents = list(_SIDES)
        self.agent_selection = self.agents[0]
        self.rewards = dict.fromkeys(_SIDES, 0.0)
        self._cumulative_rewards = dict.fromkeys(_SIDES, 0.0)
        self.terminations = dict.fromkeys(_SIDES, False)
        self.truncations = dict.fromkeys(_SIDES, False)
        self.infos = {agent: {} for agent in _SIDES}

    def observe(self, agent: str) -> Observation:
        side = _SIDES[agent]
        return {"observation": planes(self.game, side), "action_mask": action_mask(self.game, side)}

    def step(self, action: int | None) -> None:
        if not self.agents:
            raise ValueError("the game is over; call reset")
        if self.terminations[self.agent_selection] or self.truncations[self.agent_selection]:
            self._was_dead_step(action)
            return
        if action is None:
            raise ValueError("the game goes on, so an action is needed")
        self.game.play(square_of(action))
        self.rewards = {agent: reward(self.game, side) for agent, side in _SIDES.items()}
        self.terminations = dict.fromkeys(_SIDES, self.game.outcome is not None)
        self.agent_selection = self.agents[len(self.game.moves) % 2]
        self._accumulate_rewards()
        if self.render_mode == "human":
            self.render()

    def render(self) -> str | None:
        return rendered(self.game, self.render_mode)

    def close(self) -> None:
        """It holds nothing to release."""


def env(rules: str = "standard", render_mode: str | None = None) -> TwoPlayerEnv:
    """The game for two agents, under the name that PettingZoo's own games have."""
    return TwoPlayerEnv(rules, render_mode)
