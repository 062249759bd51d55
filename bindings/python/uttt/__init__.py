"""Ultimate Tic-Tac-Toe: its rules, trained bots at twelve levels, a solver, and environments."""

import gymnasium

from ._native import Bot, Game, Model, solve
from .opponent_env import OpponentEnv
from .planes import SQUARES
from .results import Analysis, Candidate, Solution
from .two_player_env import TwoPlayerEnv, env

__all__ = [
    "SQUARES",
    "Analysis",
    "Bot",
    "Candidate",
    "Game",
    "Model",
    "OpponentEnv",
    "Solution",
    "TwoPlayerEnv",
    "env",
    "solve",
]

gymnasium.register("uttt/Opponent-v0", entry_point="uttt:OpponentEnv")
