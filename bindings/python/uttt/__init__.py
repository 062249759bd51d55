"""Ultimate Tic-Tac-Toe: its rules, trained bots at twelve levels, a solver, and environments."""

import gymnasium

from ._native import Bot, Game, Model, Record, gauntlet, read_records, solve, write_records
from .opponent_env import OpponentEnv
from .planes import SQUARES
from .results import Analysis, Candidate, Evaluation, Solution
from .two_player_env import TwoPlayerEnv, env

__all__ = [
    "SQUARES",
    "Analysis",
    "Bot",
    "Candidate",
    "Evaluation",
    "Game",
    "Model",
    "OpponentEnv",
    "Record",
    "Solution",
    "TwoPlayerEnv",
    "env",
    "gauntlet",
    "read_records",
    "solve",
    "write_records",
]

gymnasium.register("uttt/Opponent-v0", entry_point="uttt:OpponentEnv")
